//! Starts and ends attempts, and keeps the batch and the pool in step about them.

use mapreduce_job::FaultPolicy;
use mapreduce_protocol::{AttemptId, Phase, Task, TaskId};
use std::collections::VecDeque;

use super::batch::ActiveBatch;
use super::interface::{Command, Ending, Time, WorkerId};
use super::pool::Pool;
use super::queue::homes;
use super::task::Attempt;

/// The scheduler's state while a batch is under way, borrowed for one event.
///
/// A method returns a `Stop` if the batch cannot go on. The scheduler then ends the batch.
pub struct Dispatcher<'a> {
    pub now: Time,
    pub policy: &'a FaultPolicy,
    pub last_attempt: &'a mut AttemptId,
    pub pool: &'a mut Pool,
    pub batch: &'a mut ActiveBatch,
    pub commands: &'a mut VecDeque<Command>,
}

impl Dispatcher<'_> {
    pub fn emit(&mut self, command: Command) {
        self.commands.push_back(command);
    }

    /// A number for an attempt or a pack.
    pub fn next_number(&mut self) -> AttemptId {
        *self.last_attempt += 1;
        *self.last_attempt
    }

    /// Tracks a new attempt, and returns the message that starts it.
    pub fn new_attempt(&mut self, worker: WorkerId, id: TaskId) -> Task {
        let attempt = self.next_number();
        let state = self.batch.task(id);
        let mut task = Task {
            attempt,
            id,
            work: self.batch.work(id).clone(),
            skip_files: Vec::new(),
            may_skip: 0,
            locate: self.batch.schedule.only == Some(id),
        };
        if let Some(trouble) = &state.trouble {
            task.skip_files.clone_from(&trouble.skip_files);
        }
        // Only a failure that repeats is searched for.
        if state.has_failed() {
            task.may_skip = self.policy.skip_bad_records;
        }
        let attempt = Attempt {
            bytes: task.work.bytes(),
            is_alone: state.must_run_alone(),
            ..Attempt::new(self.now, id, worker)
        };
        self.track(task.attempt, attempt);
        task
    }

    pub fn track(&mut self, id: AttemptId, attempt: Attempt) {
        let task = attempt.task;
        let has_home = !homes(self.batch.work(task)).is_empty();
        self.pool.update(attempt.worker, |worker| {
            worker.attempts.insert(id);
            worker.running[task.phase] += 1;
            // A worker stays idle while it runs other nodes' maps, so it need not wait for each.
            if !has_home {
                worker.busy_at = self.now;
            }
        });
        self.batch.queue.remove(task);
        self.batch.task_mut(task).attempts.push(id);
        self.batch.attempts.insert(id, attempt);
        self.batch.idle_since = None;
        if task.phase == Phase::Map {
            self.batch.lost.remove(&task.index);
        }
    }

    /// Notes an attempt's end. Returns nothing for one that ended under an earlier master.
    pub fn untrack(&mut self, id: AttemptId, ending: Ending) -> Option<Attempt> {
        let attempt = self.batch.attempts.remove(&id)?;
        let task = attempt.task;
        self.batch.task_mut(task).attempts.retain(|&own| own != id);
        let homes = homes(self.batch.work(task));
        self.pool.update(attempt.worker, |worker| {
            worker.attempts.remove(&id);
            worker.running[task.phase] -= 1;
            if homes.is_empty() || homes.contains(&worker.hello.node) {
                worker.busy_at = self.now;
            }
        });
        self.emit(Command::Ended(id, ending));
        Some(attempt)
    }

    pub fn cancel(&mut self, id: AttemptId) {
        let attempt = self.untrack(id, Ending::Cancelled).expect("it is running");
        self.emit(Command::Cancel(attempt.worker, id));
        self.batch.requeue(attempt.task);
    }

    pub fn cancel_all(&mut self) {
        while let Some(&id) = self.batch.attempts.keys().next() {
            self.cancel(id);
        }
    }
}
