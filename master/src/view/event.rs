//! What the status page is told.

use mapreduce_job::Progress;
use mapreduce_protocol::{AttemptId, Hello, Outcome, Running, TaskId};

use crate::scheduler::{Ending, WorkerId};

/// Something that happened to the job. It carries no time: the view reads the clock itself.
#[derive(Clone, Debug, PartialEq)]
pub enum ViewEvent {
    /// A batch has begun.
    BatchBegan {
        /// Its stage's label. A planning batch has none, and its attempts are not shown.
        label: Option<String>,
        /// The name of its step.
        step: String,
        /// How many reduces it has.
        reduces: u32,
    },
    /// A worker has opened a session.
    WorkerJoined(WorkerId, Hello),
    /// A worker's session is over, for this reason.
    WorkerLeft(WorkerId, &'static str),
    /// An attempt has started.
    AttemptStarted {
        /// Where.
        worker: WorkerId,
        /// The attempt.
        attempt: AttemptId,
        /// Its task.
        task: TaskId,
        /// The nodes that hold the first piece of its input.
        holders: Vec<String>,
        /// Whether it races a straggler.
        backup: bool,
    },
    /// A worker's attempts are this far.
    Heartbeat(Vec<Running>),
    /// A worker has reported an attempt's end. This comes before [`Self::AttemptEnded`].
    Outcome {
        /// The report.
        outcome: Box<Outcome>,
        /// Whether its stderr is among the logs that the job keeps.
        log_is_kept: bool,
    },
    /// An attempt is over.
    AttemptEnded(AttemptId, Ending),
    /// The job's figures are now these.
    Progress(Box<Progress>),
}
