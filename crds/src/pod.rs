//! What the operator and a job's pods agree on.

use mapreduce_job::{Job, Node, Progress};
use serde::{Deserialize, Serialize};

/// The label with the job's name.
pub const JOB_LABEL: &str = "mapreduce.dev/job";
/// The label that says `master` or `worker`.
pub const ROLE_LABEL: &str = "mapreduce.dev/role";

/// Where the job's Secret is mounted.
pub const SECRET_FOLDER: &str = "/mapreduce/job";
/// The [`Brief`], in that folder.
pub const BRIEF_FILE: &str = "job.json";
/// The name of the credentials between the job's pods, in that folder.
pub const JOB_CREDENTIALS: &str = "job";
/// The name of the master's credentials towards the operator, in that folder.
pub const OBSERVER_CREDENTIALS: &str = "observer";

/// What a master is told.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Brief {
    /// The resource's UID.
    pub id: String,
    /// The resource's name.
    pub name: String,
    /// What to compute.
    pub job: Job,
    /// The nodes that may hold input.
    pub nodes: Vec<Node>,
    /// How many workers there are at the start.
    pub workers: u32,
    /// The job's `startDeadlineSeconds`.
    pub patience_seconds: u32,
}

/// A master's termination message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    /// The job has ended: it failed if the progress holds a failure.
    Finished(Box<Progress>),
    /// The job has not ended, and why this master has.
    Unfinished(String),
}

/// The most bytes of progress in a status, and in the 4 KiB that Kubernetes keeps of a termination
/// message.
pub const PROGRESS_BYTES: usize = 3800;
