//! A task's flow of records. A map task maps, combines and sorts. A reduce task merges and reduces.

use mapreduce_job::{Counters, counter};
use mapreduce_protocol::MapOutput;
use std::rc::Rc;

use super::context::Context;
use super::programs::Combiner;
use crate::api::emitter::Emitter;
use crate::api::programs::Reduce;
use crate::api::values::Values;
use crate::error::Result;
use crate::filter::Filter;
use crate::input::feed::Feed;
use crate::keys::KeyFormat;
use crate::output::{BeginUpload, Format, PartFiles, PartWriter, RecordsWriter};
use crate::shuffle::merge::Merge;
use crate::shuffle::partition::Partitioning;
use crate::shuffle::run::{MapFile, RunWriter, Segment};
use crate::shuffle::sort;
use crate::shuffle::sort::Sorter;
use crate::sink::{Sink, Target};

// Shares of a slot's memory, in percent. The rest is for reading, writing and large records.
const SORTER_SHARE: usize = 55;
const TABLE_SHARE: usize = 50;
const MERGE_SHARE: usize = 45;
/// A sorter's share beside a table or a merge.
const LESSER_SHARE: usize = 20;
/// What an idle sorter may keep during a reduce.
const IDLE_SHARE: usize = 10;

impl Context<'_> {
    /// Maps what `read` feeds into `sink`.
    pub fn map(
        &self,
        input: usize,
        sink: &mut Sink,
        filter: &mut Filter,
        counters: &mut Counters,
        read: impl FnOnce(&mut Feed) -> Result<()>,
    ) -> Result<()> {
        let mut mapper = self.mapper(input)?;
        let mut feed = Feed::new(&mut *mapper, sink, filter);
        self.ask_for_rows(input, &mut feed);
        read(&mut feed)?;
        feed.finish()?;
        if !self.stage.inputs[input].is_within_step {
            counters.insert(counter::MAP_INPUT_RECORDS.into(), feed.records as i64);
            counters.insert(counter::MAP_OUTPUT_RECORDS.into(), sink.emitted as i64);
        }
        Ok(())
    }

    /// Maps, combines and writes sorted runs to `runs`.
    pub fn map_and_sort(
        &self,
        input: usize,
        runs: RunWriter,
        filter: &mut Filter,
        counters: &mut Counters,
        read: impl FnOnce(&mut Feed) -> Result<()>,
    ) -> Result<MapFile> {
        let sink = match self.combiner()? {
            Combiner::None => {
                let share = if self.aggregates_rows() {
                    LESSER_SHARE
                } else {
                    SORTER_SHARE
                };
                let mut sink = self.sorting_sink(self.partitioning()?, runs, share);
                self.map(input, &mut sink, filter, counters, read)?;
                sink
            }
            Combiner::Table(fold) => {
                let mut sink = self.sorting_sink(self.partitioning()?, runs, LESSER_SHARE);
                sink.fold_through(fold.table(self.share(TABLE_SHARE)));
                self.map(input, &mut sink, filter, counters, read)?;
                sink
            }
            Combiner::Sorted(mut combiner) => {
                let segments = self.map_into_one_part(input, filter, counters, read)?;
                let mut sink = self.sorting_sink(self.partitioning()?, runs, LESSER_SHARE);
                sink.cutter = self.keys().for_combined();
                self.run_reducer(&mut *combiner, segments, &mut sink, &mut Filter::default())?;
                sink
            }
        };
        sink.finish(counters)?.into_sorter().finish()
    }

    /// Sorts all of a map's output into a temporary file, so that a combiner runs over it once.
    fn map_into_one_part(
        &self,
        input: usize,
        filter: &mut Filter,
        counters: &mut Counters,
        read: impl FnOnce(&mut Feed) -> Result<()>,
    ) -> Result<Vec<Segment>> {
        let file = Rc::new(self.temporary()?);
        let one_part = Partitioning::Ranges(Vec::new());
        let mut sink = self.sorting_sink(one_part, RunWriter::new(file.clone()), LESSER_SHARE);
        self.map(input, &mut sink, filter, counters, read)?;
        let sorted = sink.finish(counters)?.into_sorter().finish()?;
        Ok(Segment::all(&file, &sorted.runs, &MapOutput::default()))
    }

    /// Merges and reduces into `sink`.
    pub fn reduce(
        &self,
        segments: Vec<Segment>,
        sink: &mut Sink,
        filter: &mut Filter,
        counters: &mut Counters,
    ) -> Result<()> {
        sort::release_memory(self.share(IDLE_SHARE));
        let mut reducer = self.required_reducer()?;
        let groups = self.run_reducer(&mut *reducer, segments, sink, filter)?;
        if self.stage.counts_reduce {
            counters.insert(counter::REDUCE_INPUT_GROUPS.into(), groups as i64);
            counters.insert(counter::REDUCE_OUTPUT_RECORDS.into(), sink.emitted as i64);
        }
        Ok(())
    }

    /// Returns the number of groups.
    fn run_reducer(
        &self,
        reducer: &mut dyn Reduce,
        segments: Vec<Segment>,
        sink: &mut Sink,
        filter: &mut Filter,
    ) -> Result<u64> {
        let keys = self.shuffled_keys();
        let mut values = Values::new(self.merge(segments)?, &keys, filter);
        let reduced = reducer.reduce_all(&mut values, &mut Emitter::new(sink));
        // A damaged input ends the records early, so it explains whatever the reducer made of that.
        let groups = values.finish()?;
        reduced?;
        sink.check()?;
        reducer.finish(&mut Emitter::new(sink))?;
        sink.check()?;
        Ok(groups)
    }

    pub(super) fn merge(&self, segments: Vec<Segment>) -> Result<Merge<'_>> {
        let memory = self.share(MERGE_SHARE);
        Merge::new(segments, memory, || self.temporary(), &self.progress)
    }

    /// A sink that writes the stage's output format.
    pub(super) fn part_sink(&self, keys: KeyFormat, begin_upload: BeginUpload) -> Result<Sink> {
        let part = self.part_writer(PartFiles::new(begin_upload, self.stage.output.compression))?;
        Ok(self.sink(Target::Part(Box::new(part)), keys))
    }

    pub(super) fn records_writer(&self, files: PartFiles) -> Result<PartWriter> {
        let output = &self.stage.output;
        let format = match self.writer()? {
            Some(writer) => Format::Custom(writer),
            None => Format::built_in(output.format.unwrap_or_default(), self.as_lines()),
        };
        let writer = RecordsWriter::new(format, files, output.part_bytes(), self.progress.clone())?;
        Ok(PartWriter::Records(writer))
    }

    fn sorting_sink(&self, partitioning: Partitioning, runs: RunWriter, share: usize) -> Sink {
        let sorter = Sorter::new(partitioning, runs, self.share(share), self.progress.clone());
        self.sink(Target::Sorter(Box::new(sorter)), self.keys())
    }
}
