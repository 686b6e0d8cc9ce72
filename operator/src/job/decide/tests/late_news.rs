//! Pods that run before their kubelet says so, or after the API server has forgotten them.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use mapreduce_crds::{MapReduceJob, Phase};

use super::fixtures::*;
use crate::job::decide::pass::Notice;
use crate::job::decide::{Decision, Deletion, decide};
use crate::job::view::{PodView, Role, State};
use crate::reason::{Cause, UNSCHEDULABLE};

/// A pod that has a node, whose kubelet has yet to say that it runs.
fn unreported(role: Role) -> PodView {
    PodView {
        state: State::Waiting(None),
        ..running(role)
    }
}

fn unscheduled(state: State) -> PodView {
    PodView {
        is_scheduled: false,
        state,
        ..running(Role::Master)
    }
}

fn held_up(reason: &str) -> State {
    State::Waiting(Some(Cause::new(reason, "why")))
}

/// Decides at `second`, and stores the status for the next pass.
fn step(job: &mut MapReduceJob, pods: Vec<PodView>, second: i64) -> Decision {
    let decision = decide(job, &observed(pods), at(second));
    job.status = Some(decision.status.clone());
    decision
}

/// A job that is deleted at second 0, after a pass that saw its master unreported.
fn deleted_with_unreported_master() -> MapReduceJob {
    let mut job = job();
    assert!(step(&mut job, vec![unreported(Role::Master)], 0).needs_finalizer);
    job.metadata.deletion_timestamp = Some(Time(at(0)));
    job
}

#[test]
fn a_master_that_was_never_seen_to_run_is_cleaned_up_after() {
    let mut job = deleted_with_unreported_master();
    for role in [Role::Master, Role::Worker] {
        let decision = step(&mut job, vec![unreported(role)], 0);
        assert_eq!(decision.status.phase, Phase::Stopping, "{role:?}");
        assert_eq!(decision.create_pods, [], "{role:?}");
    }
    let decision = step(&mut job, vec![], 2);
    assert_eq!(decision.create_pods, [place(Role::Cleaner, 0)]);
    assert!(step(&mut job, vec![running(Role::Cleaner)], 60).needs_finalizer);
}

#[test]
fn a_job_that_an_earlier_release_started_keeps_its_finalizer() {
    assert!(step(&mut started_on(OLD_IMAGE), vec![], 0).needs_finalizer);
}

#[test]
fn a_job_whose_master_has_no_node_gets_no_finalizer() {
    for state in [State::Gated, State::Waiting(None), held_up(UNSCHEDULABLE)] {
        assert!(!step(&mut job(), vec![unscheduled(state)], 0).needs_finalizer);
    }
    assert!(!step(&mut job(), vec![], 0).needs_finalizer);
}

#[test]
fn a_master_that_cannot_start_needs_no_cleaner_unless_it_had_a_predecessor() {
    for (generation, phase) in [(0, Phase::Failed), (1, Phase::Stopping)] {
        let master = PodView {
            place: place(Role::Master, generation),
            state: held_up("ErrImagePull"),
            ..running(Role::Master)
        };
        let decision = step(&mut deleted_with_unreported_master(), vec![master], 0);
        assert_eq!(decision.status.phase, phase);
        assert_eq!(decision.needs_finalizer, phase == Phase::Stopping);
    }
}

#[test]
fn a_stuck_cleaner_gets_its_full_time_only_after_a_master_that_ran() {
    for (master, phase) in [
        (unreported(Role::Master), Phase::Failed),
        (running(Role::Master), Phase::Stopping),
    ] {
        let mut job = deleted_with_unreported_master();
        step(&mut job, vec![master], 0);
        let decision = step(&mut job, vec![unreported(Role::Cleaner)], 15);
        assert_eq!(decision.status.phase, phase);
    }
}

#[test]
fn a_suspension_drains_workers_that_may_be_running() {
    let mut job = job();
    job.spec.suspend = Some(true);
    for (master, worker) in [
        (running(Role::Master), unreported(Role::Worker)),
        (unreported(Role::Master), running(Role::Worker)),
        (unreported(Role::Master), unreported(Role::Worker)),
    ] {
        let decision = step(&mut job, vec![master, worker.clone()], 0);
        let drain = Deletion {
            pod: worker,
            notice: Notice::Full,
        };
        assert_eq!(decision.delete_pods, [drain]);
        assert!(!decision.delete_service);
    }
    let pods = vec![unscheduled(State::Waiting(None)), running(Role::Worker)];
    assert!(step(&mut job, pods, 0).delete_service);
}

#[test]
fn a_worker_that_is_gone_at_once_leaves_its_name_to_no_other() {
    let mut job = job();
    for generation in 0..3 {
        let decision = step(&mut job, vec![running(Role::Master)], 0);
        assert_eq!(decision.create_pods, [place(Role::Worker, generation)]);
        let worker = PodView {
            place: place(Role::Worker, generation),
            ..unreported(Role::Worker)
        };
        step(&mut job, vec![running(Role::Master), worker], 0);
    }
}
