//! What a finished stage's figures suggest to the user.

use mapreduce_job::table::Operation;
use mapreduce_job::{Stage, counter};
use mapreduce_protocol::{Part, Totals};
use std::collections::BTreeSet;
use std::time::Duration;

/// A part is worth a hint if it has this many bytes, and this many times the mean.
const LARGE_PART: u64 = 32 << 20;
const SKEW: u64 = 3;
/// An output is worth a hint if it has this many files, and this many in its mean folder.
const MANY_FILES: usize = 1000;
const MANY_IN_FOLDER: usize = 4;

/// A map that is alone is worth a hint if so little input has taken it so long.
const SHORT_LIST_BYTES: u64 = 4 << 10;
const SLOW: Duration = Duration::from_secs(3);

/// A short list of slow work looks like a trial to the planner, which gives it one map.
pub(super) fn lone_map(
    stage: &Stage,
    maps: u32,
    totals: &Totals,
    took: Duration,
) -> Option<String> {
    let records = *totals.counters.get(counter::MAP_INPUT_RECORDS)? as u64;
    let bytes = totals.local_input + totals.remote_input;
    let input = stage.inputs.first()?;
    let is_cut_by_default = input.path.is_some() && input.settings.split_size.is_none();
    let is_short_list = records > 1 && (1..=SHORT_LIST_BYTES).contains(&bytes);
    if maps > 1 || took < SLOW || !is_cut_by_default || !is_short_list {
        return None;
    }
    Some(format!(
        "one map task had all {records} records of {}; if each is much work, \
         give the input splitSize: {}, for about one record in each task",
        stage.name,
        bytes.div_ceil(records)
    ))
}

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
