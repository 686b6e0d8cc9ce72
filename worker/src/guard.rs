//! Keeps tasks under the worker's limits. Otherwise the kernel or the kubelet would end the whole pod.

use mapreduce_process::{tree_memory, tree_memory_exceeds};
use mapreduce_protocol::{Fault, TaskError};
use std::{sync::Arc, time::Duration};

use crate::state::Worker;

const PERIOD: Duration = Duration::from_millis(100);

pub(crate) async fn watch<T>(worker: &Arc<Worker>) -> T {
    if worker.config.memory_limit.is_none() && worker.config.scratch_limit.is_none() {
        return std::future::pending().await;
    }
    let mut round = 0u64;
    loop {
        tokio::time::sleep(PERIOD).await;
        round += 1;
        let worker = worker.clone();
        let _ = tokio::task::spawn_blocking(move || check(&worker, round.is_multiple_of(5))).await;
    }
}

fn check(worker: &Worker, scratch_too: bool) {
    let fail = |attempt, error| {
        worker.update(attempt, |attempt| {
            drop(attempt.stop.take().map(|stop| stop.send(error)))
        })
    };
    let running: Vec<_> = worker
        .state()
        .running
        .iter()
        .map(|(id, attempt)| (*id, attempt.process))
        .collect();
    if let Some(limit) = worker.config.memory_limit
        && tree_memory_exceeds(std::process::id(), limit / 100 * 95)
    {
        let largest = running
            .iter()
            .filter_map(|(attempt, process)| Some((tree_memory((*process)?), *attempt)))
            .max();
        if let Some((used, attempt)) = largest {
            let (used, limit) = (bytesize::ByteSize(used), bytesize::ByteSize(limit));
            let cure = "raise the memory limit in workers.resources, or --memory";
            fail(
                attempt,
                TaskError::new(
                    Fault::Exhausted,
                    format!(
                        "out of memory: the task used {used}, and its worker may use {limit} in all; {cure}"
                    ),
                ),
            );
        }
    }
    if let Some(limit) = worker.config.scratch_limit.filter(|_| scratch_too)
        && let Err(error) = worker.scratch.check(limit / 100 * 90)
    {
        running
            .iter()
            .for_each(|(attempt, _)| fail(*attempt, error.clone()));
    }
}
