//! A stage's programs, made from their names and commands.

use mapreduce_job::{Input, InputFormat, Job, Problem, Program};
use mapreduce_protocol::{Batch, StepTraits};
use std::{path::Path, rc::Rc};

use super::Context;
use crate::api::{args::Setting, functions::Reducer};
use crate::builtin;
use crate::command::Command;
use crate::output::AsLines;
use crate::shuffle::{partition::Partitioning, table::AnyFold};
use crate::{Functions, Map, Reader, Reduce, Result, Writer, ensure, keys::KeyFormat};

/// What happens to a map's output before it is shuffled.
pub(super) enum Combiner {
    None,
    Table(Rc<dyn AnyFold>),
    Sorted(Box<dyn Reduce>),
}

impl Context<'_> {
    fn setting(&self, input: Option<usize>) -> Setting<'_> {
        let input = input.map(|input| &self.stage.inputs[input]);
        Setting {
            step: &self.stage.step,
            input,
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
        self.feeds_next_step || programs.any(|program| program.command.is_some())
    }

    /// Which of the records that this stage writes to a `Records` file are stored as lines.
    pub(super) fn as_lines(&self) -> AsLines {
        let step = &self.stage.step;
        if step.key_fields() > 1 || step.separator() != "\t" || step.always_separate() {
            return AsLines::All;
        }
        let mut programs: Vec<_> = (0..self.stage.inputs.len())
            .map(|input| self.stage.map(input))
            .collect();
        let extracts = programs.iter().any(|map| function(map) == "extract");
        programs.extend(step.combine.iter().chain(&step.reduce).cloned());
        let may_be_binary = programs
            .iter()
            .filter_map(|program| program.function.as_deref())
            .any(|name| !builtin::is_built_in(name));
        if extracts && !may_be_binary {
            AsLines::WithTabInKey
        } else {
            AsLines::None
        }
    }

    /// Hadoop Streaming's variables, under their present and their older names.
    fn variables(&self) -> Vec<(String, String)> {
        let (name, is_map) = (
            self.task.name(self.stage.index),
            (!self.task.reduce).to_string(),
        );
        let folder = |path: &Path| path.display().to_string();
        let facts = [
            ("mapreduce_job_id mapred_job_id", self.job_id.into()),
            ("mapreduce_job_maps", self.batch.maps.to_string()),
            (
                "mapreduce_job_reduces mapred_reduce_tasks",
                self.batch.reduces.to_string(),
            ),
            (
                "mapreduce_job_local_dir job_local_dir TMPDIR",
                folder(&self.scratch.join("tmp")),
            ),
            (
                "mapreduce_task_attempt_id mapred_task_id",
                format!("{name}-{:x}", self.attempt),
            ),
            ("mapreduce_task_id mapred_tip_id", name),
            (
                "mapreduce_task_partition mapred_task_partition",
                self.task.index.to_string(),
            ),
            (
                "mapreduce_task_ismap mapreduce_task_is_map mapred_task_is_map",
                is_map,
            ),
            (
                "mapreduce_task_output_dir mapred_work_output_dir",
                folder(&self.side_folder),
            ),
            ("MAPREDUCE_ROUND", self.stage.round.to_string()),
        ];
        let facts = facts.iter().flat_map(|(names, value)| {
            names
                .split(' ')
                .map(|name| (name.to_owned(), value.clone()))
        });
        let plain = |name: &str| name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        facts
            .chain(self.batch.last_counters.iter().map(|(name, count)| {
                (
                    format!("MAPREDUCE_COUNTER_{}", plain(name)),
                    count.to_string(),
                )
            }))
            .collect()
    }

    fn command(&self, argv: &[String], keys: KeyFormat, per_file: bool) -> Box<Command> {
        let (variables, record_limit, progress) =
            (self.variables(), self.record_limit(), self.progress.clone());
        Box::new(Command {
            argv: argv.to_vec(),
            variables,
            keys,
            cut_back_by: None,
            per_file,
            record_limit,
            progress,
            state: Default::default(),
        })
    }

    pub(super) fn mapper(&self, input: usize) -> Result<Box<dyn Map>> {
        let program = self.stage.map(input);
        match &program.command {
            Some(argv) => {
                let per_file = self.stage.inputs[input].process_per_file != Some(false);
                let keys = match self.stage.inputs[input].format() {
                    // These records are lines already, which this step's settings do not rewrite.
                    InputFormat::Records => KeyFormat::default(),
                    _ => self.keys().for_input(),
                };
                Ok(self.command(argv, keys, per_file))
            }
            None => self.functions.maps.make(
                function(&program),
                program.args.as_ref(),
                self.setting(Some(input)),
            ),
        }
    }

    fn make_reducer(&self, program: &Program) -> Result<Reducer> {
        match &program.command {
            Some(argv) => Ok(Reducer::Plain(self.command(argv, self.keys(), false))),
            None => self.functions.reducers.make(
                function(program),
                program.args.as_ref(),
                self.setting(None),
            ),
        }
    }

    /// The combine program, unless it only repeats what the reducer would do unasked.
    fn own_combine(&self) -> Option<&Program> {
        self.stage
            .step
            .combine
            .as_ref()
            .filter(|combine| Some(*combine) != self.stage.step.reduce.as_ref())
    }

    pub(super) fn combiner(&self) -> Result<Combiner> {
        let step = &self.stage.step;
        let Some(program) = step.combine.as_ref().or(step.reduce.as_ref()) else {
            return Ok(Combiner::None);
        };
        if let (Some(argv), Some(_)) = (&program.command, &step.combine) {
            let mut command = self.command(argv, self.keys(), false);
            command.cut_back_by = Some(self.keys().for_combined());
            return Ok(Combiner::Sorted(command));
        }
        Ok(match self.make_reducer(program)? {
            Reducer::Fold(fold) => {
                ensure!(
                    self.own_combine().is_none() || fold.saves_values(),
                    "{} cannot combine for another reducer: run twice, it gives another result",
                    function(program)
                );
                Combiner::Table(fold)
            }
            Reducer::Plain(reduce) if step.combine.is_some() || reduce.combines() => {
                Combiner::Sorted(reduce)
            }
            Reducer::Plain(_) => Combiner::None,
        })
    }

    pub(super) fn reducer(&self) -> Result<Option<Box<dyn Reduce>>> {
        let Some(program) = &self.stage.step.reduce else {
            return Ok(None);
        };
        Ok(Some(match self.make_reducer(program)? {
            Reducer::Plain(reduce) => reduce,
            Reducer::Fold(fold) => fold.reducer(self.own_combine().is_none()),
        }))
    }

    pub(super) fn partitioning(&self) -> Result<Partitioning> {
        let partition = self.stage.step.partition.clone().unwrap_or_default();
        Ok(match &partition.function {
            Some(name) => Partitioning::Custom(
                self.batch.reduces,
                self.functions.partitioners.make(
                    name,
                    partition.args.as_ref(),
                    self.setting(None),
                )?,
            ),
            None if self.batch.reduces > 1 && !self.stage.step.is_ranged() => {
                Partitioning::Hash(self.batch.reduces)
            }
            None => Partitioning::Ranges(
                self.batch
                    .boundaries
                    .iter()
                    .map(|cut| (cut.key.clone(), self.task.index < cut.map))
                    .collect(),
            ),
        })
    }

    pub(super) fn reader(&self, input: usize) -> Result<Option<Box<dyn Reader>>> {
        let reader = self.stage.inputs[input].reader.as_ref();
        reader
            .map(|reader| {
                self.functions.readers.make(
                    &reader.function,
                    reader.args.as_ref(),
                    self.setting(Some(input)),
                )
            })
            .transpose()
    }

    pub(super) fn writer(&self) -> Result<Option<Box<dyn Writer>>> {
        let writer = self.stage.output.writer.as_ref();
        writer
            .map(|writer| {
                self.functions.writers.make(
                    &writer.function,
                    writer.args.as_ref(),
                    self.setting(None),
                )
            })
            .transpose()
    }
}

fn function(program: &Program) -> &str {
    program.function.as_deref().unwrap_or_default()
}

/// Makes every function that the job names, and says what the master needs to know of each step.
pub(crate) fn describe(functions: &Functions, job: &Job) -> Result<Vec<StepTraits>, Problem> {
    fn at<T>(path: String, made: Result<T>) -> Result<T, Problem> {
        made.map_err(|error| Problem::new(path, format!("{error:#}")))
    }
    let batch = Batch::default();
    let describe_step = |(position, first): (usize, u32)| {
        let mut stage = job.stage("check", first);
        let field = |name: &str| format!("steps[{position}].{name}");
        let own = stage
            .step
            .inputs
            .iter()
            .flatten()
            .enumerate()
            .map(|(i, _)| field(&format!("inputs[{i}]")));
        let leading =
            (0..if position == 0 { job.inputs.len() } else { 1 }).map(|i| format!("inputs[{i}]"));
        let paths: Vec<_> = leading.chain(own).collect();
        // The step's map is checked even if every input brings its own: a later round may use it.
        stage.inputs.push(Input::default());
        stage.output = job.output.clone();
        let context = Context::bare(functions, &stage, &batch, Path::new(""));
        at(field("map"), context.mapper(paths.len()))?;
        for (input, path) in paths.iter().enumerate() {
            at(format!("{path}.map"), context.mapper(input))?;
            at(format!("{path}.reader"), context.reader(input))?;
        }
        let reducer = at(field("reduce"), context.reducer())?;
        let folds = matches!(
            at(field("combine"), context.combiner())?,
            Combiner::Table(_)
        );
        at(field("partition.function"), context.partitioning())?;
        at("output.writer".into(), context.writer())?;
        let single_part = reducer
            .as_ref()
            .is_some_and(|reducer| reducer.needs_single_part());
        let count = stage
            .step
            .partition
            .as_ref()
            .and_then(|partition| partition.count);
        Problem::unless(
            !single_part || count <= Some(1),
            &field("partition.count"),
            "must be 1, since this reducer sees the whole step",
        )?;
        Ok(StepTraits {
            folds,
            single_part,
            ungrouped: reducer.is_some_and(|reducer| reducer.is_ungrouped()),
        })
    };
    job.first_stages().enumerate().map(describe_step).collect()
}
