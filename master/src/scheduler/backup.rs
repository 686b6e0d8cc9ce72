//! Second attempts for stragglers.

use mapreduce_protocol::{Phase, Success, TaskId, Work};
use std::time::Duration;

use super::dispatcher::Dispatcher;
use super::interface::{Command, WorkerId};
use super::task::Attempt;

/// No attempt is judged sooner.
const LEAST_AGE: Duration = Duration::from_secs(4);
/// A backup starts if the attempt has this many times a fresh one's time still to go.
const LEAST_GAIN: f64 = 1.5;
/// An attempt's rate is believed once it has run for this share of a fresh one's time.
const RATE_KNOWN_AFTER: f64 = 0.25;

struct Straggler {
    task: TaskId,
    worker: WorkerId,
    /// The time that a backup would save.
    seconds_to_gain: f64,
}

impl Dispatcher<'_> {
    pub fn start_backups(&mut self) {
        let is_replay = self.batch.schedule.only.is_some();
        if !self.policy.backup_tasks || is_replay {
            return;
        }
        let attempts = self.batch.attempts.values();
        let mut stragglers: Vec<_> = attempts
            .filter_map(|attempt| self.as_straggler(attempt))
            .collect();
        stragglers.sort_by(|a, b| b.seconds_to_gain.total_cmp(&a.seconds_to_gain));
        for straggler in stragglers {
            if let Some(worker) = self.worker_for_backup(&straggler) {
                let task = self.new_attempt(worker, straggler.task);
                self.emit(Command::Run {
                    worker,
                    task,
                    backup: true,
                });
            }
        }
        // The backup of a reduce must fetch, so it may need maps whose output was lost.
        self.assign();
    }

    /// Adds a finished attempt to the measure that others are held to.
    pub fn note_pace(&mut self, attempt: &Attempt, success: &Success) {
        let seconds = self.age(attempt).as_secs_f64();
        let bytes = match attempt.task.phase {
            Phase::Map => attempt.bytes,
            Phase::Reduce => success.totals.local_shuffle + success.totals.remote_shuffle,
        };
        let pace = &mut self.batch.pace[attempt.task.phase];
        pace.attempts += 1;
        pace.seconds += seconds;
        pace.bytes += bytes as f64;
    }

    /// A reduce's time counts from when its input was all there to fetch.
    fn age(&self, attempt: &Attempt) -> Duration {
        if attempt.is_fetching() {
            self.now - attempt.started.max(self.batch.maps_done_at)
        } else {
            self.now - attempt.started
        }
    }

    fn as_straggler(&self, attempt: &Attempt) -> Option<Straggler> {
        if !self.may_back_up(attempt) {
            return None;
        }
        let fresh = self.fresh_seconds(attempt)?;
        let age = self.age(attempt).as_secs_f64();
        let progress = f64::from(attempt.progress);
        // One that shows no rate, or has read all and hangs, is judged by how overdue it is.
        let mut left = age - fresh;
        if progress > 0.0 && age > fresh * RATE_KNOWN_AFTER {
            left = left.max(age * (1.0 - progress) / progress);
        }
        if left <= LEAST_GAIN * fresh {
            return None;
        }
        Some(Straggler {
            task: attempt.task,
            worker: attempt.worker,
            seconds_to_gain: left - fresh,
        })
    }

    fn may_back_up(&self, attempt: &Attempt) -> bool {
        let task = self.batch.task(attempt.task);
        let waits_for_maps = attempt.is_fetching() && !self.batch.all_done(Phase::Map);
        // Many workers load a Python job at once, and one slow worker must not hold up the plan.
        let describes = matches!(self.batch.work(attempt.task), Work::Describe);
        (self.batch.computes() || describes)
            && self.batch.queue.count(attempt.task.phase) == 0
            && task.attempts.len() == 1
            // A task that has failed may be slow because its bad record is being searched for.
            && !task.has_failed()
            && !waits_for_maps
            && self.age(attempt) >= LEAST_AGE
    }

    /// How long a new attempt would take: the mean, or longer if the task has more input than most.
    fn fresh_seconds(&self, attempt: &Attempt) -> Option<f64> {
        let pace = &self.batch.pace[attempt.task.phase];
        if pace.attempts == 0 {
            return None;
        }
        let count = f64::from(pace.attempts);
        let relative_size = attempt.bytes as f64 * count / pace.bytes.max(1.0);
        Some(pace.seconds / count * relative_size.max(1.0))
    }

    fn worker_for_backup(&self, straggler: &Straggler) -> Option<WorkerId> {
        let phase = straggler.task.phase;
        let slow_node = &self.pool[straggler.worker].hello.node;
        let is_one_node = self.pool.on_node(slow_node).count() == self.pool.count();
        self.pool.free(phase).find(|&id| {
            let worker = &self.pool[id];
            let may_do_better = if is_one_node {
                // There is no other node, but a second slot may still get past a hung attempt.
                id != straggler.worker || self.pool.count() == 1
            } else {
                worker.hello.node != *slow_node && !worker.is_slow
            };
            may_do_better && worker.has_free_slot(phase) && self.fits(worker, straggler.task)
        })
    }
}
