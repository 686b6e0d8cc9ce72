//! What a finished stage's figures suggest to the user.

use mapreduce_job::table::Operation;
use mapreduce_job::{Stage, counter};
use mapreduce_protocol::{Part, Totals};
use std::collections::BTreeSet;

/// A part is worth a hint if it has this many bytes, and this many times the mean.
const LARGE_PART: u64 = 32 << 20;
const SKEW: u64 = 3;
/// An output is worth a hint if it has this many files, and this many in its mean folder.
const MANY_FILES: usize = 1000;
const MANY_IN_FOLDER: usize = 4;

pub(super) fn hints(stage: &Stage, parts: &[Part], totals: &Totals) -> Vec<String> {
    [
        hot_key(stage, parts),
        silent_map(stage, totals),
        scattered_folders(stage, parts),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn hot_key(stage: &Stage, parts: &[Part]) -> Option<String> {
    stage.step.reduce.as_ref()?;
    let total: u64 = parts.iter().map(Part::size).sum();
    let (index, largest) = parts
        .iter()
        .map(Part::size)
        .enumerate()
        .max_by_key(|(_, size)| *size)?;
    if largest <= LARGE_PART || largest <= SKEW * total / parts.len() as u64 {
        return None;
    }
    Some(format!(
        "part {index} of {} has {}% of the bytes, which points to a hot key; \
         combine its values, or spread it over more keys",
        stage.name,
        largest * 100 / total
    ))
}

fn silent_map(stage: &Stage, totals: &Totals) -> Option<String> {
    let count = |name| totals.counters.get(name).copied().unwrap_or(0);
    if count(counter::MAP_INPUT_RECORDS) == 0 || count(counter::MAP_OUTPUT_RECORDS) > 0 {
        return None;
    }
    let mut selections = stage.inputs.iter().flat_map(|input| &input.selection);
    if selections.any(|selection| selection.filter.is_some()) {
        return Some(format!(
            "no row of {} got past its where and its map",
            stage.name
        ));
    }
    Some(format!(
        "the map of {} gave no record for any of its input",
        stage.name
    ))
}

fn scattered_folders(stage: &Stage, parts: &[Part]) -> Option<String> {
    // A copy is shuffled by folder where that helps, and `partSize` asks for many files.
    let output = &stage.output;
    if output.partition_by.is_none()
        || output.part_size.is_some()
        || stage.operation == Operation::Copy
    {
        return None;
    }
    let urls = parts.iter().filter_map(Part::staged).map(|file| &file.url);
    let folders = urls.filter_map(|url| url.rsplit_once('/'));
    let folders: BTreeSet<_> = folders.map(|(folder, _)| folder).collect();
    if parts.len() <= MANY_FILES.max(MANY_IN_FOLDER * folders.len()) {
        return None;
    }
    Some(format!(
        "{} wrote {} files to {} folders; a last step with no fields, {{}}, would gather them",
        stage.name,
        parts.len(),
        folders.len()
    ))
}
