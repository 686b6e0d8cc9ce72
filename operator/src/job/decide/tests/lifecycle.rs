//! A job's start, its replacements, its release and its queue.

use mapreduce_crds::{MapReduceJob, Phase};
use mapreduce_job::Progress;
use serde_json::json;

use super::fixtures::*;
use crate::job::decide::pass::Notice;
use crate::job::decide::{Deletion, Observed, decide};
use crate::job::view::{PodPhase, PodView, Report, Role, State};

#[test]
fn a_master_that_is_not_seen_is_no_failure() {
    let decision = decide(&job(), &observed(vec![running(Role::Worker)]), at(5));
    assert_eq!(decision.status.phase, Phase::Pending);
    assert_eq!(decision.status.pods.unwrap().failures, 0);
    assert_eq!(decision.create_pods, [place(Role::Master, 0)]);
}

#[test]
fn a_second_worker_in_one_seat_is_deleted() {
    let twin = PodView {
        uid: "twin".into(),
        place: place(Role::Worker, 1),
        ..running(Role::Worker)
    };
    let mut observed = all_running();
    observed.pods.push(twin.clone());
    let decision = decide(&job(), &observed, at(5));
    assert_eq!(
        decision.delete_pods,
        [Deletion {
            pod: twin,
            notice: Notice::Full
        }]
    );
    assert_eq!(decision.create_pods, []);
}

#[test]
fn a_worker_that_stays_terminating_is_replaced_and_then_forced() {
    let stuck = PodView {
        grace_ends: Some(at(30)),
        ..running(Role::Worker)
    };
    let observed = observed(vec![running(Role::Master), stuck.clone()]);
    let early = decide(&job(), &observed, at(1));
    assert_eq!(early.create_pods, [place(Role::Worker, 1)]);
    assert_eq!(early.delete_pods, []);
    let late = decide(&job(), &observed, at(60));
    assert_eq!(
        late.delete_pods,
        [Deletion {
            pod: stuck,
            notice: Notice::None
        }]
    );
}

#[test]
fn a_worker_that_the_master_released_is_not_replaced() {
    let observed = observed(vec![running(Role::Master), released_worker()]);
    let decision = decide(&job(), &observed, at(10));
    assert_eq!(decision.status.phase, Phase::Running);
    assert_eq!(decision.create_pods, []);
    assert_eq!(decision.delete_pods, []);
}

#[test]
fn the_status_of_a_huge_job_is_small_and_time_alone_does_not_change_it() {
    let mut progress = Progress::default();
    progress.maps.total = 200_000;
    progress.counters = (0..1000)
        .map(|index| (format!("group.{index:0100}"), index))
        .collect();
    let observed = Observed {
        progress: Some(progress),
        ..all_running()
    };
    let status = decide(&job(), &observed, at(1)).status;
    assert!(json!(status).to_string().len() < 6 << 10);

    let stored = MapReduceJob {
        status: Some(status.clone()),
        ..job()
    };
    assert_eq!(decide(&stored, &observed, at(999)).status, status);
}

#[test]
fn a_new_master_says_what_it_waits_for_beside_the_earlier_figures() {
    let mut job = job();
    let mut report = |maps, waiting: Option<&str>| {
        let mut progress = Progress::default();
        progress.maps.total = maps;
        progress.waiting = waiting.map(String::from);
        let observed = Observed {
            progress: Some(progress),
            ..all_running()
        };
        let status = decide(&job, &observed, at(1)).status;
        job.status = Some(status.clone());
        (status.progress.maps.total, status.progress.waiting)
    };
    assert_eq!(report(5, None), (5, None));
    assert_eq!(report(0, Some("the lock")), (5, Some("the lock".into())));
    assert_eq!(report(0, None), (5, None));
}

fn engine_image(job: &MapReduceJob, pods: Vec<PodView>) -> String {
    decide(job, &observed(pods), at(5))
        .status
        .pods
        .unwrap()
        .engine_image
}

#[test]
fn a_job_that_has_started_keeps_its_image_even_if_no_status_names_it() {
    assert_eq!(engine_image(&started_on(OLD_IMAGE), vec![]), OLD_IMAGE);
    assert_eq!(engine_image(&job(), vec![running(Role::Worker)]), OLD_IMAGE);
}

#[test]
fn a_suspended_job_takes_the_operators_image_only_if_it_has_never_run() {
    let mut job = started_on(OLD_IMAGE);
    job.spec.suspend = Some(true);
    assert_eq!(engine_image(&job, vec![]), OLD_IMAGE);
    let history = job.status.as_mut().unwrap().pods.as_mut().unwrap();
    history.master_has_run = false;
    assert_eq!(engine_image(&job, vec![]), OPERATORS_IMAGE);
}

#[test]
fn under_a_tag_that_has_moved_all_pods_are_replaced_together() {
    let job = started_on(OPERATORS_IMAGE);
    assert_eq!(decide(&job, &all_running(), at(5)).delete_pods, []);

    let decision = decide(&job, &observed(vec![running(Role::Master)]), at(5));
    assert!(decision.delete_service);
    assert_eq!(decision.create_pods, []);
    assert_eq!(decision.delete_pods.len(), 1);
}

#[test]
fn a_job_that_has_started_is_not_validated_again() {
    let mut job = started_on(OLD_IMAGE);
    job.spec.job.steps.clear();
    assert!(job.spec.validate_for_cluster().is_err());
    assert_eq!(
        decide(&job, &all_running(), at(5)).status.phase,
        Phase::Running
    );
}

#[test]
fn a_duration_is_shown_once_it_is_final_and_ends_with_the_master() {
    let mut job = job();
    let running_status = decide(&job, &all_running(), at(3)).status;
    assert_eq!(running_status.summary.duration, "");

    job.status = Some(running_status);
    let report = Some(Report::Finished(Box::default()));
    let master = PodView {
        state: State::Exited { report, at: at(13) },
        ..running(Role::Master)
    };
    let noticed_late = decide(&job, &observed(vec![master]), at(500));
    assert_eq!(noticed_late.status.summary.duration, "10s");
    assert_eq!(noticed_late.delete_pods, []);
}

#[test]
fn a_queued_job_gets_its_finalizer_before_its_pods() {
    let mut job = queued_job();
    let history = job.status.as_mut().unwrap().pods.as_mut().unwrap();
    history.master_has_run = false;
    assert_eq!(decide(&job, &in_group(vec![]), at(0)).create_pods.len(), 2);
    job.metadata.finalizers = None;
    let decision = decide(&job, &in_group(vec![]), at(0));
    assert!(decision.needs_finalizer);
    assert_eq!(decision.create_pods, []);
}

#[test]
fn a_deleted_member_of_a_group_is_replaced_once_kueue_stops_counting_it() {
    for (phase, is_scheduled, replacements) in [
        (PodPhase::Active, true, 0),
        (PodPhase::Succeeded, true, 0),
        (PodPhase::Failed, true, 1),
        (PodPhase::Active, false, 1),
    ] {
        let worker = PodView {
            grace_ends: Some(at(30)),
            phase,
            is_scheduled,
            ..running(Role::Worker)
        };
        let decision = decide(
            &queued_job(),
            &in_group(vec![running(Role::Master), worker]),
            at(1),
        );
        assert_eq!(
            decision.create_pods.len(),
            replacements,
            "{phase:?} {is_scheduled}"
        );
        assert_eq!(decision.close_groups_of, []);
    }
}

#[test]
fn a_new_master_whose_workers_have_all_succeeded_gets_a_new_group() {
    let first = in_group(vec![running(Role::Master), released_worker()]);
    assert!(!decide(&queued_job(), &first, at(20)).delete_service);

    let new_master = PodView {
        created: at(15),
        ..running(Role::Master)
    };
    let second = in_group(vec![new_master, released_worker()]);
    let decision = decide(&queued_job(), &second, at(20));
    assert!(decision.delete_service);
    assert_eq!(decision.close_groups_of, second.pods);
}
