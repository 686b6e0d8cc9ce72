//! What the scheduler knows of one task, and of one attempt at it.

use mapreduce_protocol::{AttemptId, Product, Running, Skipped, Success, TaskId, wire};

use super::interface::{Time, WorkerId};

/// After this many crashes a task gets a worker to itself.
const ALONE_AFTER: u32 = 2;

#[derive(Default)]
pub struct TaskState {
    /// The attempts that are running.
    pub attempts: Vec<AttemptId>,
    /// The encoded [`Success`], which is a tenth of the size. It outlasts a map's lost output.
    result: Option<Box<[u8]>>,
    /// The checksum of a map's output, or the digest of the map outputs that a reduce read.
    pub digest: u64,
    /// Its result stands, and for a map with a shuffle, its output exists.
    pub is_done: bool,
    /// The worker that has a map's output. Reduces read from there, if there is one.
    pub holder: Option<Holder>,
    /// The copy of a map's output in a store.
    pub stored: Option<Member>,
    pub trouble: Option<Box<Trouble>>,
}

impl TaskState {
    pub fn has_result(&self) -> bool {
        self.result.is_some()
    }

    pub fn result(&self) -> Option<Success> {
        let bytes = self.result.as_deref()?;
        Some(wire::decode(bytes).expect("it was encoded here"))
    }

    pub fn set_result(&mut self, success: &Success) {
        self.result = Some(wire::encode_compact(success).into());
        self.digest = match success.product {
            Product::MapOutput { checksum } => checksum,
            Product::Parts { digest, .. } => digest,
            _ => 0,
        };
        self.is_done = true;
    }

    /// Whether this attempt made the map's present output, or this pack holds it.
    pub fn has_copy(&self, name: AttemptId) -> bool {
        self.holder.is_some_and(|holder| holder.attempt == name)
            || self.stored.is_some_and(|stored| stored.pack == name)
    }

    /// Whether the user's program has failed on it.
    pub fn has_failed(&self) -> bool {
        let trouble = self.trouble.as_ref();
        trouble.is_some_and(|trouble| trouble.failures > 0)
    }

    pub fn must_run_alone(&self) -> bool {
        let trouble = self.trouble.as_ref();
        trouble.is_some_and(|trouble| trouble.crashes >= ALONE_AFTER)
    }

    pub fn is_in_outage(&self) -> bool {
        let trouble = self.trouble.as_ref();
        trouble.is_some_and(|trouble| trouble.outage.is_some())
    }
}

/// The worker that has a map's output, and the attempt that made it.
#[derive(Clone, Copy)]
pub struct Holder {
    pub worker: WorkerId,
    pub attempt: AttemptId,
}

/// Names a pack within a batch. Packs and attempts draw their numbers from one series.
pub type PackId = AttemptId;

/// A place in a pack.
#[derive(Clone, Copy)]
pub struct Member {
    pub pack: PackId,
    pub member: u32,
}

/// What has gone wrong with a task. Each kind of trouble has its own budget.
#[derive(Default)]
pub struct Trouble {
    /// Failures of the user's program. Only these count against `faults.maxAttempts`.
    pub failures: u32,
    pub transients: u32,
    /// Workers that crashed, or ran out of memory or space, while it ran.
    pub crashes: u32,
    /// The latest attempts, if they all found the store unavailable.
    pub outage: Option<Streak>,
    pub not_before: Time,
    /// The name of the worker that it last failed on.
    pub failed_on: String,
    /// Files that have failed once.
    pub suspects: Vec<String>,
    /// Files that have failed twice, and are left out from now on.
    pub skip_files: Vec<Skipped>,
}

/// Mishaps of one kind in a row.
#[derive(Clone, Copy)]
pub struct Streak {
    pub since: Time,
    pub count: u32,
}

impl Streak {
    /// Counts one more mishap, which may be the first.
    pub fn lengthen(streak: &mut Option<Self>, now: Time) -> Self {
        let streak = streak.get_or_insert(Self {
            since: now,
            count: 0,
        });
        streak.count += 1;
        *streak
    }
}

pub struct Attempt {
    pub task: TaskId,
    pub worker: WorkerId,
    /// When it began to compute. Time spent waiting for maps or for a slot moves this forward.
    pub started: Time,
    pub progress: f32,
    /// When `progress` last grew.
    pub advanced_at: Option<Time>,
    /// The size of its input, as far as that is known.
    pub bytes: u64,
    /// It is a reduce that has all of its input.
    pub shuffled: bool,
    /// Since when a reduce has had its input but shown no progress, as when it waits for a slot.
    pub queued_at: Option<Time>,
    /// It has its worker to itself.
    pub is_alone: bool,
    /// An earlier master started it, so `started` is too late.
    pub is_adopted: bool,
}

impl Attempt {
    pub fn new(now: Time, task: TaskId, worker: WorkerId) -> Self {
        Self {
            task,
            worker,
            started: now,
            progress: 0.0,
            advanced_at: None,
            bytes: 0,
            shuffled: false,
            queued_at: None,
            is_alone: false,
            is_adopted: false,
        }
    }

    pub fn adopted(now: Time, worker: WorkerId, report: &Running) -> Self {
        Self {
            progress: report.progress,
            bytes: report.bytes,
            shuffled: report.shuffled,
            is_adopted: true,
            ..Self::new(now, report.task, worker)
        }
    }

    /// Whether it is a reduce that still lacks input. Such a one holds no slot.
    pub fn is_fetching(&self) -> bool {
        self.task.is_reduce() && !self.shuffled
    }
}
