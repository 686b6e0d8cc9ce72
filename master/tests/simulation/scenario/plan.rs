//! One store, and the jobs that write the same output in it.

use std::time::Duration;

use super::faults::{RequestFault, TimedFault};
use super::recipe::Recipe;
use crate::store::state::StoreKind;

#[derive(Clone, Debug)]
pub struct Scenario {
    /// Seeds what is left to chance while it runs, such as each request's latency.
    pub seed: u64,
    pub store: StoreKind,
    /// The longest that a request or a reply is under way, with no fault.
    pub latency: Duration,
    /// Whether staged files have descriptions so long that the journal needs pages.
    pub has_long_journal: bool,
    /// If not, tasks only take their time. No records flow, and fetching is instant.
    pub carries_records: bool,
    pub jobs: Vec<JobPlan>,
}

#[derive(Clone, Debug)]
pub struct JobPlan {
    pub recipe: Recipe,
    pub start: Start,
    pub launcher: Launcher,
    /// Whether it may replace an earlier output.
    pub replaces: bool,
    /// The longest time between a master's end and the start of the next.
    pub restart_delay: Duration,
    pub workers: usize,
    pub slots: u32,
    /// The mean time of a map. Each varies by 20%.
    pub map_time: Duration,
    pub reduce_time: Duration,
    pub backups: bool,
    /// One worker in so many is ten times slower.
    pub slow_every: Option<usize>,
    /// Whether each attempt at a map spreads its records over the parts in another way.
    pub random_maps: bool,
    /// They strike in this order, whichever of the job's masters then runs.
    pub request_faults: Vec<RequestFault>,
    pub timed_faults: Vec<(Duration, TimedFault)>,
}

/// A job starts some time after something has happened to the job before it.
#[derive(Clone, Copy, Debug)]
pub struct Start {
    pub cue: Cue,
    pub delay: Duration,
}

/// In the order in which they come. A cue also stands for any before it that never came.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cue {
    Submitted,
    /// A fault has struck one of its requests.
    Struck,
    Ended,
}

/// Who starts a job's masters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Launcher {
    /// Each master has the job's one id, and the workers outlive it.
    Operator,
    /// Each run has a new id and new workers.
    User { asks_to_resume: bool },
}

impl Scenario {
    /// One job in a quick, sound bucket.
    pub fn of_job(seed: u64, job: JobPlan) -> Self {
        Self {
            seed,
            store: StoreKind::Bucket {
                checks_deletes: true,
            },
            latency: Duration::from_millis(2),
            has_long_journal: false,
            carries_records: true,
            jobs: vec![job],
        }
    }
}

impl JobPlan {
    /// A quick job in a cluster, with no faults.
    pub fn new(recipe: Recipe) -> Self {
        Self {
            recipe,
            start: Start {
                cue: Cue::Ended,
                delay: Duration::ZERO,
            },
            launcher: Launcher::Operator,
            replaces: true,
            restart_delay: Duration::from_secs(5),
            workers: 2,
            slots: 2,
            map_time: Duration::from_millis(10),
            reduce_time: Duration::from_millis(10),
            backups: true,
            slow_every: None,
            random_maps: false,
            request_faults: Vec::new(),
            timed_faults: Vec::new(),
        }
    }
}
