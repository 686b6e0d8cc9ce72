//! What a finished stage's figures suggest to the user.

use mapreduce_job::{Stage, counter};
use mapreduce_protocol::{Part, Totals};

/// A part is worth a hint if it has this many bytes, and this many times the mean.
const LARGE_PART: u64 = 32 << 20;
const SKEW: u64 = 3;

pub(super) fn hints(stage: &Stage, parts: &[Part], totals: &Totals) -> Vec<String> {
    [hot_key(stage, parts), silent_map(stage, totals)]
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
