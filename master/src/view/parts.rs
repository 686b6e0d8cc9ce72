//! How evenly each step's shuffle has spread its bytes over the parts.

use mapreduce_protocol::{HotKey, TaskId};
use serde::Serialize;
use std::cmp::Reverse;

/// A chart has at most this many bars.
const MOST_BARS: usize = 256;
const MOST_HEAVY_PARTS: usize = 3;
/// Of the steps whose shuffles are over, this many are kept: those with the most skew.
const MOST_STEPS: usize = 12;

#[derive(Default)]
pub struct Shuffles {
    /// One for each step. Of a step with several, it is the one with the most skew.
    finished: Vec<Skew>,
    running: Option<Shuffle>,
}

struct Shuffle {
    step: String,
    label: String,
    /// A part is known once its reduce has fetched all of it.
    parts: Vec<Option<PartInput>>,
}

#[derive(Clone)]
struct PartInput {
    bytes: u64,
    hot_keys: Vec<HotKey>,
}

/// What the page shows of a shuffle.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Skew {
    step: String,
    label: String,
    parts: usize,
    known_parts: usize,
    /// The mean bytes of the known parts, the empty ones included.
    mean: f64,
    /// When there are many parts, a bar stands for several, and shows the largest of them.
    parts_per_bar: usize,
    bars: Vec<u64>,
    heaviest: Vec<HeavyPart>,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
struct HeavyPart {
    task: String,
    bytes: u64,
    hot_keys: Vec<HotKey>,
}

impl Shuffles {
    pub fn begin(&mut self, step: String, label: String, parts: u32) {
        // A stage that begins again has been planned anew.
        if let Some(last) = self.running.take()
            && last.label != label
        {
            self.keep(last.skew());
        }
        self.running = Some(Shuffle {
            step,
            label,
            parts: vec![None; parts as usize],
        });
    }

    fn keep(&mut self, skew: Skew) {
        let mut finished = self.finished.iter_mut();
        match finished.find(|other| other.step == skew.step) {
            Some(other) if other.excess() < skew.excess() => *other = skew,
            Some(_) => {}
            None => self.finished.push(skew),
        }
        if self.finished.len() > MOST_STEPS {
            let positions = 0..self.finished.len();
            let evenest = positions.min_by_key(|position| self.finished[*position].excess());
            self.finished.remove(evenest.expect("there are many"));
        }
    }

    pub fn note_part(&mut self, part: u32, bytes: u64, hot_keys: &[HotKey]) {
        if let Some(shuffle) = &mut self.running
            && let Some(known) = shuffle.parts.get_mut(part as usize)
        {
            let hot_keys = hot_keys.to_vec();
            *known = Some(PartInput { bytes, hot_keys });
        }
    }

    /// In the order in which they ran.
    pub fn skews(&self) -> Vec<Skew> {
        let latest = self.running.iter().map(Shuffle::skew);
        self.finished.iter().cloned().chain(latest).collect()
    }
}

impl Shuffle {
    fn skew(&self) -> Skew {
        let mut known = Vec::new();
        for (part, index) in self.parts.iter().zip(0..) {
            if let Some(part) = part {
                known.push((index, part));
            }
        }
        let total: u64 = known.iter().map(|(_, part)| part.bytes).sum();
        known.sort_by_key(|(_, part)| Reverse(part.bytes));
        let filled = known.iter().filter(|(_, part)| part.bytes > 0);
        let heaviest = filled
            .take(MOST_HEAVY_PARTS)
            .map(|(index, part)| HeavyPart {
                task: TaskId::reduce(*index).name(&self.label),
                bytes: part.bytes,
                hot_keys: part.hot_keys.clone(),
            });
        let parts_per_bar = self.parts.len().div_ceil(MOST_BARS);
        Skew {
            step: self.step.clone(),
            label: self.label.clone(),
            parts: self.parts.len(),
            known_parts: known.len(),
            mean: total as f64 / known.len().max(1) as f64,
            parts_per_bar,
            bars: self.parts.chunks(parts_per_bar).map(largest).collect(),
            heaviest: heaviest.collect(),
        }
    }
}

fn largest(parts: &[Option<PartInput>]) -> u64 {
    let sizes = parts.iter().flatten().map(|part| part.bytes);
    sizes.max().unwrap_or(0)
}

impl Skew {
    /// By how many bytes the heaviest part exceeds the mean.
    fn excess(&self) -> u64 {
        let heaviest = self.heaviest.first();
        heaviest.map_or(0, |part| part.bytes.saturating_sub(self.mean as u64))
    }
}
