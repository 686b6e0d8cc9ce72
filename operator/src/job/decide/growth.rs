//! A job with `maxReplicas` gets extra workers while tasks wait, and loses them when they are idle.
//!
//! Extra workers have the seats after those of `replicas`. Such a seat is filled only on demand, so
//! a lost extra worker is replaced only if tasks still wait.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::SignedDuration;
use mapreduce_job::Demand;
use std::ops::Range;

use super::pass::{Pass, seconds};
use crate::job::view::{PodView, Role, State};

/// A backlog that is gone sooner would not wait for a new pod.
const LASTING_BACKLOG: SignedDuration = seconds(5);

/// Deletes the extra workers that are not needed, and returns the extra `seats` to fill.
pub fn follow_demand(pass: &mut Pass, live: &[&PodView], seats: Range<u32>) -> Vec<u32> {
    let report = pass.observed.progress.as_ref();
    let demand = report.and_then(|report| report.demand.as_ref());
    // The last report of a master that has gone says nothing of the next one's needs.
    let has_master = live.iter().any(|pod| pod.is_running(Role::Master));
    let Some(demand) = demand.filter(|_| has_master && !seats.is_empty()) else {
        pass.history.backlog_since = None;
        return Vec::new();
    };
    let mut workers = live.to_vec();
    workers.retain(|pod| pod.is(Role::Worker));
    if demand.backlog == 0 {
        pass.history.backlog_since = None;
        for worker in workers {
            if seats.contains(&worker.place.index) && is_spare(worker, demand) {
                pass.delete(worker);
            }
        }
        return Vec::new();
    }
    let since = pass.history.backlog_since.get_or_insert(Time(pass.now)).0;
    if !pass.has_reached(since + LASTING_BACKLOG) {
        return Vec::new();
    }
    let is_free = |seat: &u32| !workers.iter().any(|pod| pod.place.index == *seat);
    let count = additions(&workers, demand.backlog);
    seats.filter(is_free).take(count).collect()
}

/// One that has yet to start is spare once any worker is idle.
fn is_spare(worker: &PodView, demand: &Demand) -> bool {
    if worker.has_started() {
        demand.idle_workers.contains(&worker.name)
    } else {
        !demand.idle_workers.is_empty()
    }
}

/// How many more workers to ask for.
///
/// No more may be starting than are running. So their number doubles each time that new ones have
/// come up, and a full cluster is not flooded with pods that cannot be scheduled.
fn additions(workers: &[&PodView], backlog: u64) -> usize {
    let slots = workers.iter().map(|pod| pod.slots).max().unwrap_or(1);
    let missing = backlog.div_ceil(slots.into()) as usize;
    let running = workers.iter().filter(|pod| pod.state == State::Running);
    let starting = workers.iter().filter(|pod| !pod.has_started());
    let may_be_starting = running.count().max(1);
    missing
        .min(may_be_starting)
        .saturating_sub(starting.count())
}
