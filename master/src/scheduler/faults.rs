//! Decides whether a task that went wrong runs again. Each kind of fault has its own budget.

use mapreduce_job::Failure;
use mapreduce_protocol::{Fault, Skipped, TaskError, TaskId};
use std::time::Duration;

use super::dispatcher::Dispatcher;
use super::interface::{Ending, Stop, WorkerId};
use super::skips::TOO_MANY_FILES;
use super::task::Streak;
use crate::excerpt::excerpt;

const MOST_TRANSIENTS: u32 = 12;
const MOST_CRASHES: u32 = 6;
/// How long a task may meet nothing but an unavailable store.
const LONGEST_OUTAGE: Duration = Duration::from_secs(15 * 60);
/// A long task can meet two short outages that lie far apart, so time alone proves no long one.
const LEAST_TRIES_IN_OUTAGE: u32 = 4;
/// A job ends if it has had this many setbacks, for this long, without ever getting further.
const MOST_SETBACKS: u32 = 20;
const LONGEST_STALL: Duration = Duration::from_secs(30 * 60);
/// The bytes of stderr that a failure quotes.
const STDERR_TAIL: usize = 1200;

/// The delay after a task's `tries`-th mishap. It doubles from 50 ms up to about 13 s.
fn backoff(tries: u32) -> Duration {
    Duration::from_millis(25 << tries.min(9))
}

fn stderr_tail(stderr: &[u8]) -> Option<String> {
    Some(excerpt(stderr, STDERR_TAIL)).filter(|text| !text.is_empty())
}

impl Dispatcher<'_> {
    pub fn count_error(
        &mut self,
        worker: WorkerId,
        task: TaskId,
        error: TaskError,
        stderr: &[u8],
    ) -> Result<(), Stop> {
        let failure = Failure {
            message: error.message,
            step: None,
            task: self.batch.task_name(task),
            input: error.input,
            offset: error.offset,
            exit_code: error.exit_code,
            stderr_tail: stderr_tail(stderr),
        };
        let trouble = self.batch.trouble(task);
        trouble.not_before = self.now;
        trouble.failed_on.clone_from(&self.pool[worker].hello.name);
        if error.fault != Fault::StoreUnavailable {
            self.batch.end_outage(task);
        }
        match error.fault {
            Fault::Program => self.count_program_failure(task, failure),
            Fault::Permanent => Err(Stop::of_task(task, failure)),
            Fault::Transient => {
                self.count_transient(task, failure)?;
                self.count_setback()
            }
            Fault::BadShuffle(output) => {
                // Stored work may be old, and its damage says nothing about this job.
                if !self.batch.packs.contains_key(&output.attempt) {
                    self.count_transient(task, failure)?;
                }
                self.lose_output(&output);
                self.count_setback()
            }
            Fault::StoreUnavailable => self.wait_for_store(task, failure),
            Fault::BadFile => self.count_bad_file(task, failure),
            Fault::Exhausted => self.count_crash(task, failure),
            Fault::BadCut => Err(Stop::BadCut),
            Fault::SchemaOutgrown => Err(Stop::SchemaOutgrown),
        }
    }

    /// Queues again all that a worker was doing, or holding for others.
    ///
    /// Mostly its tasks are not to blame. Should word come that they were, see [`Self::blame`].
    pub fn lose_worker(&mut self, worker: WorkerId) -> Result<(), Stop> {
        self.lose_outputs(worker)?;
        let mut loses_work = false;
        for id in self.pool[worker].attempts.clone() {
            let attempt = self.untrack(id, Ending::Lost).expect("it is running");
            // A reduce that was only fetching cannot have brought the worker down.
            if !attempt.is_fetching() {
                self.batch.end_outage(attempt.task);
                self.suspect(worker, attempt.task);
                loses_work = true;
            }
            self.batch.requeue(attempt.task);
        }
        if loses_work {
            self.count_setback()?;
        }
        Ok(())
    }

    /// Notes that a worker's end has cut a task short, in case the task turns out to be the cause.
    pub fn suspect(&mut self, worker: WorkerId, task: TaskId) {
        let name = self.pool[worker].hello.name.clone();
        self.batch.suspects.entry(name).or_default().insert(task);
    }

    /// Counts a worker's end against the tasks that it has cut short.
    pub fn blame(&mut self, worker: &str, cause: &str) -> Result<(), Stop> {
        let Some(suspects) = self.batch.suspects.remove(worker) else {
            return Ok(());
        };
        for task in suspects {
            if !self.batch.task(task).is_done {
                let failure = Failure::new(format!("its worker {worker} was lost: {cause}"));
                self.count_crash(task, failure)?;
            }
        }
        Ok(())
    }

    fn count_program_failure(&mut self, task: TaskId, failure: Failure) -> Result<(), Stop> {
        let allowed = if self.policy.skip_bad_records > 0 {
            // Skipping needs a second attempt, to see the failure repeat.
            self.policy.max_attempts.max(2)
        } else if self.batch.schedule.only.is_some() {
            1
        } else {
            self.policy.max_attempts
        };
        let trouble = self.batch.trouble(task);
        trouble.failures += 1;
        if trouble.failures >= allowed {
            return Err(Stop::of_task(task, failure));
        }
        Ok(())
    }

    fn count_transient(&mut self, task: TaskId, mut failure: Failure) -> Result<(), Stop> {
        let trouble = self.batch.trouble(task);
        trouble.transients += 1;
        trouble.not_before += backoff(trouble.transients);
        if trouble.transients >= MOST_TRANSIENTS {
            failure.message = format!("{} ({MOST_TRANSIENTS} times)", failure.message);
            return Err(Stop::of_task(task, failure));
        }
        Ok(())
    }

    fn wait_for_store(&mut self, task: TaskId, mut failure: Failure) -> Result<(), Stop> {
        let trouble = self.batch.trouble(task);
        let outage = Streak::lengthen(&mut trouble.outage, self.now);
        if outage.count >= LEAST_TRIES_IN_OUTAGE && self.now >= outage.since + LONGEST_OUTAGE {
            let minutes = LONGEST_OUTAGE.as_secs() / 60;
            failure.message = format!(
                "the store has been unavailable for {minutes} minutes: {}",
                failure.message
            );
            return Err(Stop::of_task(task, failure));
        }
        let retry_at = self.now + backoff(outage.count);
        trouble.not_before = retry_at;
        self.batch.store_backoff_until = self.batch.store_backoff_until.max(retry_at);
        self.batch.store_error = Some(failure.message);
        Ok(())
    }

    /// A file is left out once it has failed twice, if the job allows that.
    fn count_bad_file(&mut self, task: TaskId, mut failure: Failure) -> Result<(), Stop> {
        let allowed = self.policy.skip_bad_files as usize;
        let source = match &failure.input {
            Some(source) if allowed > 0 => source.clone(),
            _ => return Err(Stop::of_task(task, failure)),
        };
        let trouble = self.batch.trouble(task);
        if trouble.skip_files.len() >= allowed {
            failure.message = format!("{TOO_MANY_FILES}: {}", failure.message);
            return Err(Stop::of_task(task, failure));
        }
        if !trouble.suspects.contains(&source) {
            trouble.suspects.push(source);
        } else if trouble.skip_files.iter().all(|file| file.source != source) {
            trouble.skip_files.push(Skipped {
                source,
                error: failure.message,
                whole_file: true,
                ..Skipped::default()
            });
        }
        Ok(())
    }

    /// A worker went down, or ran out of memory or space, under a task.
    fn count_crash(&mut self, task: TaskId, mut failure: Failure) -> Result<(), Stop> {
        let trouble = self.batch.trouble(task);
        trouble.crashes += 1;
        if trouble.crashes < MOST_CRASHES {
            return self.count_setback();
        }
        failure.message = format!(
            "the task was stopped {MOST_CRASHES} times, even with a worker to itself: {}",
            failure.message
        );
        failure.task = self.batch.task_name(task);
        Err(Stop::of_task(task, failure))
    }

    /// Work was lost through no fault of the user's program.
    pub fn count_setback(&mut self) -> Result<(), Stop> {
        let setbacks = Streak::lengthen(&mut self.batch.setbacks, self.now);
        let has_lasted = |since| self.now > since + LONGEST_STALL;
        if setbacks.count < MOST_SETBACKS || !has_lasted(setbacks.since) {
            return Ok(());
        }
        // A job of long tasks gets further too, as long as some of them survive.
        let mut attempts = self.batch.attempts.values();
        if !attempts.any(|attempt| !attempt.is_fetching() && has_lasted(attempt.started)) {
            return Err(Stop::of_job(format!(
                "the job has only repeated lost work for {} s",
                LONGEST_STALL.as_secs()
            )));
        }
        Ok(())
    }
}
