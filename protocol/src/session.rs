//! What the master and a worker say to each other.

use serde::{Deserialize, Serialize};
use std::time::Duration;

use crate::batch::{Batch, BatchId, JobInfo};
use crate::error::TaskError;
use crate::hot_key::HotKey;
use crate::id::{AttemptId, TaskId};
use crate::result::Outcome;
use crate::shuffle::{MapOutput, Pack};
use crate::task::Task;

/// A message from a worker to the master.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum FromWorker {
    /// Opens each session.
    Hello(Hello),
    /// The worker is alive, and its attempts are this far.
    Heartbeat(Vec<Running>),
    /// Answers [`ToWorker::Batch`].
    Holdings(Holdings),
    /// An attempt has ended.
    Outcome(Box<Outcome>),
    /// A reduce could not get a map's output.
    FetchFailed(FetchFailed),
    /// The worker must be gone after this time. It says so again in each later session.
    Draining(Duration),
    /// Answers [`ToWorker::Store`].
    Stored(StoreOutcome),
}

/// A message from the master to a worker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToWorker {
    /// Comes before any batch.
    Job(JobInfo),
    /// Begins a batch, and ends the one before.
    Batch(Box<Batch>),
    /// Start an attempt.
    Run(Task),
    /// Stop this attempt, or forget its result.
    Cancel(AttemptId),
    /// More of the log of finished maps. A later entry for a map replaces an earlier one.
    MapLog(Vec<MapOutput>),
    /// Put some map outputs into a store.
    Store(StoreRequest),
    /// The workers that are in contact, for reading input that lies on their nodes.
    Peers(Vec<Hello>),
    /// Lets the worker notice a silent master.
    Ping,
    /// The worker is no longer needed.
    Shutdown,
}

/// Who a worker is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Hello {
    /// Its name, which stays the same when it restarts.
    pub name: String,
    /// The node that it runs on.
    pub node: String,
    /// The node's zone. Only the master knows it, and fills it in.
    pub zone: Option<String>,
    /// Where peers reach it.
    pub address: String,
    /// How many attempts it can compute at once.
    pub slots: u32,
    /// Whether this is its first session since it died and was started again in the same place.
    pub has_crashed: bool,
}

/// How far an attempt is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Running {
    /// The attempt.
    pub attempt: AttemptId,
    /// Its task.
    pub task: TaskId,
    /// From 0 to 1.
    pub progress: f32,
    /// Whether it is a reduce that has all of its input.
    pub shuffled: bool,
    /// How long it has had a slot, if it has got one. Before that it only waited.
    pub working_seconds: Option<f32>,
    /// The size of its input, as far as that is known.
    pub bytes: u64,
    /// What its program last reported.
    pub status: String,
    /// Those of a reduce's input, once it has begun to reduce.
    pub hot_keys: Vec<HotKey>,
}

/// What a worker already has of a batch, from an earlier master or session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Holdings {
    /// The batch.
    pub batch: BatchId,
    /// The attempts that still run.
    pub running: Vec<Running>,
    /// The attempts that have succeeded.
    pub finished: Vec<Outcome>,
}

/// A reduce could not get a map's output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FetchFailed {
    /// What it asked for.
    pub output: MapOutput,
    /// Whether the holder answered, but does not have it. For a pack, damage counts too.
    pub missing: bool,
}

/// Asks a worker to write one pack.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoreRequest {
    /// Where. No other pack has ever had this URL.
    pub url: String,
    /// Outputs that the worker holds, or else members of one older pack.
    /// The new pack's members are as many of them, from the front, as fit.
    pub outputs: Vec<MapOutput>,
}

/// How a [`StoreRequest`] ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoreOutcome {
    /// The URL that was asked for.
    pub url: String,
    /// The pack. `Fault::BadShuffle` names an output that the worker no longer has.
    pub result: Result<Pack, TaskError>,
}
