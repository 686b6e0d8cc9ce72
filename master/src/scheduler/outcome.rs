//! Takes in the results that workers report.

use mapreduce_job::{Failure, limits};
use mapreduce_protocol::{AttemptId, Holdings, Outcome, Product, Success, TaskId, Work};

use super::dispatcher::Dispatcher;
use super::interface::{Command, Ending, Record, Stop, WorkerId};
use super::task::{Attempt, Holder};

impl Dispatcher<'_> {
    /// Takes over what a worker did for an earlier master, or in an earlier session.
    pub fn adopt(&mut self, worker: WorkerId, holdings: Holdings) -> Result<(), Stop> {
        self.pool.note_heard(self.now, worker);
        self.pool.update(worker, |worker| worker.is_ready = true);
        let name = &self.pool[worker].hello.name;
        self.batch.schedule.awaited.remove(name);
        for outcome in holdings.finished {
            if self.is_void(outcome.attempt) {
                self.emit(Command::Cancel(worker, outcome.attempt));
            } else {
                self.take_outcome(worker, outcome)?;
            }
        }
        for report in holdings.running {
            let is_needed = self.batch.wants(report.task) && !self.batch.task(report.task).is_done;
            if is_needed && !self.is_void(report.attempt) {
                self.track(report.attempt, Attempt::adopted(self.now, worker, &report));
            } else {
                self.emit(Command::Cancel(worker, report.attempt));
            }
        }
        Ok(())
    }

    fn is_void(&self, attempt: AttemptId) -> bool {
        self.batch.schedule.void_attempts.contains(&attempt)
    }

    pub fn take_outcome(&mut self, worker: WorkerId, outcome: Outcome) -> Result<(), Stop> {
        let Outcome { attempt, task, .. } = outcome;
        if outcome.batch != self.batch.schedule.batch.id || !self.batch.wants(task) {
            return Ok(());
        }
        match outcome.result {
            Ok(success) if self.is_stored_only(task, &success) => {
                self.publish_output(task.index, Holder { worker, attempt });
            }
            Ok(_) if self.batch.task(task).is_done => self.emit(Command::Cancel(worker, attempt)),
            Ok(success) => {
                self.check_product(task, &success.product)?;
                self.take_success(worker, attempt, task, success);
                self.check_limits()?;
            }
            Err(error) => {
                self.untrack(attempt, Ending::Failed);
                // What ends a worker may well have struck its tasks too.
                if self.pool[worker].drain.is_some() {
                    self.suspect(worker, task);
                } else {
                    self.count_error(worker, task, error, &outcome.stderr)?;
                }
                self.batch.requeue(task);
            }
        }
        Ok(())
    }

    /// Whether this very output of a map is known, but so far only from a store.
    fn is_stored_only(&self, task: TaskId, success: &Success) -> bool {
        let state = self.batch.task(task);
        let checksum = state.digest;
        let is_same = success.product == Product::MapOutput { checksum };
        is_same && state.stored.is_some() && state.holder.is_none()
    }

    /// Whoever reads the batch's results can rely on their kind.
    fn check_product(&self, task: TaskId, product: &Product) -> Result<(), Stop> {
        let expected = ProductKind::due_for(self.batch.work(task), self.batch.has_shuffle());
        let found = ProductKind::of(product);
        if found == expected {
            return Ok(());
        }
        let mut failure = Failure::new(format!(
            "a task gave a result of the kind {found:?} in place of {expected:?}; \
             are the master, the workers and the job's executable of the same release?"
        ));
        failure.task = self.batch.task_name(task);
        Err(Stop::of_task(task, failure))
    }

    fn take_success(
        &mut self,
        worker: WorkerId,
        attempt: AttemptId,
        task: TaskId,
        success: Success,
    ) {
        let winner = self.untrack(attempt, Ending::Won);
        if let Some(winner) = &winner
            && !winner.is_adopted
        {
            self.note_pace(winner, &success);
        }
        self.batch.store(task, &success);
        self.batch.end_outage(task);
        if task.phase != self.batch.last_phase() {
            self.publish_output(task.index, Holder { worker, attempt });
        } else if self.batch.computes() {
            let part = task.index;
            self.emit(Command::Record(Record::PartDone { part, success }));
        }
        self.cancel_losers(task, winner.as_ref());
    }

    fn cancel_losers(&mut self, task: TaskId, winner: Option<&Attempt>) {
        for id in self.batch.task(task).attempts.clone() {
            let loser = &self.batch.attempts[&id];
            let was_overtaken = winner.is_some_and(|winner| loser.started < winner.started);
            if was_overtaken {
                self.pool
                    .update(loser.worker, |worker| worker.is_slow = true);
            }
            self.cancel(id);
        }
    }

    /// Each task keeps within the job's limits, but together they may not.
    pub fn check_limits(&self) -> Result<(), Stop> {
        if self.batch.shown.counters.len() > limits::COUNTERS {
            return Err(Stop::of_job(format!(
                "the job has more than the limit of {} counters",
                limits::COUNTERS
            )));
        }
        self.batch.skips.check(self.policy)
    }
}

/// A [`Product`] without its data.
#[derive(Debug, PartialEq)]
enum ProductKind {
    MapOutput,
    Parts,
    Traits,
    Packages,
    Files,
    CachedNames,
    CustomSplits,
    Samples,
    CutsChecked,
    Schemas,
    BadRecords,
}

impl ProductKind {
    fn of(product: &Product) -> Self {
        match product {
            Product::MapOutput { .. } => Self::MapOutput,
            Product::Parts { .. } => Self::Parts,
            Product::Traits(_) => Self::Traits,
            Product::Packages(_) => Self::Packages,
            Product::Files(_) => Self::Files,
            Product::CachedNames(_) => Self::CachedNames,
            Product::CustomSplits(_) => Self::CustomSplits,
            Product::Samples(_) => Self::Samples,
            Product::Schemas(_) => Self::Schemas,
            Product::CutsChecked => Self::CutsChecked,
            Product::BadRecords(_) => Self::BadRecords,
        }
    }

    fn due_for(work: &Work, has_shuffle: bool) -> Self {
        match work {
            Work::Map(_) if has_shuffle => Self::MapOutput,
            Work::Map(_) | Work::Reduce | Work::Restore(_) => Self::Parts,
            Work::Describe => Self::Traits,
            Work::ResolvePackages => Self::Packages,
            Work::ListNode { .. } => Self::Files,
            Work::ListCache { .. } => Self::CachedNames,
            Work::ListSplits { .. } => Self::CustomSplits,
            Work::Sample { .. } => Self::Samples,
            Work::Inspect { .. } => Self::Schemas,
            Work::CheckCuts(_) => Self::CutsChecked,
        }
    }
}
