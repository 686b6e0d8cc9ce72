//! The results of one batch.

use mapreduce_protocol::{AttemptId, BatchId, Outcome, Product, RunIndex, Segment, Success, wire};
use std::{collections::BTreeMap, io, mem};

use super::index::{PartIndex, Serial};
use super::log::{Record, ResultLog};
use super::part::{Located, Unreadable};
use crate::scratch::Scratch;

pub(crate) struct Results {
    table: Table,
    log: ResultLog,
}

/// What the log's records add up to.
struct Table {
    batch: Option<BatchId>,
    by_attempt: BTreeMap<AttemptId, Kept>,
    index: PartIndex,
    /// The serials of earlier batches lie below this.
    first_serial: Serial,
    next_serial: Serial,
}

struct Kept {
    /// The encoded [`Outcome`], which is a tenth of the size.
    outcome: Box<[u8]>,
    serial: Serial,
    output_bytes: u64,
}

/// Some of the map outputs: each one's serial with its place among them, ordered by serial.
pub(crate) struct Selection(Vec<(Serial, u32)>);

impl Results {
    /// Takes up what an earlier run of this worker has left.
    pub fn recover(scratch: &Scratch) -> io::Result<Self> {
        let mut table = Table {
            batch: None,
            by_attempt: BTreeMap::new(),
            index: PartIndex::create(&scratch.index())?,
            first_serial: 0,
            next_serial: 0,
        };
        let log = ResultLog::open(&scratch.results(), |record| {
            let outcome = &record.outcome;
            table.begin_batch(outcome.batch);
            if !has_map_output(outcome) || scratch.output(outcome.attempt).exists() {
                table.add(&record);
            }
        })?;
        scratch.retain_outputs(|attempt| table.by_attempt.contains_key(&attempt))?;
        Ok(Self { table, log })
    }

    /// Forgets the results of any other batch, and returns their attempts.
    pub fn begin_batch(&mut self, batch: BatchId) -> Vec<AttemptId> {
        if self.table.batch != Some(batch) {
            self.log.clear();
        }
        self.table.begin_batch(batch)
    }

    /// `runs` are those in a map's output file.
    pub fn keep(&mut self, outcome: &Outcome, runs: &[RunIndex]) {
        let record = Record {
            outcome: Outcome {
                stderr: Vec::new(),
                ..outcome.clone()
            },
            segments: runs.iter().flat_map(segments_of).collect(),
        };
        self.log.append(&record);
        self.table.add(&record);
    }

    /// Returns whether the attempt had a result.
    pub fn forget(&mut self, attempt: AttemptId) -> bool {
        self.table.by_attempt.remove(&attempt).is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.table.by_attempt.is_empty()
    }

    pub fn outcomes(&self) -> Vec<Outcome> {
        let decode = |kept: &Kept| wire::decode(&kept.outcome).expect("it was encoded here");
        self.table.by_attempt.values().map(decode).collect()
    }

    pub fn output_bytes(&self, attempt: AttemptId) -> Option<u64> {
        Some(self.table.by_attempt.get(&attempt)?.output_bytes)
    }

    pub fn all_output_bytes(&self) -> u64 {
        let results = self.table.by_attempt.values();
        results.map(|kept| kept.output_bytes).sum()
    }

    pub fn select(&self, attempts: &[AttemptId]) -> Result<Selection, Unreadable> {
        let mut serials = Vec::with_capacity(attempts.len());
        for (output, attempt) in (0..).zip(attempts) {
            let Some(kept) = self.table.by_attempt.get(attempt) else {
                return Err(Unreadable::gone(output));
            };
            serials.push((kept.serial, output));
        }
        serials.sort_unstable();
        Ok(Selection(serials))
    }

    /// Where a part lies in the selected outputs, in their order. It may read the disk.
    pub fn locate(&self, selection: &Selection, part: u32) -> Result<Vec<Located>, Unreadable> {
        let Selection(serials) = selection;
        let Some(&(oldest, output)) = serials.first() else {
            return Ok(Vec::new());
        };
        if oldest < self.table.first_serial {
            return Err(Unreadable::gone(output));
        }
        let found = self.table.index.find(part, oldest);
        let mut located = Vec::new();
        for (serial, segment) in found.map_err(|cause| Unreadable { output, cause })? {
            if let Ok(place) = serials.binary_search_by_key(&serial, |(serial, _)| *serial) {
                let (_, output) = serials[place];
                located.push(Located { output, segment });
            }
        }
        located.sort_by_key(|located| located.output);
        Ok(located)
    }
}

impl Table {
    fn begin_batch(&mut self, batch: BatchId) -> Vec<AttemptId> {
        if self.batch.replace(batch) == Some(batch) {
            return Vec::new();
        }
        self.index.clear();
        self.first_serial = self.next_serial;
        mem::take(&mut self.by_attempt).into_keys().collect()
    }

    fn add(&mut self, record: &Record) {
        let serial = self.next_serial;
        self.next_serial += 1;
        self.index.add(serial, &record.segments);
        let lengths = record.segments.iter().map(|(_, segment)| segment.length);
        let kept = Kept {
            outcome: wire::encode_compact(&record.outcome).into(),
            serial,
            output_bytes: lengths.sum(),
        };
        self.by_attempt.insert(record.outcome.attempt, kept);
    }
}

fn has_map_output(outcome: &Outcome) -> bool {
    let is_map_output = |success: &Success| matches!(success.product, Product::MapOutput { .. });
    outcome.result.as_ref().is_ok_and(is_map_output)
}

/// Each part that has records in a run, with their place.
fn segments_of(run: &RunIndex) -> impl Iterator<Item = (u32, Segment)> {
    let parts = 0..run.offsets.len() as u32;
    parts.filter_map(|part| Some((part, run.segment(part)?)))
}
