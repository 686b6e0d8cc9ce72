//! Decides which task runs where. It is a pure state machine: no I/O, no clock, no randomness.
//!
//! Call [`Scheduler::begin`] for each batch, then a `handle_*` method for each event, with a time
//! that never goes back, and [`Scheduler::handle_tick`] a few times a second. After any of them,
//! take commands from [`Scheduler::poll_command`] until there are none.
//!
//! The state has two halves. The `Pool` of workers lasts for the whole job, and an `ActiveBatch`
//! for one batch. A `Dispatcher` borrows both for the length of one event, and holds the rules:
//! `assign` and `backup` start attempts, `outcome` and `faults` judge their ends, `shuffle` looks
//! after map output, and `idle` after workers and jobs that have nothing to do.

mod assign;
mod backup;
mod batch;
mod dispatcher;
mod faults;
mod idle;
mod interface;
mod outcome;
mod phase;
mod pool;
mod queue;
mod shuffle;
mod skips;
mod task;
#[cfg(test)]
mod tests;

use mapreduce_job::FaultPolicy;
use mapreduce_protocol::{AttemptId, Batch, FetchFailed, Hello, Holdings, Outcome, Running};
use std::collections::VecDeque;
use std::time::Duration;

use batch::ActiveBatch;
use dispatcher::Dispatcher;
pub use interface::{
    BatchStatus, Command, Ending, Finished, Record, Schedule, Stop, Time, WorkerId,
};
use pool::Pool;

/// The scheduler of one job.
pub struct Scheduler {
    policy: FaultPolicy,
    /// How long the job may go with nothing running.
    patience: Duration,
    now: Time,
    last_attempt: AttemptId,
    pool: Pool,
    active: Option<ActiveBatch>,
    commands: VecDeque<Command>,
}

impl Scheduler {
    /// Attempts are numbered from `first_attempt`, which must be far from any other master's.
    pub fn new(policy: FaultPolicy, patience: Duration, first_attempt: AttemptId) -> Self {
        Self {
            policy,
            patience,
            now: Time::ZERO,
            last_attempt: first_attempt,
            pool: Pool::default(),
            active: None,
            commands: VecDeque::new(),
        }
    }

    /// Starts a batch, and abandons any that is under way.
    pub fn begin(&mut self, now: Time, schedule: Schedule) {
        self.abandon(now);
        self.active = Some(ActiveBatch::new(now, schedule));
        self.pool.begin_batch(now);
        for (id, _) in self.pool.iter() {
            self.commands.push_back(Command::Announce(id));
        }
        // An earlier master may have journaled the very part that broke a limit.
        self.dispatch(|dispatcher| dispatcher.check_limits());
        self.advance();
    }

    /// Ends the current batch, if there is one, with no [`Command::Finished`].
    pub fn abandon(&mut self, now: Time) {
        self.now = now;
        if let Some(mut dispatcher) = self.dispatcher() {
            dispatcher.cancel_all();
        }
        self.active = None;
    }

    /// Lets time pass: for silent workers, backups, delays and deadlines.
    pub fn handle_tick(&mut self, now: Time) {
        self.now = now;
        for id in self.pool.silent(now) {
            self.commands.push_back(Command::Drop(id));
            self.remove_worker(id);
        }
        self.pool.lift_total_bar(now);
        self.advance();
        if let Some(mut dispatcher) = self.dispatcher() {
            dispatcher.start_backups();
        }
        self.release_spare_workers();
        self.check_deadlines();
    }

    /// A worker has opened a session. Any older session of its name is over.
    pub fn handle_hello(&mut self, now: Time, id: WorkerId, hello: Hello) {
        self.now = now;
        if let Some(older) = self.pool.named(&hello.name) {
            self.commands.push_back(Command::Drop(older));
            self.remove_worker(older);
        }
        let joined = Record::WorkerJoined(hello.name.clone());
        self.commands.push_back(Command::Record(joined));
        if self.active.is_some() {
            self.commands.push_back(Command::Announce(id));
        }
        self.pool.add(now, id, hello);
    }

    /// A worker's session has closed.
    pub fn handle_loss(&mut self, now: Time, id: WorkerId) {
        self.now = now;
        self.remove_worker(id);
        self.advance();
    }

    /// A worker is alive, and its attempts are this far.
    pub fn handle_heartbeat(&mut self, now: Time, id: WorkerId, running: &[Running]) {
        self.now = now;
        if !self.pool.contains(id) {
            return;
        }
        self.pool.note_heard(now, id);
        if let Some(batch) = &mut self.active {
            for report in running {
                batch.note_report(now, report);
            }
        }
    }

    /// A worker has answered the batch with what it already has of it.
    pub fn handle_holdings(&mut self, now: Time, id: WorkerId, holdings: Holdings) {
        self.now = now;
        let is_current = self.batch().is_some_and(|batch| batch.id == holdings.batch);
        if is_current && self.pool.contains(id) && !self.pool[id].is_ready {
            self.dispatch(|dispatcher| dispatcher.adopt(id, holdings));
            self.advance();
        }
    }

    /// An attempt has ended.
    pub fn handle_outcome(&mut self, now: Time, worker: WorkerId, outcome: Outcome) {
        self.now = now;
        // Any other attempt was cancelled, so its worker forgets it, or will be in the holdings.
        if self.pool.contains(worker) && self.pool[worker].attempts.contains(&outcome.attempt) {
            self.dispatch(|dispatcher| dispatcher.take_outcome(worker, outcome));
            self.advance();
        }
    }

    /// A worker could not get a map's output from its holder.
    pub fn handle_fetch_failure(&mut self, now: Time, fetcher: WorkerId, failed: FetchFailed) {
        self.now = now;
        if self.pool.contains(fetcher) {
            self.dispatch(|dispatcher| dispatcher.take_fetch_failure(fetcher, &failed));
            self.advance();
        }
    }

    /// The next thing to do.
    pub fn poll_command(&mut self) -> Option<Command> {
        self.commands.pop_front()
    }

    /// The batch that is under way.
    pub fn batch(&self) -> Option<&Batch> {
        self.active.as_ref().map(|active| &active.schedule.batch)
    }

    /// The workers that are in contact.
    pub fn workers(&self) -> impl Iterator<Item = (WorkerId, &Hello)> {
        self.pool.iter().map(|(id, worker)| (id, &worker.hello))
    }

    /// The workers that run reduces, and so follow the log of finished maps.
    pub fn followers(&self) -> impl Iterator<Item = WorkerId> {
        self.pool
            .iter()
            .filter(|(_, worker)| worker.running.reduces > 0)
            .map(|(id, _)| id)
    }

    /// How far the batch that is under way has come.
    pub fn status(&self) -> Option<BatchStatus> {
        let batch = self.active.as_ref()?;
        Some(BatchStatus {
            maps: batch.map_counts(),
            reduces: batch.reduce_counts(),
            totals: batch.shown.clone(),
            waiting: idle::waiting_for(self.now, batch, &self.pool),
        })
    }

    fn dispatcher(&mut self) -> Option<Dispatcher<'_>> {
        Some(Dispatcher {
            now: self.now,
            policy: &self.policy,
            last_attempt: &mut self.last_attempt,
            pool: &mut self.pool,
            batch: self.active.as_mut()?,
            commands: &mut self.commands,
        })
    }

    /// Applies a rule to the current batch, if any, and ends the batch if the rule says so.
    fn dispatch(&mut self, rule: impl FnOnce(&mut Dispatcher) -> Result<(), Stop>) {
        if let Some(mut dispatcher) = self.dispatcher()
            && let Err(stop) = rule(&mut dispatcher)
        {
            self.end(Err(stop));
        }
    }

    /// What follows from any change: finish, or find more work.
    fn advance(&mut self) {
        let Some(mut dispatcher) = self.dispatcher() else {
            return;
        };
        match dispatcher.try_finish() {
            Ok(Some(finished)) => self.end(Ok(finished)),
            Ok(None) => dispatcher.assign(),
            Err(stop) => self.end(Err(stop)),
        }
    }

    fn end(&mut self, result: Result<Finished, Stop>) {
        self.abandon(self.now);
        self.commands.push_back(Command::Finished(result));
    }

    fn remove_worker(&mut self, id: WorkerId) {
        if !self.pool.contains(id) {
            return;
        }
        self.dispatch(|dispatcher| dispatcher.lose_worker(id));
        let worker = self.pool.remove(id);
        let left = Record::WorkerLeft(worker.hello.name);
        self.commands.push_back(Command::Record(left));
    }

    fn release_spare_workers(&mut self) {
        let Some(batch) = &self.active else { return };
        for id in idle::spare_workers(self.now, batch, &self.pool) {
            self.commands.push_back(Command::Release(id));
            self.remove_worker(id);
        }
    }

    /// Ends a batch in which nothing has run for too long.
    fn check_deadlines(&mut self) {
        let Some(batch) = &mut self.active else {
            return;
        };
        if let Some(wait) = batch.schedule.give_up_after {
            if self.now > batch.began + wait && batch.attempts.is_empty() {
                let finished = batch.finished();
                self.end(Ok(finished));
            }
        } else if let Err(stop) = idle::check_patience(self.now, batch, &self.pool, self.patience) {
            self.end(Err(stop));
        }
    }
}
