//! One step in memory, on the engine's real sort and merge.

use mapreduce_job::{Arg, Counters, Input, Job, Key, Program, Step};
use mapreduce_protocol::{Batch, MapOutput};
use std::{path::Path, rc::Rc};

use crate::filter::Filter;
use crate::shuffle::run::{RunWriter, Segment};
use crate::sink::{Sink, Target};
use crate::task::context::Context;
use crate::{Feed, Functions, Result, Text};

/// A step for a unit test. It starts no process and writes no file.
pub struct Test {
    functions: Functions,
    step: Step,
}

/// What a [`Test`] gave.
#[derive(Debug)]
pub struct TestOutput {
    /// The output, as the format `Lines` would write it.
    pub lines: Vec<String>,
    /// The functions' and the engine's counters.
    pub counters: Counters,
}

impl Test {
    pub(crate) fn new(functions: Functions) -> Self {
        Self {
            functions,
            step: Step::default(),
        }
    }

    /// Sets the map function.
    pub fn map(mut self, name: &str) -> Self {
        self.step.map = Some(Program::function(name));
        self
    }

    /// Sets the combine function.
    pub fn combine(mut self, name: &str) -> Self {
        self.step.combine = Some(Program::function(name));
        self
    }

    /// Sets the reduce function.
    pub fn reduce(mut self, name: &str) -> Self {
        self.step.reduce = Some(Program::function(name));
        self
    }

    /// Gives an argument to the last of map, combine and reduce that is set so far.
    pub fn arg(mut self, name: &str, value: &str) -> Self {
        let step = &mut self.step;
        let program = match (&mut step.combine, &mut step.reduce) {
            (_, Some(reduce)) => reduce,
            (Some(combine), None) => combine,
            (None, None) => step.map.get_or_insert(Program::function("identity")),
        };
        let args = program.args.get_or_insert_default();
        args.insert(name.into(), Arg::Text(value.into()));
        self
    }

    /// Sets `key.fields` and `key.groupFields`.
    pub fn key_fields(mut self, fields: u32, group_fields: u32) -> Self {
        self.step.key = Some(Key {
            fields: Some(fields),
            group_fields: Some(group_fields),
            ..Key::default()
        });
        self
    }

    /// Runs the step on some lines.
    pub fn run(&self, input: impl AsRef<[u8]>) -> Result<TestOutput> {
        let job = Job {
            inputs: vec![Input {
                url: Some("test".into()),
                ..Input::default()
            }],
            steps: vec![self.step.clone()],
            ..Job::default()
        };
        let stage = job.stage(0);
        let batch = Batch {
            maps: 1,
            reduces: self.step.reduce.is_some().into(),
            ..Batch::default()
        };
        // With no scratch folder, temporary files are in memory.
        let context = Context::detached(&self.functions, &stage, &batch, Path::new(""));

        let mut counters = Counters::new();
        let feed = |feed: &mut Feed| {
            feed.text(input.as_ref(), 0)?;
            feed.end()
        };
        let sink = if self.step.reduce.is_some() {
            map_and_reduce(&context, feed, &mut counters)?
        } else {
            map_only(&context, feed, &mut counters)?
        };
        let Target::Lines(text) = sink.finish(&mut counters)? else {
            unreachable!("a sink keeps its target")
        };
        let lines = Text(&text).lines();
        let lines = lines.map(|line| String::from_utf8_lossy(line).into());
        Ok(TestOutput {
            lines: lines.collect(),
            counters,
        })
    }
}

fn map_only(
    context: &Context,
    feed: impl FnOnce(&mut Feed) -> Result<()>,
    counters: &mut Counters,
) -> Result<Sink> {
    let mut sink = context.sink(Target::Lines(Vec::new()), context.keys());
    context.map(0, &mut sink, &mut Filter::default(), counters, feed)?;
    Ok(sink)
}

fn map_and_reduce(
    context: &Context,
    feed: impl FnOnce(&mut Feed) -> Result<()>,
    counters: &mut Counters,
) -> Result<Sink> {
    let mut filter = Filter::default();
    let file = Rc::new(context.temporary()?);
    let writer = RunWriter::new(file.clone());
    let sorted = context.map_and_sort(0, writer, &mut filter, counters, feed)?;

    let segments = Segment::all(&file, &sorted.runs, &MapOutput::default());
    let mut sink = context.sink(Target::Lines(Vec::new()), context.reduce_keys());
    context.reduce(segments, &mut sink, &mut filter, counters)?;
    Ok(sink)
}
