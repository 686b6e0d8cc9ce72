//! A job's master: it plans, schedules, journals and commits. It never sees a record.

mod advice;
mod drive;
pub mod journal;
mod logs;
pub mod output;
pub mod page;
mod plan;
mod remains;
mod runner;
pub mod scheduler;
mod server;
mod view;

use mapreduce_job::{Failure, Job, Node, Progress};
use mapreduce_protocol::{TaskId, transport::Transport};
use mapreduce_storage::Kind;
use std::{sync::mpsc, time::Duration};
use tokio::sync::watch;

pub use remains::clean;
pub use view::View;

/// How a master is set up.
pub struct Config {
    /// The job's id. A run that resumes another takes that one's.
    pub id: String,
    /// Equal for runs that may resume each other, if their input files are the same too.
    pub fingerprint: String,
    /// The job, valid, with absolute URLs.
    pub job: Job,
    /// The nodes that may hold input.
    pub nodes: Vec<Node>,
    /// How many workers there should be.
    pub workers: u32,
    /// Whether the job has had a master before. A store that does not answer is then an outage, not a mistake.
    pub successor: bool,
    /// How long the job may wait with nothing running.
    pub patience: Duration,
    /// Stop after this task of this stage, and commit nothing.
    pub only: Option<(u32, TaskId)>,
}

/// How a master's run ended. The figures and any failure are in its [`Progress`].
#[derive(Clone, Debug, PartialEq)]
pub enum End {
    /// The output is whole.
    Complete,
    /// The job has failed.
    Failed,
    /// The job is neither: another master can go on from the journal.
    Interrupted(String),
}

/// Why the work stops early.
#[derive(Debug)]
enum Halt {
    Failed(Box<Failure>),
    Interrupted(String),
    BadCut,
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        Self::Failed(Box::new(failure))
    }
}

impl From<mapreduce_storage::Error> for Halt {
    fn from(error: mapreduce_storage::Error) -> Self {
        match error.kind {
            Kind::Unavailable | Kind::Conflict => Self::Interrupted(error.to_string()),
            _ => Failure::new(error).into(),
        }
    }
}

/// A master that listens, but has not begun.
pub struct Master {
    config: Config,
    events: mpsc::Receiver<server::Event>,
    handle: Handle,
}

/// Watches and stops a master from other threads.
#[derive(Clone)]
pub struct Handle {
    events: mpsc::Sender<server::Event>,
    progress: watch::Sender<Progress>,
    /// The data of the status page.
    pub view: View,
}

impl Master {
    /// Starts serving workers on the current runtime.
    pub fn listen(config: Config, transport: &Transport, address: &str) -> anyhow::Result<Self> {
        let (sender, events) = mpsc::channel();
        server::serve_workers(transport, address, sender.clone())?;
        Ok(Self {
            config,
            events,
            handle: Handle {
                events: sender,
                progress: watch::Sender::default(),
                view: View::default(),
            },
        })
    }

    /// A handle for other threads.
    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }

    /// Runs the job to its end. It blocks, so it needs a thread of its own.
    pub fn run(self) -> End {
        drive::run(
            &self.config,
            runner::Runner::new(&self.config, self.events, self.handle),
        )
    }
}

impl Handle {
    /// Has the master return [`End::Interrupted`] soon, unless it is committing.
    pub fn interrupt(&self, why: &str) {
        let _ = self.events.send(server::Event::Interrupt(why.into()));
    }

    /// Has the job fail, for a cause that only the caller can see.
    pub fn fail(&self, failure: Failure) {
        let _ = self.events.send(server::Event::Fail(failure));
    }

    /// The job's progress as it changes.
    pub fn progress(&self) -> watch::Receiver<Progress> {
        self.progress.subscribe()
    }

    /// Serves progress to the operator, on the current runtime.
    pub fn serve_operator(&self, transport: &Transport, address: &str) -> anyhow::Result<()> {
        server::serve_operator(transport, address, self.progress())
    }
}
