//! A stage, and where its records come from.

use crate::input::{Input, InputFormat};
use crate::output::Output;
use crate::params::Params;
use crate::program::Program;
use crate::step::Step;
use crate::table::{Operation, Selection};

/// One map with an optional shuffle and reduce, with its inputs and its output spelled out.
#[derive(Clone, Debug)]
pub struct Stage {
    /// The position among all stages, from 0. A stage reads only stages before it.
    pub index: u32,
    /// The step's name.
    pub name: String,
    /// What its tasks' names begin with, such as `rank.round-3`. No two stages share it.
    pub label: String,
    /// Whether it only writes the last step's result as the output, and so belongs to no round.
    pub is_final_copy: bool,
    /// The round, from 0.
    pub round: u32,
    /// The step's position in the job, from 0.
    pub position: usize,
    /// The step, with only those of its programs and settings that this stage uses.
    pub step: Step,
    /// What the stage does.
    pub operation: Operation,
    /// What is read, in order.
    pub inputs: Vec<StageInput>,
    /// Who the parts are for.
    pub destination: Destination,
    /// How the parts are written. They always lie below the job's output.
    pub output: Output,
    /// The job's parameters.
    pub params: Option<Params>,
    /// Whether its reduce is the one that its step asks for. Only that adds to the engine's
    /// counters.
    pub counts_reduce: bool,
    /// Set if this stage ends a round of a step with `untilZero`.
    pub round_end: Option<RoundEnd>,
}

/// What decides whether a step with `untilZero` has another round.
#[derive(Clone, Debug)]
pub struct RoundEnd {
    /// The counter. A round that leaves it at 0 is the last.
    pub counter: String,
    /// The step's last stage, if it has as many rounds as it may.
    pub last_stage: u32,
}

/// One input of a stage.
#[derive(Clone, Debug)]
pub struct StageInput {
    /// Where its records come from.
    pub source: Source,
    /// How they are read and mapped.
    pub settings: Input,
    /// Where the job file names it, as in `steps[1].inputs[0]`. None for the stage before.
    pub path: Option<String>,
    /// Whether it comes from another stage of the same step and round, which has counted it.
    pub is_within_step: bool,
    /// If the input is read as batches of rows with one schema: which of them the stage gets.
    /// The formats `Lines` and `Records` are then read as JSON objects, one a record.
    pub selection: Option<Selection>,
}

impl StageInput {
    /// Whether its rows are decoded whole and then given `types`, which one of them may not fit.
    pub fn converts_rows(&self) -> bool {
        self.settings.format() == InputFormat::Parquet && self.settings.types.is_some()
    }
}

/// Names the listing of an input's files. Inputs that name the same files share one.
pub type ListingId = usize;

/// Where a stage's records come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// The parts of an earlier stage.
    Stage(u32),
    /// Files that the master can list, in S3 or on a volume.
    Files {
        /// Their listing.
        listing: ListingId,
        /// The file, folder or glob.
        url: String,
    },
    /// Files on nodes' own disks, which only those nodes' workers can list.
    NodeFiles {
        /// Their listing.
        listing: ListingId,
        /// The file, folder or glob.
        url: String,
    },
    /// The numbers from 0 up to this one.
    Range(u64),
    /// A custom reader.
    Custom,
}

/// Who a stage's parts are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// Later stages.
    Intermediate,
    /// The user: they are the job's output.
    Output,
}

impl Stage {
    /// The map program for one of the inputs.
    pub fn map(&self, input: usize) -> Program {
        let own = self.inputs[input].settings.map.as_ref();
        let program = own.or(self.step.map.as_ref());
        program
            .cloned()
            .unwrap_or_else(|| Program::function("identity"))
    }

    /// The earlier stages whose parts this one reads.
    pub fn parents(&self) -> impl Iterator<Item = u32> {
        self.inputs.iter().filter_map(|input| match input.source {
            Source::Stage(parent) => Some(parent),
            _ => None,
        })
    }
}
