//! Runs a check for many seeds, on all cores.

use std::ops::Range;
use std::panic::catch_unwind;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::{env, thread};

use crate::audit::landings::{Landing, Landings};
use crate::world::Report;

/// So many seeds are enough for every kind of fault to land.
const USUAL_SEEDS: u64 = 3000;

/// Fails if a seed does, or if one of the `expected` faults has never landed.
pub fn for_each_seed(check: fn(u64) -> Report, expected: &[Landing]) {
    let seeds = seeds();
    let next = AtomicU64::new(seeds.start);
    let has_failed = AtomicBool::new(false);
    let work = || {
        let mut landings = Landings::default();
        loop {
            let seed = next.fetch_add(1, Ordering::Relaxed);
            if seed >= seeds.end || has_failed.load(Ordering::Relaxed) {
                return landings;
            }
            let Ok(report) = catch_unwind(|| check(seed)) else {
                has_failed.store(true, Ordering::Relaxed);
                panic!("run it again with FIRST_SEED={seed} SEEDS=1 TRACE=1");
            };
            landings.add(&report.landings);
        }
    };
    let mut landings = Landings::default();
    thread::scope(|scope| {
        let cores = thread::available_parallelism().unwrap().get();
        let threads: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        for thread in threads {
            landings.add(&thread.join().expect("each seed passes"));
        }
    });

    if seeds.end - seeds.start >= USUAL_SEEDS {
        for &landing in expected {
            let count = landings.count(landing);
            println!("{count:9} {landing:?}");
            assert!(count > 0, "{landing:?} has never happened");
        }
    }
}

fn seeds() -> Range<u64> {
    let number = |name, default| env::var(name).map_or(default, |text| text.parse().unwrap());
    let first = number("FIRST_SEED", 0);
    first..first + number("SEEDS", USUAL_SEEDS)
}
