//! Workers that leave, and who is to blame.

use mapreduce_protocol::{Fault, Running, TaskError, TaskId, digest_share};

use super::{Bench, MINUTE, SECOND, map_output, part, schedule};

#[test]
fn a_lost_worker_counts_against_its_task_only_once_it_is_reported() {
    let mut bench = Bench::new(0, schedule(1, 0));
    for worker in 1..=20 {
        bench.join(worker, vec![]);
        bench.lose(worker);
    }
    for worker in [1, 1, 1, 2, 3, 4, 5, 6] {
        assert_eq!(bench.end, None);
        let name = format!("worker-{worker}");
        bench.scheduler.handle_failure(bench.now, &name, "evicted");
        bench.poll();
    }
    let (message, task) = bench.failure();
    assert!(message.ends_with("worker-6 was lost: evicted"), "{message}");
    assert_eq!(task, Some(TaskId::map(0)));
}

#[test]
fn an_eviction_that_looks_like_a_drain_counts_once_it_is_reported() {
    let mut bench = Bench::new(0, schedule(1, 0));
    for worker in 1..=6 {
        assert_eq!(bench.end, None);
        bench.join(worker, vec![]);
        bench.scheduler.handle_drain(bench.now, worker, 2 * SECOND);
        bench.pass(2 * SECOND);
        assert_eq!(bench.released.last(), Some(&worker));
        let name = format!("worker-{worker}");
        bench.scheduler.handle_failure(bench.now, &name, "evicted");
        bench.poll();
    }
    assert!(bench.failure().0.contains("stopped 6 times"));
}

#[test]
fn a_drained_worker_serves_its_output_until_that_is_stored() {
    let mut bench = Bench::new(0, schedule(2, 1));
    bench.join(1, vec![]);
    bench.scheduler.handle_drain(bench.now, 1, MINUTE);
    bench.report(map_output(5));
    bench.pass(SECOND);
    assert!(bench.started.is_empty(), "it takes no new task");

    let outage = TaskError::new(Fault::StoreUnavailable, "503");
    bench.answer_pack_request(Err(outage));
    bench.pass(2 * SECOND);
    assert!(bench.released.is_empty() && bench.published[&0].stored.is_none());

    bench.write_pack();
    bench.pass(SECOND);
    assert!(bench.released == [1] && bench.published[&0].stored.is_some());
    bench.join(2, vec![]);
    assert_eq!(bench.report(map_output(6)), TaskId::map(1));
    bench.report(Ok(part(digest_share(0, 5) ^ digest_share(1, 6), 0)));
    assert!(bench.finished().stored.is_empty());
}

#[test]
fn an_attempt_that_cannot_finish_in_time_starts_elsewhere_at_once() {
    let is_cancelled = |progress| {
        let mut bench = Bench::new(0, schedule(1, 0));
        bench.join(1, vec![]);
        bench.pass(MINUTE);
        let report = Running {
            attempt: bench.started[0].1.attempt,
            progress,
            ..Running::default()
        };
        bench.scheduler.handle_heartbeat(bench.now, 1, &[report]);
        bench.scheduler.handle_drain(bench.now, 1, 30 * SECOND);
        bench.pass(SECOND);
        !bench.cancelled.is_empty()
    };
    assert!(is_cancelled(0.5));
    assert!(!is_cancelled(0.8));
}

#[test]
fn a_job_that_only_ever_loses_its_workers_ends_but_not_while_a_task_survives() {
    let has_ended = |survivors| {
        let mut bench = Bench::new(0, schedule(2, 0));
        for worker in 0..survivors {
            bench.join(worker, vec![]);
        }
        for worker in 1..40 {
            bench.join(worker, vec![]);
            bench.pass(MINUTE);
            bench.lose(worker);
        }
        bench.end.is_some()
    };
    assert!(has_ended(0));
    assert!(!has_ended(1));
}
