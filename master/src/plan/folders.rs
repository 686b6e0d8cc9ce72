//! Whether a copy to the folders of `partitionBy` needs a shuffle.
//!
//! Without one, each map writes a file to each folder that it has rows for. That is the fastest
//! way, and good enough if the folders are few or the input is in their order. Otherwise the rows
//! are shuffled by ranges of folders. A folder then has one file, or one from each part that it
//! reaches into.

use mapreduce_job::Stage;
use mapreduce_job::table::Operation;
use mapreduce_protocol::Boundary;
use std::collections::{BTreeMap, BTreeSet};

/// So many files in a folder are not worth a shuffle.
const FEW_FILES: usize = 4;
/// Nor is a map that writes to so many folders.
const FEW_FOLDERS: usize = 16;

/// Whether a stage of so many maps could write enough files to be worth a sample.
pub(super) fn may_scatter(stage: &Stage, maps: usize) -> bool {
    stage.operation == Operation::Copy && stage.output.partition_by.is_some() && maps > FEW_FILES
}

/// Whether most maps would write to many folders, by a sample of the rows' folders.
pub(super) fn are_scattered<'a>(sample: impl Iterator<Item = &'a Boundary>) -> bool {
    let mut folders = BTreeSet::new();
    let mut by_map = BTreeMap::<u32, Vec<&[u8]>>::new();
    for Boundary { key, map } in sample {
        folders.insert(key);
        by_map.entry(*map).or_default().push(key);
    }
    let scattering = by_map.values().filter(|rows| has_many_folders(rows));
    folders.len() > FEW_FOLDERS && 2 * scattering.count() > by_map.len()
}

fn has_many_folders(rows: &[&[u8]]) -> bool {
    let folders: BTreeSet<_> = rows.iter().collect();
    // A few rows cannot show many folders, but they can show that folders seldom repeat.
    folders.len() > FEW_FOLDERS.min(rows.len() / 2)
}
