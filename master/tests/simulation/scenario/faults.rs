//! All that can go wrong.

use std::time::Duration;

/// A fault that strikes just before one of a master's requests to its store.
#[derive(Clone, Copy, Debug)]
pub struct RequestFault {
    /// Where the count of requests starts.
    pub after: Milestone,
    /// So many requests go by first. The count starts again after each fault.
    pub requests: u32,
    pub fault: Fault,
}

/// A point in a master's life. The commit is short, so faults must aim to hit it often.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Milestone {
    /// What follows is the take-over, and then the stages.
    Start,
    /// It has sent its workers away. What follows is the decision.
    Dismissal,
    /// It has begun to carry out a decision, perhaps another job's. The clean-up follows.
    FirstFencedChange,
}

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Kill,
    /// The master stands still, with the request not yet sent. It keeps any lock.
    Freeze {
        lasts: Duration,
        stops_clock: bool,
        sequel: Sequel,
    },
    /// The master's requests get stuck on their way to the store.
    Cut {
        lasts: Duration,
        /// How long after the cut has healed they arrive.
        lag: Duration,
        /// Whether the master is told that a change is in doubt, or hears nothing until then.
        times_out: bool,
        sequel: Sequel,
    },
    /// The master's changes happen, but it is told that they are in doubt.
    LoseReplies(Duration),
    /// The store refuses every request, the workers' too.
    Outage(Duration),
    /// A lifecycle rule aborts some of the open uploads.
    DropUploads,
    /// One of the open uploads can never be published.
    SpoilUpload,
    /// Somebody puts a file of their own among the parts.
    Intrude,
    /// The master is interrupted, all workers go, and the job resumes after this time.
    Suspend(Duration),
    /// The job's time is up, for this master and all later ones. Only a cluster has deadlines.
    Deadline,
    /// The job is given up, and `clean` runs.
    Delete,
}

/// What becomes of a master, this long after it was frozen or cut off.
#[derive(Clone, Copy, Debug)]
pub enum Sequel {
    Nothing,
    Killed(Duration),
    /// Its job gets a new master, though the old one lives on.
    Replaced(Duration),
}

/// A fault that strikes at a set time after its job was submitted.
#[derive(Clone, Copy, Debug)]
pub enum TimedFault {
    /// It strikes the job's worker of this number.
    Worker(usize, WorkerFault),
    /// It spares a master that has sent its workers away.
    KillMaster,
    /// The master and all workers get this much notice, and the job resumes once they are gone.
    Suspend(Duration),
    /// One of the packs in the store vanishes.
    DeletePack,
}

#[derive(Clone, Copy, Debug)]
pub enum WorkerFault {
    /// The worker returns empty.
    Kill(Duration),
    /// The same, and the master is told that it was the worker's own doing.
    Evict(Duration),
    /// The worker returns with its disk.
    Restart(Duration),
    /// The worker is given notice. An empty one takes its place some time after that.
    Drain {
        notice: Duration,
        replaced_after: Duration,
    },
    /// The worker goes on, unheard.
    Cut(Duration),
    /// Its peers cannot reach it, but the master can.
    Isolate(Duration),
    /// One of its attempts takes as long as the task timeout allows.
    Hang,
    /// One of its map outputs vanishes.
    Damage,
    FailAttempt,
}
