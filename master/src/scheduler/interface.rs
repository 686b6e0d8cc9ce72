//! What goes into the scheduler, and what comes out of it.

use mapreduce_job::{Failure, TaskCounts};
use mapreduce_protocol::{
    AttemptId, Batch, MapOutput, Pack, Skipped, StoreRequest, Success, Task, TaskId, Totals, Work,
};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

/// The time since the master started.
pub type Time = Duration;

/// One session of a worker. A worker that comes back has a new one.
pub type WorkerId = u64;

/// A batch to schedule, and what an earlier master finished of it.
#[derive(Clone, Debug, Default)]
pub struct Schedule {
    /// The batch, as workers get it.
    pub batch: Batch,
    /// What each map does. One whose work names a node runs only there.
    pub maps: Vec<Work>,
    /// After this time the batch ends as soon as nothing runs, with the results that it has.
    pub give_up_after: Option<Duration>,
    /// No batch follows, so idle workers can go.
    pub is_last: bool,
    /// Run only this task and what it needs, and find the record that it fails on.
    pub only: Option<TaskId>,
    /// Records and files that earlier stages have skipped.
    pub skipped: Vec<Skipped>,
    /// Finished parts.
    pub parts: BTreeMap<u32, Success>,
    /// The maps' totals for each digest that has been seen.
    pub map_totals: BTreeMap<u64, Totals>,
    /// Maps that are finished, and whose output lies in a store. For one map, the last counts.
    pub stored: Vec<StoredPack>,
    /// The URL of the folder for new packs.
    pub pack_folder: String,
    /// Store every map's output, and not only that of workers that leave.
    /// A pack of which `stored` names only some members is replaced by one without the others.
    pub stores_all_maps: bool,
    /// Workers that may hold finished tasks. Nothing starts until they answer, or have had time to.
    pub awaited: BTreeSet<String>,
    /// Attempts whose staged files are lost. Their results do not count, whether they come from
    /// `parts`, from `map_totals` or from a worker's holdings, so their tasks run again.
    pub void_attempts: BTreeSet<AttemptId>,
}

/// Some or all of the members of a pack.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredPack {
    /// The file. It serves any batch that has as many reduces as the one that made it.
    pub pack: Pack,
    /// The maps whose output it holds.
    pub maps: Vec<StoredMap>,
}

/// A finished map whose output lies in a pack.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredMap {
    /// Its number in the batch at hand.
    pub map: u32,
    /// Its number in the pack.
    pub member: u32,
    /// The checksum of its output.
    pub checksum: u64,
    /// What it counted.
    pub totals: Totals,
}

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
    Cancel(WorkerId, AttemptId),
    /// An attempt is over.
    Ended(AttemptId, Ending),
    /// Append to the log of finished maps, which workers with reduces follow.
    Publish(MapOutput),
    /// Have a worker write a pack.
    Store(WorkerId, StoreRequest),
    /// Append to the journal.
    Record(Record),
    /// Close the session of a worker that is silent, or has opened a newer one.
    Drop(WorkerId),
    /// Send a worker away that has drained.
    Release(WorkerId),
    /// The batch is over.
    Finished(Result<Finished, Stop>),
}

/// What a later master needs in order to go on with the batch.
#[derive(Clone, Debug, PartialEq)]
pub enum Record {
    /// The worker of this name may hold finished tasks from now on.
    WorkerJoined(String),
    /// It holds none any more.
    WorkerLeft(String),
    /// A part is finished.
    PartDone {
        /// Its number.
        part: u32,
        /// The result of its task.
        success: Success,
    },
    /// These maps' output now outlives its worker.
    MapsStored(StoredPack),
    /// Every map has a result.
    MapsDone {
        /// The digest of their outputs.
        digest: u64,
        /// What they counted.
        totals: Totals,
    },
}

/// How an attempt ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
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
    /// One for each reduce, or for each map if there are no reduces. A task given up has none.
    pub results: Vec<Option<Success>>,
    /// The sum over the attempts that count.
    pub totals: Totals,
    /// With [`Schedule::stores_all_maps`], each map that has a stored output.
    pub stored: Vec<StoredPack>,
    /// The maps of [`Schedule::stored`] that did not have to run after all.
    pub spared_maps: BTreeSet<u32>,
    /// Why the batch gave up storing all maps, if it did.
    pub store_error: Option<String>,
}

/// Why a batch has no results.
#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    /// The job has failed.
    Failed {
        /// Why.
        failure: Box<Failure>,
        /// The task whose error or skipped record ended the batch, if one did.
        task: Option<TaskId>,
    },
    /// A CSV file must not be cut where the plan cuts it.
    BadCut,
    /// The schema that was inferred from an input's first rows does not fit all of them.
    SchemaOutgrown,
}

impl Stop {
    pub(super) fn of_task(task: TaskId, failure: Failure) -> Self {
        Self::Failed {
            failure: Box::new(failure),
            task: Some(task),
        }
    }

    /// A failure that no one task is to blame for.
    pub(super) fn of_job(message: String) -> Self {
        Self::Failed {
            failure: Box::new(Failure::new(message)),
            task: None,
        }
    }
}

/// How far the current batch has come.
#[derive(Clone, Debug, Default)]
pub struct BatchStatus {
    /// The maps.
    pub maps: TaskCounts,
    /// The reduces.
    pub reduces: TaskCounts,
    /// The counters and bytes of finished tasks. Its lists are empty.
    pub totals: Totals,
    /// What the batch waits for, if it cannot go on.
    pub waiting: Option<String>,
    /// How many queued tasks could use a slot now.
    pub backlog: u64,
    /// The names of the workers that have had nothing to do for a while.
    pub idle_workers: Vec<String>,
}
