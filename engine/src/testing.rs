//! One step in memory, on the engine's real sort and merge.

use mapreduce_job::{Arg, Counters, Input, Job, Key, Program, Stage, Step};
use mapreduce_protocol::{Batch, MapOutput};
use std::{path::Path, rc::Rc};

use crate::error::Result;
use crate::filter::Filter;
use crate::functions::Functions;
use crate::input::feed::Feed;
use crate::record::text::Text;
use crate::shuffle::run::{RunWriter, Segment};
use crate::sink::{Sink, Target};
use crate::task::context::Context;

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

impl Functions {
    /// Starts a unit test of one step.
    pub fn test(self) -> Test {
        Test {
            functions: self,
            step: Step::default(),
        }
    }
}

impl Test {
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
        let stage = self.stage();
        let batch = Batch {
            maps: 1,
            reduces: self.step.reduce.is_some().into(),
            ..Batch::default()
        };
        let context = Context::detached(&self.functions, &stage, &batch, Path::new(""));
        let mut counters = Counters::new();
        let sink = run_step(&context, input.as_ref(), &mut counters)?;
        let text = sink.finish(&mut counters)?.into_lines();
        let lines = Text(&text)
            .lines()
            .map(|line| String::from_utf8_lossy(line).into());
        Ok(TestOutput {
            lines: lines.collect(),
            counters,
        })
    }

    /// The step as the only one of a job. Nothing reads that job's input.
    fn stage(&self) -> Stage {
        let input = Input {
            url: Some("test".into()),
            ..Input::default()
        };
        let job = Job {
            inputs: vec![input],
            steps: vec![self.step.clone()],
            ..Job::default()
        };
        job.stage(0)
    }
}

/// Runs one map task, and one reduce task if the step has a reduce.
fn run_step(context: &Context, input: &[u8], counters: &mut Counters) -> Result<Sink> {
    let filter = &mut Filter::default();
    let read = |feed: &mut Feed| {
        feed.text(input, 0)?;
        feed.end()
    };
    if context.stage.step.reduce.is_none() {
        let mut sink = context.sink(Target::Lines(Vec::new()), context.keys());
        context.map(0, &mut sink, filter, counters, read)?;
        return Ok(sink);
    }
    let file = Rc::new(context.temporary()?);
    let sorted = context.map_and_sort(0, RunWriter::new(file.clone()), filter, counters, read)?;
    let segments = Segment::all(&file, &sorted.runs, &MapOutput::default());
    let mut sink = context.sink(Target::Lines(Vec::new()), context.reduce_keys());
    context.reduce(segments, &mut sink, filter, counters)?;
    Ok(sink)
}
