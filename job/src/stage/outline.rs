//! Which stages a valid job has, what each does, and what it reads.

use std::rc::Rc;

use crate::input::{Input, InputFormat};
use crate::job::Job;
use crate::step::Step;
use crate::table::{Aggregate, Grouping, JoinKey, Operation, OrderKey};

/// A stage, before its settings are spelled out.
pub(super) struct Outline<'a> {
    /// The position of its step.
    pub position: usize,
    pub round: u32,
    pub role: Role,
    pub operation: Rc<Operation>,
    pub inputs: Vec<Edge<'a>>,
    /// If it ends a round: the last stage of its step's last round.
    pub ends_round_of: Option<u32>,
}

/// Which of its step's programs and settings a stage uses.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// All of them.
    Whole,
    /// Only `map`.
    Map,
    /// None. Other stages of the step do the rest.
    Bare,
    /// All but `map`.
    Last,
}

/// One input of a stage.
#[derive(Clone)]
pub(super) struct Edge<'a> {
    /// The input as the job file has it, with its path there. The stage before has none.
    pub written: Option<(Rc<str>, &'a Input)>,
    /// The earlier stage that it reads, if it reads one.
    pub stage: Option<u32>,
}

impl<'a> Edge<'a> {
    fn of_stage(stage: u32) -> Self {
        Self {
            written: None,
            stage: Some(stage),
        }
    }

    pub fn input(&self) -> Option<&'a Input> {
        self.written.as_ref().map(|(_, input)| *input)
    }

    /// Whether its records must pass through a program before they can be rows.
    fn needs_map(&self) -> bool {
        self.input()
            .is_some_and(|input| input.map.is_some() || input.with_source == Some(true))
    }
}

impl Outline<'_> {
    /// Whether it writes rows with a schema, and not records.
    pub fn writes_rows(&self) -> bool {
        !matches!(*self.operation, Operation::Programs | Operation::Reduce(_))
    }
}

/// All stages of a valid job, in the order in which they run.
pub(super) fn outline(job: &Job) -> Vec<Outline<'_>> {
    let mut outliner = Outliner {
        job,
        stages: Vec::new(),
        last_stages: Vec::new(),
    };
    for position in 0..job.steps.len() {
        outliner.add_step(position);
    }
    outliner.add_final_copy();
    outliner.stages
}

struct Outliner<'a> {
    job: &'a Job,
    stages: Vec<Outline<'a>>,
    /// The last stage of each step so far.
    last_stages: Vec<u32>,
}

/// One round of a step.
#[derive(Clone, Copy)]
struct Round {
    position: usize,
    number: u32,
}

impl<'a> Outliner<'a> {
    fn add_step(&mut self, position: usize) {
        let step = &self.job.steps[position];
        let path = |field: &str| format!("steps[{position}].{field}");
        let mut leading = match (&step.from, self.last_stages.last()) {
            (Some(from), _) => self.edges(&path("from"), from),
            (None, Some(before)) => vec![Edge::of_stage(*before)],
            (None, None) => self.edges("inputs", &self.job.inputs),
        };
        let further = self.edges(&path("inputs"), step.inputs.as_deref().unwrap_or(&[]));
        let right = step
            .join
            .as_ref()
            .map(|join| self.edge(path("join.with"), &join.with));
        let join = join_of(step).map(Rc::new);
        let grouping = grouping_of(step).map(Rc::new);

        let mut round_ends = Vec::new();
        for number in 0..step.repeat.unwrap_or(1) {
            let round = Round { position, number };
            let inputs = [leading, further.clone()].concat();
            let result = if step.works_on_rows() {
                self.add_row_stages(
                    round,
                    inputs,
                    join.clone().zip(right.clone()),
                    grouping.clone(),
                )
            } else if self.only_passes_rows(position, &inputs) {
                self.add(round, Role::Bare, Rc::new(Operation::Copy), inputs)
            } else {
                self.add(round, Role::Whole, Rc::new(Operation::Programs), inputs)
            };
            leading = vec![result];
            round_ends.push(self.stages.len() - 1);
        }
        let last_stage = self.stages.len() as u32 - 1;
        for end in round_ends {
            self.stages[end].ends_round_of = Some(last_stage);
        }
        self.last_stages.push(last_stage);
    }

    /// Within a step the order is map, join, and then grouping. Returns the last of them.
    fn add_row_stages(
        &mut self,
        round: Round,
        mut inputs: Vec<Edge<'a>>,
        join: Option<(Rc<Operation>, Edge<'a>)>,
        grouping: Option<Rc<Operation>>,
    ) -> Edge<'a> {
        let programs = Rc::new(Operation::Programs);
        if self.job.steps[round.position].map.is_some() || inputs.iter().any(Edge::needs_map) {
            inputs = vec![self.add(round, Role::Map, programs.clone(), inputs)];
        }
        if let Some((join, mut right)) = join {
            if right.needs_map() {
                right = self.add(round, Role::Bare, programs, vec![right]);
            }
            inputs.push(right);
            let role = if grouping.is_some() {
                Role::Bare
            } else {
                Role::Last
            };
            inputs = vec![self.add(round, role, join, inputs)];
        }
        match grouping {
            Some(grouping) => self.add(round, Role::Last, grouping, inputs),
            None => inputs.remove(0),
        }
    }

    /// Whether a step does nothing but hand rows on, so that they can keep their types.
    fn only_passes_rows(&self, position: usize, inputs: &[Edge]) -> bool {
        let step = &self.job.steps[position];
        let has_programs = step.map.is_some() || step.reduce.is_some() || step.key.is_some();
        if has_programs || inputs.iter().any(Edge::needs_map) {
            return false;
        }
        let later_steps = &self.job.steps[position + 1..];
        let rows_are_needed =
            self.job.output.needs_rows() || later_steps.iter().any(Step::works_on_rows);
        inputs.iter().all(|edge| {
            let format = edge.input().map(Input::format);
            is_read_as_rows(&self.stages, edge)
                || (rows_are_needed && matches!(format, Some(InputFormat::Csv | InputFormat::Json)))
        })
    }

    /// The output's schema, or the last round of a step, may be known only once that step is done.
    fn add_final_copy(&mut self) {
        let last = self.stages.last().expect("a job has a step");
        let round = Round {
            position: last.position,
            number: last.round,
        };
        let output = &self.job.output;
        let ends_early = self.job.steps[last.position].until_zero.is_some();
        if !ends_early && (last.writes_rows() || !output.needs_rows()) {
            return;
        }
        let copies_rows = last.writes_rows() || output.needs_rows();
        let operation = if copies_rows {
            Operation::Copy
        } else {
            Operation::Programs
        };
        let inputs = vec![Edge::of_stage(self.stages.len() as u32 - 1)];
        self.add(round, Role::Bare, Rc::new(operation), inputs);
    }

    /// Adds a stage, and returns the edge by which a later one reads it.
    fn add(
        &mut self,
        round: Round,
        role: Role,
        operation: Rc<Operation>,
        inputs: Vec<Edge<'a>>,
    ) -> Edge<'a> {
        let Round { position, number } = round;
        self.stages.push(Outline {
            position,
            round: number,
            role,
            operation,
            inputs,
            ends_round_of: None,
        });
        Edge::of_stage(self.stages.len() as u32 - 1)
    }

    fn edges(&self, path: &str, inputs: &'a [Input]) -> Vec<Edge<'a>> {
        let numbered = inputs.iter().enumerate();
        numbered
            .map(|(index, input)| self.edge(format!("{path}[{index}]"), input))
            .collect()
    }

    fn edge(&self, path: String, input: &'a Input) -> Edge<'a> {
        let stage = input.step.as_ref().map(|name| {
            let position = self
                .job
                .position_of(name)
                .expect("a valid job has the step");
            self.last_stages[position]
        });
        Edge {
            written: Some((path.into(), input)),
            stage,
        }
    }
}

/// Whether an input is read in batches with one schema, whatever its stage does.
pub(super) fn is_read_as_rows(stages: &[Outline], edge: &Edge) -> bool {
    let is_typed = |input: &Input| input.format() == InputFormat::Parquet || input.selects_rows();
    edge.input().is_some_and(is_typed)
        || edge
            .stage
            .is_some_and(|stage| stages[stage as usize].writes_rows())
}

fn parse_valid<T>(texts: &[String], parse: fn(&str) -> Result<T, String>) -> Vec<T> {
    texts
        .iter()
        .map(|text| parse(text).expect("the job is valid"))
        .collect()
}

fn join_of(step: &Step) -> Option<Operation> {
    let join = step.join.as_ref()?;
    Some(Operation::Join(
        parse_valid(&join.using, JoinKey::parse),
        join.kind.unwrap_or_default(),
    ))
}

fn grouping_of(step: &Step) -> Option<Operation> {
    if !step.groups_rows() {
        return None;
    }
    let grouping = Grouping {
        columns: step.group_by.clone().unwrap_or_default(),
        order: parse_valid(step.order_by.as_deref().unwrap_or(&[]), OrderKey::parse),
    };
    Some(match (&step.aggregate, &step.reduce) {
        (Some(texts), _) => Operation::Aggregate(grouping, parse_valid(texts, Aggregate::parse)),
        (None, Some(_)) => Operation::Reduce(grouping),
        (None, None) => Operation::Arrange(grouping, step.limit),
    })
}
