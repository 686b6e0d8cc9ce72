//! What a worker holds: its running attempts, its finished ones, and the batch that they belong to.

use anyhow::{Context, Result, ensure};
use mapreduce_job::{Job, Stage};
use mapreduce_protocol::{
    Batch, Done, FromWorker, Heartbeat, Hello, Holdings, JobInfo, MapOutput, Running, Segment,
    Task, TaskError, from_worker,
};
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use tokio::sync::{OnceCell, mpsc, oneshot, watch};
use tonic::transport::Channel;

use crate::{Config, scratch::Scratch, slot::Slots};

pub(crate) struct Worker {
    pub config: Config,
    pub scratch: Scratch,
    pub slots: Arc<Slots>,
    /// Set once the job's files are in place.
    pub files: OnceCell<()>,
    job: OnceLock<(JobInfo, Job)>,
    state: Mutex<State>,
}

/// The batch that is being worked on.
pub(crate) struct Current {
    pub batch: Batch,
    /// The batch without its boundaries.
    pub lean_batch: Batch,
    pub stage: Stage,
    /// The log of finished maps.
    pub log: watch::Sender<Vec<MapOutput>>,
}

pub(crate) struct Attempt {
    pub report: Running,
    /// The slot process, while it has one.
    pub process: Option<u32>,
    /// Dropping it cancels the attempt; sending on it fails the attempt.
    pub stop: Option<oneshot::Sender<TaskError>>,
}

#[derive(Default)]
pub(crate) struct State {
    pub current: Option<Arc<Current>>,
    pub running: BTreeMap<u64, Attempt>,
    finished: BTreeMap<u64, Done>,
    pub master: Option<mpsc::UnboundedSender<FromWorker>>,
    pub peers: Vec<Hello>,
    channels: HashMap<String, Channel>,
}

impl State {
    /// With no master to hear it, the next one learns what matters from the holdings.
    pub fn tell(&self, message: from_worker::Message) {
        self.master.iter().for_each(|master| {
            drop(master.send(FromWorker {
                message: Some(message.clone()),
            }))
        });
    }

    fn reports(&self) -> Vec<Running> {
        self.running
            .values()
            .map(|attempt| attempt.report.clone())
            .collect()
    }

    pub fn heartbeat(&self) {
        self.tell(from_worker::Message::Heartbeat(Heartbeat {
            running: self.reports(),
        }));
    }
}

impl Worker {
    pub fn new(config: Config) -> Result<Self> {
        let (scratch, finished) = Scratch::open(&config.scratch)
            .with_context(|| format!("cannot use {} as scratch space", config.scratch.display()))?;
        let (slots, state) = (
            Arc::new(Slots::new(config.hello.slots)),
            Mutex::new(State {
                finished,
                ..State::default()
            }),
        );
        Ok(Self {
            config,
            scratch,
            slots,
            files: OnceCell::new(),
            job: OnceLock::new(),
            state,
        })
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no holder panics")
    }

    pub fn set_job(&self, info: JobInfo) -> Result<()> {
        let job = serde_json::from_str(&info.spec)?;
        ensure!(
            self.job.get_or_init(|| (info.clone(), job)).0.id == info.id,
            "the master runs another job"
        );
        Ok(())
    }

    pub fn job(&self) -> &(JobInfo, Job) {
        self.job
            .get()
            .expect("the job is the master's first message")
    }

    /// Drops all that belongs to other batches, and offers the rest.
    pub fn begin(&self, batch: Batch) {
        let (mut state, id) = (self.state(), batch.id);
        if state
            .current
            .as_ref()
            .is_none_or(|current| current.batch.id != id)
        {
            let (info, job) = self.job();
            state.running.clear();
            state.current = Some(Arc::new(Current {
                lean_batch: Batch {
                    boundaries: Vec::new(),
                    ..batch.clone()
                },
                stage: job.stage(&info.id, batch.stage),
                batch,
                log: watch::Sender::default(),
            }));
        }
        let stale = |_: &u64, done: &mut Done| {
            done.outcome
                .as_ref()
                .is_none_or(|outcome| outcome.batch != id)
        };
        self.scratch.forget(
            state
                .finished
                .extract_if(.., stale)
                .map(|(attempt, _)| attempt)
                .collect(),
        );
        let finished = state
            .finished
            .values()
            .filter_map(|done| done.outcome.clone())
            .collect();
        state.tell(from_worker::Message::Holdings(Holdings {
            batch: id,
            running: state.reports(),
            finished,
        }));
    }

    pub fn start(self: &Arc<Self>, task: Task) {
        let mut state = self.state();
        let Some(current) = state.current.clone() else {
            return;
        };
        let (stop, stopped) = oneshot::channel();
        let report = Running {
            attempt: task.attempt,
            id: task.id,
            bytes: task.split.as_ref().map_or(0, |split| split.bytes()),
            ..Running::default()
        };
        state.running.insert(
            task.attempt,
            Attempt {
                report,
                process: None,
                stop: Some(stop),
            },
        );
        tokio::spawn(crate::attempt::run(self.clone(), current, task, stopped));
    }

    pub fn update(&self, attempt: u64, change: impl FnOnce(&mut Attempt)) {
        self.state().running.get_mut(&attempt).map(change);
    }

    /// Reports an attempt's end and keeps a success, unless it was cancelled meanwhile.
    pub fn finish(&self, attempt: u64, mut done: Done) {
        let mut state = self.state();
        let outcome = done
            .outcome
            .as_mut()
            .filter(|_| state.running.remove(&attempt).is_some());
        let Some(outcome) = outcome else {
            return self.scratch.forget(vec![attempt]);
        };
        state.tell(from_worker::Message::Outcome(outcome.clone()));
        outcome.stderr = Vec::new();
        if outcome.success().is_none() {
            return self.scratch.forget(vec![attempt]);
        }
        self.scratch.remember(attempt, &done);
        state.finished.insert(attempt, done);
    }

    pub fn cancel(&self, attempt: u64) {
        let mut state = self.state();
        state.running.remove(&attempt);
        self.scratch.forget(
            state
                .finished
                .remove(&attempt)
                .map(|_| attempt)
                .into_iter()
                .collect(),
        );
    }

    /// Where one part lies in a map's output, if this worker holds that.
    pub fn segments(&self, attempt: u64, part: u32) -> Option<Vec<Segment>> {
        Some(
            self.state()
                .finished
                .get(&attempt)?
                .runs
                .iter()
                .filter_map(|run| run.segment(part))
                .collect(),
        )
    }

    /// The one connection to a peer.
    pub fn channel(&self, address: &str) -> Result<Channel> {
        let mut state = self.state();
        if !state.channels.contains_key(address) {
            state
                .channels
                .insert(address.into(), self.config.transport.dial(address)?);
        }
        Ok(state.channels[address].clone())
    }
}
