//! Measures the master at the scale of the MapReduce paper.

use std::time::Duration;

use crate::scenario::faults::{TimedFault, WorkerFault};
use crate::scenario::plan::{JobPlan, Scenario};
use crate::scenario::recipe::Recipe;
use crate::world::{self, Report};

const MAP_TIME: Duration = Duration::from_secs(20);
const SLOTS: u32 = 2;
const SORT_MAPS: u32 = 15_000;
const SORT_WORKERS: u32 = 1746;
const SEEDS: u32 = 5;

#[test]
#[ignore = "a measurement"]
fn at_the_papers_scale() {
    // First, so that the peak of memory is its own.
    let largest = run(0, job(200_000, 5000, 2000));
    let peak_mib = peak_mib();
    let seconds = largest.master_time.as_secs_f64();
    println!("200,000 maps: {seconds:.1} s in the master, {peak_mib} MiB with the simulator");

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
