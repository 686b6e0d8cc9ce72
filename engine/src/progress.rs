//! What a running task shows of itself, for the timeout, for backups and for error messages.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// The position when no record is to blame.
pub(crate) const NOWHERE: u64 = u64::MAX;

/// Written by the task's thread alone, so no update needs a locked instruction.
#[derive(Default)]
pub(crate) struct Progress {
    ticks: AtomicU64,
    position: AtomicU64,
    done: AtomicU64,
    total: AtomicU64,
    waiting: AtomicBool,
    status: Mutex<String>,
}

impl Progress {
    pub fn begin(&self, total: u64) {
        self.done.store(0, Relaxed);
        self.total.store(total, Relaxed);
        self.set_status("");
    }

    #[inline]
    pub fn tick(&self) {
        self.ticks.store(self.ticks.load(Relaxed) + 1, Relaxed);
    }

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
        *self.status.lock().expect("no holder panics") = message.chars().take(200).collect();
        self.tick();
    }

    /// Runs engine or storage work, whose time is not the program's silence.
    pub fn waiting<T>(&self, work: impl FnOnce() -> T) -> T {
        let before = self.waiting.swap(true, Relaxed);
        let result = work();
        self.waiting.store(before, Relaxed);
        self.tick();
        result
    }

    pub fn message(&self) -> mapreduce_protocol::Pulse {
        mapreduce_protocol::Pulse {
            ticks: self.ticks.load(Relaxed).wrapping_add(self.position()),
            progress: (self.done.load(Relaxed) as f32 / self.total.load(Relaxed).max(1) as f32)
                .min(1.0),
            status: self.status.lock().expect("no holder panics").clone(),
            waiting: self.waiting.load(Relaxed),
        }
    }
}
