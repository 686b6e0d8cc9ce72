//! Connects the scheduler: workers' messages go in, and its commands go out to workers, the journal
//! and the status page.

use futures::channel::oneshot;
use mapreduce_job::Node;
use mapreduce_protocol::{
    Batch, FromWorker, Hello, JobInfo, Outcome, Purpose, Staged, Task, ToWorker,
};
use mapreduce_storage::output::layout::LogFile;
use std::collections::{BTreeMap, BTreeSet};
use std::{sync::Arc, time::Duration};

use super::{logs::Logs, map_log::MapLog, notice::Notice};
use crate::config::Config;
use crate::event::Action;
use crate::halt::Halt;
use crate::io::Io;
use crate::journal::{Entry, Journal};
use crate::report::Report;
use crate::scheduler::{
    Command, Ending, Finished, Record, Schedule, Scheduler, Stop, Time, WorkerId,
};
use crate::view::ViewEvent;

/// Each master numbers its attempts from a random multiple of this, so that no two share a number.
const ATTEMPTS_PER_MASTER: u64 = 1 << 24;
/// There are this many such multiples. It keeps the numbers short enough to read in a file name.
const ATTEMPT_RANGES: u64 = 1 << 31;

type BatchEnd = Result<Result<Finished, Stop>, Halt>;

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Working,
    /// The job has ended, so each worker is sent away.
    Dismissing,
    /// The master is interrupted. Workers keep what they have for the next one.
    Leaving,
}

pub(super) struct Sessions {
    io: Io,
    report: Report,
    scheduler: Scheduler,
    mode: Mode,
    notice: Option<Notice>,
    open: BTreeSet<WorkerId>,
    /// The name of each session's worker, for the log.
    names: BTreeMap<WorkerId, String>,
    /// The workers that have been told the job.
    briefed: BTreeSet<WorkerId>,
    job: JobInfo,
    /// Each node's zone.
    zones: BTreeMap<String, String>,
    /// Only with input on nodes do workers read from each other.
    shares_peers: bool,
    map_log: MapLog,
    /// The stage of the batch that runs, or ran last.
    stage: u32,
    /// Who waits for the batch that runs.
    waiter: Option<oneshot::Sender<BatchEnd>>,
    journal: Option<Journal>,
    logs: Option<Logs>,
    pub reported_staged: Vec<Staged>,
    pub any_attempt_was_wasted: bool,
}

impl Sessions {
    pub fn new(config: &Config, io: Io, report: Report) -> Self {
        let first_attempt = io.random() % ATTEMPT_RANGES * ATTEMPTS_PER_MASTER;
        let zone_of = |node: &Node| Some((node.name.clone(), node.labels.get(Node::ZONE)?.clone()));
        let spec = serde_json::to_string(&config.job).expect("a job is plain data");
        Self {
            io,
            report,
            scheduler: Scheduler::new(config.job.fault_policy(), config.patience, first_attempt),
            mode: Mode::Working,
            notice: None,
            open: BTreeSet::new(),
            names: BTreeMap::new(),
            briefed: BTreeSet::new(),
            job: JobInfo {
                id: config.id.clone(),
                spec,
            },
            zones: config.nodes.iter().filter_map(zone_of).collect(),
            shares_peers: config
                .job
                .all_inputs()
                .any(|(_, input)| input.locality.is_some()),
            map_log: MapLog::default(),
            stage: 0,
            waiter: None,
            journal: None,
            logs: None,
            reported_staged: Vec::new(),
            any_attempt_was_wasted: false,
        }
    }

    /// Workers are told the job only with their first batch, so its id can change until then.
    pub fn attach(&mut self, job_id: &str, journal: &Journal) {
        self.job.id = job_id.into();
        for (_, hello) in self.scheduler.workers() {
            journal.record(Entry::WorkerJoined(hello.name.clone()));
        }
        self.logs = Some(Logs::start(journal.client()));
        self.journal = Some(journal.clone());
    }

    pub fn begin(&mut self, schedule: Schedule, waiter: oneshot::Sender<BatchEnd>) {
        let Batch {
            stage,
            purpose,
            reduces,
            ..
        } = schedule.batch;
        self.stage = stage;
        self.waiter = Some(waiter);
        self.map_log = MapLog::default();
        let label = match purpose {
            Purpose::Compute => Some(schedule.batch.label.clone()),
            Purpose::Planning => None,
        };
        self.show(ViewEvent::BatchBegan {
            label,
            step: self.report.step(),
            reduces,
        });
        self.scheduler.begin(self.io.now(), schedule);
        self.update_report();
        self.report.publish();
        self.obey_scheduler();
    }

    /// Ends the wait for the batch that runs, if any does.
    pub fn halt(&mut self, cause: Halt) -> bool {
        let Some(waiter) = self.waiter.take() else {
            return false;
        };
        self.update_report();
        match cause {
            Halt::Failed(_) => {
                self.scheduler.abandon(self.io.now());
                self.obey_scheduler();
            }
            Halt::Interrupted(_) => self.mode = Mode::Leaving,
        }
        // The life is not dropped while the machine lives.
        let _ = waiter.send(Err(cause));
        true
    }

    pub fn dismiss(&mut self) {
        if self.mode == Mode::Dismissing {
            return;
        }
        self.update_report();
        self.mode = Mode::Dismissing;
        for id in &self.open {
            self.send(*id, ToWorker::Shutdown);
        }
    }

    pub fn take_logs(&mut self) -> Option<Logs> {
        self.logs.take()
    }

    pub fn worker_count(&self) -> u32 {
        self.scheduler.workers().count() as u32
    }

    /// Each worker's number of slots.
    pub fn slots(&self) -> impl Iterator<Item = u32> {
        self.scheduler.workers().map(|(_, hello)| hello.slots)
    }

    pub fn nodes(&self) -> impl Iterator<Item = String> {
        self.scheduler
            .workers()
            .map(|(_, hello)| hello.node.clone())
    }

    pub fn any_is_open(&self) -> bool {
        !self.open.is_empty()
    }

    pub fn handle_connection(&mut self, id: WorkerId) {
        self.open.insert(id);
        if self.mode == Mode::Dismissing {
            self.send(id, ToWorker::Shutdown);
        }
    }

    pub fn handle_disconnection(&mut self, id: WorkerId) {
        if self.mode != Mode::Working {
            self.open.remove(&id);
            return;
        }
        self.close(id, "its connection closed");
        self.scheduler.handle_loss(self.io.now(), id);
        self.obey_scheduler();
    }

    pub fn handle_failure(&mut self, worker: &str, cause: &str) {
        if self.mode == Mode::Working {
            self.scheduler.handle_failure(self.io.now(), worker, cause);
            self.obey_scheduler();
        }
    }

    pub fn handle_notice(&mut self, time_left: Duration) {
        self.notice = Some(Notice::new(self.io.now(), time_left));
    }

    pub fn handle_tick(&mut self) {
        if let Some(notice) = &self.notice
            && notice.is_time_to_leave(self.io.now(), &self.scheduler)
        {
            let why = "its master's pod was stopped";
            self.io.stop(Halt::Interrupted(why.into()));
        }
        if self.mode == Mode::Working {
            self.scheduler.handle_tick(self.io.now());
            self.update_report();
            self.obey_scheduler();
        }
    }

    pub fn handle_message(&mut self, id: WorkerId, message: FromWorker) {
        if self.mode != Mode::Working || !self.open.contains(&id) {
            return;
        }
        let now = self.io.now();
        match message {
            FromWorker::Hello(hello) => self.greet(id, hello),
            FromWorker::Heartbeat(running) => {
                self.scheduler.handle_heartbeat(now, id, &running);
                self.show(ViewEvent::Heartbeat(running));
            }
            FromWorker::Holdings(holdings) => {
                self.map_log.note_possible_follower();
                self.scheduler.handle_holdings(now, id, holdings);
            }
            FromWorker::Outcome(outcome) => {
                self.keep_traces(&outcome);
                if outcome.result.is_err() {
                    // If this ends the job, these are its last figures.
                    self.update_report();
                }
                self.scheduler.handle_outcome(now, id, *outcome);
            }
            FromWorker::Draining(time_left) => {
                tracing::info!(worker = self.names.get(&id), "a worker drains");
                self.scheduler.handle_drain(now, id, time_left);
            }
            FromWorker::Stored(outcome) => {
                if let Err(error) = &outcome.result {
                    tracing::warn!(error = error.message, "cannot store map output");
                }
                self.scheduler.handle_stored(now, id, outcome);
            }
            FromWorker::FetchFailed(failed) => self.scheduler.handle_fetch_failure(now, id, failed),
        }
        self.obey_scheduler();
    }

    pub fn share_map_log(&mut self) {
        for (id, news) in self
            .map_log
            .take_news(self.io.now(), self.scheduler.followers())
        {
            self.io.emit(Action::Send(id, news));
        }
    }

    pub fn map_log_is_due(&self) -> Option<Time> {
        self.map_log.is_due()
    }

    fn greet(&mut self, id: WorkerId, mut hello: Hello) {
        hello.zone = self.zones.get(&hello.node).cloned();
        tracing::info!(
            worker = hello.name,
            node = hello.node,
            slots = hello.slots,
            "a worker joined"
        );
        self.names.insert(id, hello.name.clone());
        self.show(ViewEvent::WorkerJoined(id, hello.clone()));
        self.scheduler.handle_hello(self.io.now(), id, hello);
        self.share_peers();
    }

    /// Keeps what an attempt leaves, whether or not it counts.
    fn keep_traces(&mut self, outcome: &Outcome) {
        let Some(batch) = self
            .scheduler
            .batch()
            .filter(|batch| batch.id == outcome.batch)
        else {
            return;
        };
        let task = batch.task_name(outcome.task);
        match &outcome.result {
            Ok(success) => self.reported_staged.extend(success.staged().cloned()),
            Err(error) => tracing::warn!(task, error = error.message, "an attempt failed"),
        }
        let mut log_is_kept = false;
        if let Some(logs) = &mut self.logs
            && !outcome.stderr.is_empty()
        {
            let log = LogFile {
                job: &self.job.id,
                stage: batch.stage,
                task: &task,
                attempt: outcome.attempt,
            };
            log_is_kept = logs.keep(log.to_string(), &outcome.stderr, outcome.result.is_ok());
        }
        self.show(ViewEvent::Outcome {
            outcome: Box::new(outcome.clone()),
            log_is_kept,
        });
    }

    fn obey_scheduler(&mut self) {
        while let Some(command) = self.scheduler.poll_command() {
            self.obey(command);
        }
    }

    fn obey(&mut self, command: Command) {
        match command {
            Command::Announce(id) => self.announce_batch(id),
            Command::Run {
                worker,
                task,
                backup,
            } => self.start_attempt(worker, task, backup),
            Command::Cancel(worker, attempt) => {
                self.any_attempt_was_wasted = true;
                self.send(worker, ToWorker::Cancel(attempt));
            }
            Command::Ended(attempt, ending) => {
                self.any_attempt_was_wasted |= ending != Ending::Won;
                self.show(ViewEvent::AttemptEnded(attempt, ending));
            }
            Command::Publish(output) => self.map_log.push(output),
            Command::Store(worker, request) => {
                // The worker may be cut short, and leave an upload open.
                self.any_attempt_was_wasted = true;
                self.send(worker, ToWorker::Store(request));
            }
            Command::Record(record) => self.record(record),
            Command::Drop(id) => {
                self.close(id, "it went silent");
                self.share_peers();
            }
            Command::Release(id) => {
                self.show(ViewEvent::WorkerReleased(id));
                self.send(id, ToWorker::Shutdown);
                self.close(id, "it has drained");
            }
            Command::Finished(result) => {
                let waiter = self.waiter.take().expect("each batch has one");
                // The life is not dropped while the machine lives.
                let _ = waiter.send(Ok(result));
            }
        }
    }

    fn announce_batch(&mut self, id: WorkerId) {
        let Some(batch) = self.scheduler.batch() else {
            return;
        };
        if self.briefed.insert(id) {
            self.send(id, ToWorker::Job(self.job.clone()));
        }
        self.send(id, ToWorker::Batch(batch.clone().into()));
    }

    fn start_attempt(&mut self, worker: WorkerId, task: Task, backup: bool) {
        let name = self.scheduler.batch().map(|batch| batch.task_name(task.id));
        tracing::debug!(
            attempt = task.attempt,
            task = name,
            worker,
            backup,
            "an attempt starts"
        );
        if self.computes() {
            self.report.count_attempt();
        }
        self.show(ViewEvent::attempt_started(worker, &task, backup));
        self.map_log.note_possible_follower();
        self.send(worker, ToWorker::Run(task));
    }

    fn record(&mut self, record: Record) {
        let stage = self.stage;
        let entry = match record {
            Record::WorkerJoined(name) => Entry::WorkerJoined(name),
            Record::WorkerLeft(name) => {
                // Its maps may run again, and stage their side files a second time.
                self.any_attempt_was_wasted = true;
                Entry::WorkerLeft(name)
            }
            Record::PartDone { part, success } => Entry::PartDone {
                stage,
                part,
                success,
            },
            Record::MapsStored(stored) => Entry::MapsStored { stage, stored },
            Record::MapsDone { digest, totals } => Entry::MapsDone {
                stage,
                digest,
                totals,
            },
        };
        if let Some(journal) = &self.journal {
            journal.record(entry);
        }
    }

    fn close(&mut self, id: WorkerId, why: &'static str) {
        if self.open.remove(&id) {
            let name = self.names.remove(&id);
            tracing::info!(worker = name, why, "a worker left");
            self.briefed.remove(&id);
            self.show(ViewEvent::WorkerLeft(id, why));
            self.io.emit(Action::Disconnect(id));
        }
    }

    fn share_peers(&self) {
        if !self.shares_peers {
            return;
        }
        let peers: Vec<_> = self
            .scheduler
            .workers()
            .map(|(_, hello)| hello.clone())
            .collect();
        for id in &self.open {
            self.send(*id, ToWorker::Peers(peers.clone()));
        }
    }

    fn update_report(&self) {
        let status = self.scheduler.status();
        let waiting = status.as_ref().and_then(|status| status.waiting.clone());
        self.report.set_workers(self.worker_count(), waiting);
        if let Some(status) = status
            && self.computes()
        {
            self.report.set_stage_status(status);
        }
    }

    /// Whether the batch that runs is a stage's own, and not one for planning.
    fn computes(&self) -> bool {
        self.scheduler
            .batch()
            .is_some_and(|batch| batch.purpose == Purpose::Compute)
    }

    fn send(&self, id: WorkerId, message: ToWorker) {
        self.io.emit(Action::Send(id, Arc::new(message)));
    }

    fn show(&self, event: ViewEvent) {
        self.io.emit(Action::Show(event));
    }
}
