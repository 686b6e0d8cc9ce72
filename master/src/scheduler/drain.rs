//! Workers that leave in order.
//!
//! Such a worker gets no new task. It finishes what it can, and `packs` has it store its map
//! output. It serves that output itself for as long as it stays.

use mapreduce_protocol::Phase;
use std::time::Duration;

use super::dispatcher::Dispatcher;
use super::interface::{Stop, Time, WorkerId};
use super::pool::{Drain, Pool, Worker};
use super::task::Attempt;

/// Nothing hurries a worker that only has nothing to do.
pub const TIME_FOR_SPARE_WORKER: Duration = Duration::from_secs(300);
/// The share of a worker's time that its attempts get. The rest is for storing their output.
const SHARE_FOR_ATTEMPTS: f64 = 0.85;
/// An attempt's rate is believed once it has run this long.
const RATE_KNOWN_AFTER: Duration = Duration::from_secs(4);

/// A worker must be gone after `time_left`, or sooner if it has said so before.
pub fn begin(now: Time, pool: &mut Pool, id: WorkerId, time_left: Duration) {
    let drain = Drain {
        finish_by: now + time_left.mul_f64(SHARE_FOR_ATTEMPTS),
        leave_by: now + time_left,
    };
    pool.update(id, |worker| {
        if worker
            .drain
            .is_none_or(|earlier| drain.leave_by < earlier.leave_by)
        {
            worker.drain = Some(drain);
            worker.next_pack_at = now;
        }
    });
}

impl Dispatcher<'_> {
    /// Cancels what draining workers cannot finish, so that it starts elsewhere the sooner.
    pub fn cancel_hopeless_attempts(&mut self) -> Result<(), Stop> {
        for worker in self.pool.ids_where(|worker| worker.drain.is_some()) {
            let drain = self.pool[worker].drain.expect("it drains");
            for id in self.pool[worker].attempts.clone() {
                let attempt = &self.batch.attempts[&id];
                // A reduce that has not begun to compute is as good as a new task.
                if attempt.task.is_reduce() && attempt.progress == 0.0 {
                    self.cancel(id);
                } else if !self.may_finish(attempt, drain.finish_by) {
                    self.suspect(worker, attempt.task);
                    self.cancel(id);
                    self.count_setback()?;
                }
            }
        }
        Ok(())
    }

    fn may_finish(&self, attempt: &Attempt, deadline: Time) -> bool {
        let Some(time_left) = deadline.checked_sub(self.now) else {
            return false;
        };
        let age = self.now - attempt.started;
        let progress = f64::from(attempt.progress);
        if progress == 0.0 || age < RATE_KNOWN_AFTER {
            return true;
        }
        age.as_secs_f64() * (1.0 - progress) / progress < time_left.as_secs_f64()
    }

    /// The draining workers that the job can now do without, or whose time is up.
    pub fn drained_workers(&self) -> Vec<WorkerId> {
        let is_map = |attempt: &Attempt| attempt.task.phase == Phase::Map;
        // Other workers may be reading input through any of them.
        let serves_input =
            self.batch.has_input_on_nodes && self.batch.attempts.values().any(is_map);
        let is_through = |worker: &Worker| {
            let has_stored_all = worker.unstored.is_empty() && worker.storing.is_none();
            worker.is_ready && worker.attempts.is_empty() && has_stored_all && !serves_input
        };
        self.pool.ids_where(|worker| match worker.drain {
            Some(drain) => is_through(worker) || self.now >= drain.leave_by,
            None => false,
        })
    }
}
