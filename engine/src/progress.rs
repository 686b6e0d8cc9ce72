//! What a running task shows of itself, for the timeout, for backups and for error messages.

use mapreduce_protocol::HotKey;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// The position when no record is to blame.
pub(crate) const NOWHERE: u64 = u64::MAX;

const MAX_STATUS_CHARS: usize = 200;

/// Only the task's thread writes it, so no update needs a locked instruction.
/// Another thread reads it, and reports to the worker.
#[derive(Default)]
pub(crate) struct Progress {
    /// Rises with every sign of life. The task times out if this and `position` stand still.
    ticks: AtomicU64,
    position: AtomicU64,
    /// The input's bytes: those that have been read, and all.
    done: AtomicU64,
    total: AtomicU64,
    waiting: AtomicBool,
    status: Mutex<String>,
    input: Mutex<Option<String>>,
    hot_keys: Mutex<Vec<HotKey>>,
}

impl Progress {
    /// Starts again, for an input of `total` bytes.
    pub fn begin(&self, total: u64) {
        self.done.store(0, Relaxed);
        self.total.store(total, Relaxed);
        self.set_status("");
        self.set_input(None);
        self.set_hot_keys(Vec::new());
    }

    /// Notes a sign of life.
    #[inline]
    pub fn tick(&self) {
        self.ticks.store(self.ticks.load(Relaxed) + 1, Relaxed);
    }

    /// Notes that more of the input has been read.
    pub fn advance(&self, bytes: u64) {
        self.done.store(self.done.load(Relaxed) + bytes, Relaxed);
        self.tick();
    }

    /// The offset of the input record that is being mapped.
    pub fn position(&self) -> u64 {
        self.position.load(Relaxed)
    }

    #[inline]
    pub fn set_position(&self, offset: u64) {
        self.position.store(offset, Relaxed);
    }

    pub fn set_status(&self, message: &str) {
        let status = message.chars().take(MAX_STATUS_CHARS).collect();
        *self.status.lock().expect("no holder panics") = status;
        self.tick();
    }

    /// Notes the input that a timeout would be blamed on.
    pub fn set_input(&self, input: Option<String>) {
        *self.input.lock().expect("no holder panics") = input;
    }

    pub fn set_hot_keys(&self, keys: Vec<HotKey>) {
        *self.hot_keys.lock().expect("no holder panics") = keys;
    }

    pub fn hot_keys(&self) -> Vec<HotKey> {
        self.hot_keys.lock().expect("no holder panics").clone()
    }

    /// Runs engine or storage work, for which the task timeout must not blame the program.
    pub fn waiting<T>(&self, work: impl FnOnce() -> T) -> T {
        let before = self.waiting.swap(true, Relaxed);
        let result = work();
        self.waiting.store(before, Relaxed);
        self.tick();
        result
    }

    /// The report for the worker.
    pub fn message(&self) -> mapreduce_protocol::slot::Activity {
        let done = self.done.load(Relaxed) as f32;
        let total = self.total.load(Relaxed).max(1) as f32;
        mapreduce_protocol::slot::Activity {
            ticks: self.ticks.load(Relaxed).wrapping_add(self.position()),
            progress: (done / total).min(1.0),
            status: self.status.lock().expect("no holder panics").clone(),
            waiting: self.waiting.load(Relaxed),
            input: self.input.lock().expect("no holder panics").clone(),
            hot_keys: self.hot_keys(),
        }
    }
}
