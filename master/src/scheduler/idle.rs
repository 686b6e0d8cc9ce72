//! Workers with nothing to do, and jobs in which nothing runs.

use mapreduce_protocol::Phase;
use std::time::Duration;

use super::assign::unreadable;
use super::batch::ActiveBatch;
use super::interface::{Stop, Time, WorkerId};
use super::pool::{Pool, Worker};
use super::task::Attempt;

/// How long a worker is idle, near the job's end, before it is sent away.
const SPARE_AFTER: Duration = Duration::from_secs(20);
/// How long a worker is idle before a job that can shrink may do without it.
const IDLE_AFTER: Duration = Duration::from_secs(10);
/// A pause that is shorter than this is not worth a message.
const BRIEF_PAUSE: Duration = Duration::from_secs(2);

/// The idle workers that can go once nothing is queued. One stays, for retries and backups.
pub fn spare_workers(now: Time, batch: &ActiveBatch, pool: &Pool) -> Vec<WorkerId> {
    if !batch.schedule.is_last || !batch.queue.is_empty() || batch.has_input_on_nodes {
        return Vec::new();
    }
    let needs_maps = batch.needs_maps();
    let is_spare = |worker: &Worker| {
        let serves_reduces = needs_maps && !worker.outputs.is_empty();
        has_been_idle(now, worker, SPARE_AFTER) && !serves_reduces
    };
    pool.ids_where(is_spare).into_iter().skip(1).collect()
}

/// The names of the workers that have had nothing to do for a while.
pub fn idle_workers(now: Time, pool: &Pool) -> Vec<String> {
    let ids = pool.ids_where(|worker| has_been_idle(now, worker, IDLE_AFTER));
    ids.into_iter()
        .map(|id| pool[id].hello.name.clone())
        .collect()
}

fn has_been_idle(now: Time, worker: &Worker, time: Duration) -> bool {
    worker.drain.is_none() && worker.attempts.is_empty() && now > worker.busy_at + time
}

/// Ends a job in which nothing has been able to run for longer than `patience`.
pub fn check_patience(
    now: Time,
    batch: &mut ActiveBatch,
    pool: &Pool,
    patience: Duration,
) -> Result<(), Stop> {
    // Reduces that wait for a queued map do not count as running.
    let maps_are_queued = batch.queue.count(Phase::Map) > 0;
    let is_at_work = |attempt: &Attempt| !(attempt.is_fetching() && maps_are_queued);
    // Waiting for the store has a budget of its own.
    let waits_for_store = now < batch.store_backoff_until;
    let is_storing = || pool.iter().any(|(_, worker)| worker.storing.is_some());
    if waits_for_store || batch.attempts.values().any(is_at_work) || is_storing() {
        batch.idle_since = None;
        return Ok(());
    }
    let idle_since = *batch.idle_since.get_or_insert(now);
    if now > idle_since + patience {
        return Err(Stop::of_job(format!(
            "nothing could run for {} s: {}",
            patience.as_secs(),
            why_idle(batch, pool)
        )));
    }
    Ok(())
}

/// What the batch waits for, if it cannot go on.
pub fn waiting_for(now: Time, batch: &ActiveBatch, pool: &Pool) -> Option<String> {
    let idle_since = batch.idle_since;
    if idle_since.is_some_and(|since| now > since + BRIEF_PAUSE) {
        return Some(why_idle(batch, pool));
    }
    let error = batch.store_error.as_ref()?;
    let is_recovering = |attempt: &Attempt| {
        let advances = attempt.advanced_at.is_some_and(|at| now < at + BRIEF_PAUSE);
        advances && batch.task(attempt.task).is_in_outage()
    };
    if batch.attempts.values().any(is_recovering) {
        return None;
    }
    Some(format!("waiting for the store: {error}"))
}

fn why_idle(batch: &ActiveBatch, pool: &Pool) -> String {
    let mut queued = batch.queue.homed();
    if let Some(range) = queued.find_map(|task| unreadable(batch.work(task), pool)) {
        let nodes = range.placement.holders().join(" or ");
        format!("no worker runs on {nodes}, which holds {}", range.file.url)
    } else if pool.count() == 0 {
        "no worker is in contact with the master".into()
    } else if pool.iter().all(|(_, worker)| worker.drain.is_some()) {
        "all workers are leaving".into()
    } else {
        "tasks are waiting to be tried again".into()
    }
}
