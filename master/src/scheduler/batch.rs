//! All that lasts only as long as one batch. Its size is O(maps + reduces).

use mapreduce_job::TaskCounts;
use mapreduce_protocol::{
    AttemptId, Pack, Phase, Purpose, Running, Staged, Success, TaskId, Totals, Work, digest_share,
};
use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use super::interface::{Finished, Schedule, StoredPack, Time, WorkerId};
use super::phase::PerPhase;
use super::queue::{Queue, homes};
use super::skips::Skips;
use super::task::{Attempt, PackId, Streak, TaskState, Trouble};

#[derive(Default)]
pub struct ActiveBatch {
    /// What was asked for. Its `parts`, `stored` and `skipped` have moved to fields below.
    pub schedule: Schedule,
    pub began: Time,
    /// Whether any input lies on nodes, where it is read through their workers.
    pub has_input_on_nodes: bool,

    pub tasks: PerPhase<Vec<TaskState>>,
    /// How many tasks are done.
    pub completed: PerPhase<usize>,
    pub queue: Queue,
    pub attempts: BTreeMap<AttemptId, Attempt>,
    pub pace: PerPhase<Pace>,

    /// Maps with no output, which run when a reduce needs them.
    pub lost: BTreeSet<u32>,
    /// The digest of the maps that have a result.
    map_digest: u64,
    maps_with_result: usize,
    /// When the latest map finished.
    pub maps_done_at: Time,
    pub broken_links: BTreeMap<Link, LinkFailures>,

    /// Every pack that the batch has known, also those that were lost or replaced.
    pub packs: BTreeMap<PackId, KnownPack>,
    /// The packs that are to be written again without the members that no map uses.
    pub wasteful_packs: BTreeSet<PackId>,
    /// The maps that began finished, and have not run since.
    pub spared_maps: BTreeSet<u32>,
    /// Why the batch has given up storing all maps.
    pub pack_error: Option<String>,
    /// By a worker's name, the tasks that its end has cut short.
    pub suspects: BTreeMap<String, BTreeSet<TaskId>>,

    /// The figures of each task's first result, summed for display.
    pub shown: Totals,
    pub skips: Skips,
    /// The setbacks since a task last got its first result.
    pub setbacks: Option<Streak>,
    /// Since when nothing has been running.
    pub idle_since: Option<Time>,
    /// What the store last said, until a task that met the outage gets past it.
    pub store_error: Option<String>,
    /// Until this time, tasks are held back because the store was unavailable.
    pub store_backoff_until: Time,
}

pub struct KnownPack {
    pub pack: Pack,
    /// The maps that have had their copy in it. Some may have moved on.
    pub maps: Vec<u32>,
}

/// The sums over a phase's finished attempts.
#[derive(Default)]
pub struct Pace {
    pub attempts: u32,
    pub seconds: f64,
    pub bytes: f64,
}

/// The way from a worker that wants map output to the one that has it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    pub fetcher: WorkerId,
    pub holder: WorkerId,
}

impl Link {
    pub fn touches(&self, worker: WorkerId) -> bool {
        self.fetcher == worker || self.holder == worker
    }
}

/// When fetches over a link have failed.
pub struct LinkFailures {
    pub first: Time,
    pub last: Time,
}

fn new_tasks(count: u32) -> Vec<TaskState> {
    (0..count).map(|_| TaskState::default()).collect()
}

impl ActiveBatch {
    pub fn new(now: Time, mut schedule: Schedule) -> Self {
        let is_void = |file: &Staged| schedule.void_attempts.contains(&file.attempt);
        let mut parts = mem::take(&mut schedule.parts);
        parts.retain(|_, success| !success.staged().any(is_void));
        schedule
            .map_totals
            .retain(|_, totals| !totals.side_files.iter().any(is_void));
        for StoredPack { maps, .. } in &mut schedule.stored {
            maps.retain(|map| !map.totals.side_files.iter().any(is_void));
        }

        let mut batch = Self {
            began: now,
            has_input_on_nodes: schedule.maps.iter().any(|work| !homes(work).is_empty()),
            tasks: PerPhase {
                maps: new_tasks(schedule.batch.maps),
                reduces: new_tasks(schedule.batch.reduces),
            },
            queue: Queue::new(&schedule.maps),
            skips: Skips::starting_with(&mem::take(&mut schedule.skipped)),
            schedule,
            ..Self::default()
        };
        let phase = batch.last_phase();
        for (index, success) in parts {
            batch.store(TaskId { phase, index }, &success);
        }
        batch.queue_all();
        batch
    }

    fn queue_all(&mut self) {
        for index in 0..self.schedule.batch.reduces {
            self.requeue(TaskId::reduce(index));
        }
        let runs_reduces = self.has_shuffle() && self.schedule.only.is_none_or(TaskId::is_reduce);
        for index in 0..self.schedule.batch.maps {
            if runs_reduces {
                // The map is like any lost one: it runs when a reduce needs it.
                self.lost.insert(index);
            } else {
                self.requeue(TaskId::map(index));
            }
        }
    }

    pub fn task(&self, id: TaskId) -> &TaskState {
        &self.tasks[id.phase][id.index as usize]
    }

    pub fn task_mut(&mut self, id: TaskId) -> &mut TaskState {
        &mut self.tasks[id.phase][id.index as usize]
    }

    pub fn trouble(&mut self, id: TaskId) -> &mut Trouble {
        self.task_mut(id).trouble.get_or_insert_default()
    }

    pub fn work(&self, id: TaskId) -> &Work {
        match id.phase {
            Phase::Map => &self.schedule.maps[id.index as usize],
            Phase::Reduce => &Work::Reduce,
        }
    }

    pub fn computes(&self) -> bool {
        self.schedule.batch.purpose == Purpose::Compute
    }

    /// The name by which a user can run a task again. Planning tasks have none.
    pub fn task_name(&self, id: TaskId) -> Option<String> {
        self.computes().then(|| self.schedule.batch.task_name(id))
    }

    pub fn has_shuffle(&self) -> bool {
        !self.tasks.reduces.is_empty()
    }

    /// The phase whose results are the batch's.
    pub fn last_phase(&self) -> Phase {
        if self.has_shuffle() {
            Phase::Reduce
        } else {
            Phase::Map
        }
    }

    pub fn all_done(&self, phase: Phase) -> bool {
        self.completed[phase] == self.tasks[phase].len()
    }

    /// Whether the task exists and is meant to run.
    pub fn wants(&self, id: TaskId) -> bool {
        let exists = (id.index as usize) < self.tasks[id.phase].len();
        let serves = |only: TaskId| only == id || (only.is_reduce() && !id.is_reduce());
        exists && self.schedule.only.is_none_or(serves)
    }

    /// Queues a task, unless it is done or running.
    pub fn requeue(&mut self, id: TaskId) {
        let task = self.task(id);
        if task.is_done || !task.attempts.is_empty() || !self.wants(id) {
            return;
        }
        let homes = match id.phase {
            Phase::Map => homes(&self.schedule.maps[id.index as usize]),
            Phase::Reduce => &[],
        };
        self.queue.insert(id, homes);
    }

    /// Makes a result the one that counts, in place of any earlier one of its task.
    pub fn store(&mut self, id: TaskId, success: &Success) {
        match self.task(id).result() {
            Some(earlier) => {
                self.skips.subtract(&earlier.totals.skipped);
                self.toggle_digest_share(id);
            }
            None => {
                self.shown.add_figures(&success.totals);
                self.setbacks = None;
                if id.phase == Phase::Map {
                    self.maps_with_result += 1;
                }
            }
        }
        self.task_mut(id).set_result(success);
        self.toggle_digest_share(id);
        self.skips.add(id, &success.totals.skipped);
        self.completed[id.phase] += 1;
        self.queue.remove(id);
        if id.phase == Phase::Map {
            self.lost.remove(&id.index);
            self.spared_maps.remove(&id.index);
        }
    }

    /// Adds a map's share to the digest, or takes it out again.
    fn toggle_digest_share(&mut self, id: TaskId) {
        if id.phase == Phase::Map {
            self.map_digest ^= digest_share(id.index, self.task(id).digest);
        }
    }

    /// The digest of the latest map outputs, once every map has had one.
    pub fn whole_digest(&self) -> Option<u64> {
        if self.maps_with_result < self.tasks.maps.len() {
            return None;
        }
        Some(self.map_digest)
    }

    /// Marks a task that was done as having to run again.
    pub fn undo(&mut self, id: TaskId) {
        self.task_mut(id).is_done = false;
        self.completed[id.phase] -= 1;
    }

    /// Notes that a task has met something other than an unavailable store.
    pub fn end_outage(&mut self, id: TaskId) {
        if self.task(id).is_in_outage() {
            self.trouble(id).outage = None;
            self.store_error = None;
        }
    }

    pub fn note_report(&mut self, now: Time, report: &Running) {
        let Some(attempt) = self.attempts.get_mut(&report.attempt) else {
            return;
        };
        // Time spent waiting for maps, or for a slot, says nothing about a reduce's pace.
        if report.shuffled && !attempt.shuffled {
            attempt.started = attempt.started.max(self.maps_done_at);
        }
        if report.shuffled && report.progress == 0.0 {
            attempt.queued_at.get_or_insert(now);
        } else if let Some(since) = attempt.queued_at.take() {
            attempt.started += now - since;
        }
        if report.progress > attempt.progress {
            attempt.advanced_at = Some(now);
        }
        attempt.progress = report.progress;
        attempt.bytes = report.bytes;
        attempt.shuffled = report.shuffled;
    }

    /// Whether a reduce has yet to fetch, or all are done and their digests must be checked.
    pub fn needs_maps(&self) -> bool {
        self.queue.count(Phase::Reduce) > 0
            || self.all_done(Phase::Reduce)
            || self.attempts.values().any(Attempt::is_fetching)
    }

    /// How many queued tasks could use a slot now. A reduce needs none while maps still run.
    pub fn backlog(&self) -> u64 {
        let phase = if self.all_done(Phase::Map) {
            Phase::Reduce
        } else {
            Phase::Map
        };
        self.queue.count(phase) as u64
    }

    pub fn map_counts(&self) -> TaskCounts {
        let mut completed = self.completed.maps;
        if !self.needs_maps() {
            // A lost map that nothing needs has still done its work.
            completed += self.lost.len();
        }
        TaskCounts {
            total: self.tasks.maps.len() as u64,
            completed: completed as u64,
        }
    }

    pub fn reduce_counts(&self) -> TaskCounts {
        TaskCounts {
            total: self.tasks.reduces.len() as u64,
            completed: self.completed.reduces as u64,
        }
    }

    /// The results of the last phase, and their totals.
    pub fn finished(&self) -> Finished {
        self.finished_after(Totals::default())
    }

    /// The same, with the totals added to those of the maps before them.
    pub fn finished_after(&self, mut totals: Totals) -> Finished {
        let tasks = &self.tasks[self.last_phase()];
        let results: Vec<_> = tasks.iter().map(TaskState::result).collect();
        for success in results.iter().flatten() {
            totals.add(&success.totals);
        }
        Finished {
            results,
            totals,
            ..Finished::default()
        }
    }
}
