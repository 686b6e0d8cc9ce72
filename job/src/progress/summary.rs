//! The figures of a whole job.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::counters::Counters;
use super::demand::Demand;
use super::failure::Failure;
use super::step::{StepProgress, StepTasks};

/// How far a job is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Progress {
    /// The step that runs now, or ran last.
    pub step: String,
    /// Map tasks of the steps planned so far.
    pub maps: TaskCounts,
    /// Reduce tasks of the steps planned so far.
    pub reduces: TaskCounts,
    /// The figures of each step, in the job's order.
    pub steps: Vec<StepProgress>,
    /// How many steps are missing from the end of `steps` for lack of room. `_SUCCESS` has them.
    pub omitted_steps: Option<u32>,
    /// Workers in contact with the master.
    pub workers: u32,
    /// Task attempts started, retries and backups included.
    pub attempts: u64,
    /// The engine's and the programs' counters, from each task's winning attempt.
    pub counters: Counters,
    /// Input read by finished maps.
    pub input_bytes: InputBytes,
    /// Map output read by finished reduces.
    pub shuffle_bytes: InputBytes,
    /// What the job waits for, if it cannot go on.
    pub waiting: Option<String>,
    /// What would make the job faster, such as splitting one huge gzip file.
    pub hints: Vec<String>,
    /// What the job did about an earlier run, such as resuming from its work.
    pub notices: Vec<String>,
    /// Why the job failed.
    pub failure: Option<Failure>,
    /// Only for the operator, and only while a step runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub demand: Option<Demand>,
}

impl Progress {
    /// The figures of the step that runs now, or ran last.
    pub fn current_step(&self) -> Option<&StepProgress> {
        self.steps.iter().find(|step| step.name == self.step)
    }
}

/// Finished tasks, of how many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TaskCounts {
    /// All tasks.
    pub total: u64,
    /// Tasks that have finished.
    pub completed: u64,
}

impl From<StepTasks> for TaskCounts {
    fn from(tasks: StepTasks) -> Self {
        Self {
            total: tasks.total,
            completed: tasks.completed,
        }
    }
}

/// Bytes by where they came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct InputBytes {
    /// From the reader's own node.
    pub local: u64,
    /// From S3 or from another worker.
    pub remote: u64,
}
