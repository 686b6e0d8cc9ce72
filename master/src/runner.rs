//! Drives the scheduler: workers' messages go in, and its commands go out to workers and the journal.

use mapreduce_job::{InputBytes, Node, Progress, TaskCounts};
use mapreduce_protocol::{
    self as protocol, Empty, JobInfo, MapLog, MapOutput, Outcome, Peers, Staged, Tally,
    from_worker, to_worker::Message,
};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use crate::journal::keeper::Keeper;
use crate::scheduler::{Command, Ending, Finished, Scheduler, Stop, Work, WorkerId};
use crate::server::{Event, Outbox};
use crate::{Config, Halt, Handle, logs::Logs, output::log_name};

const TICK: Duration = Duration::from_millis(100);
/// How long workers get to leave before their uploads are swept.
const FAREWELL: Duration = Duration::from_secs(3);

struct Session {
    outbox: Outbox,
    /// How much of the log of finished maps it has been sent.
    sent: usize,
}

pub(crate) struct Runner {
    scheduler: Scheduler,
    events: Receiver<Event>,
    pub handle: Handle,
    started: Instant,
    next_tick: Duration,
    sessions: BTreeMap<WorkerId, Session>,
    map_log: Vec<MapOutput>,
    log_is_due: bool,
    next_log_flush: Duration,
    zones: BTreeMap<String, String>,
    /// Only jobs with input on nodes read from peers.
    shares_peers: bool,
    job: JobInfo,
    pub keeper: Option<Keeper>,
    pub logs: Option<Logs>,
    /// The figures of the stages that are done.
    pub settled: Progress,
    /// Staged files that workers have reported, for the sweep. It is spared if every attempt won.
    pub staged: Vec<Staged>,
    pub untidy: bool,
}

/// Adds a stage's figures to a job's.
pub(crate) fn add_stage(
    progress: &mut Progress,
    maps: TaskCounts,
    reduces: TaskCounts,
    tally: &Tally,
) {
    for (total, own) in [(&mut progress.maps, maps), (&mut progress.reduces, reduces)] {
        *total = TaskCounts {
            total: total.total + own.total,
            completed: total.completed + own.completed,
        };
    }
    for (total, local, remote) in [
        (
            &mut progress.input_bytes,
            tally.local_input,
            tally.remote_input,
        ),
        (
            &mut progress.shuffle_bytes,
            tally.local_shuffle,
            tally.remote_shuffle,
        ),
    ] {
        *total = InputBytes {
            local: total.local + local,
            remote: total.remote + remote,
        };
    }
    let mut sum = Tally {
        counters: std::mem::take(&mut progress.counters),
        ..Tally::default()
    };
    sum.add(tally);
    progress.counters = sum.counters;
}

impl Runner {
    pub fn new(config: &Config, events: Receiver<Event>, handle: Handle) -> Self {
        Self {
            scheduler: Scheduler::new(
                config.job.fault_policy(),
                config.patience,
                fastrand::u64(..1 << 31) << 24,
            ),
            events,
            handle,
            started: Instant::now(),
            next_tick: TICK,
            sessions: BTreeMap::new(),
            map_log: Vec::new(),
            log_is_due: false,
            next_log_flush: Duration::ZERO,
            zones: config
                .nodes
                .iter()
                .filter_map(|node| Some((node.name.clone(), node.labels.get(Node::ZONE)?.clone())))
                .collect(),
            shares_peers: config
                .job
                .all_inputs()
                .any(|(_, input)| input.locality.is_some()),
            job: JobInfo {
                id: config.id.clone(),
                spec: serde_json::to_string(&config.job).expect("it is plain data"),
            },
            keeper: None,
            logs: None,
            settled: Progress::default(),
            staged: Vec::new(),
            untidy: false,
        }
    }

    pub fn job_id(&self) -> &str {
        &self.job.id
    }

    /// Workers hear of the job only once a batch runs, so its id can change until then.
    pub fn adopt_id(&mut self, id: &str) {
        self.job.id = id.into();
    }

    /// Runs a batch to its end.
    pub fn run(&mut self, work: Work) -> Result<Finished, Halt> {
        self.map_log.clear();
        self.sessions
            .values_mut()
            .for_each(|session| session.sent = 0);
        self.handle.view.begin(&work.batch, &self.settled.step);
        self.scheduler.begin(self.started.elapsed(), work);
        self.publish_progress();
        loop {
            match self.obey() {
                Some(Ok(finished)) => return Ok(finished),
                Some(Err(Stop::Failed(failure))) => return Err(Halt::Failed(failure)),
                Some(Err(Stop::BadCut)) => return Err(Halt::BadCut),
                None => self.listen()?,
            }
        }
    }

    /// The nodes of the workers, once there are `workers` of them or `wait` has passed.
    pub fn gather_nodes(&mut self, workers: u32, wait: Duration) -> Result<Vec<String>, Halt> {
        let until = Instant::now() + wait;
        while self.scheduler.workers().count() < workers as usize && Instant::now() < until {
            self.listen()?;
            self.obey();
        }
        Ok(self
            .scheduler
            .workers()
            .map(|(_, hello)| hello.node.clone())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect())
    }

    /// Sends all workers away. With `wait`, it returns when they can no longer open an upload.
    pub fn dismiss(&mut self, wait: bool) {
        self.sessions
            .values()
            .for_each(|session| drop(session.outbox.send(Message::Shutdown(Empty {}))));
        let until = Instant::now() + if wait { FAREWELL } else { Duration::ZERO };
        while let Ok(event) = self.events.recv_timeout(if self.sessions.is_empty() {
            Duration::ZERO
        } else {
            until.saturating_duration_since(Instant::now())
        }) {
            match event {
                Event::Opened(id, outbox) => {
                    let _ = outbox.send(Message::Shutdown(Empty {}));
                    self.sessions.insert(id, Session { outbox, sent: 0 });
                }
                Event::Closed(id) => drop(self.sessions.remove(&id)),
                _ => {}
            }
        }
    }

    /// Keeps the figures that were last shown, for a stage that will never be done.
    pub fn freeze_progress(&mut self) {
        let shown = self.handle.progress.borrow().clone();
        if shown.maps.total > self.settled.maps.total {
            self.settled = Progress {
                attempts: self.settled.attempts,
                waiting: None,
                ..shown
            };
        }
    }

    pub fn publish_progress(&self) {
        let mut progress = Progress {
            workers: self.scheduler.workers().count() as u32,
            ..self.settled.clone()
        };
        if let Some(standing) = self
            .scheduler
            .standing()
            .filter(|_| progress.failure.is_none())
        {
            if self
                .scheduler
                .batch()
                .is_some_and(|batch| batch.work() == protocol::Work::Compute)
            {
                add_stage(
                    &mut progress,
                    standing.maps,
                    standing.reduces,
                    &standing.tally,
                );
            }
            progress.waiting = standing.waiting;
        }
        self.handle.view.sample(&progress);
        self.handle
            .progress
            .send_if_modified(|shown| std::mem::replace(shown, progress) != *shown);
    }

    /// Takes one event. Time passes only when none is waiting, so a pause of ours is not taken for a worker's silence.
    fn listen(&mut self) -> Result<(), Halt> {
        let wake = if self.log_is_due {
            self.next_tick.min(self.next_log_flush)
        } else {
            self.next_tick
        };
        let event = self
            .events
            .recv_timeout(wake.saturating_sub(self.started.elapsed()));
        let now = self.started.elapsed();
        match event {
            Ok(Event::Opened(id, outbox)) => {
                let _ = outbox.send(Message::Job(self.job.clone()));
                self.sessions.insert(id, Session { outbox, sent: 0 });
            }
            Ok(Event::Message(id, message)) if self.sessions.contains_key(&id) => {
                self.hear(now, id, *message)
            }
            Ok(Event::Closed(id)) => {
                self.forget(id, "its connection closed");
                self.scheduler.handle_loss(now, id);
            }
            Ok(Event::Interrupt(why)) => return Err(Halt::Interrupted(why)),
            Ok(Event::Fail(failure)) => return Err(failure.into()),
            Err(_) if now >= self.next_tick => {
                self.next_tick = now + TICK;
                self.keeper.as_ref().map_or(Ok(()), Keeper::check)?;
                self.scheduler.handle_tick(now);
                self.publish_progress();
            }
            Ok(Event::Message(..)) | Err(_) => {}
        }
        Ok(())
    }

    fn hear(&mut self, now: Duration, id: WorkerId, message: from_worker::Message) {
        match message {
            from_worker::Message::Hello(mut hello) => {
                hello.zone = self.zones.get(&hello.node).cloned().unwrap_or_default();
                tracing::info!(
                    worker = hello.name,
                    node = hello.node,
                    slots = hello.slots,
                    "a worker joined"
                );
                self.handle.view.join(id, &hello);
                self.scheduler.handle_hello(now, id, hello);
                self.share_peers();
            }
            from_worker::Message::Heartbeat(heartbeat) => {
                self.handle.view.report(&heartbeat.running);
                self.scheduler.handle_heartbeat(now, id, &heartbeat.running);
            }
            from_worker::Message::Holdings(holdings) => {
                self.log_is_due = true;
                self.scheduler.handle_holdings(now, id, holdings);
            }
            from_worker::Message::Outcome(outcome) => {
                self.note(&outcome);
                self.scheduler.handle_outcome(now, id, outcome);
            }
            from_worker::Message::FetchFailed(failed) => {
                self.scheduler.handle_fetch_failure(now, id, failed)
            }
        }
    }

    /// Keeps what an attempt leaves, whether or not it counts.
    fn note(&mut self, outcome: &Outcome) {
        let Some(batch) = self
            .scheduler
            .batch()
            .filter(|batch| batch.id == outcome.batch)
        else {
            return;
        };
        let (task, success) = (
            outcome.id.unwrap_or_default().name(batch.stage),
            outcome.success(),
        );
        self.staged.extend(
            success
                .into_iter()
                .flat_map(|success| {
                    success
                        .part
                        .iter()
                        .chain(success.tally.iter().flat_map(|tally| &tally.side_files))
                })
                .cloned(),
        );
        if let Some(protocol::outcome::Result::Error(error)) = &outcome.result {
            tracing::warn!(task, error = error.message, "an attempt failed");
        }
        let name = log_name(&self.job.id, &task, outcome.attempt);
        let kept = !outcome.stderr.is_empty()
            && self
                .logs
                .as_mut()
                .is_some_and(|logs| logs.keep(name, &outcome.stderr, success.is_none()));
        self.handle.view.note(outcome, kept);
    }

    fn share_peers(&self) {
        if self.shares_peers {
            let peers = Peers {
                workers: self
                    .scheduler
                    .workers()
                    .map(|(_, hello)| hello.clone())
                    .collect(),
            };
            self.sessions
                .keys()
                .for_each(|id| self.send(*id, Message::Peers(peers.clone())));
        }
    }

    fn send(&self, id: WorkerId, message: Message) {
        self.sessions
            .get(&id)
            .map(|session| session.outbox.send(message));
    }

    fn forget(&mut self, id: WorkerId, why: &str) {
        if self.sessions.remove(&id).is_some() {
            tracing::info!(
                worker = self.handle.view.leave(id, why),
                why,
                "a worker left"
            );
        }
    }

    /// Carries out the scheduler's commands, and returns the batch's end if that is among them.
    fn obey(&mut self) -> Option<Result<Finished, Stop>> {
        let mut end = None;
        while let Some(command) = self.scheduler.poll_command() {
            self.log_is_due |= matches!(command, Command::Publish(_) | Command::Run { .. });
            match command {
                Command::Announce(id) => self
                    .scheduler
                    .batch()
                    .into_iter()
                    .for_each(|batch| self.send(id, Message::Batch(batch.clone()))),
                Command::Run {
                    worker,
                    task,
                    backup,
                } => {
                    self.settled.attempts += u64::from(
                        self.scheduler
                            .batch()
                            .is_some_and(|batch| batch.work() == protocol::Work::Compute),
                    );
                    tracing::debug!(attempt = task.attempt, task = ?task.id, worker, backup, "an attempt starts");
                    self.handle.view.start(worker, &task, backup);
                    self.send(worker, Message::Run(task));
                }
                Command::Cancel(worker, attempt) => {
                    self.untidy = true;
                    self.send(worker, Message::Cancel(attempt));
                }
                Command::Ended(attempt, ending) => {
                    self.untidy |= ending != Ending::Won;
                    self.handle.view.end(attempt, ending);
                }
                Command::Publish(output) => self.map_log.push(output),
                Command::Record(entry) => {
                    // Its maps may run again, and stage their side files twice.
                    self.untidy |= matches!(entry, protocol::entry::Entry::WorkerLeft(_));
                    self.keeper
                        .iter()
                        .for_each(|keeper| keeper.record(entry.clone()));
                }
                Command::Drop(id) => {
                    self.forget(id, "it went silent");
                    self.share_peers();
                }
                Command::Release(id) => {
                    self.send(id, Message::Shutdown(Empty {}));
                    self.forget(id, "it was no longer needed");
                }
                Command::Finished(result) => end = Some(result),
            }
        }
        self.flush_map_log();
        end
    }

    /// Sends each follower the log's new entries. The more workers there are, the more entries share a message.
    fn flush_map_log(&mut self) {
        if !self.log_is_due || self.started.elapsed() < self.next_log_flush {
            return;
        }
        self.log_is_due = false;
        let mut messages = 0;
        for id in self.scheduler.followers() {
            let Some(session) = self
                .sessions
                .get_mut(&id)
                .filter(|session| session.sent < self.map_log.len())
            else {
                continue;
            };
            let _ = session.outbox.send(Message::MapLog(MapLog {
                outputs: self.map_log[session.sent..].to_vec(),
            }));
            (session.sent, messages) = (self.map_log.len(), messages + 1);
        }
        self.next_log_flush = self.started.elapsed() + Duration::from_micros(200) * messages;
    }
}
