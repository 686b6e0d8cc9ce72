//! What users' code can reach of the running attempt, from any thread.

use mapreduce::Emitter;
use mapreduce::embedding::Pulse;
use mapreduce_job::Counters;
use pyo3::prelude::*;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};

struct Attempt {
    pulse: Pulse,
    /// What the engine has not been told yet.
    counters: Counters,
}

/// The innermost comes last. There are several while a function calls `.collect()`.
static ATTEMPTS: Mutex<Vec<Attempt>> = Mutex::new(Vec::new());
static IS_FORKED_CHILD: AtomicBool = AtomicBool::new(false);

fn attempts() -> MutexGuard<'static, Vec<Attempt>> {
    ATTEMPTS.lock().expect("no holder panics")
}

pub fn begin(pulse: Pulse) {
    attempts().push(Attempt {
        pulse,
        counters: Counters::new(),
    });
}

pub fn end() {
    attempts().pop();
}

/// Adds `amount` to the job's counter `name`, and tells the task timeout that the task is alive.
///
/// Only the attempt that wins is counted. Outside a task it does nothing.
#[pyfunction]
#[pyo3(signature = (name, amount=1))]
pub fn counter(name: &str, amount: i64) {
    let mut attempts = attempts();
    let Some(attempt) = attempts.last_mut() else {
        return;
    };
    attempt.pulse.tick();
    if let Some(total) = attempt.counters.get_mut(name) {
        *total = total.saturating_add(amount);
    } else {
        attempt.counters.insert(name.into(), amount);
    }
}

/// Tells the engine what has been counted since the last call.
pub fn report_counters(out: &mut Emitter) {
    if let Some(attempt) = attempts().last_mut() {
        for (name, amount) in std::mem::take(&mut attempt.counters) {
            out.count(&name, amount);
        }
    }
}

/// Tells the task timeout that the task is alive.
#[pyfunction]
pub fn tick() {
    for attempt in attempts().iter() {
        attempt.pulse.tick();
    }
}

/// Says that this process is a copy of a slot, which users' code has forked.
#[pyfunction]
pub fn note_fork() {
    IS_FORKED_CHILD.store(true, Ordering::Relaxed);
}

/// A copy that returns to the engine would write the task's output a second time.
#[inline(always)]
pub fn is_forked_child() -> bool {
    IS_FORKED_CHILD.load(Ordering::Relaxed)
}
