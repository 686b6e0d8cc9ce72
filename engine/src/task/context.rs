//! What all parts of a running task know.

use mapreduce_job::{Stage, limits, table::Operation};
use mapreduce_protocol::{AttemptId, Batch, TaskId};
use rustix::fs::{MemfdFlags, memfd_create};
use std::path::{Path, PathBuf};
use std::{fs::File, sync::Arc};

use super::python_stage::PythonFacts;
use super::rows::Rows;
use crate::error::{self, Result};
use crate::functions::Functions;
use crate::keys::KeyFormat;
use crate::progress::Progress;
use crate::sink::{Sink, Target};

/// The memory of a context that no worker has given any.
const DETACHED_MEMORY: usize = 256 << 20;
/// A slot's memory holds at least this many of its largest records.
const RECORDS_IN_MEMORY: usize = 8;

pub(crate) struct Context<'a> {
    pub functions: &'a Functions,
    pub stage: &'a Stage,
    pub batch: &'a Batch,
    pub job_id: &'a str,
    pub task: TaskId,
    /// With `reuse`, what stands for a map's index wherever that could change its output.
    pub steady_number: Option<u64>,
    pub attempt: AttemptId,
    pub memory: usize,
    /// The attempt's folder. If the path is empty, temporary files are in memory.
    pub scratch: &'a Path,
    pub side_folder: PathBuf,
    pub progress: Arc<Progress>,
    #[cfg_attr(not(feature = "rows"), expect(dead_code, reason = "it is then empty"))]
    pub rows: Rows,
    pub python: PythonFacts,
}

impl<'a> Context<'a> {
    /// A context that belongs to no attempt, as when a job is checked or a step is tested.
    pub fn detached(
        functions: &'a Functions,
        stage: &'a Stage,
        batch: &'a Batch,
        scratch: &'a Path,
    ) -> Self {
        Self {
            functions,
            stage,
            batch,
            job_id: "",
            task: TaskId::default(),
            steady_number: None,
            attempt: 0,
            memory: DETACHED_MEMORY,
            scratch,
            side_folder: scratch.join("side"),
            progress: Arc::default(),
            rows: Rows::default(),
            python: PythonFacts::default(),
        }
    }

    /// The number by which programs know the task.
    pub fn number(&self) -> u64 {
        self.steady_number.unwrap_or(self.task.index.into())
    }

    pub fn keys(&self) -> KeyFormat {
        let keys = KeyFormat::new(&self.stage.step);
        if self.emits_from_python() {
            return keys.for_python();
        }
        keys
    }

    /// For what the reducer reads.
    pub fn shuffled_keys(&self) -> KeyFormat {
        if self.reduces_rows() {
            self.keys().for_rows()
        } else {
            self.keys()
        }
    }

    /// Whether the step's `reduce` gets groups of rows.
    pub fn reduces_rows(&self) -> bool {
        matches!(self.stage.operation, Operation::Reduce(_))
    }

    /// Whether each map keeps a table of groups, which needs the memory more than its sorter does.
    pub fn aggregates_rows(&self) -> bool {
        matches!(self.stage.operation, Operation::Aggregate(..))
    }

    pub fn reduce_keys(&self) -> KeyFormat {
        self.keys().for_output()
    }

    pub fn record_limit(&self) -> usize {
        (self.memory / RECORDS_IN_MEMORY).min(limits::RECORD_BYTES)
    }

    pub fn sink(&self, target: Target, keys: KeyFormat) -> Sink {
        Sink::new(target, keys, self.record_limit(), self.progress.clone())
    }

    /// This many percent of the slot's memory.
    pub fn share(&self, percent: usize) -> usize {
        self.memory / 100 * percent
    }

    /// A file with no name, which goes away when it is closed.
    pub fn temporary(&self) -> Result<File> {
        temporary_in(self.scratch)
    }
}

/// As [`Context::temporary`], for those that cannot hold on to the context.
pub(super) fn temporary_in(scratch: &Path) -> Result<File> {
    if scratch.as_os_str().is_empty() {
        return Ok(memfd_create("run", MemfdFlags::CLOEXEC)?.into());
    }
    std::fs::create_dir_all(scratch).map_err(error::scratch)?;
    tempfile::tempfile_in(scratch).map_err(error::scratch)
}
