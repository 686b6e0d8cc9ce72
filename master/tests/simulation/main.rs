//! Runs the shipped master through whole jobs, with simulated workers, networks, stores and clocks.
//!
//! A seed gives a `scenario`. The `world` plays it against a simulated `store`, and its workers
//! carry real records through small `programs`. After each change to the store, the `audit`
//! compares the output with a sequential reference.
//!
//! ```text
//! cargo test --release --workspace --test simulation
//! ```
//!
//! `SEEDS=100000` runs more seeds. `FIRST_SEED=N SEEDS=1 TRACE=1` tells the story of one.
//! `-- --nocapture` shows how often each fault landed, and with `--ignored` the figures at the
//! paper's scale.

mod audit;
mod paper;
mod programs;
mod scenario;
mod seeds;
mod store;
mod world;

use std::time::Duration;

use audit::landings::Landing;
use scenario::faults::{TimedFault, WorkerFault};
use scenario::plan::{JobPlan, Scenario};
use scenario::{random, recipe::Recipe};
use seeds::for_each_seed;

#[test]
fn whole_jobs_leave_the_right_output_whatever_befalls_their_masters() {
    for_each_seed(|seed| world::run(&random::whole_jobs(seed)), Landing::ALL);
}

#[test]
fn a_late_request_of_a_commit_does_no_harm() {
    let expected = [
        Landing::HeldChangeApplied,
        Landing::HeldChangeOfDeadMasterArrived,
        Landing::FenceRefused,
        Landing::MasterKilledInCommit,
        Landing::MasterFrozenInCommit,
        Landing::SameBytesWrittenAgain,
        Landing::LostCommitReplaced,
    ];
    let check = |seed| world::run(&random::troubled_commit(seed));
    for_each_seed(check, &expected);
}

#[test]
fn any_faults_of_workers_give_one_answer() {
    let expected = [
        Landing::MasterKilled,
        Landing::WorkerKilled,
        Landing::WorkerRestarted,
        Landing::WorkerEvicted,
        Landing::WorkerDrained,
        Landing::DrainRanOutOfTime,
        Landing::SuspendedWithNotice,
        Landing::PackRead,
        Landing::PackFoundMissing,
        Landing::WorkerCutOff,
        Landing::FetchBlocked,
        Landing::AttemptHung,
        Landing::MapOutputDamaged,
        Landing::AttemptFailed,
    ];
    let check = |seed| world::run(&random::troubled_workers(seed));
    for_each_seed(check, &expected);
}

#[test]
fn with_no_worker_fault_each_task_runs_once_however_many_masters_die() {
    let check = |seed| {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let maps = rng.u32(1..20);
        let reduces = rng.u32(0..7);
        let mut job = random::long_step(rng, Recipe::of_size(maps, reduces));
        // Apart, so that each master has heard of its workers before it dies.
        for nth in 0..rng.u64(0..3) {
            let time = Duration::from_secs(1 + 15 * nth) + random::up_to(rng, 5.0);
            job.timed_faults.push((time, TimedFault::KillMaster));
        }
        let report = world::run(&Scenario::of_job(seed, job));
        assert_eq!(report.attempts, maps + reduces);
        report
    };
    for_each_seed(check, &[Landing::MasterKilled]);
}

#[test]
fn no_finished_map_runs_again_however_often_workers_drain_or_the_job_is_suspended() {
    let check = |seed| {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let maps = rng.u32(1..20);
        let reduces = rng.u32(1..7);
        let mut job = random::long_step(rng, Recipe::of_size(maps, reduces));
        // Two attempts that race may both finish.
        job.backups = false;
        job.random_maps = rng.bool();
        for _ in 0..rng.usize(1..20) {
            let notice = Duration::from_secs(10) + random::up_to(rng, 20.0);
            let replaced_after = random::up_to(rng, 10.0);
            let drain = WorkerFault::Drain {
                notice,
                replaced_after,
            };
            let fault = match rng.u8(..8) {
                0 => TimedFault::Suspend(notice),
                _ => TimedFault::Worker(rng.usize(..job.workers), drain),
            };
            job.timed_faults.push((random::up_to(rng, 60.0), fault));
        }
        let report = world::run(&Scenario::of_job(seed, job));
        assert_eq!(report.finished_maps, maps);
        report
    };
    let expected = [
        Landing::WorkerDrained,
        Landing::SuspendedWithNotice,
        Landing::PackRead,
    ];
    for_each_seed(check, &expected);
}

#[test]
fn a_lost_map_that_nothing_needs_does_not_run_again() {
    let attempts_if_killed = |worker| {
        let kill = TimedFault::Worker(worker, WorkerFault::Kill(Duration::from_secs(1)));
        let job = JobPlan {
            slots: 1,
            map_time: Duration::from_secs(1),
            reduce_time: Duration::from_secs(100),
            backups: false,
            timed_faults: vec![(Duration::from_secs(15), kill)],
            ..JobPlan::new(Recipe::of_size(8, 1))
        };
        let report = world::run(&Scenario::of_job(0, job));
        assert_eq!(report.landings.count(Landing::WorkerKilled), 1);
        report.attempts
    };
    // One of the two workers runs the reduce, which has fetched all that the other one holds.
    assert_eq!(attempts_if_killed(0).min(attempts_if_killed(1)), 9);
}

#[test]
fn a_seed_always_tells_the_same_story() {
    for seed in 0..100 {
        let scenario = random::whole_jobs(seed);
        let first = world::run(&scenario);
        let second = world::run(&scenario);
        assert_eq!(first.events, second.events, "seed {seed}");
        assert_eq!(first.seconds, second.seconds, "seed {seed}");
        assert_eq!(first.landings, second.landings, "seed {seed}");
    }
}
