//! Workers that are given notice.

use mapreduce_master::Event as MasterEvent;
use mapreduce_protocol::FromWorker;
use std::time::Duration;

use super::state::{Drain, Event, JobIndex, JobState, WorkerIndex, World};
use crate::audit::landings::Landing;

impl World<'_> {
    pub fn begin_drain(&mut self, index: WorkerIndex, notice: Duration, replaced_after: Duration) {
        let worker = &mut self.workers[index];
        if worker.drain.is_some() || self.now < worker.down_until {
            return;
        }
        worker.drain = Some(Drain {
            leave_by: self.now + notice,
            replaced_at: self.now + replaced_after,
        });
        // The replacement is a new pod, which no master has sent away.
        worker.dismissed_by = None;
        self.tell_of_drain(index);
        self.after(notice, Event::EndOfNotice(index));
    }

    pub fn tell_of_drain(&mut self, index: WorkerIndex) {
        if let Some(drain) = self.workers[index].drain {
            self.tell_master(index, FromWorker::Heartbeat(self.reports(index)));
            self.tell_master(index, FromWorker::Draining(drain.leave_by - self.now));
        }
    }

    pub fn end_notice(&mut self, index: WorkerIndex) {
        let drain = self.workers[index].drain;
        if drain.is_some_and(|drain| drain.leave_by == self.now) {
            self.note(Landing::DrainRanOutOfTime);
            self.end_drain(index);
        }
    }

    pub fn end_drain(&mut self, index: WorkerIndex) {
        let worker = &mut self.workers[index];
        worker.down_until = worker.drain.unwrap().replaced_at;
        self.end_worker(index);
        self.wipe_disk(index);
        self.note(Landing::WorkerDrained);
    }

    /// All of a job's pods are deleted at once.
    pub fn suspend(&mut self, job: JobIndex, notice: Duration) {
        let Some(master) = self.jobs[job].master else {
            return;
        };
        self.jobs[job].state = JobState::Suspended(Duration::ZERO);
        for worker in self.jobs[job].workers.clone() {
            self.begin_drain(worker, notice, Duration::ZERO);
        }
        self.masters[master].was_stopped = true;
        let event = MasterEvent::Notice(notice);
        self.after(Duration::ZERO, Event::ToMaster(master, event));
        self.note(Landing::SuspendedWithNotice);
    }
}
