//! Runs a whole job in this process, for a result that is small enough to be collected.
//!
//! The tasks are the usual ones. Only the plan is the simplest: one map for each input, one reduce
//! for each shuffle, and one attempt at each.

use anyhow::{anyhow, bail, ensure};
use mapreduce_job::table::InputSchema;
use mapreduce_job::{Counters, Job, Source, Stage, StageInput};
use mapreduce_protocol::slot::{Assignment, FetchedSegment, Greeting};
use mapreduce_protocol::{
    AttemptId, Batch, Fault, FileRange, InputFile, Inspection, JobInfo, MapOutput, Part, Piece,
    Product, Split, Success, Task, TaskError, TaskId, Work, add_counters,
};
use mapreduce_rows::input_schema;
use mapreduce_rows::shuffled::Side;
use mapreduce_rows::stage::{BoundOperation, BoundStage};
use mapreduce_storage::{Stores, input};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use super::attempt::Slot;
use crate::error::Result;
use crate::functions::Functions;

const MEMORY: u64 = 512 << 20;

static NEXT_BATCH: AtomicU64 = AtomicU64::new(0);

impl Functions {
    /// Runs a valid job whose URLs are absolute. Its output must be the folder `scratch`, and is
    /// never committed: the job's last program must keep the result.
    #[doc(hidden)]
    pub fn run_in_process(&self, job: &Job, scratch: &Path) -> Result<()> {
        let greeting = Greeting {
            job: JobInfo {
                id: "in-process".into(),
                spec: String::new(),
            },
            memory: MEMORY,
            node: String::new(),
            cache_root: None,
        };
        let slot = Slot {
            functions: self,
            greeting: &greeting,
            job,
            progress: Default::default(),
            ask_peer: &|_| Err(TaskError::new(Fault::Permanent, "there are no other nodes")),
            enters_folders: false,
        };
        let mut run = Run {
            slot,
            scratch,
            results: BTreeMap::new(),
            attempts: 0,
        };
        run.all_stages(&job.stages())
    }
}

#[derive(Default)]
struct StageResult {
    parts: Vec<InputFile>,
    counters: Counters,
}

struct Run<'a> {
    slot: Slot<'a>,
    scratch: &'a Path,
    /// By the index of each stage that is done.
    results: BTreeMap<u32, StageResult>,
    attempts: AttemptId,
}

/// What a task that has succeeded leaves behind.
struct Finished {
    success: Success,
    /// A map's output, for the one reduce.
    segments: Vec<FetchedSegment>,
}

impl Run<'_> {
    fn all_stages(&mut self, stages: &[Stage]) -> Result<()> {
        let mut round = None;
        let mut round_counters = Counters::new();
        let mut index = 0;
        while let Some(stage) = stages.get(index as usize) {
            if round != Some((stage.position, stage.round)) {
                round = Some((stage.position, stage.round));
                round_counters.clear();
            }
            let result = self.stage(stage)?;
            add_counters(&mut round_counters, &result.counters);
            if let Some(end) = &stage.round_end
                && end
                    .is_reached(stage, &round_counters)
                    .map_err(|why| anyhow!(why))?
            {
                index = end.last_stage;
            }
            self.results.insert(index, result);
            index += 1;
        }
        Ok(())
    }

    fn stage(&mut self, stage: &Stage) -> Result<StageResult> {
        let (batch, splits) = self.plan(stage)?;
        let mut result = StageResult::default();
        let mut segments = Vec::new();
        for (split, index) in splits.into_iter().zip(0..) {
            let map = self.task(&batch, TaskId::map(index), Work::Map(split), Vec::new())?;
            result.add(map.success);
            segments.extend(map.segments);
        }
        if batch.reduces > 0 {
            let reduce = self.task(&batch, TaskId::reduce(0), Work::Reduce, segments)?;
            result.add(reduce.success);
        }
        Ok(result)
    }

    fn plan(&mut self, stage: &Stage) -> Result<(Batch, Vec<Split>)> {
        let mut batch = Batch {
            // A thread keeps a join's side by this name, also from one run to the next.
            id: NEXT_BATCH.fetch_add(1, Ordering::Relaxed),
            stage: stage.index,
            ..Batch::default()
        };
        for parent in stage.parents() {
            add_counters(&mut batch.last_counters, &self.results[&parent].counters);
        }
        let mut splits = Vec::new();
        let mut schemas = Vec::new();
        for (position, input) in stage.inputs.iter().enumerate() {
            let split = Split {
                input: position,
                pieces: self.pieces(input)?.into(),
            };
            schemas.push(match &input.selection {
                Some(_) => Some(self.schema(&batch, input, &split)?),
                None => None,
            });
            splits.push(split);
        }
        let shuffles = match BoundStage::bind(stage, &schemas)?.operation {
            BoundOperation::Join(join) if join.can_broadcast(Side::Right) => {
                batch.broadcast = splits.pop();
                false
            }
            BoundOperation::Programs => stage.step.reduce.is_some(),
            BoundOperation::Copy(_) => false,
            _ => true,
        };
        batch.schemas = schemas;
        batch.maps = splits.len() as u32;
        batch.reduces = shuffles.into();
        Ok((batch, splits))
    }

    fn pieces(&self, input: &StageInput) -> Result<Vec<Piece>> {
        let files = match &input.source {
            Source::Range(count) => return Ok(vec![Piece::Numbers(0..*count)]),
            Source::Stage(parent) => self.results[parent].parts.clone(),
            Source::Files { url, .. } | Source::NodeFiles { url, .. } => {
                let s3 = input.settings.s3.as_ref();
                let files = input::list(Stores::of_process(), url, s3, None)?;
                ensure!(!files.is_empty(), "no input matches {url}");
                files
            }
            Source::Custom => bail!("a custom reader needs an executable"),
        };
        let whole = |file| Piece::File(FileRange::whole(file));
        Ok(files.into_iter().map(whole).collect())
    }

    fn schema(&mut self, batch: &Batch, input: &StageInput, split: &Split) -> Result<InputSchema> {
        let mut folder_columns = Vec::new();
        if let Some(url) = &input.settings.url {
            let files: Vec<_> = split.file_ranges().cloned().collect();
            folder_columns = input_schema::folder_columns(url, input, &files);
        }
        let work = Work::Inspect {
            split: split.clone(),
            inspection: Inspection::AllRows,
        };
        let inspected = self.task(batch, TaskId::map(0), work, Vec::new())?;
        let Product::Schemas(found) = inspected.success.product else {
            unreachable!("an inspection gives schemas")
        };
        input_schema::of_input(input, vec![found], folder_columns, false)
    }

    fn task(
        &mut self,
        batch: &Batch,
        id: TaskId,
        work: Work,
        segments: Vec<FetchedSegment>,
    ) -> Result<Finished> {
        self.attempts += 1;
        let attempt = self.attempts;
        let assignment = Assignment {
            batch: batch.clone(),
            task: Task {
                attempt,
                id,
                work,
                skip_files: Vec::new(),
                may_skip: 0,
                locate: false,
            },
            scratch: self.scratch.join(format!("attempt-{attempt}")),
            output: self.scratch.join(format!("output-{attempt}")),
            segments,
            skip: Vec::new(),
            probe: None,
        };
        let done = self.slot.run(&assignment);
        let as_fetched = |segment| FetchedSegment {
            output: MapOutput::default(),
            path: assignment.output.clone(),
            segment,
        };
        let segments = done.runs.iter().filter_map(|run| run.segment(0));
        Ok(Finished {
            success: done.result?,
            segments: segments.map(as_fetched).collect(),
        })
    }
}

impl StageResult {
    fn add(&mut self, success: Success) {
        add_counters(&mut self.counters, &success.totals.counters);
        if let Product::Parts { parts, .. } = success.product {
            let intermediates = parts.iter().filter_map(Part::intermediate);
            self.parts.extend(intermediates.cloned());
        }
    }
}
