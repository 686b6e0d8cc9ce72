//! Measures the master at the scale of the MapReduce paper.

use std::time::Duration;

use crate::audit::landings::Landing;
use crate::scenario::faults::{TimedFault, WorkerFault};
use crate::scenario::plan::{JobPlan, Scenario};
use crate::scenario::recipe::Recipe;
use crate::world::{self, Report};

const MAP_TIME: Duration = Duration::from_secs(20);
const SLOTS: u32 = 2;
const SORT_MAPS: u32 = 15_000;
const SORT_WORKERS: u32 = 1746;
const SEEDS: u32 = 5;
/// Longer than the sort takes.
const DRAIN_MINUTES: u32 = 15;

#[test]
#[ignore = "a measurement"]
fn at_the_papers_scale() {
    // First, so that the peak of memory is its own.
    let largest = run(0, job(200_000, 5000, 2000));
    let journal_mib = largest.journal_bytes >> 20;
    let peak_mib = peak_mib() - journal_mib;
    let seconds = largest.master_time.as_secs_f64();
    println!(
        "200,000 maps: {seconds:.1} s in the master, {peak_mib} MiB with the simulated workers, \
         and {journal_mib} MiB of journal in the store"
    );

    let sort = job(SORT_MAPS, 4000, SORT_WORKERS);
    let clean = mean(&sort).seconds;
    let killed = mean(&with_200_workers_killed(sort.clone())).seconds;
    let cost = killed / clean - 1.0;
    println!(
        "sort: {clean:.0} s; {killed:.0} s with 200 workers killed ({:+.1}%)",
        cost * 100.0
    );

    let mut with_stragglers = sort;
    with_stragglers.slow_every = Some(100);
    let backed = mean(&with_stragglers);
    with_stragglers.backups = false;
    let slow = mean(&with_stragglers);
    let removed = (slow.seconds - backed.seconds) / (slow.seconds - clean);
    let extra = backed.work / slow.work - 1.0;
    println!(
        "stragglers: {:.0} s; {:.0} s with backups, \
         which remove {:.1}% of the delay for {:+.1}% work",
        slow.seconds,
        backed.seconds,
        removed * 100.0,
        extra * 100.0
    );

    assert!(peak_mib < 256);
    assert!(largest.master_time < Duration::from_secs(20));
    assert!(cost <= 0.025);
    assert!(removed >= 0.9);
    assert!(extra <= 0.03);
}

#[test]
#[ignore = "a measurement"]
fn on_spot_nodes_at_the_papers_scale() {
    let sort = job(SORT_MAPS, 4000, SORT_WORKERS);
    let clean = run(0, sort.clone());
    let drained = run(0, with_a_tenth_drained_each_minute(sort));
    let drains = drained.landings.count(Landing::WorkerDrained);
    let extra = drained.work / clean.work - 1.0;
    println!(
        "sort: {:.0} s; {:.0} s with {drains} drains, for {:+.1}% work; {} maps finished",
        clean.seconds,
        drained.seconds,
        extra * 100.0,
        drained.finished_maps
    );

    assert!(drained.seconds < DRAIN_MINUTES as f64 * 60.0);
    assert!(drains as f64 > 0.09 * f64::from(SORT_WORKERS) * clean.seconds / 60.0);
    assert_eq!(drained.finished_maps, SORT_MAPS);
    assert!(extra <= 0.15);
}

/// The drains are spread evenly over time, and strike workers at random.
fn with_a_tenth_drained_each_minute(mut sort: JobPlan) -> JobPlan {
    let drain = WorkerFault::Drain {
        notice: Duration::from_secs(30),
        replaced_after: Duration::from_secs(30),
    };
    let mut rng = fastrand::Rng::with_seed(0);
    let each_minute = SORT_WORKERS.div_ceil(10);
    for minute in 0..DRAIN_MINUTES {
        let victims = rng.choose_multiple(0..sort.workers, each_minute as usize);
        for (nth, victim) in (minute * each_minute..).zip(victims) {
            let time = Duration::from_secs(60) * nth / each_minute;
            let fault = TimedFault::Worker(victim, drain);
            sort.timed_faults.push((time, fault));
        }
    }
    sort
}

fn job(maps: u32, reduces: u32, workers: u32) -> JobPlan {
    JobPlan {
        workers: workers as usize,
        slots: SLOTS,
        map_time: MAP_TIME,
        reduce_time: Duration::from_secs(100),
        ..JobPlan::new(Recipe::of_size(maps, reduces))
    }
}

fn with_200_workers_killed(mut sort: JobPlan) -> JobPlan {
    let halfway_through_maps = MAP_TIME * SORT_MAPS / (SORT_WORKERS * SLOTS) / 2;
    let kill = WorkerFault::Kill(Duration::from_secs(10));
    for victim in 0..200 {
        let fault = TimedFault::Worker(victim * 8, kill);
        sort.timed_faults.push((halfway_through_maps, fault));
    }
    sort
}

fn run(seed: u64, job: JobPlan) -> Report {
    world::run(&Scenario {
        carries_records: false,
        ..Scenario::of_job(seed, job)
    })
}

/// The mean time and work over some seeds.
fn mean(job: &JobPlan) -> Report {
    let mut mean = Report::default();
    for seed in 0..SEEDS {
        let report = run(seed.into(), job.clone());
        mean.seconds += report.seconds / f64::from(SEEDS);
        mean.work += report.work / f64::from(SEEDS);
    }
    mean
}

fn peak_mib() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let (_, rest) = status.split_once("VmHWM:").unwrap();
    let kib: u64 = rest.split_whitespace().next().unwrap().parse().unwrap();
    kib >> 10
}
