//! The ordinary end of a job: its master exits, and its termination message holds the outcome.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use mapreduce_job::{Failure, Progress};

use super::pass::Pass;
use crate::job::view::{Report, Role, State};

/// Records how many masters there have been, and how far any has come.
pub fn note_masters(pass: &mut Pass) {
    for master in pass.pods(Role::Master) {
        pass.history.masters = pass.history.masters.max(master.place.generation + 1);
        pass.history.master_was_scheduled |= master.is_scheduled;
        pass.history.master_has_run |= master.has_started();
    }
    // The status of a job that an earlier release started has only the second flag.
    pass.history.master_was_scheduled |= pass.history.master_has_run;
}

/// How and when a job ended.
pub struct End {
    progress: Progress,
    at: Timestamp,
}

/// The job's end, if a pod has reported it. A cleaner does so when it finds that the commit had
/// been decided, and finishes it.
pub fn reported(pass: &Pass) -> Option<End> {
    let mut pods = pass.pods(Role::Master).chain(pass.pods(Role::Cleaner));
    pods.find_map(|pod| {
        let State::Exited {
            report: Some(report),
            at,
        } = &pod.state
        else {
            return None;
        };
        let progress = match report {
            Report::Finished(progress) => Progress::clone(progress),
            Report::Truncated { has_failed } => from_last_figures(pass, *has_failed),
            Report::Unfinished(_) => return None,
        };
        Some(End { progress, at: *at })
    })
}

/// Stands in for final figures that were lost.
fn from_last_figures(pass: &Pass, has_failed: bool) -> Progress {
    const LOST: &str = "Kubernetes cut the master's last message short";
    let mut progress = pass.status.progress.clone();
    // Counts from the middle of the job would pass for its totals.
    progress.counters.clear();
    if has_failed {
        let name = pass.job.name_any();
        let message = format!("the job failed, and {LOST}; see: mapreduce logs {name}");
        progress.failure = Some(Failure::new(message));
    } else {
        progress.failure = None;
        progress.maps.completed = progress.maps.total;
        progress.reduces.completed = progress.reduces.total;
        progress.hints = vec![format!(
            "{LOST}; the output's _SUCCESS has the final counters"
        )];
    }
    progress
}

/// Makes the job `Complete`, or `Failed` if its progress holds a failure.
pub fn finish(pass: &mut Pass, end: End) {
    let mut progress = end.progress;
    // The master may know that it lost its workers, but not why.
    if let Some(failure) = &mut progress.failure
        && let Some(why) = &pass.history.last_failure
    {
        failure.message += &format!("\n  last pod failure: {why}");
    }
    // The operator may have been away when the job ended, and a node's clock may be off.
    let start = pass.start_clock();
    pass.status.completion_time = Some(Time(end.at.min(pass.now).max(start)));
    pass.status.finish(progress, None, pass.now);
}
