//! What a master is given, and what it gives back.

use mapreduce_job::{Job, Node};
use std::time::Duration;

use crate::replay::Replay;
use crate::reuse::ReuseSetup;

/// How a master is set up.
#[derive(Clone, Debug)]
pub struct Config {
    /// The job's id. A master always goes on from the work of an earlier one with the same id.
    pub id: String,
    /// Equal for runs that may resume each other, if their input files are the same too.
    /// With none, this run resumes no other, and no other resumes it.
    pub fingerprint: Option<String>,
    /// Whether the user has asked to go on from a killed run.
    pub resume: Resume,
    /// The job, valid, with absolute URLs.
    pub job: Job,
    /// The nodes that may hold input.
    pub nodes: Vec<Node>,
    /// How many workers there should be.
    pub workers: u32,
    /// How many there may come to be while tasks wait.
    pub most_workers: u32,
    /// Whether the job has had a master before.
    /// A store that does not answer is then an outage, and not a mistake in the job.
    pub successor: bool,
    /// How long the job may wait with nothing running.
    pub patience: Duration,
    /// Stop after this task, and commit nothing.
    pub only: Option<Replay>,
    /// With none, the run plans as the job's `reuse` demands, but reads and stores nothing there.
    pub reuse: Option<ReuseSetup>,
    /// Read only this many records of each of the job's inputs.
    pub sample: Option<u64>,
}

/// Whether the user has asked to go on from a killed run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resume {
    /// The user vouches that the job's programs would give the same records as they did then.
    Asked,
    /// Only a job of built-in functions resumes. Users' programs may read what we cannot see.
    Unasked,
}

/// How a master's run ended. The figures and any failure are in its `Progress`.
#[derive(Clone, Debug, PartialEq)]
pub enum End {
    /// The output is whole.
    Complete,
    /// The job has failed.
    Failed,
    /// The job has not ended, and why. Another master can go on from the journal.
    Interrupted(String),
}
