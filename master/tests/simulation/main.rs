//! Drives the real scheduler and journal through simulated workers, networks and stores.
//!
//! `SEEDS=100000 cargo test --release --test simulation` runs more seeds, `FIRST_SEED=N SEEDS=1` just one,
//! and `-- --ignored --nocapture` prints the figures at the paper's scale.

mod store;
mod worker;
mod world;

use std::panic::catch_unwind;
use std::time::Duration;

use world::{Fault, Setup, World};

fn number(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

fn for_each_seed(check: fn(u64)) {
    let first = number("FIRST_SEED", 0);
    for seed in first..first + number("SEEDS", 3000) {
        assert!(
            catch_unwind(|| check(seed)).is_ok(),
            "run it again with FIRST_SEED={seed} SEEDS=1"
        );
    }
}

fn small(seed: u64) -> (Setup, fastrand::Rng) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let setup = Setup {
        seed,
        maps: rng.u32(1..20),
        reduces: rng.u32(0..7),
        workers: rng.usize(1..6),
        slots: rng.u32(1..3),
        seconds: [rng.f64() * 8.0 + 0.1, rng.f64() * 8.0 + 0.1],
        backups: true,
        follows_fetches: true,
        ..Setup::default()
    };
    (setup, rng)
}

fn sometime(rng: &mut fastrand::Rng) -> Duration {
    Duration::from_millis(rng.u64(..40_000))
}

/// [`World::run`] checks promises 1, 3 and 5: the job ends, with all parts made from the same map outputs, each counted once.
#[test]
fn any_faults_give_one_answer() {
    for_each_seed(|seed| {
        let (mut setup, mut rng) = small(seed);
        (setup.random_maps, setup.lossy_store) = (rng.bool(), rng.bool());
        for _ in 0..rng.usize(1..6) {
            let (worker, time) = (
                rng.usize(..setup.workers),
                sometime(&mut rng) / rng.u32(1..20),
            );
            let fault = match rng.u8(..9) {
                0 => Fault::Kill(worker, time),
                1 => Fault::Restart(worker, time),
                2 => Fault::Cut(worker, time),
                3 => Fault::Hang(worker),
                4 => Fault::Damage(worker),
                5 => Fault::Isolate(worker, time),
                6 => Fault::FailAttempt(worker),
                7 => Fault::KillMaster(time),
                _ => Fault::StallMaster(time),
            };
            setup.faults.push((sometime(&mut rng), fault));
        }
        World::run(&setup);
    });
}

#[test]
fn with_no_worker_fault_each_task_runs_once_however_many_masters_die() {
    for_each_seed(|seed| {
        let (mut setup, mut rng) = small(seed);
        // Apart, so that each master has heard of its workers before it dies.
        setup.faults = (0..rng.u32(0..3))
            .map(|nth| {
                (
                    Duration::from_secs(15) * nth + sometime(&mut rng) / 8 + Duration::from_secs(1),
                    Fault::KillMaster(sometime(&mut rng) / 8),
                )
            })
            .collect();
        assert_eq!(World::run(&setup).runs, setup.maps + setup.reduces);
    });
}

#[test]
fn a_lost_map_that_nothing_needs_does_not_run_again() {
    let setup = Setup {
        maps: 8,
        reduces: 1,
        workers: 2,
        slots: 1,
        seconds: [1.0, 100.0],
        follows_fetches: true,
        ..Setup::default()
    };
    let runs = |worker| {
        World::run(&Setup {
            faults: vec![(
                Duration::from_secs(30),
                Fault::Kill(worker, Duration::from_secs(1)),
            )],
            ..setup.clone()
        })
        .runs
    };
    assert_eq!(runs(0).min(runs(1)), 9);
}

fn paper(maps: u32, reduces: u32, workers: usize) -> Setup {
    Setup {
        maps,
        reduces,
        workers,
        slots: 2,
        seconds: [20.0, 100.0],
        backups: true,
        ..Setup::default()
    }
}

#[test]
#[ignore = "a measurement"]
fn at_the_papers_scale() {
    let largest = World::run(&paper(200_000, 5000, 2000));
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let peak: u64 = status
        .split_once("VmHWM:")
        .unwrap()
        .1
        .split_whitespace()
        .next()
        .unwrap()
        .parse()
        .unwrap();
    println!(
        "200,000 maps: {:.1} s in the master, {} MiB with the simulator",
        largest.master_time.as_secs_f64(),
        peak >> 10
    );

    let sort = paper(15_000, 4000, 1746);
    let mean = |setup: &dyn Fn(Setup) -> Setup| {
        let runs: Vec<_> = (0..5)
            .map(|seed| {
                World::run(&setup(Setup {
                    seed,
                    ..sort.clone()
                }))
            })
            .collect();
        (
            runs.iter().map(|run| run.seconds).sum::<f64>() / 5.0,
            runs.iter().map(|run| run.work).sum::<f64>() / 5.0,
        )
    };
    let (clean, _) = mean(&|setup| setup);
    let halfway = Duration::from_secs_f64(15_000.0 * 20.0 / (1746.0 * 2.0) / 2.0);
    let (killed, _) = mean(&|setup| Setup {
        faults: (0..200)
            .map(|worker| (halfway, Fault::Kill(worker * 8, Duration::from_secs(10))))
            .collect(),
        ..setup
    });
    let (slow, slow_work) = mean(&|setup| Setup {
        slow_every: Some(100),
        backups: false,
        ..setup
    });
    let (backed, backed_work) = mean(&|setup| Setup {
        slow_every: Some(100),
        ..setup
    });
    let (cost, removed, extra) = (
        killed / clean - 1.0,
        (slow - backed) / (slow - clean),
        backed_work / slow_work - 1.0,
    );
    println!(
        "sort: {clean:.0} s; {killed:.0} s with 200 workers killed ({:+.1}%)",
        cost * 100.0
    );
    println!(
        "stragglers: {slow:.0} s; {backed:.0} s with backups, which remove {:.1}% of the delay for {:+.1}% work",
        removed * 100.0,
        extra * 100.0
    );
    assert!(peak < 256 << 10 && largest.master_time < Duration::from_secs(20));
    assert!(cost <= 0.025 && removed >= 0.9 && extra <= 0.03);
}
