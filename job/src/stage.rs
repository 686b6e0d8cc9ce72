//! A job as a graph of stages: one stage for each round of each step.

use crate::table::{Operation, Selection};
use crate::{Input, InputFormat, Job, LocalityMode, Output, OutputFormat, Program, Step};

/// One round of one step, with its inputs and its output spelled out.
#[derive(Clone, Debug)]
pub struct Stage {
    /// The position among all stages, from 0. A stage reads only stages before it.
    pub index: u32,
    /// The step's name, with the round if it repeats.
    pub name: String,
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
}

/// One input of a stage.
#[derive(Clone, Debug)]
pub struct StageInput {
    /// Where its records come from.
    pub source: Source,
    /// How they are read and mapped.
    pub settings: Input,
    /// If the input is read as batches of rows with one schema: which of them the stage gets.
    /// The formats `Lines` and `Records` are then read as JSON objects, one a record.
    pub selection: Option<Selection>,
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

/// The file name of a part.
pub fn part_name(part: u32, suffix: &str) -> String {
    format!("part-{part:05}{suffix}")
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

    /// The file name of a part.
    pub fn part_name(&self, part: u32) -> String {
        let suffix = self
            .output
            .compression
            .map_or("", |compression| compression.suffix());
        part_name(part, suffix)
    }

    /// The earlier stages whose parts this one reads.
    pub fn parents(&self) -> impl Iterator<Item = u32> {
        self.inputs.iter().filter_map(|input| match input.source {
            Source::Stage(parent) => Some(parent),
            _ => None,
        })
    }
}

impl Job {
    /// The position of each stage's step, and its round.
    fn rounds(&self) -> impl Iterator<Item = (usize, u32)> {
        self.steps.iter().enumerate().flat_map(|(position, step)| {
            (0..step.repeat.unwrap_or(1)).map(move |round| (position, round))
        })
    }

    /// The number of stages.
    pub fn stage_count(&self) -> u64 {
        self.steps
            .iter()
            .map(|step| u64::from(step.repeat.unwrap_or(1)))
            .sum()
    }

    /// The index of each step's first stage.
    pub fn first_stages(&self) -> impl Iterator<Item = u32> {
        self.rounds()
            .zip(0..)
            .filter(|((_, round), _)| *round == 0)
            .map(|(_, index)| index)
    }

    /// All stages of a valid job, in the order in which they run.
    pub fn stages(&self) -> Vec<Stage> {
        let rounds = self.rounds().zip(0..);
        rounds
            .map(|((position, round), index)| self.build_stage(index, position, round))
            .collect()
    }

    /// The stage at `index` of a valid job.
    ///
    /// # Panics
    /// If the job has no such stage.
    pub fn stage(&self, index: u32) -> Stage {
        let (position, round) = self.rounds().nth(index as usize).expect("the stage exists");
        self.build_stage(index, position, round)
    }

    /// Every input that the job file names, with where its records come from.
    pub fn sources(&self) -> impl Iterator<Item = StageInput> {
        self.all_inputs().map(|(_, input)| self.own_input(input))
    }

    fn build_stage(&self, index: u32, position: usize, round: u32) -> Stage {
        let step = self.steps[position].clone();
        let mut inputs = match index.checked_sub(1) {
            None => self
                .inputs
                .iter()
                .map(|input| self.own_input(input))
                .collect(),
            Some(before) => vec![self.stage_as_input(before)],
        };
        for further in step.inputs.iter().flatten() {
            inputs.push(self.own_input(further));
        }
        let destination = if u64::from(index) + 1 == self.stage_count() {
            Destination::Output
        } else {
            Destination::Intermediate
        };
        let mut name = step
            .name
            .clone()
            .unwrap_or_else(|| format!("step-{}", position + 1));
        if step.repeat.is_some() {
            name = format!("{name} round {round}");
        }
        let output = self.output_for(destination);
        Stage {
            index,
            name,
            round,
            position,
            step,
            operation: Operation::Programs,
            inputs,
            destination,
            output,
        }
    }

    fn output_for(&self, destination: Destination) -> Output {
        match destination {
            Destination::Output => self.output.clone(),
            Destination::Intermediate => Output {
                url: self.output.url.clone(),
                format: Some(OutputFormat::Records),
                s3: self.output.s3.clone(),
                ..Output::default()
            },
        }
    }

    fn stage_as_input(&self, stage: u32) -> StageInput {
        let settings = Input {
            format: Some(InputFormat::Records),

            s3: self.output.s3.clone(),
            ..Input::default()
        };
        StageInput {
            source: Source::Stage(stage),
            settings,
            selection: None,
        }
    }

    fn own_input(&self, input: &Input) -> StageInput {
        let source = match input.format() {
            InputFormat::Range => Source::Range(input.count.expect("a valid Range has a count")),
            InputFormat::Custom => Source::Custom,
            _ => {
                let url = input.url.clone().expect("a valid input of files has a URL");
                let listing = self.listing_of(input);
                match input.mode() {
                    None | Some(LocalityMode::Cached) => Source::Files { listing, url },
                    Some(LocalityMode::PerNode | LocalityMode::Replicated) => {
                        Source::NodeFiles { listing, url }
                    }
                }
            }
        };
        StageInput {
            source,
            settings: input.clone(),
            selection: None,
        }
    }

    /// The position of the job's first input that names the same files as `input`.
    fn listing_of(&self, input: &Input) -> ListingId {
        let is_same = |other: &Input| {
            other.url == input.url && other.s3 == input.s3 && other.locality == input.locality
        };
        self.all_inputs()
            .position(|(_, other)| is_same(other))
            .expect("it is the job's own")
    }
}
