//! A worker's side of its conversation with the master.

use mapreduce_master::Event as MasterEvent;
use mapreduce_protocol::transport::{HEARTBEAT, SILENCE};
use mapreduce_protocol::{Batch, FromWorker, Hello, Holdings, JobInfo, Running, ToWorker};
use std::{collections::BTreeMap, sync::Arc, time::Duration};

use super::state::{Attempt, Briefing, CurrentBatch, Event, JobState, Session, WorkerIndex, World};

const LATENCY: Duration = Duration::from_millis(1);

impl World<'_> {
    /// With no message, it closes the session.
    pub fn send_to_worker(&mut self, session: u64, message: Option<Arc<ToWorker>>) {
        let event = Event::ToWorker(session, message);
        self.carry(self.sessions[session as usize], event);
    }

    /// With no session, the message is lost.
    pub fn tell_master(&mut self, index: WorkerIndex, message: FromWorker) {
        if let Some(Session { id, master }) = self.workers[index].session {
            let message = MasterEvent::Message(id, message);
            self.carry(index, Event::ToMaster(master, message));
        }
    }

    /// A stream loses nothing and keeps its order. What is sent into a cut arrives when that heals.
    fn carry(&mut self, index: WorkerIndex, event: Event) {
        let arrival = self.workers[index].cut_until.max(self.now + LATENCY);
        self.at(arrival, event);
    }

    pub fn beat(&mut self, index: WorkerIndex) {
        let worker = &self.workers[index];
        if self.jobs[worker.job].state.is_over() {
            return;
        }
        match worker.session {
            None => self.connect(index),
            Some(session) => {
                let frozen = self.masters[session.master].frozen.as_ref();
                if frozen.is_some_and(|frozen| self.now > frozen.since + SILENCE) {
                    self.hang_up(index);
                } else {
                    self.tell_master(index, FromWorker::Heartbeat(self.reports(index)));
                }
            }
        }
        self.after(HEARTBEAT / 2, Event::Beat(index));
    }

    fn connect(&mut self, index: WorkerIndex) {
        let worker = &mut self.workers[index];
        let submission = &self.jobs[worker.job];
        let Some(master) = submission.master else {
            return;
        };
        let is_able = self.now >= worker.down_until.max(worker.cut_until);
        let has_pod = submission.state == JobState::Active || worker.drain.is_some();
        let is_wanted = has_pod && worker.dismissed_by != Some(master);
        if !is_able || !is_wanted || self.masters[master].frozen.is_some() {
            return;
        }
        let id = self.sessions.len() as u64;
        self.sessions.push(index);
        worker.session = Some(Session { id, master });
        let hello = Hello {
            name: index.to_string(),
            node: index.to_string(),
            zone: None,
            address: index.to_string(),
            slots: submission.plan.slots,
            has_crashed: std::mem::take(&mut worker.has_crashed),
        };
        self.carry(index, Event::ToMaster(master, MasterEvent::Connected(id)));
        self.tell_master(index, FromWorker::Hello(hello));
        self.tell_of_drain(index);
    }

    fn hang_up(&mut self, index: WorkerIndex) {
        if let Some(Session { id, master }) = self.workers[index].session.take() {
            let closed = MasterEvent::Disconnected(id);
            self.carry(index, Event::ToMaster(master, closed));
        }
    }

    /// The worker's process ends. Its disk stays.
    pub fn end_worker(&mut self, index: WorkerIndex) {
        self.hang_up(index);
        self.abandon_all(index);
        self.workers[index].briefing = None;
        self.workers[index].batch = None;
        self.workers[index].packing = None;
        self.workers[index].drain = None;
    }

    pub fn wipe_disk(&mut self, index: WorkerIndex) {
        let worker = &mut self.workers[index];
        worker.finished.clear();
        worker.has_crashed = false;
        let holders = &mut self.jobs[worker.job].map_holders;
        holders.retain(|_, holder| *holder != Some(index));
    }

    pub fn receive(&mut self, session_id: u64, message: Option<Arc<ToWorker>>) {
        let index = self.sessions[session_id as usize];
        let worker = &mut self.workers[index];
        let Some(session) = worker.session.filter(|session| session.id == session_id) else {
            return;
        };
        let Some(message) = message else {
            self.hang_up(index);
            return;
        };
        match &*message {
            ToWorker::Job(JobInfo { id, spec }) => {
                let briefing = worker.briefing.get_or_insert_with(|| Briefing {
                    id: id.clone(),
                    job: serde_json::from_str(spec).unwrap(),
                });
                assert_eq!(briefing.id, *id, "a worker serves only one job");
            }
            ToWorker::Batch(batch) => self.begin_batch(index, (**batch).clone()),
            ToWorker::Run(task) => self.start(index, task.clone()),
            ToWorker::Cancel(attempt) => {
                worker.finished.remove(attempt);
                self.abandon(index, *attempt);
            }
            ToWorker::MapLog(outputs) if self.scenario.carries_records => {
                if let Some(current) = &mut worker.batch {
                    for output in outputs {
                        current.map_log.insert(output.map, output.clone());
                    }
                }
                self.fetch_news(index);
            }
            ToWorker::Store(request) => self.start_pack(index, request.clone()),
            ToWorker::MapLog(_) | ToWorker::Peers(_) | ToWorker::Ping => {}
            ToWorker::Shutdown if worker.drain.is_some() => self.end_drain(index),
            ToWorker::Shutdown => {
                worker.dismissed_by = Some(session.master);
                worker.finished.clear();
                self.end_worker(index);
            }
        }
    }

    /// Drops all that belongs to other batches, and offers the rest to the master.
    fn begin_batch(&mut self, index: WorkerIndex, batch: Batch) {
        let id = batch.id;
        let current = self.workers[index].batch.as_ref();
        if current.is_none_or(|current| current.batch.id != id) {
            self.abandon_all(index);
            let worker = &mut self.workers[index];
            worker.batch = Some(CurrentBatch {
                stage: worker.briefing.as_ref().unwrap().job.stage(batch.stage),
                batch,
                map_log: BTreeMap::new(),
            });
        }
        let running = self.reports(index);
        let finished = &mut self.workers[index].finished;
        finished.retain(|_, finished| finished.outcome.batch == id);
        let holdings = Holdings {
            batch: id,
            running,
            finished: finished.values().map(|it| it.outcome.clone()).collect(),
        };
        self.tell_master(index, FromWorker::Holdings(holdings));
    }

    pub fn reports(&self, index: WorkerIndex) -> Vec<Running> {
        let report = |attempt: &Attempt| Running {
            attempt: attempt.task.attempt,
            task: attempt.task.id,
            progress: attempt.span.as_ref().map_or(0.0, |span| {
                let share = (self.now - span.start).div_duration_f32(span.end - span.start);
                share.min(1.0)
            }),
            shuffled: attempt.is_shuffled,
            ..Running::default()
        };
        self.workers[index].running.values().map(report).collect()
    }
}
