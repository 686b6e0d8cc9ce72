//! What a worker and its slot processes say to each other, as length-prefixed messages on a socket.

use serde::{Deserialize, Serialize};
use std::{ops::Range, path::PathBuf};

use crate::batch::{Batch, Boundary, JobInfo};
use crate::error::TaskError;
use crate::hot_key::HotKey;
use crate::result::Success;
use crate::shuffle::{MapOutput, RunIndex, Segment};
use crate::split::ReadRequest;
use crate::task::Task;

/// Changes when a slot built on an older library can no longer serve this worker.
pub const VERSION: u32 = 3;

/// Set for a process that a worker starts as a slot. Its stdin is the socket to that worker.
pub const VARIABLE: &str = "MAPREDUCE_SLOT";

/// A message from a worker to a slot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToSlot {
    /// The first message.
    Greeting(Greeting),
    /// The boundaries for all maps from here on. There may be thousands, so a slot gets them once
    /// for each batch, and not with each assignment.
    Boundaries(Vec<Boundary>),
    /// Run an attempt.
    Assignment(Box<Assignment>),
    /// Answers [`FromSlot::Read`].
    Read(Result<serde_bytes::ByteBuf, TaskError>),
}

/// A message from a slot to its worker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum FromSlot {
    /// Answers the greeting with the slot's [`VERSION`].
    Version(u32),
    /// How far the attempt is.
    Activity(Activity),
    /// The attempt needs input that lies on another node.
    Read(ReadRequest),
    /// The attempt has ended.
    Done(Box<Done>),
}

/// What stays the same for all of a slot's attempts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Greeting {
    /// The job.
    pub job: JobInfo,
    /// Bytes that the engine may use for buffers and tables.
    pub memory: u64,
    /// The node that the slot runs on.
    pub node: String,
    /// The folder that holds the node caches' mounts, if there are any.
    pub cache_root: Option<PathBuf>,
}

/// An attempt, with all that a slot needs to run it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    /// The task's batch.
    pub batch: Batch,
    /// The attempt.
    pub task: Task,
    /// A folder for this attempt alone.
    pub scratch: PathBuf,
    /// Where a map leaves its output.
    pub output: PathBuf,
    /// A reduce's input, in map order.
    pub segments: Vec<FetchedSegment>,
    /// The numbers of records to leave out, ascending. A task counts its records from 0.
    pub skip: Vec<u64>,
    /// Look for bad records, and keep no output.
    pub probe: Option<Probe>,
}

/// A run that looks for the records on which a program fails.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Probe {
    /// Feed the program only these records. An empty window at 0 counts all records.
    Window(Range<u64>),
    /// Go on after each error that a function returns. Gives `Product::BadRecords`.
    Sweep {
        /// Stop at this many.
        most: usize,
    },
}

/// Part of a reduce's input, on the worker's disk.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FetchedSegment {
    /// The map output that it came from.
    pub output: MapOutput,
    /// The file that holds it.
    pub path: PathBuf,
    /// Its place in that file.
    pub segment: Segment,
}

/// How far an attempt is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    /// Grows whenever the task reads, writes or reports.
    pub ticks: u64,
    /// From 0 to 1.
    pub progress: f32,
    /// What the program last reported.
    pub status: String,
    /// Whether the task waits for storage, and not for the user's program.
    pub waiting: bool,
    /// The input that a map is at, as an error would name it.
    pub input: Option<String>,
    /// Those of a reduce's input.
    pub hot_keys: Vec<HotKey>,
}

/// The end of an attempt in a slot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Done {
    /// What it made, or why it failed. The worker fills in a reduce's digest.
    pub result: Result<Success, TaskError>,
    /// The runs in a map's output file.
    pub runs: Vec<RunIndex>,
    /// How many records the input has. Only a probe counts them.
    pub records: u64,
}
