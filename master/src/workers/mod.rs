//! The job's workers, as its life sees them: give them a batch, and wait for the results.

mod connections;
mod logs;
mod map_log;
mod notice;
mod progress;
mod recorder;
mod sessions;

use futures::channel::oneshot;
use mapreduce_protocol::{FromWorker, Staged};
use std::collections::BTreeSet;
use std::{cell::RefCell, rc::Rc, time::Duration};

use crate::config::Config;
use crate::halt::Halt;
use crate::io::Io;
use crate::journal::Journal;
use crate::report::Report;
use crate::scheduler::{Finished, Schedule, Stop, Time, WorkerId};
use sessions::Sessions;

/// How often a wait for workers to come or go looks at them.
const LOOK_EVERY: Duration = Duration::from_millis(5);
/// How long workers get to leave.
const FAREWELL: Duration = Duration::from_secs(3);

/// Its clones are the same workers.
#[derive(Clone)]
pub(crate) struct Workers {
    io: Io,
    sessions: Rc<RefCell<Sessions>>,
}

/// What the job's life calls.
impl Workers {
    pub fn new(config: &Config, io: Io, report: Report) -> Self {
        let sessions = Sessions::new(config, io.clone(), report);
        Self {
            io,
            sessions: Rc::new(RefCell::new(sessions)),
        }
    }

    /// From now on workers hear of the job under this id, and their results are journaled.
    pub fn attach(&self, job_id: &str, journal: &Journal) {
        self.sessions.borrow_mut().attach(job_id, journal);
    }

    /// Runs a batch to its end. The outer error is for a master that is asked to stop meanwhile.
    pub async fn run(&self, schedule: Schedule) -> Result<Result<Finished, Stop>, Halt> {
        self.io.check_stop()?;
        let (sender, end) = oneshot::channel();
        self.sessions.borrow_mut().begin(schedule, sender);
        end.await.expect("a batch is kept until it ends")
    }

    /// The nodes of the workers, once there are `count` workers or `wait` has passed.
    pub async fn nodes(&self, count: u32, wait: Duration) -> Result<Vec<String>, Halt> {
        let deadline = self.io.now() + wait;
        while self.sessions.borrow().worker_count() < count && self.io.now() < deadline {
            self.io.check_stop()?;
            self.io.sleep(LOOK_EVERY).await;
        }
        let nodes: BTreeSet<_> = self.sessions.borrow().nodes().collect();
        Ok(nodes.into_iter().collect())
    }

    /// The slots that the job has, or would have with `most_workers` like those that have come.
    pub fn slots(&self, most_workers: u32) -> u32 {
        let sessions = self.sessions.borrow();
        let of_one = sessions.slots().max().unwrap_or(1);
        of_one * most_workers.max(sessions.worker_count())
    }

    /// Sends all workers away, those that come later too.
    pub fn dismiss(&self) {
        self.sessions.borrow_mut().dismiss();
    }

    /// Returns when the dismissed workers have left, and so can no longer open an upload.
    pub async fn wait_until_gone(&self) {
        let deadline = self.io.now() + FAREWELL;
        while self.sessions.borrow().connections.any_is_open() && self.io.now() < deadline {
            self.io.sleep(LOOK_EVERY).await;
        }
    }

    /// Returns when the attempts' logs so far are stored.
    pub async fn finish_logs(&self) {
        let logs = self.sessions.borrow_mut().recorder.take_logs();
        if let Some(logs) = logs {
            logs.finish().await;
        }
    }

    /// Whether any attempt did not count, and so may have left an upload open.
    pub fn any_attempt_was_wasted(&self) -> bool {
        self.sessions.borrow().recorder.any_attempt_was_wasted
    }

    /// Every staged file that a worker has reported, whether or not it counts.
    pub fn reported_staged(&self) -> Vec<Staged> {
        self.sessions.borrow().recorder.reported_staged.clone()
    }
}

/// What the machine calls.
impl Workers {
    pub fn handle_connection(&self, id: WorkerId) {
        self.sessions.borrow_mut().handle_connection(id);
    }

    pub fn handle_message(&self, id: WorkerId, message: FromWorker) {
        self.sessions.borrow_mut().handle_message(id, message);
    }

    pub fn handle_disconnection(&self, id: WorkerId) {
        self.sessions.borrow_mut().handle_disconnection(id);
    }

    pub fn handle_failure(&self, worker: &str, cause: &str) {
        self.sessions.borrow_mut().handle_failure(worker, cause);
    }

    pub fn handle_notice(&self, time_left: Duration) {
        self.sessions.borrow_mut().handle_notice(time_left);
    }

    pub fn handle_tick(&self) {
        self.sessions.borrow_mut().handle_tick();
    }

    /// Sends the news of finished maps, if it is time.
    pub fn share_map_log(&self) {
        self.sessions.borrow_mut().share_map_log();
    }

    /// When [`Self::share_map_log`] next has something to do.
    pub fn map_log_is_due(&self) -> Option<Time> {
        self.sessions.borrow().map_log_is_due()
    }

    /// Ends the wait in [`Self::run`] if the master is asked to stop. Returns whether it did.
    pub fn halt_if_stopped(&self) -> bool {
        match self.io.check_stop() {
            Ok(()) => false,
            Err(cause) => self.sessions.borrow_mut().halt(cause),
        }
    }
}
