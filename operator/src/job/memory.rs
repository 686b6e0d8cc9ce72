//! What the operator remembers of each job between passes. All of it may be lost: what must
//! outlast the operator is in the job's `status.pods`.

use kube::ResourceExt;
use mapreduce_crds::Phase;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use super::progress::Follower;
use crate::cluster::Stored;
use crate::metrics::Metrics;
use crate::reason::Cause;

#[derive(Default)]
pub struct Memory {
    /// The phase that the metrics count the job in.
    phase: Option<Phase>,
    pub last_write: Option<StatusWrite>,
    pub refusal: Option<Refusal>,
    pub follower: Option<Follower>,
}

#[derive(Clone)]
pub struct StatusWrite {
    /// The resource version that the write replaced. A cache that still shows it is behind.
    pub replaced_version: String,
    pub at: Instant,
}

/// The API server's refusal to create one of the job's children.
#[derive(Clone)]
pub struct Refusal {
    pub cause: Cause,
    pub at: Instant,
}

pub struct Memories {
    by_uid: Mutex<HashMap<String, Memory>>,
    metrics: Arc<Metrics>,
}

impl Memories {
    pub fn new(metrics: Arc<Metrics>) -> Self {
        Self {
            by_uid: Mutex::default(),
            metrics,
        }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, Memory>> {
        self.by_uid.lock().expect("no holder panics")
    }

    /// Reads or changes a job's memory.
    pub fn with<T>(&self, job: &impl ResourceExt, access: impl FnOnce(&mut Memory) -> T) -> T {
        access(self.lock().entry(job.stored_uid().into()).or_default())
    }

    /// Counts a job in a phase, and no longer in its last one.
    pub fn set_phase(&self, job: &impl ResourceExt, phase: Phase) {
        let last = self.with(job, |memory| memory.phase.replace(phase));
        self.uncount(last);
        self.metrics.jobs(phase).inc();
    }

    /// Whether any job but this one is waiting to start.
    pub fn others_are_pending(&self, job: &impl ResourceExt) -> bool {
        let is_pending = self.with(job, |memory| memory.phase == Some(Phase::Pending));
        self.metrics.jobs(Phase::Pending).get() > i64::from(is_pending)
    }

    pub fn forget(&self, uid: &str) {
        if let Some(memory) = self.lock().remove(uid) {
            self.uncount(memory.phase);
        }
    }

    pub fn forget_all_but(&self, kept: &HashSet<String>) {
        for (_, memory) in self.lock().extract_if(|uid, _| !kept.contains(uid)) {
            self.uncount(memory.phase);
        }
    }

    fn uncount(&self, phase: Option<Phase>) {
        if let Some(phase) = phase {
            self.metrics.jobs(phase).dec();
        }
    }
}
