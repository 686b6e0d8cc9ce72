//! The state of a simulation: the clock, what is to happen, the store, and all processes.

use mapreduce_job::{Job, Progress, Stage};
use mapreduce_master::{Event as MasterEvent, Machine, Request};
use mapreduce_protocol::{AttemptId, Batch, MapOutput, Outcome, StoreRequest, Task, ToWorker};
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, LazyLock, Mutex};
use std::{ops::Range, rc::Rc, time::Duration};

use crate::audit::landings::{Landing, Landings};
use crate::audit::watch::Watch;
use crate::programs::Runs;
use crate::scenario::faults::{Milestone, RequestFault, TimedFault};
use crate::scenario::plan::{JobPlan, Scenario};
use crate::store::state::{Change, Store};

/// Positions in the lists of [`World`].
pub type JobIndex = usize;
pub type MasterIndex = usize;
pub type WorkerIndex = usize;

/// The name of the output, in the folder that holds all data.
pub const OUTPUT: &str = "out";
/// A file that somebody else may put among the parts.
pub const INTRUDER: &str = "notes.txt";
/// Why a job fails when its time is up.
pub const DEADLINE: &str = "the deadline has passed";
/// How a master says that another job holds the output.
pub const IN_USE: &str = "in use by another job";

pub struct World<'a> {
    pub scenario: &'a Scenario,
    pub now: Duration,
    pub rng: fastrand::Rng,
    /// By time, and then in the order in which they were added.
    pub events: BTreeMap<(Duration, u64), Event>,
    pub store: Arc<Mutex<Store>>,
    pub outage_until: Duration,
    pub watch: Watch,
    pub jobs: Vec<Submission>,
    /// Every master that has ever started.
    pub masters: Vec<Master>,
    pub workers: Vec<Worker>,
    /// The worker of every session that was ever opened. A session's id is its position.
    pub sessions: Vec<WorkerIndex>,
    /// The members of each pack that was ever written, by its URL. The store has only its name.
    pub packs: BTreeMap<String, Vec<Rc<Runs>>>,
    pub report: Report,
}

#[derive(Debug, Default)]
pub struct Report {
    /// When the last job ended.
    pub seconds: f64,
    /// How many attempts at maps and reduces have reached workers.
    pub attempts: u32,
    /// How many attempts at maps have run to their end.
    pub finished_maps: u32,
    /// Seconds of computing, at a sound worker's speed.
    pub work: f64,
    /// The real time that was spent within the masters.
    pub master_time: Duration,
    /// What the masters' journals took in the store, which here is this process's memory.
    pub journal_bytes: u64,
    pub events: u64,
    pub landings: Landings,
}

pub enum Event {
    Submit(JobIndex),
    StartMaster(JobIndex),
    Fault(JobIndex, TimedFault),
    ToMaster(MasterIndex, MasterEvent),
    /// A master's next timeout may have come.
    Wake(MasterIndex),
    Thaw(MasterIndex),
    Kill(MasterIndex),
    Replace(MasterIndex),
    /// A request reaches the store.
    Request(MasterIndex, Request),
    /// A change reaches the store, long after its master has stopped waiting for it.
    HeldChange(MasterIndex, Change),
    /// A message reaches the worker of a session. With none, the session is closed.
    ToWorker(u64, Option<Arc<ToWorker>>),
    /// A worker sends a heartbeat, or tries to connect.
    Beat(WorkerIndex),
    Fetch(WorkerIndex, AttemptId),
    Finish(WorkerIndex, AttemptId),
    /// A worker has written the pack at this URL.
    FinishPack(WorkerIndex, String),
    /// A worker's time to drain may be up.
    EndOfNotice(WorkerIndex),
}

/// A job, as the operator or the user who wants it done sees it.
pub struct Submission {
    pub plan: JobPlan,
    pub spec: Job,
    pub state: JobState,
    /// Each id that it has run under. The last is the current one.
    pub ids: Vec<String>,
    /// Whether a master has had the current id.
    pub has_had_master: bool,
    /// The master that workers connect to, and whose end counts.
    pub master: Option<MasterIndex>,
    pub workers: Range<WorkerIndex>,
    pub faults: VecDeque<RequestFault>,
    pub is_past_deadline: bool,
    /// Where no records flow: the holder of each map's output, or none for one in a pack.
    pub map_holders: BTreeMap<u32, Option<WorkerIndex>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JobState {
    /// It waits for its cue.
    Planned,
    Active,
    /// Its next master starts this long after the last has ended.
    Suspended(Duration),
    /// Its masters only clean.
    Deleted,
    Complete,
    Failed,
    Cleaned,
}

/// A master's process.
pub struct Master {
    pub job: JobIndex,
    pub job_id: String,
    pub process: String,
    pub is_cleaner: bool,
    /// None once the process has ended.
    pub machine: Option<Machine>,
    pub started: Duration,
    /// The last time at which it lived, or a request of its arrived.
    pub last_seen: Duration,
    /// How long its clock has stood still.
    pub clock_lag: Duration,
    /// The time of the one [`Event::Wake`] that counts.
    pub wake_at: Option<Duration>,
    pub frozen: Option<Frozen>,
    pub cut: Option<Cut>,
    pub loses_replies_until: Duration,
    /// For each milestone that it has passed, the requests since then or since the last fault.
    pub requests_since: BTreeMap<Milestone, u32>,
    /// Whether it has looked for open uploads.
    pub has_swept: bool,
    pub was_stopped: bool,
    pub has_met_store_fault: bool,
    pub progress: Progress,
}

pub struct Frozen {
    pub since: Duration,
    pub until: Duration,
    /// What happens once it thaws.
    pub backlog: Vec<Event>,
}

#[derive(Clone, Copy)]
pub struct Cut {
    pub until: Duration,
    /// When what was sent into the cut arrives.
    pub arrival: Duration,
    pub times_out: bool,
}

#[derive(Default)]
pub struct Worker {
    pub job: JobIndex,
    pub session: Option<Session>,
    pub down_until: Duration,
    /// It does not come back for the master that has sent it away.
    pub dismissed_by: Option<MasterIndex>,
    /// It is cut off from everyone until then.
    pub cut_until: Duration,
    /// It is cut off from its peers until then.
    pub isolated_until: Duration,
    pub has_crashed: bool,
    pub drain: Option<Drain>,
    /// The pack that it is writing.
    pub packing: Option<StoreRequest>,
    /// The job as a master has told it.
    pub briefing: Option<Briefing>,
    pub batch: Option<CurrentBatch>,
    pub running: BTreeMap<AttemptId, Attempt>,
    pub finished: BTreeMap<AttemptId, Finished>,
}

#[derive(Clone, Copy)]
pub struct Drain {
    pub leave_by: Duration,
    /// When the worker that takes its place may start.
    pub replaced_at: Duration,
}

#[derive(Clone, Copy)]
pub struct Session {
    pub id: u64,
    pub master: MasterIndex,
}

pub struct Briefing {
    pub id: String,
    pub job: Job,
}

pub struct CurrentBatch {
    pub batch: Batch,
    pub stage: Stage,
    /// The latest entry for each map in the log of finished maps.
    pub map_log: BTreeMap<u32, MapOutput>,
}

pub struct Attempt {
    pub task: Task,
    /// For a reduce, the map outputs that it has.
    pub fetched: BTreeMap<u32, Rc<Runs>>,
    pub is_shuffled: bool,
    /// From when it got its slot until it will be done.
    pub span: Option<Range<Duration>>,
}

pub struct Finished {
    pub outcome: Outcome,
    pub runs: Option<Rc<Runs>>,
}

impl World<'_> {
    pub fn after(&mut self, delay: Duration, event: Event) {
        self.at(self.now + delay, event);
    }

    pub fn at(&mut self, time: Duration, event: Event) {
        self.report.events += 1;
        let key = (time.max(self.now), self.report.events);
        self.events.insert(key, event);
    }

    /// A random time that is no longer than `longest`.
    pub fn up_to(&mut self, longest: Duration) -> Duration {
        longest.mul_f64(self.rng.f64())
    }

    pub fn note(&mut self, landing: Landing) {
        self.report.landings.note(landing);
    }

    pub fn plan_of(&self, worker: WorkerIndex) -> &JobPlan {
        &self.jobs[self.workers[worker].job].plan
    }

    /// With `TRACE=1`, prints a step of the story.
    pub fn trace(&self, line: impl FnOnce() -> String) {
        static IS_ON: LazyLock<bool> = LazyLock::new(|| std::env::var_os("TRACE").is_some());
        if *IS_ON {
            println!("{:9.3} {}", self.now.as_secs_f64(), line());
        }
    }
}

impl Master {
    pub fn is_alive(&self) -> bool {
        self.machine.is_some()
    }

    /// Why its job has failed, or else nothing.
    pub fn failure(&self) -> &str {
        let failure = self.progress.failure.as_ref();
        failure.map_or("", |failure| &failure.message)
    }

    pub fn has_passed(&self, milestone: Milestone) -> bool {
        self.requests_since.contains_key(&milestone)
    }

    pub fn pass(&mut self, milestone: Milestone) {
        self.requests_since.entry(milestone).or_insert(0);
    }
}

impl JobState {
    pub fn is_over(self) -> bool {
        matches!(self, Self::Complete | Self::Failed | Self::Cleaned)
    }
}
