//! Decides which task runs where. It is a pure state machine: no I/O, no clock, no randomness.
//!
//! Call [`Scheduler::begin`] for each batch, then a `handle_*` method for each event, with a time
//! that never goes back, and [`Scheduler::handle_tick`] a few times a second. After any of them,
//! take commands from [`Scheduler::poll_command`] until there are none.
//!
//! The state has two halves. The `Pool` of workers lasts for the whole job, and an `ActiveBatch`
//! for one batch. A `Dispatcher` borrows both for the length of one event, and holds the rules:
//! `assign` and `backup` start attempts, `outcome` and `faults` judge their ends, `shuffle` looks
//! after map output, `packs` after its copies in a store, `drain` after workers that leave, and
//! `idle` after workers and jobs that have nothing to do.

mod assign;
mod backup;
mod batch;
mod dispatcher;
mod drain;
mod faults;
mod idle;
mod interface;
mod outcome;
mod packs;
mod phase;
mod pool;
mod queue;
mod shuffle;
mod skips;
mod task;
#[cfg(test)]
mod tests;

use mapreduce_job::FaultPolicy;
use mapreduce_protocol::{
    AttemptId, Batch, FetchFailed, Hello, Holdings, Outcome, Running, StoreOutcome,
};
use std::collections::VecDeque;
use std::time::Duration;

use batch::ActiveBatch;
use dispatcher::Dispatcher;
pub use interface::{
    BatchStatus, Command, Ending, Finished, Record, Schedule, Stop, StoredMap, StoredPack, Time,
    WorkerId,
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
        self.dispatch(|dispatcher| {
            dispatcher.adopt_packs();
            // An earlier master may have journaled the very part that broke a limit.
            dispatcher.check_limits()
        });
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
        self.tend_drains();
        self.advance();
        if let Some(mut dispatcher) = self.dispatcher() {
            dispatcher.start_backups();
        }
        self.check_deadlines();
    }

    /// A worker has opened a session. Any older session of its name is over.
    pub fn handle_hello(&mut self, now: Time, id: WorkerId, hello: Hello) {
        self.now = now;
        if let Some(older) = self.pool.named(&hello.name) {
            self.commands.push_back(Command::Drop(older));
            self.remove_worker(older);
        }
        if hello.has_crashed {
            self.dispatch(|dispatcher| dispatcher.blame(&hello.name, "it crashed"));
        } else if let Some(batch) = &mut self.active {
            batch.suspects.remove(&hello.name);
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

    /// A worker has ended by its own doing, as when it was evicted for the memory that it used.
    pub fn handle_failure(&mut self, now: Time, name: &str, cause: &str) {
        self.now = now;
        if let Some(id) = self.pool.named(name) {
            self.commands.push_back(Command::Drop(id));
            self.remove_worker(id);
        }
        self.dispatch(|dispatcher| dispatcher.blame(name, cause));
        self.advance();
    }

    /// A worker must be gone after `time_left`.
    pub fn handle_drain(&mut self, now: Time, id: WorkerId, time_left: Duration) {
        self.now = now;
        if self.pool.contains(id) {
            drain::begin(now, &mut self.pool, id, time_left);
        }
    }

    /// A worker has written a pack, or failed to.
    pub fn handle_stored(&mut self, now: Time, id: WorkerId, outcome: StoreOutcome) {
        self.now = now;
        if self.pool.contains(id)
            && let Some(mut dispatcher) = self.dispatcher()
        {
            dispatcher.take_pack(id, outcome);
            self.advance();
        }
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

    /// Whether any worker is on its way out.
    pub fn any_worker_drains(&self) -> bool {
        self.pool.iter().any(|(_, worker)| worker.drain.is_some())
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
            backlog: batch.backlog(),
            idle_workers: idle::idle_workers(self.now, &self.pool),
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

    /// Moves each drain on, and sends away the workers that are through.
    fn tend_drains(&mut self) {
        let Some(batch) = &self.active else { return };
        for id in idle::spare_workers(self.now, batch, &self.pool) {
            drain::begin(self.now, &mut self.pool, id, drain::TIME_FOR_SPARE_WORKER);
        }
        self.dispatch(|dispatcher| dispatcher.cancel_hopeless_attempts());
        let Some(mut dispatcher) = self.dispatcher() else {
            return;
        };
        dispatcher.request_packs();
        for id in dispatcher.drained_workers() {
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
