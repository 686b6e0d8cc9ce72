//! Ends a job for a cause that its master does not know of, such as a deletion or a deadline.
//!
//! The job's uploads must then be aborted, and the operator has no credentials for that. So the
//! job stays in `Stopping` while its pods go and one last pod, the cleaner, does the work.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::SignedDuration;
use mapreduce_crds::Phase;
use mapreduce_job::Failure;

use super::pass::{Pass, seconds};
use crate::job::view::{Place, PodView, Role, State};
use crate::reason::{Cause, INVALID_SPEC, WAITING_FOR_QUOTA};

/// How long a job may stay in `Stopping`. After that it fails, cleaned up or not.
const CLEAN_UP_TIME: SignedDuration = seconds(90);
/// The same, while neither a master nor the cleaner is known to have run. Both may be stuck for a
/// cause that no status shows, such as a volume that cannot be mounted.
const TIME_TO_START: SignedDuration = seconds(15);
const CLEANER: Place = Place {
    role: Role::Cleaner,
    index: 0,
    generation: 0,
};

/// The causes that stop even a suspended job.
pub fn deleted_or_invalid(pass: &Pass) -> Option<Cause> {
    if pass.job.metadata.deletion_timestamp.is_some() {
        return Some(Cause::new("Deleted", "the job was deleted"));
    }
    // A later release may be stricter, and must not fail a job that an earlier one has started.
    if !pass.history.master_has_run
        && let Err(problem) = pass.job.spec.validate_for_cluster()
    {
        return Some(Cause::new(INVALID_SPEC, problem.to_string()));
    }
    // Only the API server can tell that a pod is invalid.
    pass.observed
        .refusal
        .clone()
        .filter(|refusal| refusal.reason == INVALID_SPEC)
}

pub fn past_deadline(pass: &mut Pass) -> Option<Cause> {
    let start = pass.status.start_time.as_ref()?.0;
    let deadline = start + seconds(pass.job.spec.active_deadline_seconds?);
    if !pass.has_reached(deadline) {
        return None;
    }
    Some(Cause::new(
        "DeadlineExceeded",
        "the job ran longer than activeDeadlineSeconds",
    ))
}

/// Moves the job to `Stopping`. The status keeps the cause, which becomes that of its failure.
pub fn stop(pass: &mut Pass, cause: Cause) {
    pass.history.stop_time = Some(Time(pass.now));
    pass.enter(Phase::Stopping, &cause.reason, &cause.message);
    pass.status.progress.failure = Some(Failure::new(cause.message));
    pass.start_nothing();
    clean_up(pass);
}

/// Takes the next step for a job in `Stopping`.
pub fn clean_up(pass: &mut Pass) {
    pass.delete_children_except(|pod| pod.is(Role::Cleaner));
    let cleaner = pass.pods(Role::Cleaner).next();
    if is_clean_up_over(pass, cleaner) {
        let reason = pass.status.reason().to_owned();
        let progress = pass.status.progress.clone();
        pass.status.finish(progress, Some(&reason), pass.now);
        return;
    }
    // A pod that still runs could open another upload behind the cleaner's back.
    let any_pod_may_run = pass.observed.pods.iter().any(PodView::may_be_running);
    if cleaner.is_none() && !any_pod_may_run {
        pass.decision.create_pods.push(CLEANER);
    }
}

fn is_clean_up_over(pass: &mut Pass, cleaner: Option<&PodView>) -> bool {
    // Waiting mends a full quota, but no other refusal, such as that of a namespace that is going.
    let refusal = pass.observed.refusal.as_ref();
    let cleaner_is_refused = refusal.is_some_and(|refusal| refusal.reason != WAITING_FOR_QUOTA);
    let stopped = pass
        .history
        .stop_time
        .as_ref()
        .map_or(pass.now, |time| time.0);
    let time_limit = if pass.history.master_has_run || cleaner.is_some_and(PodView::has_started) {
        CLEAN_UP_TIME
    } else {
        TIME_TO_START
    };
    !may_have_written(pass)
        || cleaner_is_refused
        || cleaner.is_some_and(has_done_what_it_can)
        || pass.has_reached(stopped + time_limit)
}

/// A master can be at work before its kubelet says so, and can be gone before that too. So any that
/// had a node counts, unless it is the job's first and the kubelet says why it cannot start.
fn may_have_written(pass: &Pass) -> bool {
    if pass.history.master_has_run {
        return true;
    }
    let first_master_is_held_up = pass.pods(Role::Master).any(|master| {
        master.place.generation == 0 && matches!(master.state, State::Waiting(Some(_)))
    });
    pass.history.master_was_scheduled && !first_master_is_held_up
}

fn has_done_what_it_can(cleaner: &PodView) -> bool {
    match cleaner.state {
        // An obstacle on its node, such as a missing Secret, will stay. A lack of room may pass.
        State::Exited { .. } | State::Failed(_) | State::Waiting(Some(_)) => cleaner.is_scheduled,
        State::Disrupted => true,
        State::Gated | State::Waiting(None) | State::Running => false,
    }
}
