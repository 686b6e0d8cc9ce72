//! Inflicts a scenario's faults.

use mapreduce_master::{Event as MasterEvent, Halt};
use mapreduce_protocol::{Fault as TaskFault, TaskError};
use std::time::Duration;

use super::state::{
    Cut, DEADLINE, Event, INTRUDER, JobIndex, JobState, MasterIndex, WorkerIndex, World,
};
use crate::audit::landings::Landing;
use crate::scenario::faults::{Fault, Milestone, Sequel, TimedFault, WorkerFault};
use crate::scenario::plan::{Cue, Launcher};

const TASK_TIMEOUT: Duration = Duration::from_secs(600);
const MINUTES: Duration = Duration::from_secs(120);

impl World<'_> {
    /// Counts a request that a master is about to send. The job's next fault may strike first.
    pub fn inflict_if_due(&mut self, index: MasterIndex) {
        let master = &mut self.masters[index];
        let job = master.job;
        let submission = &mut self.jobs[job];
        let due = submission.faults.front().copied().filter(|next| {
            let count = master.requests_since.get(&next.after);
            submission.master == Some(index) && count.is_some_and(|count| *count >= next.requests)
        });
        for count in master.requests_since.values_mut() {
            *count = if due.is_some() { 0 } else { *count + 1 };
        }
        if let Some(due) = due {
            submission.faults.pop_front();
            self.trace(|| format!("master-{index} meets {:?}", due.fault));
            self.inflict(index, due.fault);
            self.give_cue(job, Cue::Struck);
        }
    }

    fn inflict(&mut self, index: MasterIndex, fault: Fault) {
        let job = self.masters[index].job;
        match fault {
            Fault::Kill => self.inflict_kill(index),
            Fault::Freeze {
                lasts,
                stops_clock,
                sequel,
            } => {
                self.inflict_freeze(index, lasts, stops_clock);
                self.plan_sequel(index, sequel);
            }
            Fault::Cut {
                lasts,
                lag,
                times_out,
                sequel,
            } => {
                // It lasts at least until the request at hand is in it.
                let until = self.now + self.scenario.latency + lasts;
                self.masters[index].cut = Some(Cut {
                    until,
                    arrival: until + lag,
                    times_out,
                });
                self.plan_sequel(index, sequel);
            }
            Fault::LoseReplies(time) => self.masters[index].loses_replies_until = self.now + time,
            Fault::Outage(time) => {
                self.outage_until = self.outage_until.max(self.now + time);
                if time > MINUTES {
                    self.note(Landing::OutageOfMinutes);
                }
            }
            Fault::DropUploads => self.drop_uploads(),
            Fault::SpoilUpload => self.spoil_upload(),
            Fault::Intrude => self.put_foreign(self.watch.path(INTRUDER), b"mine".into()),
            // These three are for a job that runs.
            _ if self.jobs[job].state != JobState::Active => {}
            Fault::Suspend(time) => {
                self.jobs[job].state = JobState::Suspended(time);
                self.stop(index, Halt::Interrupted("the job is suspended".into()));
                self.note(Landing::Suspended);
            }
            Fault::Deadline if self.jobs[job].plan.launcher != Launcher::Operator => {}
            Fault::Deadline => {
                self.jobs[job].is_past_deadline = true;
                self.stop(index, Halt::failed(DEADLINE));
            }
            Fault::Delete => self.delete_job(index),
        }
    }

    fn inflict_kill(&mut self, index: MasterIndex) {
        let master = &self.masters[index];
        let holds_claim = self.watch.claim.process == master.process;
        let landing = if self.is_in_commit(index) {
            Landing::MasterKilledInCommit
        } else if holds_claim && self.watch.is_past_commit() {
            Landing::MasterKilledInCleanUp
        } else if !holds_claim && self.watch.claim.has_work() {
            Landing::MasterKilledInTakeOver
        } else {
            Landing::MasterKilled
        };
        self.note(landing);
        self.kill(index);
    }

    fn inflict_freeze(&mut self, index: MasterIndex, time: Duration, stops_clock: bool) {
        self.note(Landing::MasterFrozen);
        if self.is_in_commit(index) {
            self.note(Landing::MasterFrozenInCommit);
        }
        if stops_clock {
            self.note(Landing::MasterFrozenWithItsClock);
        }
        self.freeze(index, time, stops_clock);
    }

    fn is_in_commit(&self, index: MasterIndex) -> bool {
        self.masters[index].has_passed(Milestone::FirstFencedChange) && !self.has_whole_output()
    }

    fn plan_sequel(&mut self, index: MasterIndex, sequel: Sequel) {
        match sequel {
            Sequel::Nothing => {}
            Sequel::Killed(delay) => self.after(delay, Event::Kill(index)),
            Sequel::Replaced(delay) => self.after(delay, Event::Replace(index)),
        }
    }

    /// The operator cleans while the master's pod is still ending. A user kills the run first.
    fn delete_job(&mut self, index: MasterIndex) {
        let job = self.masters[index].job;
        self.jobs[job].state = JobState::Deleted;
        self.remove_workers(job);
        if self.jobs[job].plan.launcher == Launcher::Operator {
            self.stop(index, Halt::Interrupted("the job is deleted".into()));
            self.replace(index);
        } else {
            self.kill(index);
        }
    }

    pub fn put_foreign(&mut self, path: String, bytes: Vec<u8>) {
        if self.watch.foreign.insert(path.clone()) {
            let mut store = self.store.lock().unwrap();
            store.put(&path, bytes);
            store.effects.clear();
        }
    }

    fn uploads_of_jobs(&self) -> Vec<String> {
        let store = self.store.lock().unwrap();
        let ids = store.uploads.keys().cloned();
        ids.filter(|id| !self.watch.foreign.contains(id)).collect()
    }

    fn drop_uploads(&mut self) {
        let uploads = self.uploads_of_jobs();
        let count = self.rng.usize(1..=uploads.len().max(1));
        for id in self.rng.choose_multiple(uploads, count) {
            self.store.lock().unwrap().uploads.remove(&id);
            self.watch.note_dropped(id, self.now);
            self.note(Landing::UploadDropped);
        }
    }

    fn spoil_upload(&mut self) {
        let uploads = self.uploads_of_jobs();
        if let Some(id) = self.rng.choice(uploads) {
            self.note(Landing::UploadSpoilt);
            let mut store = self.store.lock().unwrap();
            store.uploads.get_mut(&id).unwrap().is_spoilt = true;
        }
    }

    pub fn inflict_timed(&mut self, job: JobIndex, fault: TimedFault) {
        let submission = &self.jobs[job];
        if submission.state != JobState::Active {
            return;
        }
        self.trace(|| format!("job {job} meets {fault:?}"));
        match fault {
            TimedFault::Worker(number, fault) => {
                self.inflict_on_worker(submission.workers.start + number, fault);
            }
            TimedFault::Suspend(notice) => self.suspend(job, notice),
            TimedFault::DeletePack => self.delete_pack(),
            TimedFault::KillMaster => {
                if let Some(master) = submission.master
                    && !self.masters[master].has_passed(Milestone::Dismissal)
                {
                    self.inflict_kill(master);
                }
            }
        }
    }

    fn inflict_on_worker(&mut self, index: WorkerIndex, fault: WorkerFault) {
        let worker = &mut self.workers[index];
        match fault {
            WorkerFault::Kill(time) => {
                worker.down_until = self.now + time;
                self.end_worker(index);
                self.wipe_disk(index);
                self.note(Landing::WorkerKilled);
            }
            WorkerFault::Evict(time) => {
                let master = self.jobs[worker.job].master;
                self.inflict_on_worker(index, WorkerFault::Kill(time));
                if let Some(master) = master {
                    let failed = MasterEvent::WorkerFailed {
                        worker: index.to_string(),
                        cause: "it used too much memory".into(),
                    };
                    // The report may come before the session's end, or after the worker's return.
                    let delay = self.up_to(2 * time);
                    self.after(delay, Event::ToMaster(master, failed));
                    self.note(Landing::WorkerEvicted);
                }
            }
            WorkerFault::Restart(time) => {
                worker.down_until = self.now + time;
                worker.has_crashed = true;
                self.end_worker(index);
                self.note(Landing::WorkerRestarted);
            }
            WorkerFault::Drain {
                notice,
                replaced_after,
            } => self.begin_drain(index, notice, replaced_after),
            WorkerFault::Cut(time) => {
                worker.cut_until = worker.cut_until.max(self.now + time);
                self.note(Landing::WorkerCutOff);
            }
            WorkerFault::Isolate(time) => worker.isolated_until = self.now + time,
            WorkerFault::Hang => {
                let mut attempts = worker.running.values_mut();
                if let Some(span) = attempts.find_map(|attempt| attempt.span.as_mut()) {
                    span.end = span.start + TASK_TIMEOUT;
                    self.note(Landing::AttemptHung);
                }
            }
            WorkerFault::Damage => {
                if worker.finished.pop_first().is_some() {
                    self.note(Landing::MapOutputDamaged);
                }
            }
            WorkerFault::FailAttempt => {
                let mut attempts = worker.running.iter();
                if let Some((&id, _)) = attempts.find(|(_, attempt)| attempt.span.is_some()) {
                    let faults = [
                        TaskFault::Program,
                        TaskFault::Transient,
                        TaskFault::Exhausted,
                    ];
                    let fault = self.rng.choice(faults).unwrap();
                    self.fail(index, id, TaskError::new(fault, "as planned"));
                    self.note(Landing::AttemptFailed);
                }
            }
        }
    }
}
