//! A job that lacks a running master or any worker is `Queued` or `Pending`. A queue may hold it
//! for ever, but it may be `Pending` only for `startDeadlineSeconds` at a stretch.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use mapreduce_crds::Phase;

use super::pass::{Pass, seconds};
use super::stopping;
use crate::job::view::{PodView, State};
use crate::reason::{Cause, POD_FAILED, STARTING};

pub fn wait(pass: &mut Pass, live: &[&PodView]) {
    if live.iter().any(|pod| pod.state == State::Gated) {
        return enter_queued(pass);
    }
    pass.start_clock();
    let cause = why_pending(pass, live);
    let since = pass.history.waiting_since.get_or_insert(Time(pass.now)).0;
    let deadline = pass.job.spec.start_deadline();
    if !pass.has_reached(since + seconds(deadline)) {
        return pass.enter(Phase::Pending, &cause.reason, &cause.message);
    }
    let mut message = format!(
        "the job could not start within {deadline} s: {}",
        cause.message
    );
    if cause.reason == STARTING {
        message += "; their events may say why";
    }
    stopping::stop(pass, Cause::new("StartDeadlineExceeded", message));
}

fn enter_queued(pass: &mut Pass) {
    pass.history.waiting_since = None;
    // The clock was started before the pods, and so their gates, could be seen.
    if !pass.history.master_has_run {
        pass.status.start_time = None;
    }
    pass.enter(
        Phase::Queued,
        "SchedulingGated",
        "a scheduling gate holds the pods",
    );
}

fn why_pending(pass: &Pass, live: &[&PodView]) -> Cause {
    if let Some(obstacle) = obstacle(pass, live) {
        return obstacle;
    }
    match &pass.history.last_failure {
        Some(why) if pass.history.failures > 0 => Cause::new(POD_FAILED, why),
        _ => Cause::new(STARTING, "the pods are starting"),
    }
}

/// Why a pod could not be created, or does not start.
pub fn obstacle(pass: &Pass, live: &[&PodView]) -> Option<Cause> {
    if let Some(refusal) = &pass.observed.refusal {
        return Some(refusal.clone());
    }
    // Of several, always the same is chosen, so that the status does not flip between them.
    live.iter().filter_map(|pod| obstacle_of(pod)).min()
}

fn obstacle_of(pod: &PodView) -> Option<Cause> {
    let State::Waiting(Some(cause)) = &pod.state else {
        return None;
    };
    // A crash says more than the kubelet's words about its back-off.
    let message = pod.crash.as_ref().unwrap_or(&cause.message);
    Some(Cause::new(&cause.reason, message))
}
