//! A stage's programs, made from their names and commands.

use anyhow::{Context as _, ensure};
use mapreduce_job::{Destination, InputFormat, Program};
use mapreduce_protocol::Boundary;
use std::rc::Rc;

use super::context::Context;
use super::python_stage::is_python;
use super::variables;
use crate::api::args::Setting;
use crate::api::programs::{Map, Reduce};
use crate::builtin;
use crate::command::Command;
use crate::error::Result;
use crate::fold::AnyFold;
use crate::functions::interpreter::Reducer;
use crate::input::feed::Reader;
use crate::input::json::Objects;
use crate::keys::KeyFormat;
use crate::output::{AsLines, Writer};
use crate::shuffle::partition::Partitioning;

/// What happens to a map's output before it is shuffled.
pub(super) enum Combiner {
    None,
    /// It is folded in a hash table.
    Table(Rc<dyn AnyFold>),
    /// It is sorted, and then reduced.
    Sorted(Box<dyn Reduce>),
}

impl Context<'_> {
    pub(super) fn mapper(&self, input: usize) -> Result<Box<dyn Map>> {
        let map = match self.rows_map(input)? {
            Some(map) => map,
            None if self.maps_in_python(input) => self.python_map(input)?,
            None if self.reads_objects(input) && self.stage.inputs[input].selection.is_none() => {
                let map = self.map_program(input)?;
                self.interpreter()?.objects_as_lines(map)
            }
            None => self.map_program(input)?,
        };
        self.decoded(input, self.checked_as_json(input, map))
    }

    /// Puts a check before `map` if it gets the objects of a `Json` input as they were written.
    fn checked_as_json(&self, input: usize, map: Box<dyn Map>) -> Box<dyn Map> {
        if let Some(input) = self.stage.inputs.get(input)
            && input.settings.format() == InputFormat::Json
            && input.selection.is_none()
            && let Some(url) = &input.settings.url
        {
            return Box::new(Objects::new(&input.settings, url, map));
        }
        map
    }

    fn map_program(&self, input: usize) -> Result<Box<dyn Map>> {
        let program = self.stage.map(input);
        let Some(argv) = &program.command else {
            let setting = self.setting(Some(input));
            return self
                .functions
                .maps
                .make(function(&program)?, program.args.as_ref(), setting);
        };
        let settings = &self.stage.inputs[input].settings;
        let keys = match settings.format() {
            // These records stand for lines already, which this step's settings do not rewrite.
            InputFormat::Records => KeyFormat::default(),
            _ => self.keys().for_input(),
        };
        let mut command = self.command(argv, keys);
        command.per_file = settings.process_per_file != Some(false);
        Ok(command)
    }

    /// Whether the reducer's result is the same however the records are divided among maps.
    pub(super) fn maps_ignore_cuts(&self, combiner: &Combiner) -> Result<bool> {
        for input in 0..self.stage.inputs.len() {
            let map = if self.maps_in_python(input) {
                self.python_map(input)?
            } else if self.stage.map(input).function.is_some() {
                self.map_program(input)?
            } else {
                return Ok(false);
            };
            if !map.is_stateless() {
                return Ok(false);
            }
        }
        Ok(match combiner {
            Combiner::None => true,
            // Another reducer would get one value from each map.
            Combiner::Table(fold) => fold.is_exact() && !self.has_own_combine(),
            Combiner::Sorted(_) => false,
        })
    }

    pub(super) fn combiner(&self) -> Result<Combiner> {
        if self.reduces_rows() {
            return Ok(Combiner::None);
        }
        let step = &self.stage.step;
        if let Some(combine) = &step.combine
            && let Some(argv) = &combine.command
        {
            let mut command = self.command(argv, self.keys());
            command.cut_back_by = Some(self.keys().for_combined());
            return Ok(Combiner::Sorted(command));
        }
        let Some(program) = step.combine.as_ref().or(step.reduce.as_ref()) else {
            return Ok(Combiner::None);
        };
        let combiner = if is_python(program) {
            self.python_combiner(program)?
        } else {
            self.make_reducer(program)?
        };
        match combiner {
            Reducer::Fold(fold) => {
                ensure!(
                    !self.has_own_combine() || fold.saves_values(),
                    "{} cannot combine for another reducer: run twice, it gives another result",
                    program.python.as_deref().map_or(function(program), Ok)?
                );
                Ok(Combiner::Table(fold))
            }
            Reducer::Plain(reduce) if step.combine.is_some() || reduce.combines() => {
                Ok(Combiner::Sorted(reduce))
            }
            Reducer::Plain(_) => Ok(Combiner::None),
        }
    }

    pub(super) fn reducer(&self) -> Result<Option<Box<dyn Reduce>>> {
        let Some(program) = &self.stage.step.reduce else {
            return self.rows_reduce();
        };
        let made = if is_python(program) {
            self.python_reducer(program)?
        } else {
            self.make_reducer(program)?
        };
        let reducer = match made {
            Reducer::Plain(reduce) => reduce,
            Reducer::Fold(fold) => {
                let gets_saved_states = !self.has_own_combine() && !self.reduces_rows();
                fold.reducer(gets_saved_states)
            }
        };
        Ok(Some(reducer))
    }

    pub(super) fn required_reducer(&self) -> Result<Box<dyn Reduce>> {
        self.reducer()?.context("the step has no reduce")
    }

    pub(super) fn partitioning(&self) -> Result<Partitioning> {
        if let Some(partitioning) = self.rows_partitioning() {
            return Ok(partitioning);
        }
        let parts = self.batch.reduces;
        if let Some(partition) = &self.stage.step.partition
            && let Some(name) = &partition.function
        {
            let partitioners = &self.functions.partitioners;
            let partitioner =
                partitioners.make(name, partition.args.as_ref(), self.setting(None))?;
            return Ok(Partitioning::Custom(parts, partitioner));
        }
        if parts > 1 && self.batch.boundaries.is_empty() {
            return Ok(Partitioning::Hash(parts));
        }
        let cut = |boundary: &Boundary| (boundary.key.clone(), self.task.index < boundary.map);
        Ok(Partitioning::Ranges(
            self.batch.boundaries.iter().map(cut).collect(),
        ))
    }

    pub(super) fn reader(&self, input: usize) -> Result<Option<Box<dyn Reader>>> {
        let Some(reader) = &self.stage.inputs[input].settings.reader else {
            return Ok(None);
        };
        let setting = self.setting(Some(input));
        let readers = &self.functions.readers;
        readers
            .make(&reader.function, reader.args.as_ref(), setting)
            .map(Some)
    }

    /// The reader of an input whose format is `Custom`.
    pub(super) fn required_reader(&self, input: usize) -> Result<Box<dyn Reader>> {
        self.reader(input)?.context("the input has no reader")
    }

    pub(super) fn writer(&self) -> Result<Option<Box<dyn Writer>>> {
        let Some(writer) = &self.stage.output.writer else {
            return Ok(None);
        };
        let writers = &self.functions.writers;
        writers
            .make(&writer.function, writer.args.as_ref(), self.setting(None))
            .map(Some)
    }

    /// Which of the records that this stage writes to a `Records` file are stored as lines.
    pub(super) fn as_lines(&self) -> AsLines {
        let step = &self.stage.step;
        if step.key_fields() > 1 || step.separator() != "\t" || step.always_separate() {
            return AsLines::All;
        }
        let maps = (0..self.stage.inputs.len()).map(|input| self.stage.map(input));
        let programs = maps.chain(step.combine.clone()).chain(step.reduce.clone());
        let functions: Vec<_> = programs.filter_map(|program| program.function).collect();
        // Of the built-in functions, only `extract` can put a tab into a key of one field.
        let extracts = functions.iter().any(|name| name == "extract");
        // In a key from a user's function, a tab may be binary data.
        if extracts && functions.iter().all(|name| builtin::is_built_in(name)) {
            AsLines::WithTabInKey
        } else {
            AsLines::None
        }
    }

    fn make_reducer(&self, program: &Program) -> Result<Reducer> {
        if let Some(argv) = &program.command {
            return Ok(Reducer::Plain(self.command(argv, self.shuffled_keys())));
        }
        let reducers = &self.functions.reducers;
        reducers.make(
            function(program)?,
            program.args.as_ref(),
            self.setting(None),
        )
    }

    /// Whether the step has a `combine` that is not just its reducer once more.
    pub(super) fn has_own_combine(&self) -> bool {
        let step = &self.stage.step;
        step.combine.is_some() && step.combine != step.reduce
    }

    fn command(&self, argv: &[String], keys: KeyFormat) -> Box<Command> {
        Box::new(Command {
            argv: argv.to_vec(),
            variables: variables::of_task(self),
            keys,
            cut_back_by: None,
            per_file: false,
            record_limit: self.record_limit(),
            progress: self.progress.clone(),
            state: Default::default(),
        })
    }

    fn setting(&self, input: Option<usize>) -> Setting<'_> {
        Setting {
            step: &self.stage.step,
            input: input.map(|input| &self.stage.inputs[input].settings),
            round: self.stage.round,
            last_counters: &self.batch.last_counters,
            side_folder: &self.side_folder,
            record_limit: self.record_limit(),
            lines_are_cut_again: self.lines_are_cut_again(),
        }
    }

    fn lines_are_cut_again(&self) -> bool {
        let step = &self.stage.step;
        let mut programs = step.combine.iter().chain(&step.reduce);
        self.stage.destination == Destination::Intermediate
            || programs.any(|program| program.command.is_some())
    }
}

fn function(program: &Program) -> Result<&str> {
    program
        .function
        .as_deref()
        .context("give a function or a command")
}
