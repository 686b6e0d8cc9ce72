//! Decides which task runs where. It is a pure state machine: no I/O, no clock, no randomness.
//!
//! Call [`Scheduler::begin`] for each batch, then a `handle_*` method for each event, with a time that
//! never goes back, and [`Scheduler::handle_tick`] a few times a second. After any of them, take
//! commands from [`Scheduler::poll_command`] until there are none.

mod assign;
mod backup;
mod outcome;
mod roster;
mod shuffle;

use mapreduce_job::{Failure, FaultPolicy, TaskCounts};
use mapreduce_protocol::{
    Batch, Hello, MapOutput, Skipped, Split, Success, Tally, Task, TaskId, entry,
};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

/// The time since the master started.
pub type Time = Duration;
/// One session of a worker. A worker that comes back has a new one.
pub type WorkerId = u64;

/// What the scheduler wants done.
#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    /// Send the worker the current batch. It answers with its holdings.
    Announce(WorkerId),
    /// Start an attempt.
    Run {
        /// Where.
        worker: WorkerId,
        /// What.
        task: Task,
        /// Whether it races a straggler.
        backup: bool,
    },
    /// Have a worker stop an attempt, or forget its result.
    Cancel(WorkerId, u64),
    /// An attempt is over. This is only for display.
    Ended(u64, Ending),
    /// Append to the log of finished maps, which workers with reduces follow.
    Publish(MapOutput),
    /// Append to the journal.
    Record(entry::Entry),
    /// Close a silent worker's session.
    Drop(WorkerId),
    /// Send a worker away that no task will need.
    Release(WorkerId),
    /// The batch is over.
    Finished(Result<Finished, Stop>),
}

/// How an attempt ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Ending {
    /// Its result counts.
    Won,
    /// It reported an error.
    Failed,
    /// Another attempt won, or the batch ended.
    Cancelled,
    /// Its worker went away.
    Lost,
}

/// The results of a batch.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Finished {
    /// One for each reduce, or for each map if there are no reduces. A task that was given up has none.
    pub results: Vec<Option<Success>>,
    /// The sum over the attempts that count.
    pub tally: Tally,
}

/// Why a batch has no results.
#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    /// The job has failed.
    Failed(Box<Failure>),
    /// A CSV file must not be cut where the plan cuts it.
    BadCut,
}

/// A batch to schedule, and what an earlier master finished of it.
#[derive(Clone, Debug, Default)]
pub struct Work {
    /// As workers get it.
    pub batch: Batch,
    /// Each map's input.
    pub splits: Vec<Split>,
    /// Maps run only on their pieces' holders, and are given up if none comes within this time.
    pub pinned: Option<Duration>,
    /// No batch follows, so idle workers can go.
    pub last: bool,
    /// Run only this task and what it needs, and find the record that it fails on.
    pub only: Option<TaskId>,
    /// Records and files that earlier steps have skipped.
    pub skipped: Vec<Skipped>,
    /// Finished parts.
    pub parts: BTreeMap<u32, Success>,
    /// The maps' tally for each digest that has been seen.
    pub tallies: BTreeMap<u64, Tally>,
    /// Workers that may hold finished tasks. Nothing starts until they have answered, or had time to.
    pub awaited: BTreeSet<String>,
}

struct Worker {
    hello: Hello,
    heard: Time,
    /// It has answered the current batch.
    ready: bool,
    attempts: BTreeSet<u64>,
    /// The finished maps whose output it holds.
    outputs: BTreeSet<u32>,
    /// Running maps and running reduces.
    load: [u32; 2],
    /// When it last started or ended an attempt.
    busy_at: Time,
    /// It lost a race against a backup.
    slow: bool,
    /// It gets no work before this time.
    barred_until: Time,
}

#[derive(Default)]
struct TaskState {
    attempts: Vec<u64>,
    /// The encoded [`Success`], which is a tenth of the size. A map keeps it when its output is lost.
    result: Option<Box<[u8]>>,
    digest: u64,
    /// Its result stands, and for a map with a shuffle, its output exists.
    done: bool,
    /// The worker and attempt of a map's output.
    holder: Option<(WorkerId, u64)>,
    trouble: Option<Box<Trouble>>,
}

/// What has gone wrong with a task. Only `failures` spends its attempts.
#[derive(Default)]
struct Trouble {
    failures: u32,
    transients: u32,
    /// Workers lost, or out of memory or space, while it ran.
    crashes: u32,
    not_before: Time,
    failed_on: String,
    /// Files that have failed once.
    suspects: Vec<String>,
    skip_files: Vec<Skipped>,
}

struct Attempt {
    task: TaskId,
    worker: WorkerId,
    started: Time,
    progress: f32,
    bytes: u64,
    shuffled: bool,
    /// Since when a reduce has had its input but shown no progress, as when it waits for a slot.
    queued_at: Option<Time>,
    alone: bool,
    /// An earlier master started it, so `started` is too late.
    adopted: bool,
}

/// The mean time and input of a phase's finished attempts.
#[derive(Default)]
struct Pace {
    count: u32,
    seconds: f64,
    bytes: f64,
}

/// All that lasts only as long as one batch. Its size is O(maps + reduces).
#[derive(Default)]
struct Active {
    work: Work,
    began: Time,
    /// Maps, then reduces.
    tasks: [Vec<TaskState>; 2],
    completed: [u32; 2],
    queue: assign::Queue,
    attempts: BTreeMap<u64, Attempt>,
    pace: [Pace; 2],
    /// Maps whose output is gone, and which run again if a reduce needs them.
    lost: BTreeSet<u32>,
    /// The digest of the maps that have a result, and their number.
    digest: (u64, u32),
    maps_done_at: Time,
    /// The first result of each task, summed for display.
    shown: Tally,
    /// Since when one worker has failed to fetch from another, and when it last did.
    unreachable: BTreeMap<(WorkerId, WorkerId), (Time, Time)>,
    /// The setbacks since a task last got its first result: the first one's time, and their number.
    setbacks: Option<(Time, u32)>,
    /// Since when nothing has been running.
    idle_since: Option<Time>,
}

/// The scheduler of one job.
pub struct Scheduler {
    policy: FaultPolicy,
    /// How long the job may go with nothing running.
    patience: Duration,
    now: Time,
    next_attempt: u64,
    workers: BTreeMap<WorkerId, Worker>,
    /// Workers that may have room for a map, and for a reduce, by how busy they are.
    free: [BTreeSet<(bool, u32, WorkerId)>; 2],
    slots: u32,
    active: Option<Active>,
    commands: VecDeque<Command>,
}

/// Where the current batch stands.
#[derive(Clone, Debug, Default)]
pub struct Standing {
    /// The maps.
    pub maps: TaskCounts,
    /// The reduces.
    pub reduces: TaskCounts,
    /// What finished tasks have counted.
    pub tally: Tally,
    /// Why nothing runs.
    pub waiting: Option<String>,
}

impl Active {
    fn task(&mut self, id: TaskId) -> &mut TaskState {
        &mut self.tasks[usize::from(id.reduce)][id.index as usize]
    }

    fn trouble(&mut self, id: TaskId) -> &mut Trouble {
        self.task(id).trouble.get_or_insert_default()
    }

    /// Whether a task's result is a part, or anything else that is final.
    fn is_final(&self, id: TaskId) -> bool {
        id.reduce || self.tasks[1].is_empty()
    }

    fn wants(&self, id: TaskId) -> bool {
        let exists = (id.index as usize) < self.tasks[usize::from(id.reduce)].len();
        exists
            && self
                .work
                .only
                .is_none_or(|only| only == id || (only.reduce && !id.reduce))
    }

    /// Queues a task that is neither done nor running.
    fn requeue(&mut self, id: TaskId) {
        if !self.task(id).done && self.task(id).attempts.is_empty() && self.wants(id) {
            self.queue.insert(id, &self.work.splits);
        }
    }
}

impl Scheduler {
    /// Attempts are numbered from `first_attempt`, which must be far from any other master's.
    pub fn new(policy: FaultPolicy, patience: Duration, first_attempt: u64) -> Self {
        let (workers, free, commands) = Default::default();
        Self {
            policy,
            patience,
            now: Time::ZERO,
            next_attempt: first_attempt,
            workers,
            free,
            slots: 0,
            active: None,
            commands,
        }
    }

    /// Starts a batch.
    pub fn begin(&mut self, now: Time, mut work: Work) {
        self.now = now;
        let parts = std::mem::take(&mut work.parts);
        let tasks = [work.batch.maps, work.batch.reduces]
            .map(|count| (0..count).map(|_| TaskState::default()).collect());
        let mut active = Active {
            work,
            began: now,
            tasks,
            ..Active::default()
        };
        let shuffles = !active.tasks[1].is_empty();
        for (index, success) in parts {
            active.store(
                TaskId {
                    reduce: shuffles,
                    index,
                },
                &success,
            );
        }
        for index in 0..active.work.batch.reduces {
            active.requeue(TaskId::reduce(index));
        }
        for index in 0..active.work.batch.maps {
            // With a shuffle a map is like any lost one: it runs when a reduce needs it.
            if shuffles && active.work.only.is_none_or(|only| only.reduce) {
                active.lost.insert(index);
            } else {
                active.requeue(TaskId::map(index));
            }
        }
        self.active = Some(active);
        self.reset_workers();
        self.advance();
    }

    /// Lets time pass: for silent workers, backups, delays and deadlines.
    pub fn handle_tick(&mut self, now: Time) {
        self.now = now;
        self.drop_silent();
        self.lift_total_bar();
        self.advance();
        self.start_backups();
        self.release_spare();
        self.check_stuck();
    }

    /// The next thing to do.
    pub fn poll_command(&mut self) -> Option<Command> {
        self.commands.pop_front()
    }

    /// The batch that is under way.
    pub fn batch(&self) -> Option<&Batch> {
        self.active.as_ref().map(|active| &active.work.batch)
    }

    /// The workers that are in contact.
    pub fn workers(&self) -> impl Iterator<Item = (WorkerId, &Hello)> {
        self.workers.iter().map(|(id, worker)| (*id, &worker.hello))
    }

    /// The workers that run reduces, and so follow the log of finished maps.
    pub fn followers(&self) -> impl Iterator<Item = WorkerId> {
        self.workers
            .iter()
            .filter(|(_, worker)| worker.load[1] > 0)
            .map(|(id, _)| *id)
    }

    /// Where the batch that is under way stands.
    pub fn standing(&self) -> Option<Standing> {
        let active = self.active.as_ref()?;
        let counts = |phase: usize, completed: u32| TaskCounts {
            total: active.tasks[phase].len() as u64,
            completed: completed.into(),
        };
        // A lost map that nothing needs has still done its work.
        let maps = counts(
            0,
            active.completed[0]
                + if self.needs_maps() {
                    0
                } else {
                    active.lost.len() as u32
                },
        );
        let waiting = active
            .idle_since
            .filter(|since| self.now > *since + Duration::from_secs(2))
            .map(|_| self.why_idle());
        Some(Standing {
            maps,
            reduces: counts(1, active.completed[1]),
            tally: active.shown.clone(),
            waiting,
        })
    }

    /// What follows from any change: finish, or find more work.
    fn advance(&mut self) {
        self.finish_if_done();
        self.revive_maps();
        self.assign();
    }

    fn end(&mut self, result: Result<Finished, Stop>) {
        let running: Vec<_> = self
            .active
            .iter()
            .flat_map(|active| active.attempts.keys().copied())
            .collect();
        running.into_iter().for_each(|attempt| self.cancel(attempt));
        if self.active.take().is_some() {
            self.commands.push_back(Command::Finished(result));
        }
    }

    fn fail(&mut self, failure: Failure) {
        self.end(Err(Stop::Failed(Box::new(failure))));
    }
}
