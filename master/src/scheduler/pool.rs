//! The workers that are in contact, and which of them have room for a task.

use mapreduce_protocol::{AttemptId, Hello, Phase, StoreRequest, transport::SILENCE};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Index;

use super::interface::{Time, WorkerId};
use super::phase::{PHASES, PerPhase};

/// A second reduce for each slot can fetch while the first computes.
const REDUCES_PER_SLOT: u32 = 2;

pub struct Worker {
    pub hello: Hello,
    heard_at: Time,
    /// It has answered the current batch.
    pub is_ready: bool,
    pub attempts: BTreeSet<AttemptId>,
    /// How many of `attempts` are maps, and how many are reduces.
    pub running: PerPhase<u32>,
    /// The finished maps whose output it holds.
    pub outputs: BTreeSet<u32>,
    /// Those of them that have no copy in a store.
    pub unstored: BTreeSet<u32>,
    /// The pack that it is writing.
    pub storing: Option<StoreRequest>,
    /// It is asked for no pack before this time, unless there is a hurry.
    pub next_pack_at: Time,
    pub drain: Option<Drain>,
    /// When it last started or ended an attempt.
    pub busy_at: Time,
    /// It lost a race against a backup.
    pub is_slow: bool,
    /// It gets no work before this time.
    pub barred_until: Time,
}

/// A worker is on its way out, and gets no new task.
#[derive(Clone, Copy)]
pub struct Drain {
    /// Its attempts must end by this time, so that their output can still be stored.
    pub finish_by: Time,
    pub leave_by: Time,
}

impl Worker {
    pub fn has_free_slot(&self, phase: Phase) -> bool {
        self.running[phase] < self.hello.slots
    }

    fn has_room(&self, phase: Phase) -> bool {
        let most = match phase {
            Phase::Map => self.hello.slots,
            Phase::Reduce => self.hello.slots * REDUCES_PER_SLOT,
        };
        self.is_ready && self.drain.is_none() && self.running[phase] < most
    }
}

/// Orders workers by who should get the next task: slow ones last, and else the least busy first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Load {
    is_slow: bool,
    attempts_per_1000_slots: u32,
    worker: WorkerId,
}

impl Load {
    fn of(id: WorkerId, worker: &Worker, phase: Phase) -> Self {
        Self {
            is_slow: worker.is_slow,
            attempts_per_1000_slots: worker.running[phase] * 1000 / worker.hello.slots.max(1),
            worker: id,
        }
    }
}

#[derive(Default)]
pub struct Pool {
    workers: BTreeMap<WorkerId, Worker>,
    /// The workers that have room for a task. [`Self::update`] keeps it true.
    free: PerPhase<BTreeSet<Load>>,
    slots: u32,
}

impl Index<WorkerId> for Pool {
    type Output = Worker;

    fn index(&self, id: WorkerId) -> &Worker {
        &self.workers[&id]
    }
}

impl Pool {
    pub fn add(&mut self, now: Time, id: WorkerId, hello: Hello) {
        self.slots += hello.slots;
        let worker = Worker {
            hello,
            heard_at: now,
            is_ready: false,
            attempts: BTreeSet::new(),
            running: PerPhase::default(),
            outputs: BTreeSet::new(),
            unstored: BTreeSet::new(),
            storing: None,
            next_pack_at: now,
            drain: None,
            busy_at: now,
            is_slow: false,
            barred_until: now,
        };
        self.workers.insert(id, worker);
    }

    pub fn remove(&mut self, id: WorkerId) -> Worker {
        self.update(id, |worker| worker.is_ready = false);
        let worker = self.workers.remove(&id).expect("the worker is known");
        self.slots -= worker.hello.slots;
        worker
    }

    /// Changes a worker, and moves it to its new place among the free ones.
    pub fn update<T>(&mut self, id: WorkerId, change: impl FnOnce(&mut Worker) -> T) -> T {
        let worker = self.workers.get_mut(&id).expect("the worker is known");
        for phase in PHASES {
            self.free[phase].remove(&Load::of(id, worker, phase));
        }
        let result = change(worker);
        for phase in PHASES {
            if worker.has_room(phase) {
                self.free[phase].insert(Load::of(id, worker, phase));
            }
        }
        result
    }

    pub fn note_heard(&mut self, now: Time, id: WorkerId) {
        let worker = self.workers.get_mut(&id).expect("the worker is known");
        worker.heard_at = now;
    }

    /// Forgets the last batch. No worker gets a task until it has answered the new one.
    pub fn begin_batch(&mut self, now: Time) {
        self.free = PerPhase::default();
        for worker in self.workers.values_mut() {
            worker.is_ready = false;
            worker.is_slow = false;
            worker.busy_at = now;
            worker.outputs.clear();
            worker.unstored.clear();
            worker.storing = None;
            worker.next_pack_at = now;
        }
    }

    /// A bar must not leave the job with nobody to run it.
    pub fn lift_total_bar(&mut self, now: Time) {
        let takes_no_task = |worker: &Worker| worker.barred_until > now || worker.drain.is_some();
        if self.workers.values().all(takes_no_task) {
            for worker in self.workers.values_mut() {
                worker.barred_until = now;
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (WorkerId, &Worker)> {
        self.workers.iter().map(|(id, worker)| (*id, worker))
    }

    /// The workers that `is_wanted` picks, for a caller that goes on to change them.
    pub fn ids_where(&self, is_wanted: impl Fn(&Worker) -> bool) -> Vec<WorkerId> {
        let wanted = self.iter().filter(|(_, worker)| is_wanted(worker));
        wanted.map(|(id, _)| id).collect()
    }

    /// The workers with room for a task, the most deserving first.
    pub fn free(&self, phase: Phase) -> impl Iterator<Item = WorkerId> {
        self.free[phase].iter().map(|load| load.worker)
    }

    pub fn on_node(&self, node: &str) -> impl Iterator<Item = &Worker> {
        let workers = self.workers.values();
        workers.filter(move |worker| worker.hello.node == node)
    }

    pub fn serves(&self, node: &str) -> bool {
        self.on_node(node).next().is_some()
    }

    pub fn named(&self, name: &str) -> Option<WorkerId> {
        let (id, _) = self.iter().find(|(_, worker)| worker.hello.name == name)?;
        Some(id)
    }

    pub fn silent(&self, now: Time) -> Vec<WorkerId> {
        self.ids_where(|worker| now > worker.heard_at + SILENCE)
    }

    pub fn contains(&self, id: WorkerId) -> bool {
        self.workers.contains_key(&id)
    }

    pub fn count(&self) -> usize {
        self.workers.len()
    }

    pub fn slots(&self) -> usize {
        self.slots as usize
    }
}
