//! Makes a stage's `python` programs, and decides where records are packed objects and not text.
//!
//! The choice follows from the stage alone. So a stage writes the same parts whoever reads them,
//! and its readers can tell what they get.

use anyhow::Context as _;
use mapreduce_job::{Destination, Job, Program, Source, Stage};
use mapreduce_protocol::Work;
use std::borrow::Cow;

use super::context::Context;
use super::variables;
use crate::api::programs::Map;
use crate::error::Result;
use crate::functions::interpreter::{
    AttemptFacts, Audience, Emitting, Interpreter, MapInput, Pulse, ReduceInput, Reducer,
};
use crate::record::Record;

/// What a task must know of its job to run Python programs.
#[derive(Default)]
pub(crate) struct PythonFacts {
    /// The positions of the inputs that hold packed objects.
    object_inputs: Vec<usize>,
    may_skip_records: bool,
}

impl PythonFacts {
    pub fn of(job: &Job, stage: &Stage) -> Self {
        if !job.has_python_programs() {
            return Self::default();
        }
        let holds_objects = |input: &usize| match stage.inputs[*input].source {
            Source::Stage(parent) => writes_objects(&job.stage(parent)),
            _ => false,
        };
        Self {
            object_inputs: (0..stage.inputs.len()).filter(holds_objects).collect(),
            may_skip_records: job.fault_policy().skip_bad_records > 0,
        }
    }
}

pub(super) fn is_python(program: &Program) -> bool {
    program.python.is_some()
}

/// Whether the stage has Python programs and no others. `key` settings are for text.
fn is_all_python(stage: &Stage) -> bool {
    let step = &stage.step;
    let identity = Program::function("identity");
    let maps = (0..stage.inputs.len()).map(|input| stage.map(input));
    let programs: Vec<_> = maps
        .filter(|map| *map != identity)
        .chain(step.combine.clone())
        .chain(step.reduce.clone())
        .collect();
    step.key.is_none() && !programs.is_empty() && programs.iter().all(is_python)
}

fn writes_objects(stage: &Stage) -> bool {
    let ends_in_python = match &stage.step.reduce {
        Some(reduce) => is_python(reduce) && stage.step.key.is_none(),
        None => is_all_python(stage),
    };
    ends_in_python && stage.destination == Destination::Intermediate
}

/// The stage with `identity` for each Python program, for a check that has no interpreter.
pub(super) fn without_python(mut stage: Stage) -> Stage {
    let step = &mut stage.step;
    let of_inputs = stage.inputs.iter_mut().map(|input| &mut input.settings.map);
    let of_step = [&mut step.map, &mut step.combine, &mut step.reduce];
    for program in of_inputs.chain(of_step).flatten() {
        if is_python(program) {
            *program = Program::function("identity");
        }
    }
    stage
}

impl Context<'_> {
    pub(super) fn interpreter(&self) -> Result<&dyn Interpreter> {
        let interpreter = self.functions.interpreter.as_deref();
        interpreter.context("only a slot in Python can run a python program")
    }

    /// Runs an attempt, and tells the interpreter of its start and its end.
    pub(super) fn within_attempt<T>(
        &self,
        is_replay: bool,
        attempt: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let Some(interpreter) = &self.functions.interpreter else {
            return attempt();
        };
        interpreter.begin_attempt(AttemptFacts {
            variables: variables::of_task(self),
            is_replay,
            pulse: Pulse(self.progress.clone()),
        })?;
        let result = attempt();
        interpreter.end_attempt();
        result
    }

    /// What makes text of the records that a task reads, if they are packed.
    pub(super) fn record_spelling(&self, work: &Work) -> Option<fn(Record) -> Vec<u8>> {
        let spelling = self.functions.interpreter.as_ref()?.spelling();
        match work {
            Work::Map(split) if self.reads_objects(split.input) => Some(spelling.stored),
            Work::Reduce if self.reduces_in_python() && self.reduces_rows() => {
                Some(spelling.grouped)
            }
            Work::Reduce if is_all_python(self.stage) => Some(spelling.shuffled),
            _ => None,
        }
    }

    /// A key of the shuffle, as people would write it.
    pub(super) fn spell_key<'k>(&self, key: &'k [u8]) -> Cow<'k, [u8]> {
        match &self.functions.interpreter {
            Some(interpreter) if is_all_python(self.stage) && !self.reduces_rows() => {
                (interpreter.spelling().key)(key).into()
            }
            _ => key.into(),
        }
    }

    pub(super) fn reduces_in_python(&self) -> bool {
        self.stage.step.reduce.as_ref().is_some_and(is_python)
    }

    /// Whether the stage's last program is Python's, for any of its inputs.
    pub(super) fn emits_from_python(&self) -> bool {
        match &self.stage.step.reduce {
            Some(reduce) => is_python(reduce),
            None => (0..self.stage.inputs.len()).any(|input| self.maps_in_python(input)),
        }
    }

    pub(super) fn reads_objects(&self, input: usize) -> bool {
        self.python.object_inputs.contains(&input)
    }

    /// Whether the interpreter maps this input, be it only to pass its records on.
    pub(super) fn maps_in_python(&self, input: usize) -> bool {
        is_python(&self.stage.map(input)) || is_all_python(self.stage)
    }

    pub(super) fn python_map(&self, input: usize) -> Result<Box<dyn Map>> {
        let settings = &self.stage.inputs[input].settings;
        let records = if self.reads_objects(input) {
            MapInput::Objects
        } else {
            MapInput::Records {
                format: settings.format(),
                with_source: settings.with_source == Some(true),
            }
        };
        let emitting = match self.stage.step.reduce {
            Some(_) => self.emitting_to_shuffle(),
            None => self.emitting_to_part(),
        };
        let program = Some(self.stage.map(input)).filter(is_python);
        self.interpreter()?.map(program.as_ref(), records, emitting)
    }

    pub(super) fn python_combiner(&self, program: &Program) -> Result<Reducer> {
        let emitting = Emitting {
            combines_for_another: self.has_own_combine(),
            ..self.emitting_to_shuffle()
        };
        self.make_in_python(program, emitting)
    }

    pub(super) fn python_reducer(&self, program: &Program) -> Result<Reducer> {
        self.make_in_python(program, self.emitting_to_part())
    }

    fn make_in_python(&self, program: &Program, emitting: Emitting) -> Result<Reducer> {
        let input = if self.reduces_rows() {
            ReduceInput::Groups
        } else if is_all_python(self.stage) {
            ReduceInput::Objects
        } else {
            ReduceInput::Text
        };
        Ok(self.interpreter()?.reducer(program, input, emitting)?.0)
    }

    fn emitting_to_shuffle(&self) -> Emitting {
        if is_all_python(self.stage) {
            self.emitting(Audience::Shuffle)
        } else {
            self.emitting(Audience::Text)
        }
    }

    fn emitting_to_part(&self) -> Emitting {
        if writes_objects(self.stage) {
            self.emitting(Audience::LaterStages)
        } else {
            self.emitting(Audience::Text)
        }
    }

    fn emitting(&self, audience: Audience) -> Emitting {
        Emitting {
            audience,
            separator: self.stage.step.separator().to_owned(),
            may_skip_records: self.python.may_skip_records,
            combines_for_another: false,
        }
    }
}
