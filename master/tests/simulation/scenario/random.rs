//! Makes up scenarios from seeds.

use fastrand::Rng;
use std::time::Duration;

use super::faults::{Fault, Milestone, RequestFault, Sequel, TimedFault, WorkerFault};
use super::plan::{Cue, JobPlan, Launcher, Scenario, Start};
use super::recipe::{Data, Input, RECORD_BYTES, Recipe, Shuffle, Step};
use crate::store::state::StoreKind;

/// Up to three jobs of any shape on one output, with faults of all kinds.
pub fn whole_jobs(seed: u64) -> Scenario {
    let rng = &mut Rng::with_seed(seed);
    let store = store(rng);
    let mut jobs = Vec::new();
    if !one_in(rng, 4) {
        // It leaves an output for the others to replace.
        jobs.push(JobPlan::new(recipe(rng, 1)));
    }
    let mut main_job = troubled_job(rng, store);
    if rng.bool() {
        let mut rival = troubled_job(rng, store);
        rival.request_faults.truncate(rng.usize(..3));
        rival.start = Start {
            cue: pick(rng, [Cue::Submitted, Cue::Struck, Cue::Struck, Cue::Ended]),
            delay: pause(rng),
        };
        if one_in(rng, 3) {
            // It writes the same bytes as another job, so its parts have the same ETags.
            let twin = rng.choice(&jobs).unwrap_or(&main_job);
            rival.recipe = twin.recipe.clone();
            rival.random_maps = false;
        }
        jobs.extend([main_job, rival]);
    } else {
        main_job.replaces = !jobs.is_empty() || rng.bool();
        jobs.push(main_job);
    }
    Scenario {
        seed,
        store,
        latency: Duration::from_millis(pick(rng, [1, 10, 100])),
        has_long_journal: one_in(rng, 10),
        carries_records: true,
        jobs,
    }
}

/// Three quick jobs in a row. The second meets faults in close succession, inside its commit.
///
/// A late request can do harm only within a fence's few seconds, which [`whole_jobs`] seldom hits.
pub fn troubled_commit(seed: u64) -> Scenario {
    let rng = &mut Rng::with_seed(seed);
    let mut jobs: Vec<_> = (0..3).map(|_| JobPlan::new(recipe(rng, 1))).collect();
    if rng.bool() {
        jobs[2].recipe = jobs[0].recipe.clone();
    }
    jobs[1].restart_delay = up_to(rng, 1.0);
    let first = RequestFault {
        after: Milestone::Dismissal,
        requests: rng.u32(..16),
        fault: brief_fault(rng),
    };
    jobs[1].request_faults.push(first);
    for _ in 0..rng.usize(..3) {
        jobs[1].request_faults.push(RequestFault {
            after: Milestone::Start,
            requests: rng.u32(..3),
            fault: brief_fault(rng),
        });
    }
    Scenario {
        seed,
        store: StoreKind::Bucket {
            checks_deletes: one_in(rng, 4),
        },
        latency: Duration::from_millis(2),
        has_long_journal: false,
        carries_records: true,
        jobs,
    }
}

fn brief_fault(rng: &mut Rng) -> Fault {
    let sequels = [Sequel::Nothing, Sequel::Killed(up_to(rng, 0.1))];
    match rng.u8(..10) {
        0 => Fault::Kill,
        1 => Fault::DropUploads,
        2 => Fault::Deadline,
        3..5 => Fault::Freeze {
            lasts: up_to(rng, 15.0),
            stops_clock: one_in(rng, 3),
            sequel: Sequel::Nothing,
        },
        _ => Fault::Cut {
            lasts: up_to(rng, 0.01),
            lag: up_to(rng, 15.0),
            times_out: true,
            sequel: pick(rng, sequels),
        },
    }
}

/// A job of one step, whose tasks take seconds.
pub fn long_step(rng: &mut Rng, recipe: Recipe) -> JobPlan {
    JobPlan {
        workers: rng.usize(1..6),
        slots: rng.u32(1..3),
        map_time: Duration::from_millis(rng.u64(100..8100)),
        reduce_time: Duration::from_millis(rng.u64(100..8100)),
        ..JobPlan::new(recipe)
    }
}

/// A [`long_step`] whose workers meet faults, and whose master may be killed.
pub fn troubled_workers(seed: u64) -> Scenario {
    let rng = &mut Rng::with_seed(seed);
    let recipe = Recipe::of_size(rng.u32(1..20), rng.u32(0..7));
    let mut job = long_step(rng, recipe);
    job.random_maps = rng.bool();
    for _ in 0..rng.usize(1..6) {
        let fault = if one_in(rng, 5) {
            TimedFault::KillMaster
        } else {
            worker_fault(rng, job.workers)
        };
        job.timed_faults.push((up_to(rng, 40.0), fault));
    }
    if one_in(rng, 3) {
        suspend_and_spoil(rng, &mut job, 40.0);
    }
    Scenario {
        store: store(rng),
        ..Scenario::of_job(seed, job)
    }
}

pub fn up_to(rng: &mut Rng, seconds: f64) -> Duration {
    Duration::from_secs_f64(rng.f64() * seconds)
}

fn store(rng: &mut Rng) -> StoreKind {
    if one_in(rng, 4) {
        return StoreKind::FileSystem;
    }
    StoreKind::Bucket {
        checks_deletes: rng.bool(),
    }
}

fn troubled_job(rng: &mut Rng, store: StoreKind) -> JobPlan {
    // Mostly so quick that a whole job fits into the life of another's fence.
    let task_seconds = pick(rng, [0.02, 0.02, 0.2, 2.0]);
    let steps = rng.usize(1..4);
    let mut job = JobPlan {
        restart_delay: pause(rng),
        workers: rng.usize(1..4),
        slots: rng.u32(1..3),
        map_time: up_to(rng, task_seconds) + Duration::from_millis(1),
        reduce_time: up_to(rng, task_seconds) + Duration::from_millis(1),
        random_maps: one_in(rng, 3),
        ..JobPlan::new(recipe(rng, steps))
    };
    if one_in(rng, 3) {
        job.launcher = Launcher::User {
            asks_to_resume: rng.bool(),
        };
    }
    for _ in 0..rng.usize(1..4) {
        job.request_faults.push(request_fault(rng, store));
    }
    for _ in 0..pick(rng, [0, 0, 1, 2]) {
        let time = up_to(rng, task_seconds * 10.0);
        job.timed_faults
            .push((time, worker_fault(rng, job.workers)));
    }
    if job.launcher == Launcher::Operator && one_in(rng, 4) {
        suspend_and_spoil(rng, &mut job, task_seconds * 5.0);
    }
    job
}

/// Suspends a job within so many seconds, and deletes some pack soon after.
fn suspend_and_spoil(rng: &mut Rng, job: &mut JobPlan, seconds: f64) {
    let time = up_to(rng, seconds);
    let suspend = TimedFault::Suspend(pause(rng) * 3);
    job.timed_faults.push((time, suspend));
    job.timed_faults
        .push((time + pause(rng), TimedFault::DeletePack));
}

fn recipe(rng: &mut Rng, steps: usize) -> Recipe {
    let inputs = pick(rng, [1, 1, 2]);
    Recipe {
        inputs: (0..inputs).map(|_| input(rng)).collect(),
        steps: (0..steps).map(|_| step(rng)).collect(),
        runs_users_code: rng.bool(),
    }
}

fn step(rng: &mut Rng) -> Step {
    let parts = rng.u32(1..6);
    Step {
        mark: rng.lowercase(),
        further_input: if one_in(rng, 3) {
            Some(input(rng))
        } else {
            None
        },
        rounds: pick(rng, [1, 1, 1, 1, 2, 3]),
        shuffle: pick(
            rng,
            [Shuffle::None, Shuffle::Hash(parts), Shuffle::Range(parts)],
        ),
        writes_side_files: one_in(rng, 6),
    }
}

fn input(rng: &mut Rng) -> Input {
    if one_in(rng, 6) {
        return Input {
            data: Data::Numbers(rng.u64(..8)),
            split_bytes: rng.u64(2..6),
        };
    }
    Input {
        data: Data::Files {
            files: rng.u32(1..4),
            records: rng.u32(1..4),
        },
        split_bytes: rng.u64(RECORD_BYTES * 3 / 2..RECORD_BYTES * 5),
    }
}

fn request_fault(rng: &mut Rng, store: StoreKind) -> RequestFault {
    let (after, span) = pick(
        rng,
        [
            (Milestone::Start, 20),
            (Milestone::Start, 60),
            (Milestone::Dismissal, 8),
            (Milestone::Dismissal, 20),
            (Milestone::FirstFencedChange, 12),
        ],
    );
    let fault = if store != StoreKind::FileSystem && one_in(rng, 3) {
        network_fault(rng)
    } else {
        fault_of_any_store(rng)
    };
    RequestFault {
        after,
        requests: rng.u32(..span),
        fault,
    }
}

fn network_fault(rng: &mut Rng) -> Fault {
    match rng.u8(..6) {
        0 => Fault::LoseReplies(pause(rng)),
        1 => Fault::Outage(trouble_time(rng)),
        _ => Fault::Cut {
            lasts: trouble_time(rng),
            lag: pause(rng),
            times_out: !one_in(rng, 3),
            sequel: sequel(rng),
        },
    }
}

fn fault_of_any_store(rng: &mut Rng) -> Fault {
    match rng.u8(..20) {
        0..6 => Fault::Kill,
        6..11 => Fault::Freeze {
            lasts: trouble_time(rng),
            stops_clock: one_in(rng, 3),
            sequel: sequel(rng),
        },
        11..14 => Fault::DropUploads,
        14 => Fault::SpoilUpload,
        15 => Fault::Intrude,
        16..18 => Fault::Suspend(trouble_time(rng)),
        18 => Fault::Deadline,
        _ => Fault::Delete,
    }
}

fn sequel(rng: &mut Rng) -> Sequel {
    let delay = pause(rng);
    pick(
        rng,
        [
            Sequel::Nothing,
            Sequel::Killed(delay),
            Sequel::Replaced(delay),
        ],
    )
}

fn worker_fault(rng: &mut Rng, workers: usize) -> TimedFault {
    let time = up_to(rng, 40.0) / rng.u32(1..20);
    let faults = [
        WorkerFault::Kill(time),
        WorkerFault::Evict(time),
        WorkerFault::Restart(time),
        WorkerFault::Drain {
            notice: pause(rng) * 3,
            replaced_after: time,
        },
        WorkerFault::Cut(time),
        WorkerFault::Isolate(time * 10),
        WorkerFault::Hang,
        WorkerFault::Damage,
        WorkerFault::FailAttempt,
    ];
    TimedFault::Worker(rng.usize(..workers), pick(rng, faults))
}

/// From an instant to a little more than a fence's life.
fn pause(rng: &mut Rng) -> Duration {
    let longest = pick(rng, [0.05, 1.0, 12.0]);
    up_to(rng, longest)
}

/// A pause, or more than a lease, or now and then minutes.
fn trouble_time(rng: &mut Rng) -> Duration {
    match rng.u8(..20) {
        0 => up_to(rng, 330.0),
        1..9 => up_to(rng, 50.0),
        _ => pause(rng),
    }
}

fn one_in(rng: &mut Rng, count: u32) -> bool {
    rng.u32(..count) == 0
}

fn pick<T, const N: usize>(rng: &mut Rng, choices: [T; N]) -> T {
    rng.choice(choices).unwrap()
}
