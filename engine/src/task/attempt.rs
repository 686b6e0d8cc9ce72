//! A worker's assignment, from its files to its result.

use mapreduce_job::{Counters, Job};
use mapreduce_protocol::slot::{Assignment, Done, FetchedSegment, Greeting, Probe};
use mapreduce_protocol::{
    Fault, Piece, Product, RunIndex, SampleWindow, Split, Success, TaskError, Totals, Work,
};
use mapreduce_storage::reuse::steady_number;
use std::{fs::File, rc::Rc, sync::Arc};

use super::context::Context;
use super::describe::describe;
use super::python_stage::PythonFacts;
use super::reading::Reading;
use super::restore::restore;
use super::rows::Rows;
use super::split::SplitReader;
use super::staging::Stager;
use crate::api::emitter::Emitter;
use crate::api::programs::Map;
use crate::error::{self, Result};
use crate::filter::Filter;
use crate::functions::Functions;
use crate::input::feed::Feed;
use crate::input::open::AskPeer;
use crate::keys::KeyFormat;
use crate::output::{Copier, discard};
use crate::progress::{NOWHERE, Progress};
use crate::record::Record;
use crate::sample::Sampler;
use crate::shuffle::run::{RunWriter, Segment, SegmentFile};
use crate::sink::{Sink, Target};

/// What stays the same for all of a slot's attempts.
pub(crate) struct Slot<'a> {
    pub functions: &'a Functions,
    pub greeting: &'a Greeting,
    pub job: &'a Job,
    pub progress: Arc<Progress>,
    pub ask_peer: AskPeer<'a>,
    /// Whether each attempt moves the process into the attempt's working folder.
    pub enters_folders: bool,
}

impl Slot<'_> {
    /// Runs one attempt. A function's panic is an error like any other.
    pub fn run(&self, assignment: &Assignment) -> Done {
        let stage = self.job.stage(assignment.batch.stage);
        let rows = match Rows::bind(&stage, &assignment.batch) {
            Ok(rows) => rows,
            Err(error) => {
                let result = Err(error::classify(&error));
                return Done {
                    result,
                    runs: Vec::new(),
                    records: 0,
                };
            }
        };
        let steady_number = match &assignment.task.work {
            Work::Map(split) if self.job.reuse.is_some() => steady_number(&stage, split),
            _ => None,
        };
        let context = Context {
            steady_number,
            rows,
            python: PythonFacts::of(self.job, &stage),
            job_id: &self.greeting.job.id,
            task: assignment.task.id,
            attempt: assignment.task.attempt,
            memory: self.greeting.memory as usize,
            progress: self.progress.clone(),
            ..Context::detached(
                self.functions,
                &stage,
                &assignment.batch,
                &assignment.scratch,
            )
        };
        let window = match &assignment.probe {
            Some(Probe::Window(window)) => Some(window.clone()),
            Some(Probe::Sweep { .. }) | None => None,
        };
        let mut attempt = Attempt {
            slot: self,
            context: &context,
            assignment,
            filter: Filter::new(&assignment.skip, window),
            counters: Counters::new(),
            reading: Reading::default(),
            copier: Stager::copier(&context),
            runs: Vec::new(),
        };
        attempt.filter.spell = context.record_spelling(&assignment.task.work);
        let is_replay = assignment.task.locate && assignment.probe.is_none();
        let result = context.within_attempt(is_replay, || error::catch_panic(|| attempt.run()));
        Done {
            result: result.map_err(|error| attempt.locate(error::classify(&error))),
            runs: attempt.runs,
            records: attempt.filter.seen,
        }
    }
}

struct Attempt<'a> {
    slot: &'a Slot<'a>,
    context: &'a Context<'a>,
    assignment: &'a Assignment,
    filter: Filter,
    counters: Counters,
    reading: Reading,
    copier: Option<Copier>,
    /// The index of a map's output file.
    runs: Vec<RunIndex>,
}

impl<'a> Attempt<'a> {
    fn run(&mut self) -> Result<Success> {
        if self.slot.enters_folders {
            let folder = self.context.scratch.join("work");
            std::env::set_current_dir(folder).map_err(error::scratch)?;
        }
        if let Some(Probe::Sweep { most }) = self.assignment.probe {
            return self.sweep(most).map(Success::new);
        }
        let product = match &self.assignment.task.work {
            Work::Map(split) if self.context.batch.reduces == 0 => self.map_to_part(split)?,
            Work::Map(split) => self.map_for_shuffle(split)?,
            Work::Reduce => self.reduce()?,
            Work::Restore(copies) => {
                let copy_all = || restore(self.context, copies);
                return self.context.progress.waiting(copy_all).map(Success::new);
            }
            Work::Describe => return self.describe().map(Success::new),
            Work::ListSplits { input } => return self.list_splits(*input).map(Success::new),
            Work::Sample { input, windows } => {
                return self.sample(*input, windows).map(Success::new);
            }
            Work::Inspect { split, inspection } => {
                let reader = self.reader(split.input);
                return reader
                    .inspect(&split.pieces, *inspection, &mut self.reading)
                    .map(Success::new);
            }
            Work::CheckCuts(split) => return self.check_cuts(split).map(Success::new),
            Work::ListNode { .. } | Work::ListCache { .. } | Work::ResolvePackages => {
                let message = "a slot was asked for work that is its worker's to do";
                return Err(error::fault(Fault::Permanent, message));
            }
        };
        let totals = self.totals()?;
        Ok(Success { product, totals })
    }

    /// Adds the file and the offset at which the attempt failed, unless the error names a file.
    fn locate(&self, mut error: TaskError) -> TaskError {
        if error.input.is_some() {
            return error;
        }
        error.input = self.reading.suspect();
        if self.reading.sources.len() == 1 {
            error.offset = Some(self.context.progress.position()).filter(|at| *at != NOWHERE);
        }
        error
    }

    fn is_probe(&self) -> bool {
        self.assignment.probe.is_some()
    }

    fn stager(&self) -> Result<Stager<'a>> {
        Stager::new(self.context)
    }

    fn reader(&self, input: usize) -> SplitReader<'a> {
        SplitReader {
            context: self.context,
            input,
            greeting: self.slot.greeting,
            ask_peer: self.slot.ask_peer,
            skip_files: &self.assignment.task.skip_files,
            checks_heads: self.slot.job.fault_policy().skip_bad_files > 0,
        }
    }

    fn describe(&self) -> Result<Product> {
        match describe(self.context.functions, self.slot.job) {
            Ok(traits) => Ok(Product::Traits(traits)),
            Err(problem) => Err(error::fault(Fault::Permanent, problem)),
        }
    }

    fn list_splits(&self, input: usize) -> Result<Product> {
        let splits = self.context.required_reader(input)?.splits()?;
        Ok(Product::CustomSplits(splits))
    }

    fn sample(&mut self, input: usize, windows: &[SampleWindow]) -> Result<Product> {
        let context = self.context;
        let reader = self.reader(input);
        let mut sink = context.sink(Target::Sample(Sampler::default()), context.keys());
        let read = |feed: &mut Feed| reader.sample(windows, feed, &mut self.reading);
        context.map(input, &mut sink, &mut self.filter, &mut self.counters, read)?;
        let sampler = sink.finish(&mut self.counters)?.into_sampler();
        Ok(Product::Samples(sampler.finish()))
    }

    fn check_cuts(&mut self, split: &Split) -> Result<Product> {
        // A whole file has no cut, and whatever else is wrong with it is for its map to report.
        let is_cut = |piece: &&Piece| {
            let range = piece.file_range();
            range.is_some_and(|range| range.start > 0 || range.end < range.file.size)
        };
        let pieces: Vec<_> = split.pieces.iter().filter(is_cut).cloned().collect();
        let reader = self.reader(split.input);
        let mut sink = self
            .context
            .sink(Target::Lines(Vec::new()), self.context.keys());
        let mut map = IgnoreRows;
        let mut feed = Feed::new(&mut map, &mut sink, &mut self.filter);
        reader.read(&pieces, &mut feed, &mut self.reading)?;
        Ok(Product::CutsChecked)
    }

    fn sweep(&mut self, most: usize) -> Result<Product> {
        let skip = &self.assignment.skip;
        let found = match &self.assignment.task.work {
            Work::Map(split) => {
                let reader = self.reader(split.input);
                let read = |feed: &mut Feed| reader.read(&split.pieces, feed, &mut self.reading);
                self.context.sweep_map(split.input, skip, most, read)?
            }
            Work::Sample { input, windows } => {
                let reader = self.reader(*input);
                let read = |feed: &mut Feed| reader.sample(windows, feed, &mut self.reading);
                self.context.sweep_map(*input, skip, most, read)?
            }
            Work::Reduce => self.context.sweep_reduce(|| self.segments(), skip, most)?,
            _ => Vec::new(),
        };
        Ok(Product::BadRecords(found))
    }

    fn map_to_part(&mut self, split: &Split) -> Result<Product> {
        if let Some(side) = &self.context.batch.broadcast {
            self.reader(side.input)
                .load_broadcast(side, &mut self.reading)?;
        }
        let reader = self.reader(split.input);
        let mut sink = self.part_sink(self.context.keys())?;
        let read = |feed: &mut Feed| reader.read(&split.pieces, feed, &mut self.reading);
        self.context.map(
            split.input,
            &mut sink,
            &mut self.filter,
            &mut self.counters,
            read,
        )?;
        self.finish_part(sink)
    }

    fn map_for_shuffle(&mut self, split: &Split) -> Result<Product> {
        let file = File::create(&self.assignment.output).map_err(error::scratch)?;
        let reader = self.reader(split.input);
        let sorted = self.context.map_and_sort(
            split.input,
            RunWriter::new(Rc::new(file)),
            &mut self.filter,
            &mut self.counters,
            |feed| reader.read(&split.pieces, feed, &mut self.reading),
        )?;
        self.runs = sorted.runs;
        Ok(Product::MapOutput {
            checksum: sorted.checksum,
        })
    }

    fn reduce(&mut self) -> Result<Product> {
        let segments = self.segments();
        let bytes = segments.iter().map(|segment| segment.range.length).sum();
        self.context.progress.begin(bytes);
        // If the input cannot be read, the merge fails too, and says why.
        if let Ok(keys) = self.context.hot_keys(self.segments()) {
            self.context.progress.set_hot_keys(keys);
        }
        let mut sink = self.part_sink(self.context.reduce_keys())?;
        self.context
            .reduce(segments, &mut sink, &mut self.filter, &mut self.counters)?;
        self.finish_part(sink)
    }

    fn segments(&self) -> Vec<Segment> {
        let segment = |fetched: &FetchedSegment| Segment {
            place: SegmentFile::Path(fetched.path.clone()),
            range: fetched.segment,
            output: fetched.output.clone(),
        };
        self.assignment.segments.iter().map(segment).collect()
    }

    fn part_sink(&self, keys: KeyFormat) -> Result<Sink> {
        if self.is_probe() {
            return self.context.part_sink(keys, discard());
        }
        let mut begin_upload = self.stager()?.begin_part();
        if let Some(copier) = self.copier.clone() {
            begin_upload = copier.around(begin_upload);
        }
        self.context.part_sink(keys, begin_upload)
    }

    fn finish_part(&mut self, sink: Sink) -> Result<Product> {
        let staged = sink.finish(&mut self.counters)?.into_part().finish()?;
        let mut parts = Vec::new();
        if !self.is_probe() {
            let stager = self.stager()?;
            for file in staged {
                parts.push(self.context.progress.waiting(|| stager.end_file(file))?);
            }
        }
        // The worker knows which map outputs it has fetched, and fills in their digest.
        Ok(Product::Parts { parts, digest: 0 })
    }

    /// Stages the side files, and gathers what a map or a reduce has counted.
    fn totals(&mut self) -> Result<Totals> {
        self.reading.sources.clear();
        let mut side_files = Vec::new();
        if !self.is_probe() {
            let stage_all = || Stager::stage_side_files(self.context);
            side_files = self.context.progress.waiting(stage_all)?;
        }
        Ok(Totals {
            counters: std::mem::take(&mut self.counters),
            local_input: self.reading.bytes.local,
            remote_input: self.reading.bytes.remote,
            side_files,
            copies: self.copier.take().map_or(Vec::new(), Copier::finish),
            skipped: std::mem::take(&mut self.filter.skipped),
            hot_keys: self.context.progress.hot_keys(),
            ..Totals::default()
        })
    }
}

/// Stands in for the map while a CSV file is only parsed. It asks for no column, which is cheapest.
struct IgnoreRows;

impl Map for IgnoreRows {
    fn map(&mut self, _: Record, _: &mut Emitter) -> Result<()> {
        Ok(())
    }

    fn columns(&self) -> Option<Vec<String>> {
        Some(Vec::new())
    }

    fn map_columns(&mut self, _: &[&[u8]], _: &mut Emitter) -> Result<()> {
        Ok(())
    }
}
