//! What a job tells people about itself, beyond its figures.

use mapreduce_job::{Stage, counter};
use mapreduce_protocol::StepDone;

use crate::journal::History;

/// What a finished stage's figures suggest.
pub(crate) fn hints(stage: &Stage, done: &StepDone) -> impl Iterator<Item = String> {
    let total: u64 = done.parts.iter().map(|part| part.size).sum();
    let largest = done
        .parts
        .iter()
        .enumerate()
        .max_by_key(|(_, part)| part.size);
    let skewed = largest.filter(|(_, part)| {
        stage.step.reduce.is_some()
            && part.size > 32 << 20
            && part.size > 3 * total / done.parts.len() as u64
    });
    let skew = skewed.map(|(index, part)| {
        format!("part {index} of {} has {}% of the bytes, which points to a hot key; combine its values, or spread it over more keys", stage.name, part.size * 100 / total)
    });
    let count = |name| {
        done.tally
            .as_ref()
            .and_then(|tally| tally.counters.get(name).copied())
            .unwrap_or(0)
    };
    let silent = (count(counter::MAP_INPUT_RECORDS) > 0 && count(counter::MAP_OUTPUT_RECORDS) == 0)
        .then(|| {
            format!(
                "the map of {} gave no record for any of its input",
                stage.name
            )
        });
    skew.into_iter().chain(silent)
}

/// The last plan, for people: which task had which bytes.
pub(crate) fn describe_plan(history: &History) -> Vec<u8> {
    const SHOWN: usize = 2000;
    let plan = history
        .steps
        .last()
        .map(|step| step.plan.clone())
        .unwrap_or_default();
    let batch = plan.batch.unwrap_or_default();
    let pieces = plan.splits.iter().zip(0..).flat_map(|(split, map)| {
        split.pieces.iter().map(move |piece| {
            (
                piece,
                mapreduce_protocol::TaskId::map(map).name(batch.stage),
            )
        })
    });
    let pieces: Vec<_> = pieces
        .take(SHOWN)
        .map(
            |(piece, task)| serde_json::json!({"task": task, "url": piece.url, "start": piece.start, "end": piece.end}),
        )
        .collect();
    serde_json::to_vec_pretty(
        &serde_json::json!({"maps": batch.maps, "reduces": batch.reduces, "firstPieces": pieces}),
    )
    .expect("it is plain data")
}
