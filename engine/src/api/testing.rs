//! One step in memory, on the engine's real sort and merge.

use mapreduce_job::{Arg, Counters, Input, Job, Key, Program, Step};
use mapreduce_protocol::{Batch, MapOutput};
use std::{path::Path, rc::Rc};

use crate::filter::Filter;
use crate::shuffle::run::{RunWriter, Segment};
use crate::sink::Target;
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
        let program = step
            .reduce
            .as_mut()
            .or(step.combine.as_mut())
            .unwrap_or_else(|| step.map.get_or_insert(Program::function("identity")));
        program
            .args
            .get_or_insert_default()
            .insert(name.into(), Arg::Text(value.into()));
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
        let stage = Job {
            inputs: vec![Input {
                url: Some("test".into()),
                ..Input::default()
            }],
            steps: vec![self.step.clone()],
            ..Job::default()
        }
        .stage(0);
        let batch = Batch {
            maps: 1,
            reduces: self.step.reduce.is_some().into(),
            ..Batch::default()
        };
        let context = Context::detached(&self.functions, &stage, &batch, Path::new(""));
        let mut filter = Filter::default();
        let feed = |feed: &mut Feed| feed.text(input.as_ref(), 0).and_then(|()| feed.end());
        let lines = |keys| context.sink(Target::Lines(Vec::new()), keys);
        let mut counters = Counters::new();
        let sink = if self.step.reduce.is_some() {
            let file = Rc::new(context.temporary()?);
            let output = context.map_and_sort(
                0,
                RunWriter::new(file.clone()),
                &mut filter,
                &mut counters,
                feed,
            )?;
            let mut sink = lines(context.reduce_keys());
            context.reduce(
                Segment::all(&file, &output.runs, &MapOutput::default()),
                &mut sink,
                &mut filter,
                &mut counters,
            )?;
            sink
        } else {
            let mut sink = lines(context.keys());
            context.map(0, &mut sink, &mut filter, &mut counters, feed)?;
            sink
        };
        let Target::Lines(text) = sink.finish(&mut counters)? else {
            unreachable!("a sink keeps its target")
        };
        Ok(TestOutput {
            lines: Text(&text)
                .lines()
                .map(|line| String::from_utf8_lossy(line).into())
                .collect(),
            counters,
        })
    }
}
