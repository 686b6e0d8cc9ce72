//! Spells out the stages of a valid job.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use super::columns::{Demand, demands, named_by};
use super::outline::{Edge, Outline, Role, is_read_as_rows, outline};
use super::types::{Destination, ListingId, RoundEnd, Source, Stage, StageInput};
use crate::input::{Input, InputFormat, LocalityMode};
use crate::job::Job;
use crate::output::{Output, OutputFormat};
use crate::step::Step;
use crate::table::{ColumnType, Condition, Operation, Selection};

impl Job {
    /// The index of each stage of each step's first round.
    pub fn first_stages(&self) -> impl Iterator<Item = u32> {
        let numbered = outline(self).into_iter().zip(0..);
        numbered
            .filter(|(stage, _)| stage.round == 0)
            .map(|(_, index)| index)
    }

    /// All stages of a valid job, in the order in which they run.
    pub fn stages(&self) -> Vec<Stage> {
        let builder = Builder::new(self);
        (0..builder.stages.len())
            .map(|index| builder.stage(index))
            .collect()
    }

    /// The stage at `index` of a valid job.
    ///
    /// # Panics
    /// If the job has no such stage.
    pub fn stage(&self, index: u32) -> Stage {
        Builder::new(self).stage(index as usize)
    }

    /// Every input that is no step's output, with where its records come from.
    pub fn sources(&self) -> impl Iterator<Item = StageInput> {
        let outside = self.all_inputs().filter(|(_, input)| input.step.is_none());
        outside.map(|(path, input)| StageInput {
            source: self.source_of(input),
            settings: input.clone(),
            path: Some(path),
            is_within_step: false,
            selection: None,
        })
    }

    /// The position of the step of this name.
    pub(crate) fn position_of(&self, name: &str) -> Option<usize> {
        self.steps
            .iter()
            .position(|step| step.name.as_deref() == Some(name))
    }

    fn source_of(&self, input: &Input) -> Source {
        match input.format() {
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

struct Builder<'a> {
    job: &'a Job,
    stages: Vec<Outline<'a>>,
    step_names: Vec<String>,
    step_labels: Vec<String>,
    /// Worked out only for a job that reads rows.
    demands: OnceCell<Vec<Vec<Option<Demand>>>>,
    named_columns: OnceCell<Vec<String>>,
}

impl<'a> Builder<'a> {
    fn new(job: &'a Job) -> Self {
        Self {
            job,
            stages: outline(job),
            step_names: job.step_names(),
            step_labels: job.step_labels(),
            demands: OnceCell::new(),
            named_columns: OnceCell::new(),
        }
    }

    fn stage(&self, index: usize) -> Stage {
        let outline = &self.stages[index];
        let step = &self.job.steps[outline.position];
        let is_last = index + 1 == self.stages.len();
        Stage {
            index: index as u32,
            name: self.step_names[outline.position].clone(),
            label: self.label(index),
            is_final_copy: self.is_final_copy(index),
            round: outline.round,
            params: self.job.params.clone(),
            counts_reduce: outline.role != Role::Bare,
            round_end: round_end(outline, step),
            position: outline.position,
            step: settings_for(outline.role, step),
            operation: Operation::clone(&outline.operation),
            inputs: (0..outline.inputs.len())
                .map(|input| self.input(index, input))
                .collect(),
            destination: if is_last {
                Destination::Output
            } else {
                Destination::Intermediate
            },
            output: if is_last {
                self.job.output.clone()
            } else {
                self.intermediate(outline)
            },
        }
    }

    fn is_final_copy(&self, index: usize) -> bool {
        index + 1 == self.stages.len() && self.stages[index].ends_round_of.is_none()
    }

    /// The step's label, with what tells the stage from that step's other stages.
    fn label(&self, index: usize) -> String {
        let stage = &self.stages[index];
        let mut label = self.step_labels[stage.position].clone();
        if self.is_final_copy(index) {
            return label + ".write";
        }
        if self.job.steps[stage.position].repeat.is_some() {
            label += &format!(".round-{}", stage.round);
        }
        let is_of_same_round =
            |other: &&Outline| other.position == stage.position && other.round == stage.round;
        let earlier = self.stages[..index].iter().rev();
        let before = earlier.take_while(is_of_same_round).count();
        if before > 0 {
            label += &format!(".stage-{}", before + 1);
        }
        label
    }

    fn intermediate(&self, stage: &Outline) -> Output {
        let format = if stage.writes_rows() {
            OutputFormat::Parquet
        } else {
            OutputFormat::Records
        };
        Output {
            url: self.job.output.url.clone(),
            format: Some(format),
            s3: self.job.output.s3.clone(),
            ..Output::default()
        }
    }

    fn input(&self, stage: usize, position: usize) -> StageInput {
        let outline = &self.stages[stage];
        let edge = &outline.inputs[position];
        let mut settings = edge.input().cloned().unwrap_or_default();
        let source = match edge.stage {
            Some(parent) => {
                let has_rows = self.stages[parent as usize].writes_rows();
                settings.format = Some(if has_rows {
                    InputFormat::Parquet
                } else {
                    InputFormat::Records
                });
                settings.s3 = self.job.output.s3.clone();
                Source::Stage(parent)
            }
            None => self.job.source_of(&settings),
        };
        let mut selection = None;
        if *outline.operation != Operation::Programs || is_read_as_rows(&self.stages, edge) {
            let demand = &self.demands.get_or_init(|| demands(&self.stages))[stage][position];
            selection = Some(self.selection(edge, demand.clone()));
        }
        let path = edge.written.as_ref().map(|(path, _)| path.to_string());
        let is_within_step = edge.stage.is_some_and(|parent| {
            let parent = &self.stages[parent as usize];
            parent.position == outline.position && parent.round == outline.round
        });
        StageInput {
            source,
            settings,
            path,
            is_within_step,
            selection,
        }
    }

    fn selection(&self, edge: &Edge, demand: Option<Demand>) -> Selection {
        let mut selection = edge.input().map(written_selection).unwrap_or_default();
        selection.named = self
            .named_columns
            .get_or_init(|| self.find_named_columns())
            .clone();
        if let Some(demand) = demand {
            selection.used = Some(demand.columns);
            selection.optional = demand.optional;
        }
        selection
    }

    fn find_named_columns(&self) -> Vec<String> {
        let mut names = BTreeSet::new();
        names.extend(
            self.stages
                .iter()
                .flat_map(|stage| named_by(&stage.operation))
                .cloned(),
        );
        names.extend(self.job.output.named_columns().cloned());
        for (_, input) in self.job.all_inputs() {
            let Selection {
                filter,
                types,
                listed,
                ..
            } = written_selection(input);
            names.extend(filter.iter().flat_map(Condition::columns).map(String::from));
            names.extend(types.into_keys());
            names.extend(listed.into_iter().flatten());
        }
        names.into_iter().collect()
    }
}

fn round_end(stage: &Outline, step: &Step) -> Option<RoundEnd> {
    Some(RoundEnd {
        counter: step.until_zero.clone()?,
        last_stage: stage.ends_round_of?,
    })
}

fn written_selection(input: &Input) -> Selection {
    Selection {
        filter: input
            .filter
            .as_ref()
            .map(|text| Condition::parse(text).expect("the job is valid")),
        types: ColumnType::parse_all(input.types.as_ref()),
        listed: input.columns.clone(),
        ..Selection::default()
    }
}

/// Those of a step's programs and settings that a stage uses.
fn settings_for(role: Role, step: &Step) -> Step {
    match role {
        Role::Whole => step.clone(),
        Role::Map => Step {
            map: step.map.clone(),
            ..Step::default()
        },
        Role::Bare => Step::default(),
        Role::Last => Step {
            reduce: step.reduce.clone(),
            partition: step.partition.clone(),
            ..Step::default()
        },
    }
}
