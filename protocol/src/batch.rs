//! What a worker knows of a job, and of the tasks that are being scheduled together.

use mapreduce_job::{Counters, table::InputSchema};
use serde::{Deserialize, Serialize};

use crate::id::TaskId;
use crate::packages::Packages;
use crate::reuse::Copying;
use crate::split::{InputFile, Split};

/// A job, as all of its processes know it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobInfo {
    /// The job's id.
    pub id: String,
    /// [`mapreduce_job::Job`] as JSON, with absolute URLs.
    pub spec: String,
}

/// Names a batch. It is the same for every master that resumes the batch.
pub type BatchId = u64;

/// A set of tasks that is scheduled as one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    /// Its name.
    pub id: BatchId,
    /// The stage that it belongs to.
    pub stage: u32,
    /// That stage's label.
    #[serde(default)]
    pub label: String,
    /// What its results are for.
    pub purpose: Purpose,
    /// How many map tasks it has. Planning tasks count as maps.
    pub maps: u32,
    /// How many reduce tasks it has. With none there is no shuffle.
    pub reduces: u32,
    /// Under Range partitioning, where each part but the first begins.
    pub boundaries: Vec<Boundary>,
    /// The schema of each input that is read as rows. Empty while the planner has yet to find them.
    pub schemas: Vec<Option<InputSchema>>,
    /// Under `ReplacePartitions`: the encoded Arrow schema of the output's earlier folders.
    #[serde(default)]
    pub kept_schema: Option<Vec<u8>>,
    /// For a join with no shuffle: the side that every task reads whole.
    pub broadcast: Option<Split>,
    /// Set for the maps and reduces of a job with `reuse`.
    #[serde(default)]
    pub copying: Option<Copying>,
    /// If set, a task reads only this many records of an input that is no stage's result.
    pub sample: Option<u64>,
    /// The counters of the stage before.
    pub last_counters: Counters,
    /// The job's `files` that are not local, as they were at its start.
    /// An entry that names a folder has each file below it here.
    pub files: Vec<InputFile>,
    /// The job's Python packages, once they are resolved.
    pub packages: Option<Packages>,
}

impl Batch {
    /// The name of one of its tasks, as users see it.
    pub fn task_name(&self, task: TaskId) -> String {
        task.name(&self.label)
    }
}

/// What a batch's results are for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    /// They are the stage's own: its maps and reduces.
    #[default]
    Compute,
    /// They answer a question of the planner. They are neither journaled nor shown.
    Planning,
}

/// Where a part begins under Range partitioning.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Boundary {
    /// The part's first key.
    #[serde(with = "serde_bytes")]
    pub key: Vec<u8>,
    /// A record with just this key goes to the part if it comes from this map or a later one.
    pub map: u32,
}
