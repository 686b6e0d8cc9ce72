//! Matches queued tasks with free slots, near their data first.

use mapreduce_job::Failure;
use mapreduce_protocol::{Piece, Split, Task, TaskId};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::{Active, Attempt, Command, Ending, Scheduler, Worker, WorkerId};

/// How long a new master waits for the workers that the journal names.
const REUNION: Duration = Duration::from_secs(12);
/// How long a worker is idle before it takes a map whose data is in its zone, and then any map.
const ZONE_WAIT: Duration = Duration::from_secs(2);
const ANY_WAIT: Duration = Duration::from_secs(4);
/// How long a retry waits for a worker other than the one that it failed on.
const ELSEWHERE_WAIT: Duration = Duration::from_millis(300);
/// How long maps must have run for fetching beside them to be worth more than the best choice of worker.
const FETCH_AHEAD: Duration = Duration::from_secs(2);
/// After this many crashes a task gets a worker to itself.
const ALONE_AFTER: u32 = 2;

/// The tasks that wait for a slot.
#[derive(Default)]
pub(super) struct Queue {
    /// Maps with no home, and reduces.
    anywhere: [BTreeSet<u32>; 2],
    homed: BTreeSet<u32>,
    by_node: BTreeMap<String, BTreeSet<u32>>,
}

/// The nodes that hold a split's largest piece.
fn homes(split: &Split) -> &[String] {
    split
        .pieces
        .iter()
        .max_by_key(|piece| piece.end - piece.start)
        .map_or(&[], |piece| &piece.holders)
}

impl Queue {
    pub fn insert(&mut self, id: TaskId, splits: &[Split]) {
        let homes = if id.reduce {
            &[]
        } else {
            homes(&splits[id.index as usize])
        };
        if homes.is_empty() {
            &mut self.anywhere[usize::from(id.reduce)]
        } else {
            &mut self.homed
        }
        .insert(id.index);
        homes.iter().for_each(|node| {
            _ = self
                .by_node
                .entry(node.clone())
                .or_default()
                .insert(id.index)
        });
    }

    pub fn remove(&mut self, id: TaskId) {
        if !self.anywhere[usize::from(id.reduce)].remove(&id.index)
            && !id.reduce
            && self.homed.remove(&id.index)
        {
            self.by_node
                .values_mut()
                .for_each(|queued| _ = queued.remove(&id.index));
        }
    }

    pub fn len(&self, reduce: bool) -> usize {
        self.anywhere[usize::from(reduce)].len() + if reduce { 0 } else { self.homed.len() }
    }

    pub fn is_empty(&self) -> bool {
        self.len(false) + self.len(true) == 0
    }
}

impl Scheduler {
    /// Changes a worker, and keeps its place among the free ones true.
    pub(super) fn update_free(&mut self, id: WorkerId, change: impl FnOnce(&mut Worker)) {
        let Some(worker) = self.workers.get_mut(&id) else {
            return;
        };
        let places = |worker: &Worker| {
            [0, 1].map(|phase| {
                (
                    worker.slow,
                    worker.load[phase] * 1000 / worker.hello.slots.max(1),
                    id,
                )
            })
        };
        self.free
            .iter_mut()
            .zip(places(worker))
            .for_each(|(free, place)| _ = free.remove(&place));
        change(worker);
        // A second reduce for each slot can fetch while the first computes.
        for (phase, place) in places(worker).into_iter().enumerate() {
            if worker.ready && worker.load[phase] < worker.hello.slots * (phase as u32 + 1) {
                self.free[phase].insert(place);
            }
        }
    }

    pub(super) fn lift_total_bar(&mut self) {
        // A bar must not leave the job with nobody to run it.
        if self
            .workers
            .values()
            .all(|worker| worker.barred_until > self.now)
        {
            self.workers
                .values_mut()
                .for_each(|worker| worker.barred_until = self.now);
        }
    }

    pub(super) fn assign(&mut self) {
        let Some(active) = &self.active else { return };
        if !active.work.awaited.is_empty() && self.now < active.began + REUNION {
            return;
        }
        for reduce in [false, true] {
            // Each round gives the least busy worker that can take a task one task.
            let mut passed = BTreeSet::new();
            while let Some(active) = self
                .active
                .as_ref()
                .filter(|active| active.queue.len(reduce) > 0)
            {
                // Reduces start with the first finished map, by when most workers have joined.
                if reduce && active.completed[0] == 0 {
                    break;
                }
                let mut found = None;
                for (_, _, id) in &self.free[usize::from(reduce)] {
                    if !passed.contains(id) {
                        found = self
                            .pick(active, &self.workers[id], reduce)
                            .map(|task| (*id, task));
                        if found.is_some() {
                            break;
                        }
                        passed.insert(*id);
                    }
                    if reduce
                        && !self.workers[id].slow
                        && !self.takes_reduce(active, &self.workers[id])
                    {
                        break;
                    }
                }
                let Some((worker, task)) = found else { break };
                self.launch(worker, task, false);
            }
        }
    }

    /// The last reduces go to whoever is free first, and not into a queue. But if every slot will get two
    /// anyway, the second fetches while maps run.
    fn takes_reduce(&self, active: &Active, worker: &Worker) -> bool {
        let maps_go_on = (active.completed[0] as usize) < active.tasks[0].len()
            && self.now > active.began + FETCH_AHEAD;
        let ahead = maps_go_on && active.tasks[1].len() >= 2 * self.slots as usize;
        worker.load[1] < worker.hello.slots || active.queue.len(true) > self.slots as usize || ahead
    }

    fn pick(&self, active: &Active, worker: &Worker, reduce: bool) -> Option<TaskId> {
        let fits = |index: &&u32| {
            self.fits(
                active,
                worker,
                TaskId {
                    reduce,
                    index: **index,
                },
            )
        };
        if reduce {
            let room = self.takes_reduce(active, worker);
            return active.queue.anywhere[1]
                .iter()
                .take_while(|_| room)
                .find(fits)
                .map(|index| TaskId::reduce(*index));
        }
        let local = active
            .queue
            .by_node
            .get(&worker.hello.node)
            .into_iter()
            .flatten();
        let idle = self.now.saturating_sub(worker.busy_at);
        let in_zone = |node: &String| {
            self.workers
                .values()
                .any(|other| other.hello.node == *node && other.hello.zone == worker.hello.zone)
        };
        let may_take = |index: &&u32| {
            idle >= ANY_WAIT
                || homes(&active.work.splits[**index as usize])
                    .iter()
                    .any(in_zone)
        };
        let remote = active
            .queue
            .homed
            .iter()
            .rev()
            .take_while(|_| idle >= ZONE_WAIT && active.work.pinned.is_none())
            .filter(may_take);
        local
            .chain(&active.queue.anywhere[0])
            .chain(remote)
            .find(fits)
            .map(|index| TaskId::map(*index))
    }

    /// A piece on nodes can be read only while one of them has a worker.
    fn unreadable<'a>(&self, split: &'a Split) -> Option<&'a Piece> {
        let is_served = |piece: &Piece| {
            self.workers
                .values()
                .any(|worker| piece.holders.contains(&worker.hello.node))
        };
        split.pieces.iter().find(|piece| {
            !piece.holders.is_empty() && !piece.url.starts_with("s3://") && !is_served(piece)
        })
    }

    pub(super) fn fits(&self, active: &Active, worker: &Worker, id: TaskId) -> bool {
        // Reduces that still fetch hold no slot, and may be waiting for this very map.
        let mut rivals = worker
            .attempts
            .iter()
            .map(|attempt| &active.attempts[attempt])
            .filter(|other| id.reduce || !other.task.reduce || other.shuffled);
        let trouble = active.tasks[usize::from(id.reduce)][id.index as usize]
            .trouble
            .as_deref();
        let alone = trouble.is_some_and(|trouble| trouble.crashes >= ALONE_AFTER);
        let is_due = trouble.is_none_or(|trouble| {
            let same_worker = trouble.failed_on == worker.hello.name && self.workers.len() > 1;
            self.now
                >= trouble.not_before
                    + if same_worker {
                        ELSEWHERE_WAIT
                    } else {
                        Duration::ZERO
                    }
        });
        is_due
            && self.now >= worker.barred_until
            && !rivals.any(|other| alone || other.alone)
            && (id.reduce
                || self
                    .unreadable(&active.work.splits[id.index as usize])
                    .is_none())
    }

    pub(super) fn launch(&mut self, worker: WorkerId, id: TaskId, backup: bool) {
        let Some(active) = &mut self.active else {
            return;
        };
        self.next_attempt += 1;
        let split = (!id.reduce).then(|| active.work.splits[id.index as usize].clone());
        let (bytes, locate) = (
            split.as_ref().map_or(0, Split::bytes),
            active.work.only == Some(id),
        );
        let mut task = Task {
            attempt: self.next_attempt,
            id: Some(id),
            split,
            locate,
            ..Task::default()
        };
        let trouble = active.task(id).trouble.as_deref();
        let alone = trouble.is_some_and(|trouble| trouble.crashes >= ALONE_AFTER);
        if let Some(trouble) = trouble {
            task.skip_files.clone_from(&trouble.skip_files);
            // Only a failure that repeats is searched for.
            task.may_skip = if trouble.failures > 0 {
                self.policy.skip_bad_records
            } else {
                0
            };
        }
        self.track(
            task.attempt,
            Attempt {
                task: id,
                worker,
                started: self.now,
                progress: 0.0,
                bytes,
                shuffled: false,
                queued_at: None,
                alone,
                adopted: false,
            },
        );
        self.commands.push_back(Command::Run {
            worker,
            task,
            backup,
        });
    }

    pub(super) fn track(&mut self, id: u64, attempt: Attempt) {
        let Some(active) = &mut self.active else {
            return;
        };
        let (worker, task, now) = (attempt.worker, attempt.task, self.now);
        active.queue.remove(task);
        active.task(task).attempts.push(id);
        active.attempts.insert(id, attempt);
        active.idle_since = None;
        if !task.reduce {
            active.lost.remove(&task.index);
        }
        // A worker that takes maps from elsewhere keeps its idle time, so that it need not wait for each.
        let waited = !task.reduce && !homes(&active.work.splits[task.index as usize]).is_empty();
        self.update_free(worker, |worker| {
            worker.attempts.insert(id);
            worker.load[usize::from(task.reduce)] += 1;
            worker.busy_at = if waited { worker.busy_at } else { now };
        });
    }

    pub(super) fn untrack(&mut self, id: u64, ending: Ending) -> Option<Attempt> {
        let active = self.active.as_mut()?;
        let attempt = active.attempts.remove(&id)?;
        active
            .task(attempt.task)
            .attempts
            .retain(|other| *other != id);
        let homes = if attempt.task.reduce {
            &[]
        } else {
            homes(&active.work.splits[attempt.task.index as usize])
        };
        let (remote, now) = (
            !homes.is_empty() && !homes.contains(&self.workers[&attempt.worker].hello.node),
            self.now,
        );
        self.update_free(attempt.worker, |worker| {
            worker.attempts.remove(&id);
            worker.load[usize::from(attempt.task.reduce)] -= 1;
            worker.busy_at = if remote { worker.busy_at } else { now };
        });
        self.commands.push_back(Command::Ended(id, ending));
        Some(attempt)
    }

    pub(super) fn cancel(&mut self, id: u64) {
        if let Some(attempt) = self.untrack(id, Ending::Cancelled) {
            self.commands.push_back(Command::Cancel(attempt.worker, id));
            self.active
                .iter_mut()
                .for_each(|active| active.requeue(attempt.task));
        }
    }

    pub(super) fn why_idle(&self) -> String {
        let mut queued = self.active.iter().flat_map(|active| {
            active
                .queue
                .homed
                .iter()
                .map(|index| &active.work.splits[*index as usize])
        });
        match queued.find_map(|split| self.unreadable(split)) {
            Some(piece) => format!(
                "no worker runs on {}, which holds {}",
                piece.holders.join(" or "),
                piece.url
            ),
            None if self.workers.is_empty() => "no worker is in contact with the master".into(),
            None => "tasks are waiting to be tried again".into(),
        }
    }

    /// Ends a job in which nothing can run. Reduces that wait for maps do not count as running.
    pub(super) fn check_stuck(&mut self) {
        let Some(active) = &mut self.active else {
            return;
        };
        if let Some(wait) = active.work.pinned {
            if self.now > active.began + wait && active.attempts.is_empty() {
                let finished = active.finished(Default::default());
                self.end(Ok(finished));
            }
        } else if active
            .attempts
            .values()
            .any(|attempt| !attempt.task.reduce || attempt.shuffled || active.queue.len(false) == 0)
        {
            active.idle_since = None;
        } else if self.now > *active.idle_since.get_or_insert(self.now) + self.patience {
            self.fail(Failure::new(format!(
                "nothing could run for {} s: {}",
                self.patience.as_secs(),
                self.why_idle()
            )));
        }
    }
}
