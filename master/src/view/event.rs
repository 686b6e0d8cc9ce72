//! What the status page is told.

use mapreduce_job::Progress;
use mapreduce_protocol::{AttemptId, Hello, Outcome, Running, Task, TaskId};

use super::input::describe_input;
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
    /// A worker is sent away, so it is not lost when it leaves.
    WorkerReleased(WorkerId),
    /// A worker's session is over, for this reason.
    WorkerLeft(WorkerId, &'static str),
    /// An attempt has started.
    AttemptStarted(StartedAttempt),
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

/// What the page needs of an attempt that has started.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StartedAttempt {
    pub(super) worker: WorkerId,
    pub(super) attempt: AttemptId,
    pub(super) task: TaskId,
    /// What a map reads, in words.
    pub(super) input: String,
    /// How many bytes of files that is.
    pub(super) bytes: u64,
    /// The nodes that hold the first piece of it.
    pub(super) holders: Vec<String>,
    /// Whether it races a straggler.
    pub(super) backup: bool,
}

impl ViewEvent {
    pub(crate) fn attempt_started(worker: WorkerId, task: &Task, backup: bool) -> Self {
        let pieces = task.work.pieces();
        let ranges = || pieces.iter().filter_map(|piece| piece.file_range());
        let holders = ranges().next().map(|range| range.placement.holders());
        Self::AttemptStarted(StartedAttempt {
            worker,
            attempt: task.attempt,
            task: task.id,
            input: describe_input(task.id, &pieces),
            bytes: ranges().map(|range| range.end - range.start).sum(),
            holders: holders.unwrap_or(&[]).to_vec(),
            backup,
        })
    }
}
