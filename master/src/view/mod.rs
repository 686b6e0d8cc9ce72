//! What the status page shows: a record of workers, attempts, parts and rates.

mod attempt;
mod event;
mod input;
mod parts;
mod record;
mod samples;
mod timeline;
mod workers;

use mapreduce_job::Progress;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use crate::config::End;
pub use event::{StartedAttempt, ViewEvent};
use record::Record;

/// A shared record of the job so far.
#[derive(Clone)]
pub struct View {
    started: Instant,
    record: Arc<Mutex<Record>>,
}

impl View {
    /// A record whose time starts now.
    pub(crate) fn start() -> Self {
        Self {
            started: Instant::now(),
            record: Arc::default(),
        }
    }

    /// Records an event as happening now.
    pub(crate) fn apply(&self, event: ViewEvent) {
        self.record().apply(self.now(), event);
    }

    /// Records how the master's run has ended, and stops the clock.
    pub fn end(&self, end: &End) {
        self.record().end(self.now(), end.clone());
    }

    /// The latest progress.
    pub fn progress(&self) -> Progress {
        self.record().progress.clone()
    }

    /// All that the page shows. Its size is bounded, however many tasks the job has.
    pub fn snapshot(&self) -> serde_json::Value {
        self.record().snapshot(self.now())
    }

    fn now(&self) -> f32 {
        self.started.elapsed().as_secs_f32()
    }

    fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().expect("no holder panics")
    }
}
