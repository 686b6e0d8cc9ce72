//! Matches queued tasks with free slots, near their data first.

use mapreduce_protocol::{FileRange, Phase, Placement, TaskId, Work};
use std::collections::BTreeSet;
use std::time::Duration;

use super::dispatcher::Dispatcher;
use super::interface::{Command, WorkerId};
use super::phase::PHASES;
use super::pool::{Pool, Worker};
use super::queue::homes;

/// How long a new master waits for the workers that the journal names.
const REUNION: Duration = Duration::from_secs(12);
/// How long a worker is idle before it takes a map whose data is on another node in its zone.
const ZONE_WAIT: Duration = Duration::from_secs(2);
/// How long it is idle before it takes any map.
const ANY_WAIT: Duration = Duration::from_secs(4);
/// How long a retry waits for a worker other than the one that it failed on.
const ELSEWHERE_WAIT: Duration = Duration::from_millis(300);
/// How long maps must have run before fetching beside them beats waiting for the best worker.
const FETCH_AHEAD: Duration = Duration::from_secs(2);

/// A piece of the task's input that lies only on nodes that have no worker.
pub fn unreadable<'a>(work: &'a Work, pool: &Pool) -> Option<&'a FileRange> {
    let pieces = work.pieces().into_iter();
    let mut ranges = pieces.filter_map(|piece| piece.file_range());
    ranges.find(|range| match &range.placement {
        Placement::Nodes(nodes) => !nodes.iter().any(|node| pool.serves(node)),
        Placement::Store | Placement::Cached(_) => false,
    })
}

struct Match {
    worker: WorkerId,
    task: TaskId,
}

impl Dispatcher<'_> {
    /// Starts every task that can start now.
    pub fn assign(&mut self) {
        self.revive_maps();
        let awaits_workers = !self.batch.schedule.awaited.is_empty();
        if awaits_workers && self.now < self.batch.began + REUNION {
            return;
        }
        for phase in PHASES {
            // Reduces start with the first finished map, by when most workers have joined.
            if phase == Phase::Reduce && self.batch.completed.maps == 0 {
                continue;
            }
            let mut passed_over = BTreeSet::new();
            while let Some(Match { worker, task }) = self.next_match(phase, &mut passed_over) {
                let task = self.new_attempt(worker, task);
                self.emit(Command::Run {
                    worker,
                    task,
                    backup: false,
                });
            }
        }
    }

    /// The least busy worker that can take a task. Those that can take none join `passed_over`.
    fn next_match(&self, phase: Phase, passed_over: &mut BTreeSet<WorkerId>) -> Option<Match> {
        if self.batch.queue.count(phase) == 0 {
            return None;
        }
        for id in self.pool.free(phase) {
            let worker = &self.pool[id];
            if !passed_over.contains(&id) {
                let task = match phase {
                    Phase::Map => self.pick_map(worker),
                    Phase::Reduce => self.pick_reduce(worker),
                };
                if let Some(task) = task {
                    return Some(Match { worker: id, task });
                }
                passed_over.insert(id);
            }
            // The workers after this one are busier still, or slow.
            if phase == Phase::Reduce && !worker.is_slow && !self.takes_reduce(worker) {
                return None;
            }
        }
        None
    }

    /// The last reduces go to whoever is free first, and do not queue behind another reduce.
    /// But if every slot will get two anyway, the second can fetch while maps run.
    fn takes_reduce(&self, worker: &Worker) -> bool {
        let slots = self.pool.slots();
        let many_are_queued = self.batch.queue.count(Phase::Reduce) > slots;
        let maps_go_on =
            !self.batch.all_done(Phase::Map) && self.now > self.batch.began + FETCH_AHEAD;
        let fetches_ahead = maps_go_on && self.batch.tasks.reduces.len() >= 2 * slots;
        worker.has_free_slot(Phase::Reduce) || many_are_queued || fetches_ahead
    }

    fn pick_reduce(&self, worker: &Worker) -> Option<TaskId> {
        if !self.takes_reduce(worker) {
            return None;
        }
        let mut reduces = self.batch.queue.homeless(Phase::Reduce);
        reduces.find(|&task| self.fits(worker, task))
    }

    fn pick_map(&self, worker: &Worker) -> Option<TaskId> {
        let queue = &self.batch.queue;
        let at_home = queue.at_home_on(&worker.hello.node);
        let mut nearby = at_home.chain(queue.homeless(Phase::Map));
        nearby
            .find(|&task| self.fits(worker, task))
            .or_else(|| self.pick_remote_map(worker))
    }

    /// A map of another node, for a worker that has been idle for a while.
    fn pick_remote_map(&self, worker: &Worker) -> Option<TaskId> {
        let idle = self.now.saturating_sub(worker.busy_at);
        if idle < ZONE_WAIT {
            return None;
        }
        let is_in_zone = |node: &String| {
            let mut others = self.pool.on_node(node);
            others.any(|other| other.hello.zone == worker.hello.zone)
        };
        let may_move = |work: &Work| {
            work.node().is_none() && (idle >= ANY_WAIT || homes(work).iter().any(is_in_zone))
        };
        // The homes' own workers take maps from the front.
        let mut maps = self.batch.queue.homed().rev();
        maps.find(|&task| may_move(self.batch.work(task)) && self.fits(worker, task))
    }

    /// Whether a worker that has room may start this task now.
    pub fn fits(&self, worker: &Worker, task: TaskId) -> bool {
        self.now >= worker.barred_until
            && self.is_due(worker, task)
            && self.may_share(worker, task)
            && unreadable(self.batch.work(task), self.pool).is_none()
    }

    /// Whether the delay after the task's last error is over.
    fn is_due(&self, worker: &Worker, task: TaskId) -> bool {
        let Some(trouble) = &self.batch.task(task).trouble else {
            return true;
        };
        let mut due_at = trouble.not_before;
        if trouble.failed_on == worker.hello.name && self.pool.count() > 1 {
            due_at += ELSEWHERE_WAIT;
        }
        self.now >= due_at
    }

    /// Whether neither the task nor one that runs on the worker must have the worker to itself.
    fn may_share(&self, worker: &Worker, task: TaskId) -> bool {
        let must_run_alone = self.batch.task(task).must_run_alone();
        let running = worker.attempts.iter().map(|id| &self.batch.attempts[id]);
        // Reduces that still fetch hold no slot, and may be waiting for this very map.
        let mut rivals = running.filter(|other| task.is_reduce() || !other.is_fetching());
        !rivals.any(|other| must_run_alone || other.is_alone)
    }
}
