//! Finds all records on which a function fails, in one pass over a task's input.
//!
//! The function runs as usual, but keeps no output and goes on after an error. The record that it
//! failed on is only a suspect, since the cause may lie in the records before it. A suspect is bad
//! if a fresh instance of the function fails on it alone, twice.

use anyhow::Context as _;
use mapreduce_protocol::{BadRecord, Fault, TaskError};
use std::ops::Range;

use super::context::Context;
use super::programs::Combiner;
use crate::api::emitter::Emitter;
use crate::api::programs::{Map, Source};
use crate::api::values::Values;
use crate::builtin;
use crate::error::{self, Result, quote};
use crate::filter::Filter;
use crate::input::feed::{Enough, Feed};
use crate::keys::KeyFormat;
use crate::output::discard;
use crate::record::{Batch, Record};
use crate::shuffle::run::Segment;
use crate::sink::{Sink, Target};
use crate::trial::{Trial, TryValue};

/// How often a suspect must fail alone.
const CONFIRMATIONS: usize = 2;

impl Context<'_> {
    /// Up to `most` bad records among those that `read` feeds to the map.
    pub(super) fn sweep_map(
        &self,
        input: usize,
        skip: &[u64],
        most: usize,
        read: impl FnOnce(&mut Feed) -> Result<()>,
    ) -> Result<Vec<BadRecord>> {
        let program = self.stage.map(input);
        // A conversion fails before the map sees the row, so only a bisection finds that.
        if program.command.is_some() || self.stage.inputs[input].converts_rows() {
            return Ok(Vec::new());
        }
        let mut sweep = MapSweep {
            context: self,
            input,
            map: self.mapper(input)?,
            is_stateless: program
                .function
                .as_deref()
                .is_some_and(builtin::is_built_in),
            sink: self.map_trial()?,
            source: None,
            numbers: Numbers::new(skip),
            most,
            found: Vec::new(),
        };
        // The sweep emits nothing into this one.
        let mut sink = self.sink(Target::Lines(Vec::new()), self.keys());
        // With an active filter the feed hands over records one by one, as it will when it skips.
        let mut filter = Filter::numbering(skip);
        let mut feed = Feed::new(&mut sweep, &mut sink, &mut filter);
        self.ask_for_rows(input, &mut feed);
        read(&mut feed)?;

        Ok(sweep.found)
    }

    /// Up to `most` bad records in a reduce's input, which `segments` gives anew on each call.
    ///
    /// A reducer may fail only after it has read a whole group, and the group need not fit in
    /// memory. So one merge notes the suspects, and a second one tries them.
    pub(super) fn sweep_reduce(
        &self,
        segments: impl Fn() -> Vec<Segment>,
        skip: &[u64],
        most: usize,
    ) -> Result<Vec<BadRecord>> {
        if self
            .stage
            .step
            .reduce
            .as_ref()
            .is_none_or(|reduce| reduce.command.is_some())
        {
            return Ok(Vec::new());
        }
        let keys = self.shuffled_keys();
        let mut sink = self.part_trial(self.reduce_keys())?;
        let mut filter = Filter::numbering(skip);
        let mut values = Values::new(self.merge(segments())?, &keys, &mut filter);
        let suspects = self.find_suspects(&mut values, &mut sink)?;
        values.finish()?;

        let mut filter = Filter::numbering(skip);
        let mut values = Values::new(self.merge(segments())?, &keys, &mut filter);
        let mut found = Vec::new();
        for suspect in suspects.into_iter().flatten() {
            if found.len() == most {
                break;
            }
            if !values.seek(suspect) {
                continue;
            }
            let alone = || self.reduce_alone(&mut values, &mut sink);
            if let Some(error) = confirm(alone)? {
                found.push(BadRecord {
                    number: suspect,
                    error,
                });
            }
        }
        values.finish()?;
        Ok(found)
    }

    /// Reduces every group. After a failure, the rest of its group is reduced as a group of its
    /// own.
    fn find_suspects(&self, values: &mut Values, sink: &mut Sink) -> Result<Vec<Range<u64>>> {
        let mut reducer = self.required_reducer()?;
        let mut suspects = Vec::new();
        let mut key = Vec::new();
        while values.next_group(&mut key) {
            let first = values.number();
            let reduce = |out: &mut Emitter| reducer.reduce(&key, values, out);
            let Some(failure) = failure_of(sink, reduce)? else {
                continue;
            };
            let last = values.number();
            if values.end_group_early() && failure.was_returned {
                // The reducer has stopped at the record that it failed on.
                suspects.push(last..last + 1);
            } else {
                suspects.push(first..values.number());
            }
        }
        Ok(suspects)
    }

    /// Runs a fresh reducer over just the record that `values` is at.
    fn reduce_alone(&self, values: &mut Values, sink: &mut Sink) -> Result<Option<Failure>> {
        let mut reducer = self.required_reducer()?;
        let key = values.offer_alone();
        failure_of(sink, |out| {
            let reduced = reducer.reduce(&key, values, out);
            match reduced {
                // Python's own error names the key.
                Err(error) if self.reduces_in_python() => return Err(error),
                other => other.with_context(|| format!("at the key {}", quote(&key)))?,
            }
            reducer.finish(out)
        })
    }

    /// A sink that fails on a map's record wherever the real one would.
    fn map_trial(&self) -> Result<Sink> {
        // The step decides and not the batch, since a batch of samples has no reduces.
        if self.stage.step.reduce.is_none() {
            return self.part_trial(self.keys());
        }
        let fold: Option<TryValue> = match self.combiner()? {
            Combiner::Table(fold) => Some(Box::new(move |value| fold.add_alone(value))),
            Combiner::None | Combiner::Sorted(_) => None,
        };
        let trial = Trial::new(fold, self.partitioning()?);
        Ok(self.sink(Target::Trial(Box::new(trial)), self.keys()))
    }

    fn part_trial(&self, keys: KeyFormat) -> Result<Sink> {
        self.part_sink(keys, discard())
    }
}

/// How a call of a function has failed.
struct Failure {
    error: TaskError,
    /// Whether the function itself returned the error or panicked, and not the writing of its
    /// output.
    was_returned: bool,
}

/// Calls a function. An error that is not the program's ends the sweep.
fn failure_of(
    sink: &mut Sink,
    call: impl FnOnce(&mut Emitter) -> Result<()>,
) -> Result<Option<Failure>> {
    let returned = error::catch_panic(|| call(&mut Emitter::new(sink)));
    let written = sink.check();
    sink.progress.tick();
    let was_returned = returned.is_err();
    let Err(error) = returned.and(written) else {
        return Ok(None);
    };
    let classified = error::classify(&error);
    if classified.fault != Fault::Program {
        return Err(error);
    }
    Ok(Some(Failure {
        error: classified,
        was_returned,
    }))
}

/// The error of a suspect that fails every time that it runs alone.
fn confirm(mut run_alone: impl FnMut() -> Result<Option<Failure>>) -> Result<Option<TaskError>> {
    let mut error = None;
    for _ in 0..CONFIRMATIONS {
        match run_alone()? {
            Some(failure) => error = Some(failure.error),
            None => return Ok(None),
        }
    }
    Ok(error)
}

/// The numbers of the records that a map gets: all but those that are skipped already.
struct Numbers<'a> {
    next: u64,
    skip: &'a [u64],
}

impl<'a> Numbers<'a> {
    fn new(skip: &'a [u64]) -> Self {
        Self { next: 0, skip }
    }

    fn take(&mut self) -> u64 {
        while self.skip.first() == Some(&self.next) {
            self.skip = &self.skip[1..];
            self.next += 1;
        }
        self.next += 1;
        self.next - 1
    }
}

/// A [`Source`] that outlives the call that named it.
struct OwnedSource {
    url: String,
    start: u64,
    length: u64,
}

impl OwnedSource {
    fn borrow(&self) -> Source<'_> {
        Source {
            url: &self.url,
            start: self.start,
            length: self.length,
        }
    }
}

/// Stands in for the map, and tries each record on the real one.
struct MapSweep<'a> {
    context: &'a Context<'a>,
    input: usize,
    map: Box<dyn Map>,
    /// A built-in map remembers no record, so `map` is as good as a fresh one. That saves compiling
    /// its pattern for each suspect.
    is_stateless: bool,
    sink: Sink,
    source: Option<OwnedSource>,
    numbers: Numbers<'a>,
    most: usize,
    found: Vec<BadRecord>,
}

/// Hands one record to a map.
type Offer<'a> = &'a dyn Fn(&mut dyn Map, &mut Emitter) -> Result<()>;

impl MapSweep<'_> {
    fn try_record(&mut self, offset: Option<u64>, record: Offer) -> Result<()> {
        if self.found.len() == self.most {
            return Err(Enough.into());
        }
        let number = self.numbers.take();
        if failure_of(&mut self.sink, |out| record(&mut *self.map, out))?.is_none() {
            return Ok(());
        }
        if let Some(mut error) = confirm(|| self.map_alone(record))? {
            error.input = self.source.as_ref().map(|source| source.url.clone());
            error.offset = offset;
            self.found.push(BadRecord { number, error });
        }
        Ok(())
    }

    fn map_alone(&mut self, record: Offer) -> Result<Option<Failure>> {
        if self.is_stateless {
            return failure_of(&mut self.sink, |out| record(&mut *self.map, out));
        }
        let mut map = self.context.mapper(self.input)?;
        let source = self.source.as_ref().expect("records come after begin_file");
        failure_of(&mut self.sink, |out| {
            map.begin_file(source.borrow(), out)?;
            record(&mut *map, out)?;
            map.end_file(out)?;
            map.finish(out)
        })
    }
}

impl Map for MapSweep<'_> {
    fn map(&mut self, _: Record, _: &mut Emitter) -> Result<()> {
        unreachable!("a feed with an active filter hands over batches")
    }

    fn map_batch(&mut self, batch: Batch, _: &mut Emitter) -> Result<()> {
        for span in batch.spans {
            let record = Batch {
                bytes: batch.bytes,
                spans: std::slice::from_ref(span),
            };
            self.try_record(Some(span.offset), &|map, out| map.map_batch(record, out))?;
        }
        Ok(())
    }

    #[cfg(feature = "rows")]
    fn map_rows(&mut self, rows: &arrow_array::RecordBatch, _: &mut Emitter) -> Result<()> {
        for row in 0..rows.num_rows() {
            let row = rows.slice(row, 1);
            self.try_record(None, &|map, out| map.map_rows(&row, out))?;
        }
        Ok(())
    }

    fn begin_file(&mut self, source: Source, _: &mut Emitter) -> Result<()> {
        self.source = Some(OwnedSource {
            url: source.url.into(),
            start: source.start,
            length: source.length,
        });
        // A failure between records has no suspect, so it is left to the worker's bisection.
        failure_of(&mut self.sink, |out| self.map.begin_file(source, out))?;
        Ok(())
    }

    fn end_file(&mut self, _: &mut Emitter) -> Result<()> {
        failure_of(&mut self.sink, |out| self.map.end_file(out))?;
        Ok(())
    }
}
