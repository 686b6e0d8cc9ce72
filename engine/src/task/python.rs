//! Makes a stage's `python` programs.

use anyhow::Context as _;
use mapreduce_job::Program;
use mapreduce_protocol::Work;
use std::borrow::Cow;

use super::context::Context;
use super::python_stage::{is_all_python, is_python, writes_objects};
use super::variables;
use crate::api::programs::Map;
use crate::error::Result;
use crate::functions::interpreter::{
    AttemptFacts, Audience, Emitting, Interpreter, MapInput, Pulse, ReduceInput, Reducer,
};
use crate::record::Record;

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
