//! What a worker holds: its job, the current batch, and that batch's running and finished attempts.

use anyhow::{Context, Result, ensure};
use mapreduce_job::{Job, Stage};
use mapreduce_protocol::{
    AttemptId, Batch, Boundary, FromWorker, Hello, Holdings, JobInfo, MapOutput, Outcome, RunIndex,
    Running, Task, TaskError,
};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::Instant;
use tokio::sync::{OnceCell, Semaphore, mpsc, oneshot, watch};

use crate::python::{Interpreter, JobPackages};
use crate::{config::Config, links::Links, map_log::MapLog};
use crate::{results::Results, scratch::Scratch, slot::Slots};

/// Each read of a pack takes a thread, and most threads must stay free to serve peers.
const PARALLEL_PACK_READS: usize = 64;

pub(crate) struct Worker {
    pub config: Config,
    pub scratch: Scratch,
    pub slots: Slots,
    pub links: Links,
    pub pack_reads: Semaphore,
    /// Set once the job's files are in place.
    pub files: OnceCell<()>,
    python: Interpreter,
    job: OnceLock<Arc<CurrentJob>>,
    state: Mutex<State>,
    /// Who needs both locks takes that of `state` first.
    results: Mutex<Results>,
}

/// The one job that a worker ever serves.
pub(crate) struct CurrentJob {
    /// As the master sent it, and as slots get it.
    pub info: JobInfo,
    pub spec: Job,
}

/// The batch that is being worked on.
pub(crate) struct CurrentBatch {
    /// Its boundaries have moved to the field below, so that it is cheap to copy.
    pub batch: Batch,
    pub boundaries: Vec<Boundary>,
    pub stage: Stage,
    pub map_log: watch::Sender<MapLog>,
}

pub(crate) struct RunningAttempt {
    /// What the next heartbeat says of it.
    pub report: Running,
    /// The slot's process, while it has one.
    pub process: Option<u32>,
    /// When it first got one.
    pub working_since: Option<Instant>,
    /// Dropping this cancels the attempt, and sending on it fails the attempt.
    stop: Option<oneshot::Sender<TaskError>>,
}

impl RunningAttempt {
    fn latest_report(&self) -> Running {
        let working = self.working_since.map(|since| since.elapsed());
        Running {
            working_seconds: working.map(|time| time.as_secs_f32()),
            ..self.report.clone()
        }
    }
}

/// What changes while the worker runs.
#[derive(Default)]
pub(crate) struct State {
    pub current: Option<Arc<CurrentBatch>>,
    pub running: BTreeMap<AttemptId, RunningAttempt>,
    /// The session with the master, while there is one.
    pub master: Option<mpsc::UnboundedSender<FromWorker>>,
    pub peers: Vec<Hello>,
    /// When a worker that drains must be gone.
    pub leave_by: Option<Instant>,
}

impl State {
    /// Without a master the message is lost. The next master learns what matters from the holdings.
    pub fn tell_master(&self, message: FromWorker) {
        if let Some(master) = &self.master {
            let _ = master.send(message);
        }
    }

    fn reports(&self) -> Vec<Running> {
        let attempts = self.running.values();
        attempts.map(RunningAttempt::latest_report).collect()
    }

    pub fn send_heartbeat(&self) {
        self.tell_master(FromWorker::Heartbeat(self.reports()));
    }

    /// Tells the master how much time is left, if this worker drains.
    pub fn tell_of_drain(&self) {
        if let Some(deadline) = self.leave_by {
            // The master judges by it which attempts can still finish.
            self.send_heartbeat();
            self.tell_master(FromWorker::Draining(deadline - Instant::now()));
        }
    }
}

impl Worker {
    pub fn new(config: Config) -> Result<Self> {
        let slots = Slots::new(config.hello.slots, &config.program);
        let unusable = || format!("cannot use {} as scratch space", config.scratch.display());
        let scratch = Scratch::open(&config.scratch).with_context(unusable)?;
        let results = Results::recover(&scratch).with_context(unusable)?;
        Ok(Self {
            slots,
            links: Links::new(config.transport.clone(), config.network_threads()),
            pack_reads: Semaphore::new(PARALLEL_PACK_READS),
            python: Interpreter::beside(&config.program),
            config,
            scratch,
            files: OnceCell::new(),
            job: OnceLock::new(),
            state: Mutex::default(),
            results: Mutex::new(results),
        })
    }

    pub fn results(&self) -> MutexGuard<'_, Results> {
        self.results.lock().expect("no holder panics")
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no holder panics")
    }

    /// Takes the job from the first master. Later masters must name the same.
    pub fn set_job(&self, info: JobInfo) -> Result<()> {
        let id = info.id.clone();
        let spec = serde_json::from_str(&info.spec)?;
        let job = self.job.get_or_init(|| Arc::new(CurrentJob { info, spec }));
        ensure!(job.info.id == id, "the master runs another job");
        Ok(())
    }

    pub fn job(&self) -> &Arc<CurrentJob> {
        let job = self.job.get();
        job.expect("the job is the master's first message")
    }

    pub fn packages(&self) -> JobPackages<'_> {
        JobPackages {
            job_id: &self.job().info.id,
            job: &self.job().spec,
            config: &self.config,
            python: &self.python,
        }
    }

    /// Drops all that belongs to other batches, and offers the rest to the master.
    pub fn begin_batch(&self, mut batch: Batch) {
        let id = batch.id;
        let mut state = self.state();
        let current_id = state.current.as_ref().map(|current| current.batch.id);
        if current_id != Some(id) {
            state.running.clear();
            state.current = Some(Arc::new(CurrentBatch {
                boundaries: std::mem::take(&mut batch.boundaries),
                stage: self.job().spec.stage(batch.stage),
                map_log: watch::Sender::new(MapLog::new(batch.maps)),
                batch,
            }));
        }

        let mut results = self.results();
        self.scratch.remove_outputs(results.begin_batch(id));
        state.tell_master(FromWorker::Holdings(Holdings {
            batch: id,
            running: state.reports(),
            finished: results.outcomes(),
        }));
    }

    pub fn extend_map_log(&self, outputs: Vec<MapOutput>) {
        if let Some(current) = &self.state().current {
            current.map_log.send_modify(|log| log.append(outputs));
        }
    }

    /// Notes that an attempt runs. The receiver gets the error of [`Self::fail`], and is closed by
    /// a cancellation.
    pub fn register(&self, task: &Task) -> oneshot::Receiver<TaskError> {
        let (stop, stopped) = oneshot::channel();
        let running = RunningAttempt {
            report: Running {
                attempt: task.attempt,
                task: task.id,
                bytes: task.work.bytes(),
                ..Running::default()
            },
            process: None,
            working_since: None,
            stop: Some(stop),
        };
        self.state().running.insert(task.attempt, running);
        stopped
    }

    /// Changes an attempt, if it still runs.
    pub fn update(&self, attempt: AttemptId, change: impl FnOnce(&mut RunningAttempt)) {
        if let Some(running) = self.state().running.get_mut(&attempt) {
            change(running);
        }
    }

    /// Stops an attempt, which then reports `error`.
    pub fn fail(&self, attempt: AttemptId, error: TaskError) {
        self.update(attempt, |running| {
            if let Some(stop) = running.stop.take() {
                let _ = stop.send(error);
            }
        });
    }

    /// Reports an attempt's end and keeps a success, unless the attempt was cancelled meanwhile.
    /// `runs` are those in a map's output file.
    pub fn finish(&self, mut outcome: Outcome, runs: &[RunIndex]) {
        let attempt = outcome.attempt;
        let mut state = self.state();
        let running = state.running.remove(&attempt);
        let is_wanted = running.is_some();
        if let Some(running) = running {
            outcome.working_seconds = running.latest_report().working_seconds;
        }
        // It is kept before the master hears of it, since reduces may then ask for it at once.
        if is_wanted && outcome.result.is_ok() {
            self.results().keep(&outcome, runs);
        } else {
            self.scratch.remove_outputs(vec![attempt]);
        }
        if is_wanted {
            state.tell_master(FromWorker::Outcome(Box::new(outcome)));
        }
    }

    /// Stops an attempt, or forgets its result.
    pub fn cancel(&self, attempt: AttemptId) {
        let mut state = self.state();
        state.running.remove(&attempt);
        if self.results().forget(attempt) {
            self.scratch.remove_outputs(vec![attempt]);
        }
    }
}
