//! What a real cluster cannot be made to show on demand.

use serde_json::json;

use super::*;

fn job() -> MapReduceJob {
    let spec = json!({"inputs": [{"url": "s3://b/in"}], "steps": [{}], "output": {"url": "s3://b/out"}, "workers": {"replicas": 1}});
    serde_json::from_value(json!({"metadata": {"name": "job", "uid": "u"}, "spec": spec})).unwrap()
}

fn at(seconds: i64) -> Timestamp {
    Timestamp::from_second(seconds).unwrap()
}

fn running(role: Role) -> PodView {
    let (name, uid, epoch) = (role.name().into(), role.name().into(), "epoch".into());
    let (state, created) = (State::Running, at(0));
    PodView {
        name,
        uid,
        role,
        index: 0,
        generation: 0,
        epoch,
        created,
        deleted: None,
        scheduled: true,
        stopped: false,
        node_lost: false,
        ip: None,
        state,
        crash: None,
        engine_image: Some("engine:old".into()),
    }
}

fn seen(pods: Vec<PodView>) -> Observed {
    let service = ServiceView {
        name: "s".into(),
        uid: "epoch".into(),
        ip: [10, 0, 0, 1].into(),
        nodes: Vec::new(),
        workers: 1,
        release: None,
    };
    Observed {
        service: Some(service),
        pods,
        engine_image: "engine:new".into(),
        ..Observed::default()
    }
}

#[test]
fn a_master_that_is_not_seen_is_no_failure() {
    let decision = decide(&job(), &seen(vec![running(Role::Worker)]), at(5));
    assert_eq!(
        (
            decision.status.phase,
            decision.status.pods.unwrap().failures
        ),
        (Phase::Pending, 0)
    );
    assert_eq!(
        decision.make_pods,
        [Place {
            role: Role::Master,
            index: 0,
            generation: 0
        }]
    );
}

#[test]
fn a_second_worker_in_one_place_is_deleted() {
    let twin = PodView {
        uid: "twin".into(),
        generation: 1,
        ..running(Role::Worker)
    };
    let decision = decide(
        &job(),
        &seen(vec![
            running(Role::Master),
            running(Role::Worker),
            twin.clone(),
        ]),
        at(5),
    );
    assert_eq!(
        (decision.delete_pods, decision.make_pods),
        (vec![(twin, false)], vec![])
    );
}

#[test]
fn a_worker_that_stays_terminating_is_replaced_and_then_forced() {
    let stuck = PodView {
        deleted: Some(at(30)),
        ..running(Role::Worker)
    };
    let decide_at = |seconds| {
        decide(
            &job(),
            &seen(vec![running(Role::Master), stuck.clone()]),
            at(seconds),
        )
    };
    assert_eq!(
        decide_at(1).make_pods,
        [Place {
            role: Role::Worker,
            index: 0,
            generation: 1
        }]
    );
    assert_eq!(
        (decide_at(1).delete_pods, decide_at(60).delete_pods),
        (vec![], vec![(stuck.clone(), true)])
    );
}

#[test]
fn a_worker_that_the_master_released_is_not_replaced() {
    let released = PodView {
        state: State::Exited(String::new(), at(9)),
        ..running(Role::Worker)
    };
    let decision = decide(&job(), &seen(vec![running(Role::Master), released]), at(10));
    assert_eq!(
        (
            decision.status.phase,
            decision.make_pods,
            decision.delete_pods
        ),
        (Phase::Running, vec![], vec![])
    );
}

#[test]
fn the_status_of_a_huge_job_is_small_and_time_alone_does_not_change_it() {
    let counters = (0..1000)
        .map(|index| (format!("group.{index:0100}"), index))
        .collect();
    let progress = Progress {
        maps: mapreduce_job::TaskCounts {
            total: 200_000,
            completed: 1,
        },
        counters,
        ..Progress::default()
    };
    let seen = Observed {
        progress: Some(progress),
        ..seen(vec![running(Role::Master), running(Role::Worker)])
    };
    let status = decide(&job(), &seen, at(1)).status;
    assert!(json!(status).to_string().len() < 6 << 10);
    assert_eq!(
        decide(
            &MapReduceJob {
                status: Some(status.clone()),
                ..job()
            },
            &seen,
            at(999)
        )
        .status,
        status
    );
}

fn started_on(image: &str) -> MapReduceJob {
    let status = json!({"pods": {"engineImage": image, "masterHasRun": true}});
    MapReduceJob {
        status: serde_json::from_value(status).unwrap(),
        ..job()
    }
}

fn engine_image(job: &MapReduceJob, seen: &Observed) -> String {
    decide(job, seen, at(5)).status.pods.unwrap().engine_image
}

#[test]
fn a_job_that_has_started_keeps_its_image_even_if_no_status_names_it() {
    assert_eq!(
        engine_image(&started_on("engine:old"), &seen(vec![])),
        "engine:old"
    );
    assert_eq!(
        engine_image(&job(), &seen(vec![running(Role::Worker)])),
        "engine:old"
    );
}

#[test]
fn a_suspended_job_takes_the_operators_image_only_if_it_has_never_run() {
    let mut job = started_on("engine:old");
    job.spec.suspend = Some(true);
    assert_eq!(engine_image(&job, &seen(vec![])), "engine:old");
    job.status
        .as_mut()
        .unwrap()
        .pods
        .as_mut()
        .unwrap()
        .master_has_run = false;
    assert_eq!(engine_image(&job, &seen(vec![])), "engine:new");
}

#[test]
fn under_a_tag_that_has_moved_all_pods_are_replaced_together() {
    let job = started_on("engine:new");
    let whole = seen(vec![running(Role::Master), running(Role::Worker)]);
    assert!(decide(&job, &whole, at(5)).delete_pods.is_empty());

    let decision = decide(&job, &seen(vec![running(Role::Master)]), at(5));
    assert!(decision.delete_service);
    assert!(decision.make_pods.is_empty());
    assert_eq!(decision.delete_pods.len(), 1);
}

#[test]
fn a_job_that_has_started_is_not_validated_again() {
    let mut job = started_on("engine:old");
    job.spec.job.steps.clear();
    assert!(job.spec.validate_for_cluster().is_err());
    let seen = seen(vec![running(Role::Master), running(Role::Worker)]);
    assert_eq!(decide(&job, &seen, at(5)).status.phase, Phase::Running);
}
