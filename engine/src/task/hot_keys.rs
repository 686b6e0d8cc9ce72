//! Finds the keys that make up much of a reduce's input, for the status page.
//!
//! It looks at the records at a hundred places in the input, before the merge starts. So the merge
//! counts nothing, and the keys are known while a heavy part still runs.

use mapreduce_job::table::Operation;
use mapreduce_protocol::HotKey;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use super::context::Context;
use crate::error::Result;
use crate::record::Record;
use crate::shuffle::run::{HEADER, Segment};

/// Each place stands for one percent of the bytes.
const PLACES: u64 = 100;
const LEAST_PERCENT: u32 = 10;
const MOST_KEYS: usize = 3;
/// Longer keys are told apart, and shown, by this many of their bytes.
const KEY_BYTES: usize = 200;
/// Only a huge record makes a block longer than this. A hundred of those may be all of the input.
const LONGEST_BLOCK: usize = 512 << 10;

impl Context<'_> {
    /// The hottest come first.
    pub(super) fn hot_keys(&self, segments: Vec<Segment>) -> Result<Vec<HotKey>> {
        if self.has_rows_in_no_groups() {
            return Ok(Vec::new());
        }
        let keys = self.shuffled_keys();
        let mut counts = BTreeMap::<Vec<u8>, u32>::new();
        let mut count = |name: &[u8]| {
            let start = &name[..name.len().min(KEY_BYTES)];
            *counts.entry(start.to_vec()).or_default() += 1;
        };
        for_each_sampled(segments, |record| {
            match self.group_name(record.key())? {
                Some(name) => count(&name),
                None => count(&self.spell_key(keys.group(keys.unwrap(record).key()))),
            }
            Ok(())
        })?;
        let mut hot: Vec<_> = counts.into_iter().collect();
        hot.retain(|(_, percent)| *percent >= LEAST_PERCENT);
        hot.sort_by_key(|(_, percent)| Reverse(*percent));
        hot.truncate(MOST_KEYS);
        let describe = |(key, percent): (Vec<u8>, u32)| HotKey {
            key: as_text(&key),
            percent,
        };
        Ok(hot.into_iter().map(describe).collect())
    }

    /// Whether the stage sorts or aggregates all of its rows as one, so that they have no key.
    fn has_rows_in_no_groups(&self) -> bool {
        match &self.stage.operation {
            Operation::Aggregate(grouping, _)
            | Operation::Arrange(grouping, _)
            | Operation::Reduce(grouping) => grouping.columns.is_empty(),
            _ => false,
        }
    }
}

/// Spells out the bytes of a key that is not plain text.
fn as_text(key: &[u8]) -> String {
    let mut text = String::new();
    for chunk in key.utf8_chunks() {
        for character in chunk.valid().chars() {
            if character.is_control() {
                text.extend(character.escape_default());
            } else {
                text.push(character);
            }
        }
        text += &chunk.invalid().escape_ascii().to_string();
    }
    text
}

/// One place in each hundredth of `bytes`, ascending. Each lies elsewhere in its hundredth. Evenly
/// spaced places would meet the same key in each of a hundred like segments.
fn places(bytes: u64) -> impl Iterator<Item = u64> {
    /// The multiples of the golden ratio have the most evenly spread fractions.
    const GOLDEN_RATIO: f64 = 1.618_033_988_749_895;
    let stride = bytes as f64 / PLACES as f64;
    (0..PLACES).map(move |index| {
        let index = index as f64;
        ((index + (index * GOLDEN_RATIO).fract()) * stride) as u64
    })
}

/// Visits the record at each of the places, as if the segments lay end to end.
fn for_each_sampled(
    segments: Vec<Segment>,
    mut visit: impl FnMut(Record) -> Result<()>,
) -> Result<()> {
    let bytes = segments.iter().map(|segment| segment.range.length).sum();
    let mut places = places(bytes).peekable();
    let mut buffer = Vec::new();
    let mut start = 0;
    for segment in segments {
        let end = start + segment.range.length;
        let mut offsets = Vec::new();
        while let Some(place) = places.next_if(|place| *place < end) {
            offsets.push(place - start);
        }
        if !offsets.is_empty() {
            visit_in_segment(segment, &offsets, &mut buffer, &mut visit)?;
        }
        start = end;
    }
    Ok(())
}

/// `offsets` ascend, and count from the segment's start.
fn visit_in_segment(
    segment: Segment,
    offsets: &[u64],
    buffer: &mut Vec<u8>,
    visit: &mut impl FnMut(Record) -> Result<()>,
) -> Result<()> {
    let mut reader = segment.open()?;
    // Where the records in the buffer lie in the segment, and where the one last looked at begins.
    let mut block: Range<u64> = 0..0;
    let mut at = 0;
    for offset in offsets {
        if *offset >= block.end {
            let start = reader.skip_to(*offset)? + HEADER as u64;
            if reader.next_length() > LONGEST_BLOCK {
                continue;
            }
            block = start..start + reader.read(buffer)? as u64;
            at = 0;
        }
        let (mut record, mut length) = Record::decode(&buffer[at..]);
        while block.start + (at + length) as u64 <= *offset {
            at += length;
            (record, length) = Record::decode(&buffer[at..]);
        }
        visit(record)?;
    }
    Ok(())
}
