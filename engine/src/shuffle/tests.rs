//! Sorting and merging, held against the standard library's stable sort.

use fastrand::Rng;
use mapreduce_protocol::{MapOutput, RunIndex};
use std::{collections::BTreeSet, fs::File, rc::Rc};

use super::run::{RunWriter, Segment, SegmentFile};
use super::{merge::Merge, partition::Partitioning, sort::Sorter};
use crate::keys::KeyFormat;
use crate::progress::Progress;
use crate::record::RecordSlices;

type Pair = (Vec<u8>, Vec<u8>);

/// Keys that share a long stem and then differ in few bytes. Each value is its record's number.
fn random_records(rng: &mut Rng) -> Vec<Pair> {
    let stem = vec![b'k'; rng.usize(..30)];
    let record = |number: u32| {
        let mut key = stem[..stem.len().saturating_sub(rng.usize(..2))].to_vec();
        for _ in 0..rng.usize(..14) {
            key.push([0, 0, 1, 0xff][rng.usize(..4)]);
        }
        (key, number.to_le_bytes().to_vec())
    };
    (0..6000).map(record).collect()
}

fn sort(records: &[Pair], parts: Partitioning, memory: usize, file: &Rc<File>) -> Vec<RunIndex> {
    let keys = KeyFormat::new(&Default::default());
    let writer = RunWriter::new(file.clone());
    let mut sorter = Sorter::new(parts, writer, memory, Default::default());
    for (key, value) in records {
        let record = RecordSlices::pair(key, Some(value));
        sorter.push(record, &keys).unwrap();
    }
    sorter.finish().unwrap().runs
}

fn merge(file: &Rc<File>, runs: &[RunIndex], part: u32, memory: usize) -> Vec<Pair> {
    let segment = |range| Segment {
        place: SegmentFile::Open(file.clone()),
        range,
        output: MapOutput::default(),
    };
    let ranges = runs.iter().filter_map(|run| run.segment(part));
    let segments = ranges.map(segment).collect();
    let temporary = || Ok(tempfile::tempfile()?);
    let progress = Progress::default();
    let mut merge = Merge::new(segments, memory, temporary, &progress).unwrap();
    let mut merged: Vec<Pair> = Vec::new();
    while !merge.is_empty() {
        let record = merge.current();
        if merge.repeats_key() {
            assert_eq!(merged.last().unwrap().0, record.key());
        }
        merged.push((record.key().to_vec(), record.value().to_vec()));
        merge.advance();
    }
    merge.finish().unwrap();
    merged
}

#[test]
fn any_keys_parts_and_memory_give_a_stable_sort() {
    let mut rng = Rng::with_seed(4);
    // On both sides of each count at which an entry has room for a byte less of the key.
    for parts in [1, 16, 17, 4096, 4097, 65_536].repeat(4) {
        let mut records = random_records(&mut rng);
        let used_parts = [0, parts / 2, parts - 1];
        let part_of = move |key: &[u8], _| used_parts[key.len() % 3];

        let file = Rc::new(tempfile::tempfile().unwrap());
        let partitioning = Partitioning::Custom(parts, Box::new(part_of));
        let runs = sort(&records, partitioning, rng.usize(30_000..300_000), &file);
        let mut merged = Vec::new();
        for part in BTreeSet::from(used_parts) {
            // The smaller memory takes several passes.
            let memory = if rng.bool() { 1000 } else { 1 << 20 };
            merged.append(&mut merge(&file, &runs, part, memory));
        }

        records.sort_by_key(|(key, _)| (part_of(key, parts), key.clone()));
        assert!(merged == records, "{parts} parts");
    }
}

#[test]
fn keys_that_leave_their_stem_at_any_byte_give_a_stable_sort() {
    let mut rng = Rng::with_seed(5);
    for _ in 0..40 {
        let stem_length = rng.usize(..200);
        let record = |number: u32| {
            let mut key = vec![b'k'; stem_length];
            if rng.u8(..30) == 0 {
                key.truncate(rng.usize(..=stem_length));
            }
            // These sort after the stem, so the merge begins with all of it.
            key.extend((0..rng.usize(1..3)).map(|_| rng.u8(b'l'..b'o')));
            (key, number.to_le_bytes().to_vec())
        };
        let mut records: Vec<Pair> = (0..600).map(record).collect();

        let file = Rc::new(tempfile::tempfile().unwrap());
        let one_part = Partitioning::Custom(1, Box::new(|_: &[u8], _| 0));
        let runs = sort(&records, one_part, 10_000, &file);
        let merged = merge(&file, &runs, 0, 1 << 20);

        records.sort_by_key(|(key, _)| key.clone());
        assert!(merged == records, "a stem of {stem_length}");
    }
}
