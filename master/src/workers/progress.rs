//! Tells the job's report how far the scheduler has come.

use mapreduce_protocol::Purpose;

use crate::report::Report;
use crate::scheduler::Scheduler;

pub(super) fn update(report: &Report, scheduler: &Scheduler) {
    let status = scheduler.status();
    let waiting = status.as_ref().and_then(|status| status.waiting.clone());
    report.set_workers(scheduler.workers().count() as u32, waiting);
    if let Some(status) = status
        && computes(scheduler)
    {
        report.set_stage_status(status);
    }
}

pub(super) fn count_attempt(report: &Report, scheduler: &Scheduler) {
    if computes(scheduler) {
        report.count_attempt();
    }
}

/// Whether the batch that runs is a stage's own, and not one for planning.
fn computes(scheduler: &Scheduler) -> bool {
    let batch = scheduler.batch();
    batch.is_some_and(|batch| batch.purpose == Purpose::Compute)
}
