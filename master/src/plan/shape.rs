//! Whether a stage shuffles, into how many parts, and by what.

use mapreduce_job::{Job, Source, Stage};
use mapreduce_protocol::StepTraits;
use mapreduce_rows::join::Join;
use mapreduce_rows::shuffled::{Side, Spread};
use mapreduce_rows::stage::{BoundOperation, BoundStage};

use super::counts::default_parts;
use super::inputs::InputPlan;
use super::workload;
use crate::reuse::cuts;

/// A join needs no shuffle if one side weighs less than this. The choice changes the order of the
/// rows, so it must not follow the memory.
const BROADCAST_BYTES: u64 = 256 << 20;

pub(super) struct Shape {
    /// The number of reduce tasks.
    pub reduces: u32,
    pub parts: Parts,
    /// The input that every task reads whole, in a join with no shuffle.
    pub broadcast: Option<usize>,
}

/// How records are spread over parts.
#[derive(Clone, Copy)]
pub(super) enum Parts {
    /// Each map writes a part of its own.
    OfMaps,
    Single,
    /// By a hash, or by the user's function.
    ByKey,
    /// By sampled ranges. If `ungrouped`, equal keys may lie in neighbouring parts.
    Ranges {
        ungrouped: bool,
    },
}

impl Shape {
    pub fn of(
        job: &Job,
        stage: &Stage,
        bound: &BoundStage,
        traits: StepTraits,
        inputs: &[InputPlan],
    ) -> Self {
        let mut broadcast = None;
        let parts = match &bound.operation {
            BoundOperation::Programs => parts_of_programs(stage, traits),
            BoundOperation::Copy(_) | BoundOperation::ByFolder(_) => Parts::OfMaps,
            BoundOperation::Reduce(grouped) if grouped.is_one_group() || traits.single_part => {
                Parts::Single
            }
            BoundOperation::Reduce(..) => Parts::ByKey,
            BoundOperation::Shuffled(operation) => match operation.spread() {
                Spread::ByGroup => Parts::ByKey,
                Spread::ByRange => Parts::Ranges { ungrouped: true },
                Spread::SinglePart => Parts::Single,
            },
            BoundOperation::Join(join) => {
                broadcast = side_to_broadcast(job, stage, join, inputs);
                if broadcast.is_some() {
                    Parts::OfMaps
                } else {
                    Parts::ByKey
                }
            }
        };
        let reduces = match parts {
            Parts::OfMaps => 0,
            Parts::Single => 1,
            Parts::ByKey | Parts::Ranges { .. } if job.reuse.is_some() => {
                named_count(stage).unwrap_or(cuts::DEFAULT_PARTS)
            }
            Parts::ByKey | Parts::Ranges { .. } => named_count(stage).unwrap_or_else(|| {
                let weight = inputs.iter().map(|input| input.weight).sum();
                default_parts(weight, workload::folds(stage, traits))
            }),
        };
        Self {
            reduces,
            parts,
            broadcast,
        }
    }
}

pub(super) fn named_count(stage: &Stage) -> Option<u32> {
    stage.step.partition.as_ref()?.count
}

fn parts_of_programs(stage: &Stage, traits: StepTraits) -> Parts {
    let step = &stage.step;
    if step.reduce.is_none() {
        Parts::OfMaps
    } else if traits.single_part {
        Parts::Single
    } else if step.is_ranged() {
        Parts::Ranges {
            ungrouped: traits.ungrouped && step.range_fields() == step.key_fields(),
        }
    } else {
        Parts::ByKey
    }
}

/// The lighter side of a join, if it is light enough and the kind of join allows it.
fn side_to_broadcast(job: &Job, stage: &Stage, join: &Join, inputs: &[InputPlan]) -> Option<usize> {
    // What is skipped is counted and reported by the one task that owns it.
    let policy = job.fault_policy();
    if policy.skip_bad_records > 0 || policy.skip_bad_files > 0 || named_count(stage).is_some() {
        return None;
    }
    let right = inputs.len() - 1;
    let mut sides = vec![(right, Side::Right)];
    if inputs.len() == 2 {
        sides.push((0, Side::Left));
    }
    let is_light = |index: usize| {
        let has_known_size = stage.inputs[index].source != Source::Custom;
        has_known_size && inputs[index].weight < BROADCAST_BYTES
    };
    sides.retain(|(index, side)| join.can_broadcast(*side) && is_light(*index));
    sides
        .into_iter()
        .map(|(index, _)| index)
        .min_by_key(|index| inputs[*index].weight)
}
