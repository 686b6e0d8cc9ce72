//! A job has one seat for its master and one for each worker. A pod that is of no more use is
//! deleted, and its seat gets a new pod at once, while the old one may still drain. Only under
//! Kueue does it wait: see `queue`.

use k8s_openapi::jiff::SignedDuration;

use super::backoff;
use super::pass::{Notice, POD_END_TIME, Pass, WorkerFailure, seconds};
use crate::job::view::{Place, PodPhase, PodView, Report, Role, ServiceView, State};

/// How long after its grace period a pod counts as stuck on a dead node.
const STUCK_TIME: SignedDuration = seconds(15);

/// How many workers' seats a job has.
#[derive(Clone, Copy)]
pub struct Seats {
    /// These are always filled.
    pub fixed: u32,
    /// With the extra ones: see `growth`.
    pub most: u32,
}

/// Deletes the pods that are of no more use, counts the failed ones, and returns the others, which
/// are called live. A live pod may still be starting, or be a worker that was released.
pub fn delete_useless_pods<'a>(
    pass: &mut Pass<'a>,
    service: &ServiceView,
    seats: Seats,
) -> Vec<&'a PodView> {
    let mut live = Vec::<&PodView>::new();
    for pod in pass.observed.pods.iter().filter(|pod| !pod.is_deleted()) {
        if may_turn_out_disrupted(pass, pod) {
            live.push(pod);
            continue;
        }
        if pod.state == State::Disrupted {
            pass.delete(pod);
            continue;
        }
        if let Some(cause) = failure(pod) {
            backoff::count_failure(pass, &cause);
            if pod.is(Role::Worker) {
                let worker = pod.name.clone();
                let failure = WorkerFailure { worker, cause };
                pass.decision.worker_failures.push(failure);
            }
            pass.delete(pod);
            continue;
        }
        if let Some(why) = &pod.crash {
            backoff::note_failure(pass, why);
        }
        let Place { role, index, .. } = pod.place;
        let is_scaled_away = index >= seats.most;
        let is_duplicate = live.iter().any(|other| other.has_seat(role, index));
        let is_unreachable = pod.node_lost || pod.epoch != service.epoch();
        if is_scaled_away || is_duplicate || is_unreachable || must_give_up_seat(pass, pod, seats) {
            pass.delete(pod);
        } else {
            live.push(pod);
        }
    }
    live
}

/// Whether a master has only just stopped. The kubelet says a moment later if it was the cause.
fn may_turn_out_disrupted(pass: &mut Pass, pod: &PodView) -> bool {
    let State::Exited {
        report: Some(Report::Unfinished(_)),
        at,
    } = pod.state
    else {
        return false;
    };
    pod.phase == PodPhase::Active && !pod.node_lost && !pass.has_reached(at + POD_END_TIME)
}

fn failure(pod: &PodView) -> Option<String> {
    if let Some(Report::Unfinished(why)) = pod.report() {
        return Some(format!("the master {} stopped: {why}", pod.name));
    }
    match &pod.state {
        State::Failed(why) => Some(why.clone()),
        _ => None,
    }
}

/// Whether a pod has exited although its seat is still needed, or is an extra one.
///
/// Near the job's end, a master releases its idle workers. Such a worker keeps its seat, so that no
/// new one comes. It is needed again by a later master, or when the job is scaled down and may lose
/// the very workers that the master has kept.
fn must_give_up_seat(pass: &Pass, pod: &PodView, seats: Seats) -> bool {
    if !matches!(pod.state, State::Exited { .. }) {
        return false;
    }
    if !pod.is(Role::Worker) || pod.place.index >= seats.fixed {
        return true;
    }
    // Kueue has given a released worker's quota to others, and takes no replacement for it.
    if pod.group.is_some() {
        return false;
    }
    let is_scaling_down = pass
        .pods(Role::Worker)
        .any(|worker| worker.place.index >= seats.most && !worker.is_deleted());
    pass.was_released_by_earlier_master(pod) || is_scaling_down
}

/// Keeps the next generation above that of every worker so far.
///
/// A pod that is deleted by force is out of sight at once, while its process lives on. The master
/// knows workers by name, so that process and a namesake would end each other's sessions.
pub fn note_workers(pass: &mut Pass) {
    for worker in pass.pods(Role::Worker) {
        let next = worker.place.generation + 1;
        pass.history.worker_generation = pass.history.worker_generation.max(next);
    }
}

/// A new pod for the master's seat and then for each of `workers`, unless one of `seated` has it.
pub fn missing_pods(
    pass: &Pass,
    workers: impl Iterator<Item = u32>,
    seated: &[&PodView],
) -> Vec<Place> {
    let is_free = |role, index| !seated.iter().any(|pod| pod.has_seat(role, index));
    let mut missing = Vec::new();
    if is_free(Role::Master, 0) {
        missing.push(Place {
            role: Role::Master,
            index: 0,
            generation: pass.history.masters,
        });
    }
    for index in workers.filter(|index| is_free(Role::Worker, *index)) {
        missing.push(Place {
            role: Role::Worker,
            index,
            generation: pass.history.worker_generation,
        });
    }
    missing
}

/// A deleted pod stays until its node confirms that it has stopped, which a dead node never does.
pub fn force_out_stuck_pods(pass: &mut Pass) {
    for pod in &pass.observed.pods {
        if let Some(grace_ends) = pod.grace_ends
            && (pod.is_beyond_hope() || pass.has_reached(grace_ends + STUCK_TIME))
        {
            pass.delete_with(pod, Notice::None);
        }
    }
}
