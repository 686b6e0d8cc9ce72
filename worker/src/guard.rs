//! Ends tasks that take the worker to its limits, before the kernel or the kubelet ends the pod.

use bytesize::ByteSize;
use mapreduce_process::{tree_memory, tree_memory_exceeds};
use mapreduce_protocol::{AttemptId, Fault, TaskError};
use std::{sync::Arc, time::Duration};

use crate::state::Worker;

const PERIOD: Duration = Duration::from_millis(100);
/// Measuring the scratch space walks a tree of folders, so it is done only once in so many periods.
const PERIODS_PER_SCRATCH_CHECK: u64 = 5;
/// The guard acts at these percentages of the limits, because a task goes on growing between looks.
const MEMORY_PERCENT: u64 = 95;
const SCRATCH_PERCENT: u64 = 90;

/// Never returns.
pub(crate) async fn watch<T>(worker: &Arc<Worker>) -> T {
    let memory_limit = worker.config.memory_limit;
    let scratch_limit = worker.config.scratch_limit;
    if memory_limit.is_none() && scratch_limit.is_none() {
        return std::future::pending().await;
    }
    let mut period = 0u64;
    loop {
        tokio::time::sleep(PERIOD).await;
        period += 1;
        let worker = worker.clone();
        let check = move || {
            if let Some(limit) = memory_limit {
                check_memory(&worker, limit);
            }
            if let Some(limit) = scratch_limit
                && period.is_multiple_of(PERIODS_PER_SCRATCH_CHECK)
            {
                check_scratch(&worker, limit);
            }
        };
        let _ = tokio::task::spawn_blocking(check).await;
    }
}

/// Fails the attempt that uses the most, if the worker and its children use too much.
fn check_memory(worker: &Worker, limit: u64) {
    let uses_too_much = || tree_memory_exceeds(std::process::id(), limit / 100 * MEMORY_PERCENT);
    if !uses_too_much() {
        return;
    }
    // An idle slot still holds all that the job's modules have loaded, such as a model.
    worker.slots.end_idle();
    let in_slots = attempts_in_slots(worker);
    if !uses_too_much() {
        return;
    }
    let usage = |(attempt, process)| (tree_memory(process), attempt);
    let Some((used, largest)) = in_slots.into_iter().map(usage).max() else {
        return;
    };
    let message = format!(
        "out of memory: the task used {}, and its worker may use {} in all; \
         raise the memory limit in workers.resources, or --memory",
        ByteSize(used),
        ByteSize(limit)
    );
    worker.fail(largest, TaskError::new(Fault::Exhausted, message));
}

/// Each attempt that has a slot, with that slot's process.
fn attempts_in_slots(worker: &Worker) -> Vec<(AttemptId, u32)> {
    let state = worker.state();
    let running = state.running.iter();
    running
        .filter_map(|(attempt, running)| Some((*attempt, running.process?)))
        .collect()
}

/// Fails all attempts, if the scratch space is too full.
fn check_scratch(worker: &Worker, limit: u64) {
    // Summed before the list is made, so that a map that ends in between does not count twice.
    let finished = worker.results().all_output_bytes();
    // Listed first, so that an attempt that starts during the measurement is not blamed for it.
    let running: Vec<AttemptId> = worker.state().running.keys().copied().collect();
    let allowed = limit / 100 * SCRATCH_PERCENT;
    if finished + worker.scratch.bytes_beside_outputs(&running) <= allowed {
        return;
    }
    let message = format!(
        "the worker's scratch space is full at {}; raise workers.scratchSize or workers.replicas",
        ByteSize(allowed)
    );
    for attempt in running {
        worker.fail(attempt, TaskError::new(Fault::Exhausted, &message));
    }
}
