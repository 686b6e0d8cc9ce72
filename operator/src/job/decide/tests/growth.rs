//! When a job with `maxReplicas` gains and loses workers.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use mapreduce_crds::MapReduceJob;
use mapreduce_job::{Demand, Progress};

use super::fixtures::*;
use crate::job::decide::{Decision, decide};
use crate::job::view::{PodView, Role, State};

/// Decides at `second` for a job of 1 to 6 workers of 2 slots, whose backlog began at second 0.
///
/// Each letter of `seats` is a worker: `b`usy, `i`dle, `s`tarting or `r`eleased. `-` is none.
fn decide_for(mut job: MapReduceJob, seats: &str, backlog: u64, second: i64) -> Decision {
    job.spec.workers.max_replicas = Some(6);
    let history = job.status.as_mut().unwrap().pods.as_mut().unwrap();
    history.backlog_since = Some(Time(at(0)));
    let mut pods = vec![running(Role::Master)];
    let mut idle_workers = Vec::new();
    for (letter, index) in seats.chars().zip(0..).filter(|(letter, _)| *letter != '-') {
        let mut worker = PodView {
            name: format!("worker-{index}"),
            uid: format!("worker-{index}"),
            slots: 2,
            ..running(Role::Worker)
        };
        worker.place.index = index;
        match letter {
            'i' => idle_workers.push(worker.name.clone()),
            's' => worker.state = State::Waiting(None),
            'r' => worker.state = released_worker().state,
            _ => {}
        }
        pods.push(worker);
    }
    let mut observed = observed(pods);
    observed.progress = Some(Progress {
        demand: Some(Demand::new(backlog, &idle_workers)),
        ..Progress::default()
    });
    decide(&job, &observed, at(second))
}

#[test]
fn workers_follow_the_backlog() {
    let cases: [(&str, u64, &[u32], &[u32]); 13] = [
        ("b", 0, &[], &[]),
        ("b", 99, &[1], &[]),
        ("bb", 99, &[2, 3], &[]),
        ("bbbb", 99, &[4, 5], &[]),
        ("bbbb", 2, &[4], &[]),
        ("bbss", 99, &[], &[]),
        ("b-b", 99, &[1, 3], &[]),
        ("b-b", 0, &[], &[]),
        ("r", 1, &[1], &[]),
        ("iibi", 0, &[], &[1, 3]),
        ("bbs", 0, &[], &[]),
        ("ibs", 0, &[], &[2]),
        ("bbr", 0, &[], &[2]),
    ];
    for (seats, backlog, added, removed) in cases {
        let decision = decide_for(started_on(OLD_IMAGE), seats, backlog, 60);
        let created = decision.create_pods.iter().map(|place| place.index);
        let deleted = decision.delete_pods.iter().map(|it| it.pod.place.index);
        assert_eq!(created.collect::<Vec<_>>(), added, "{seats} {backlog}");
        assert_eq!(deleted.collect::<Vec<_>>(), removed, "{seats} {backlog}");
        assert_eq!(decision.status.progress.demand, None);
    }
}

#[test]
fn a_brief_backlog_adds_no_worker() {
    let decision = decide_for(started_on(OLD_IMAGE), "b", 99, 1);
    assert_eq!(decision.create_pods, []);
    assert_eq!(decision.wake, Some(at(5)));
}

#[test]
fn a_pod_group_keeps_its_size() {
    assert_eq!(decide_for(queued_job(), "b", 99, 60).create_pods, []);
}
