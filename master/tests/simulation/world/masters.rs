//! A master's process: it hands events to the shipped machine, and does what that says.

use mapreduce_job::Progress;
use mapreduce_master::{Action, End, Event as MasterEvent, Halt, Machine, ViewEvent};
use mapreduce_protocol::ToWorker;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::state::{Event, Frozen, JobIndex, JobState, Master, MasterIndex, World};
use crate::audit::landings::Landing;
use crate::scenario::faults::Milestone;

impl World<'_> {
    /// Makes a new process the job's current master.
    pub fn add_master(&mut self, job: JobIndex, process: String, machine: Machine) -> MasterIndex {
        let submission = &mut self.jobs[job];
        let index = self.masters.len();
        submission.master = Some(index);
        self.masters.push(Master {
            job,
            job_id: submission.ids.last().unwrap().clone(),
            process,
            is_cleaner: submission.state == JobState::Deleted,
            machine: Some(machine),
            started: self.now,
            last_seen: self.now,
            clock_lag: Duration::ZERO,
            wake_at: None,
            frozen: None,
            cut: None,
            loses_replies_until: Duration::ZERO,
            requests_since: BTreeMap::from([(Milestone::Start, 0)]),
            has_swept: false,
            was_stopped: false,
            has_met_store_fault: false,
            progress: Progress::default(),
        });
        let Master {
            job_id, is_cleaner, ..
        } = &self.masters[index];
        self.trace(|| format!("master-{index} starts for {job_id}; cleans: {is_cleaner}"));
        index
    }

    pub fn drive(&mut self, index: MasterIndex, event: MasterEvent) {
        let master = &mut self.masters[index];
        let Some(machine) = &mut master.machine else {
            return;
        };
        let began = Instant::now();
        machine.handle(self.now - master.started - master.clock_lag, event);
        self.report.master_time += began.elapsed();
        self.perform_actions(index);
    }

    /// Any action may be the last, since a fault may strike before each request.
    pub fn perform_actions(&mut self, index: MasterIndex) {
        loop {
            let master = &mut self.masters[index];
            let (Some(machine), None) = (&mut master.machine, &master.frozen) else {
                return;
            };
            let Some(action) = machine.poll_action() else {
                let timeout = master.started + master.clock_lag + machine.next_timeout();
                self.wake_by(index, timeout.max(self.now));
                return;
            };
            self.perform(index, action);
        }
    }

    fn perform(&mut self, index: MasterIndex, action: Action) {
        match action {
            Action::Send(session, message) => {
                if *message == ToWorker::Shutdown {
                    self.masters[index].pass(Milestone::Dismissal);
                }
                self.send_to_worker(session, Some(message));
            }
            Action::Disconnect(session) => self.send_to_worker(session, None),
            Action::Request(request) => self.send_request(index, request),
            Action::Show(ViewEvent::Progress(progress)) => self.show(index, *progress),
            Action::Show(_) => {}
            Action::Finish(end) => self.end_master(index, Some(end)),
        }
    }

    fn show(&mut self, index: MasterIndex, progress: Progress) {
        if progress.waiting != self.masters[index].progress.waiting
            && let Some(waiting) = &progress.waiting
        {
            self.trace(|| format!("master-{index} is {waiting}"));
            if waiting.starts_with("waiting for the store") {
                self.note(Landing::SaidItWaitsForStore);
            }
        }
        self.masters[index].progress = progress;
    }

    fn wake_by(&mut self, index: MasterIndex, time: Duration) {
        let wake_at = &mut self.masters[index].wake_at;
        if wake_at.is_none_or(|planned| time < planned) {
            *wake_at = Some(time);
            self.at(time, Event::Wake(index));
        }
    }

    pub fn wake(&mut self, index: MasterIndex) {
        let master = &mut self.masters[index];
        if master.wake_at == Some(self.now) {
            master.wake_at = None;
            self.drive(index, MasterEvent::Timeout);
        }
    }

    pub fn stop(&mut self, index: MasterIndex, cause: Halt) {
        self.masters[index].was_stopped = true;
        let stop = MasterEvent::Stop(cause);
        self.after(Duration::ZERO, Event::ToMaster(index, stop));
    }

    pub fn freeze(&mut self, index: MasterIndex, time: Duration, stops_clock: bool) {
        let master = &mut self.masters[index];
        master.wake_at = None;
        master.frozen = Some(Frozen {
            since: self.now,
            until: self.now + time,
            backlog: Vec::new(),
        });
        if stops_clock {
            master.clock_lag += time;
        }
        self.after(time, Event::Thaw(index));
    }

    /// What has piled up comes before the next timeout, as it does in the real driver.
    pub fn thaw(&mut self, index: MasterIndex) {
        let Some(frozen) = self.masters[index].frozen.take() else {
            return;
        };
        self.trace(|| format!("master-{index} thaws"));
        for event in frozen.backlog {
            self.after(Duration::ZERO, event);
        }
        self.perform_actions(index);
    }

    pub fn kill(&mut self, index: MasterIndex) {
        if self.masters[index].is_alive() {
            self.end_master(index, None);
        }
    }

    fn end_master(&mut self, index: MasterIndex, end: Option<End>) {
        let master = &mut self.masters[index];
        // Any lock goes with them.
        master.machine = None;
        master.frozen = None;
        master.last_seen = self.now;
        let job = master.job;
        let failure = self.masters[index].failure();
        self.trace(|| format!("master-{index} ends: {end:?} {failure}"));

        for worker in &mut self.workers[self.jobs[job].workers.clone()] {
            worker.session.take_if(|session| session.master == index);
        }
        self.judge_half_output();
        if self.jobs[job].master == Some(index) {
            self.jobs[job].master = None;
            if let Some(end) = &end {
                self.judge_end(index, end);
            }
            self.follow_up(index, end);
        }
    }
}
