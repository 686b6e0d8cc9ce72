//! Which ends of a pod count against a job, and how much notice a pod gets.

use mapreduce_crds::MapReduceJob;
use mapreduce_crds::pod::ROLE_LABEL;
use serde_json::{Value, json};

use super::fixtures::*;
use crate::job::decide::pass::Notice;
use crate::job::decide::{Decision, decide};
use crate::job::names::{EPOCH_LABEL, PLACE_LABEL};
use crate::job::view::{PodView, Role};

const STOPPED: &str = r#"{"unfinished":"its master's pod was stopped"}"#;

/// A pod whose container has exited at second 0, with this `status` beside that.
fn ended(role: Role, exit_code: i32, mut status: Value) -> PodView {
    let message = if role == Role::Master { STOPPED } else { "" };
    let terminated = json!({"exitCode": exit_code, "message": message, "finishedAt": at(0)});
    let container = json!({"name": role.name(), "state": {"terminated": terminated}});
    status["containerStatuses"] = json!([container]);
    let labels = json!({ROLE_LABEL: role.name(), PLACE_LABEL: "0.0", EPOCH_LABEL: "epoch"});
    let pod = json!({
        "metadata": {"name": "ended", "uid": "ended", "creationTimestamp": at(0), "labels": labels},
        "spec": {"nodeName": "node", "containers": []},
        "status": status,
    });
    PodView::of(&serde_json::from_value(pod).unwrap()).unwrap()
}

fn beside_the_other_role(pod: PodView, second: i64) -> Decision {
    let other = match pod.place.role {
        Role::Master => Role::Worker,
        _ => Role::Master,
    };
    decide(&job(), &observed(vec![pod, running(other)]), at(second))
}

#[test]
fn only_a_pods_own_failure_counts() {
    let target = json!([{"type": "DisruptionTarget", "status": "True"}]);
    for (status, failures) in [
        (json!({"phase": "Failed", "conditions": target}), 0),
        (json!({"phase": "Succeeded", "conditions": target}), 0),
        (json!({"phase": "Failed", "reason": "Terminated"}), 0),
        (json!({"phase": "Failed", "reason": "NodeShutdown"}), 0),
        (json!({"phase": "Failed", "reason": "Preempting"}), 0),
        (json!({"phase": "Failed", "reason": "Evicted"}), 1),
        (
            json!({"phase": "Failed", "reason": "Evicted", "conditions": target}),
            1,
        ),
    ] {
        for (role, exit_code) in [(Role::Worker, 0), (Role::Worker, 143), (Role::Master, 3)] {
            let decision = beside_the_other_role(ended(role, exit_code, status.clone()), 1);
            let case = format!("{role:?} {exit_code} {status}");
            assert_eq!(decision.create_pods, [place(role, 1)], "{case}");
            assert_eq!(decision.status.pods.unwrap().failures, failures, "{case}");
            let is_reported = role == Role::Worker && failures == 1;
            assert_eq!(!decision.worker_failures.is_empty(), is_reported, "{case}");
        }
    }
}

#[test]
fn a_master_that_has_stopped_is_judged_once_its_pod_has_ended_or_will_not() {
    for (phase, second, failures) in [("Running", 1, 0), ("Running", 9, 1), ("Failed", 1, 1)] {
        let master = ended(Role::Master, 3, json!({"phase": phase}));
        let decision = beside_the_other_role(master, second);
        assert_eq!(decision.status.pods.unwrap().failures, failures);
        assert_eq!(decision.create_pods.len(), failures as usize);
    }
}

fn notices(job: &MapReduceJob, pods: Vec<PodView>) -> Vec<(Role, Notice)> {
    let deletions = decide(job, &observed(pods), at(1)).delete_pods.into_iter();
    deletions
        .map(|deletion| (deletion.pod.place.role, deletion.notice))
        .collect()
}

fn draining_worker() -> PodView {
    PodView {
        grace_ends: Some(at(30)),
        ..running(Role::Worker)
    }
}

#[test]
fn a_suspended_job_keeps_its_master_until_the_workers_have_drained() {
    let mut job = started_on(OLD_IMAGE);
    job.spec.suspend = Some(true);
    let master = || running(Role::Master);
    let worker = || running(Role::Worker);
    for (pods, expected) in [
        (vec![master(), worker()], vec![(Role::Worker, Notice::Full)]),
        (vec![master(), draining_worker()], vec![]),
        (vec![master()], vec![(Role::Master, Notice::Full)]),
        (vec![worker()], vec![(Role::Worker, Notice::Brief)]),
    ] {
        let is_handing_over = pods.len() == 2;
        let decision = decide(&job, &observed(pods.clone()), at(1));
        assert_eq!(decision.delete_service, !is_handing_over);
        assert_eq!(notices(&job, pods), expected);
    }
}

#[test]
fn a_job_that_is_stopped_does_not_wait_for_a_drain() {
    let mut job = started_on(OLD_IMAGE);
    job.spec.active_deadline_seconds = Some(0);
    job.status = Some(decide(&job, &all_running(), at(0)).status);
    for worker in [running(Role::Worker), draining_worker()] {
        assert_eq!(notices(&job, vec![worker]), [(Role::Worker, Notice::Brief)]);
    }
}

#[test]
fn a_worker_on_a_node_that_seems_lost_may_still_drain() {
    let lost = |role| PodView {
        node_lost: true,
        ..running(role)
    };
    assert_eq!(
        notices(&job(), vec![lost(Role::Master), lost(Role::Worker)]),
        [(Role::Master, Notice::None), (Role::Worker, Notice::Full)]
    );
}
