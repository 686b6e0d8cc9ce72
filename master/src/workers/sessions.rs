//! Connects the scheduler: workers' messages go in, and its commands go out to the connections, the
//! recorder and the status page.

use futures::channel::oneshot;
use mapreduce_protocol::{Batch, FromWorker, Hello, Outcome, Purpose, Task, ToWorker};
use std::time::Duration;

use super::connections::Connections;
use super::map_log::MapLog;
use super::notice::Notice;
use super::progress;
use super::recorder::Recorder;
use crate::config::Config;
use crate::event::Action;
use crate::halt::Halt;
use crate::io::Io;
use crate::journal::{Entry, Journal};
use crate::report::Report;
use crate::scheduler::{Command, Ending, Finished, Schedule, Scheduler, Stop, Time, WorkerId};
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
    pub connections: Connections,
    pub recorder: Recorder,
    map_log: MapLog,
    /// The stage of the batch that runs, or ran last.
    stage: u32,
    /// Who waits for the batch that runs.
    waiter: Option<oneshot::Sender<BatchEnd>>,
}

impl Sessions {
    pub fn new(config: &Config, io: Io, report: Report) -> Self {
        let first_attempt = io.random() % ATTEMPT_RANGES * ATTEMPTS_PER_MASTER;
        Self {
            io: io.clone(),
            report,
            scheduler: Scheduler::new(config.job.fault_policy(), config.patience, first_attempt),
            mode: Mode::Working,
            notice: None,
            connections: Connections::new(config, io),
            recorder: Recorder::default(),
            map_log: MapLog::default(),
            stage: 0,
            waiter: None,
        }
    }

    pub fn attach(&mut self, job_id: &str, journal: &Journal) {
        self.connections.set_job_id(job_id);
        for (_, hello) in self.scheduler.workers() {
            journal.record(Entry::WorkerJoined(hello.name.clone()));
        }
        self.recorder.attach(job_id, journal);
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
        self.io.show(ViewEvent::BatchBegan {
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
        self.connections.send_to_all(ToWorker::Shutdown);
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

    pub fn handle_connection(&mut self, id: WorkerId) {
        self.connections.open(id);
        if self.mode == Mode::Dismissing {
            self.connections.send(id, ToWorker::Shutdown);
        }
    }

    pub fn handle_disconnection(&mut self, id: WorkerId) {
        if self.mode != Mode::Working {
            self.connections.forget(id);
            return;
        }
        self.connections.close(id, "its connection closed");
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
        if self.mode != Mode::Working || !self.connections.is_open(id) {
            return;
        }
        let now = self.io.now();
        match message {
            FromWorker::Hello(hello) => self.greet(id, hello),
            FromWorker::Heartbeat(running) => {
                self.scheduler.handle_heartbeat(now, id, &running);
                self.io.show(ViewEvent::Heartbeat(running));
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
                tracing::info!(worker = self.connections.name(id), "a worker drains");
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
        self.connections.greet(id, &mut hello);
        self.scheduler.handle_hello(self.io.now(), id, hello);
        self.share_peers();
    }

    fn keep_traces(&mut self, outcome: &Outcome) {
        let running = self.scheduler.batch();
        let Some(batch) = running.filter(|batch| batch.id == outcome.batch) else {
            return;
        };
        let log_is_kept = self.recorder.keep_traces(batch, outcome);
        self.io.show(ViewEvent::Outcome {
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
            Command::Announce(id) => {
                if let Some(batch) = self.scheduler.batch() {
                    self.connections.announce(id, batch);
                }
            }
            Command::Run {
                worker,
                task,
                backup,
            } => self.start_attempt(worker, task, backup),
            Command::Cancel(worker, attempt) => {
                self.recorder.any_attempt_was_wasted = true;
                self.connections.send(worker, ToWorker::Cancel(attempt));
            }
            Command::Ended(attempt, ending) => {
                self.recorder.any_attempt_was_wasted |= ending != Ending::Won;
                self.io.show(ViewEvent::AttemptEnded(attempt, ending));
            }
            Command::Publish(output) => self.map_log.push(output),
            Command::Store(worker, request) => {
                // The worker may be cut short, and leave an upload open.
                self.recorder.any_attempt_was_wasted = true;
                self.connections.send(worker, ToWorker::Store(request));
            }
            Command::Record(record) => self.recorder.record(self.stage, record),
            Command::Drop(id) => {
                self.connections.close(id, "it went silent");
                self.share_peers();
            }
            Command::Release(id) => {
                self.io.show(ViewEvent::WorkerReleased(id));
                self.connections.send(id, ToWorker::Shutdown);
                self.connections.close(id, "it has drained");
            }
            Command::Finished(result) => {
                let waiter = self.waiter.take().expect("each batch has one");
                // The life is not dropped while the machine lives.
                let _ = waiter.send(Ok(result));
            }
        }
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
        progress::count_attempt(&self.report, &self.scheduler);
        self.io
            .show(ViewEvent::attempt_started(worker, &task, backup));
        self.map_log.note_possible_follower();
        self.connections.send(worker, ToWorker::Run(task));
    }

    fn share_peers(&self) {
        let workers = self.scheduler.workers().map(|(_, hello)| hello);
        self.connections.share_peers(workers);
    }

    fn update_report(&self) {
        progress::update(&self.report, &self.scheduler);
    }
}
