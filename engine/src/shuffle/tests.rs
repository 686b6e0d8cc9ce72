//! Sorting and merging, held against the standard library's stable sort.

use mapreduce_protocol::MapOutput;
use std::rc::Rc;

use super::run::{RunWriter, Segment, SegmentFile};
use super::{merge::Merge, partition::Partitioning, sort::Sorter};
use crate::{api::record::RecordSlices, keys::KeyFormat, progress::Progress};

#[test]
fn any_keys_parts_and_memory_give_a_stable_sort() {
    let (mut rng, keys, progress) = (
        fastrand::Rng::with_seed(4),
        KeyFormat::new(&Default::default()),
        Progress::default(),
    );
    let temporary = || Ok(tempfile::tempfile()?);
    // On both sides of each count at which an entry has room for a byte less of the key.
    for parts in [1, 16, 17, 4096, 4097, 65_536].repeat(4) {
        let stem = vec![b'k'; rng.usize(..30)];
        let key = |_| {
            let mut key = stem[..stem.len().saturating_sub(rng.usize(..2))].to_vec();
            key.extend((0..rng.usize(..14)).map(|_| [0, 0, 1, 0xff][rng.usize(..4)]));
            key
        };
        let mut records: Vec<_> = (0..6000)
            .map(key)
            .zip((0..).map(u32::to_le_bytes))
            .collect();
        let used = [0, parts / 2, parts - 1];
        let part_of = move |key: &[u8], _| used[key.len() % 3];

        let file = Rc::new(temporary().unwrap());
        let partitioning = Partitioning::Custom(parts, Box::new(part_of));
        let mut sorter = Sorter::new(
            partitioning,
            RunWriter::new(file.clone()),
            rng.usize(30_000..300_000),
            Default::default(),
        );
        records.iter().for_each(|(key, value)| {
            sorter
                .push(RecordSlices::pair(key, Some(value)), &keys)
                .unwrap()
        });
        let runs = sorter.finish().unwrap().runs;

        let mut merged = Vec::new();
        for part in std::collections::BTreeSet::from(used) {
            let segment = |range| Segment {
                place: SegmentFile::Open(file.clone()),
                range,
                output: MapOutput::default(),
            };
            let segments = runs
                .iter()
                .filter_map(|run| run.segment(part))
                .map(segment)
                .collect();
            // The smaller memory takes several passes.
            let memory = if rng.bool() { 1000 } else { 1 << 20 };
            let mut merge = Merge::new(segments, memory, temporary, &progress).unwrap();
            while !merge.is_empty() {
                merged.push((
                    merge.current().key().to_vec(),
                    <[u8; 4]>::try_from(merge.current().value()).unwrap(),
                ));
                merge.advance();
            }
            merge.finish().unwrap();
        }
        records.sort_by_key(|(key, _)| (part_of(key, parts), key.clone()));
        assert!(merged == records, "{parts} parts");
    }
}
