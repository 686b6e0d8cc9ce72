//! One task's flow of records: map, combine, sort; merge, reduce.

pub(crate) mod attempt;
pub(crate) mod filter;
pub(crate) mod programs;
pub(crate) mod sample;

use mapreduce_job::{Counters, Stage, counter, limits};
use mapreduce_protocol::{Batch, MapOutput, TaskId};
use std::path::{Path, PathBuf};
use std::{fs::File, rc::Rc, sync::Arc};

use crate::shuffle::run::{MapFile, RunWriter, Segment};
use crate::shuffle::{merge::Merge, partition::Partitioning, sort, sort::Sorter};
use crate::sink::{Sink, Target};
use crate::{
    Emitter, Feed, Functions, Reduce, Result, Values, error, keys::KeyFormat, progress::Progress,
};
use filter::Filter;
use programs::Combiner;

/// Shares of a slot's memory, in percent. The rest is for reading, writing and large records.
const SORTER_SHARE: usize = 55;
const TABLE_SHARE: usize = 50;
const MERGE_SHARE: usize = 45;
/// A sorter's share beside a table or a merge.
const LESSER_SHARE: usize = 20;
/// What an idle sorter may keep during a reduce.
const IDLE_SHARE: usize = 10;

pub(crate) struct Context<'a> {
    pub functions: &'a Functions,
    pub stage: &'a Stage,
    pub batch: &'a Batch,
    pub job_id: &'a str,
    /// Whether a later stage reads this one's output.
    pub feeds_next_step: bool,
    pub task: TaskId,
    pub attempt: u64,
    pub memory: usize,
    /// The attempt's folder. If it is empty, temporary files are in memory.
    pub scratch: &'a Path,
    pub side_folder: PathBuf,
    pub progress: Arc<Progress>,
}

impl<'a> Context<'a> {
    /// A context that belongs to no attempt.
    pub fn bare(
        functions: &'a Functions,
        stage: &'a Stage,
        batch: &'a Batch,
        scratch: &'a Path,
    ) -> Self {
        let (task, side_folder) = (TaskId::default(), scratch.join("side"));
        Self {
            functions,
            stage,
            batch,
            job_id: "",
            feeds_next_step: false,
            task,
            attempt: 0,
            memory: 256 << 20,
            scratch,
            side_folder,
            progress: Arc::default(),
        }
    }

    pub fn keys(&self) -> KeyFormat {
        KeyFormat::new(&self.stage.step)
    }

    pub fn reduce_keys(&self) -> KeyFormat {
        self.keys().for_output()
    }

    pub fn record_limit(&self) -> usize {
        (self.memory / 8).min(limits::RECORD_BYTES)
    }

    fn share(&self, percent: usize) -> usize {
        self.memory / 100 * percent
    }

    pub fn temporary(&self) -> Result<File> {
        if self.scratch.as_os_str().is_empty() {
            return Ok(rustix::fs::memfd_create("run", rustix::fs::MemfdFlags::CLOEXEC)?.into());
        }
        std::fs::create_dir_all(self.scratch)
            .and_then(|()| tempfile::tempfile_in(self.scratch))
            .map_err(error::scratch)
    }

    /// Maps what `read` feeds into `sink`.
    pub fn map(
        &self,
        input: usize,
        sink: &mut Sink,
        filter: &mut Filter,
        counters: &mut Counters,
        read: impl FnOnce(&mut Feed) -> Result<()>,
    ) -> Result<()> {
        let (mut mapper, samples) = (
            self.mapper(input)?,
            matches!(sink.target, Target::Sample(_)),
        );
        let mut feed = Feed::new(&mut *mapper, sink, filter, samples);
        read(&mut feed)?;
        feed.finish()?;
        counters.insert(counter::MAP_INPUT_RECORDS.into(), feed.records as i64);
        counters.insert(counter::MAP_OUTPUT_RECORDS.into(), sink.emitted as i64);
        Ok(())
    }

    fn sorting_sink(&self, partitioning: Partitioning, file: RunWriter, share: usize) -> Sink {
        Sink::new(
            Target::Sorter(Box::new(Sorter::new(
                partitioning,
                file,
                self.share(share),
                self.progress.clone(),
            ))),
            self.keys(),
            self,
        )
    }

    /// Maps, combines and writes sorted runs to `file`.
    pub fn map_and_sort(
        &self,
        input: usize,
        file: RunWriter,
        filter: &mut Filter,
        counters: &mut Counters,
        read: impl FnOnce(&mut Feed) -> Result<()>,
    ) -> Result<MapFile> {
        let (mut sink, second_pass) = match self.combiner()? {
            Combiner::None => (
                self.sorting_sink(self.partitioning()?, file, SORTER_SHARE),
                None,
            ),
            Combiner::Table(fold) => {
                let mut sink = self.sorting_sink(self.partitioning()?, file, LESSER_SHARE);
                sink.fold_through(&*fold, self.share(TABLE_SHARE));
                (sink, None)
            }
            // The combiner runs once, over all of the map's output as one part.
            Combiner::Sorted(combiner) => {
                let temporary = Rc::new(self.temporary()?);
                let sink = self.sorting_sink(
                    Partitioning::Ranges(Vec::new()),
                    RunWriter::new(temporary.clone()),
                    LESSER_SHARE,
                );
                (sink, Some((combiner, temporary, file)))
            }
        };
        self.map(input, &mut sink, filter, counters, read)?;
        let sorted = finish_sorting(sink, counters)?;
        let Some((mut combiner, temporary, file)) = second_pass else {
            return Ok(sorted);
        };
        let mut sink = self.sorting_sink(self.partitioning()?, file, LESSER_SHARE);
        sink.cutter = self.keys().for_combined();
        self.run_reducer(
            &mut *combiner,
            Segment::all(&temporary, &sorted.runs, &MapOutput::default()),
            &mut sink,
            &mut Filter::default(),
        )?;
        finish_sorting(sink, counters)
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
        let mut reducer = self.reducer()?.expect("the step has a reduce");
        let groups = self.run_reducer(&mut *reducer, segments, sink, filter)?;
        counters.insert(counter::REDUCE_INPUT_GROUPS.into(), groups as i64);
        counters.insert(counter::REDUCE_OUTPUT_RECORDS.into(), sink.emitted as i64);
        Ok(())
    }

    fn run_reducer(
        &self,
        reducer: &mut dyn Reduce,
        segments: Vec<Segment>,
        sink: &mut Sink,
        filter: &mut Filter,
    ) -> Result<u64> {
        let keys = self.keys();
        let merge = Merge::new(
            segments,
            self.share(MERGE_SHARE),
            || self.temporary(),
            &self.progress,
        )?;
        let mut values = Values::new(merge, &keys, filter);
        let reduced = reducer.reduce_all(&mut values, &mut Emitter::new(sink));
        // A damaged input ends the records early, so it explains whatever the reducer made of that.
        let groups = values.finish()?;
        reduced.and_then(|()| sink.check())?;
        reducer.finish(&mut Emitter::new(sink))?;
        sink.check().map(|()| groups)
    }
}

fn finish_sorting(sink: Sink, counters: &mut Counters) -> Result<MapFile> {
    let Target::Sorter(sorter) = sink.finish(counters)? else {
        unreachable!("a sink keeps its target")
    };
    sorter.finish()
}
