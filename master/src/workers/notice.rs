//! When a master whose pod is ending may leave.
//!
//! Workers are often given notice together with their master, as when a job is suspended or a node
//! is drained. Their map output is of use only if a master journals where it went.

use std::time::Duration;

use crate::scheduler::{Scheduler, Time};

/// How much later than the master a worker may get its notice.
const WAIT_FOR_DRAINS: Duration = Duration::from_secs(2);

pub(super) struct Notice {
    given_at: Time,
    leave_by: Time,
}

impl Notice {
    pub fn new(now: Time, time_left: Duration) -> Self {
        Self {
            given_at: now,
            leave_by: now + time_left,
        }
    }

    pub fn is_time_to_leave(&self, now: Time, scheduler: &Scheduler) -> bool {
        let has_workers = scheduler.workers().next().is_some();
        let drains_may_begin = has_workers && now < self.given_at + WAIT_FOR_DRAINS;
        let is_needed = drains_may_begin || scheduler.any_worker_drains();
        !is_needed || now >= self.leave_by
    }
}
