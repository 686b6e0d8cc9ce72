//! Counts the faults that have really struck, and the rare turns that a job has really taken.

use std::collections::BTreeMap;

macro_rules! landings {
    ($($name:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Landing {
            $($name,)*
        }

        impl Landing {
            pub const ALL: &[Self] = &[$(Self::$name,)*];
        }
    };
}

landings! {
    MasterKilled,
    MasterKilledInCommit,
    MasterKilledInCleanUp,
    MasterKilledInTakeOver,
    MasterFrozen,
    MasterFrozenInCommit,
    MasterFrozenWithItsClock,
    MasterReplacedAlive,
    RequestStalled,
    HeldChangeApplied,
    HeldChangeOfDeadMasterArrived,
    FenceRefused,
    ReplyLost,
    RequestRefused,
    OutageOfMinutes,
    SaidItWaitsForStore,
    UploadDropped,
    UploadSpoilt,
    CommitLost,
    HalfOutputRefusedByReader,
    LostCommitReplaced,
    ForeignFileRefused,
    Suspended,
    DeadlinePassed,
    Cleaned,
    ResumedUnderAnotherId,
    RivalRefused,
    RivalTookOver,
    SameBytesWrittenAgain,
    SurplusPartRemoved,
    JournalPageWritten,
    FoundTidy,
    WorkerKilled,
    WorkerRestarted,
    WorkerEvicted,
    WorkerDrained,
    DrainRanOutOfTime,
    SuspendedWithNotice,
    PackWritten,
    PackRead,
    PackFoundMissing,
    WorkerCutOff,
    FetchBlocked,
    AttemptHung,
    MapOutputDamaged,
    AttemptFailed,
}

#[derive(Debug, Default, PartialEq)]
pub struct Landings(BTreeMap<Landing, u64>);

impl Landings {
    pub fn note(&mut self, landing: Landing) {
        *self.0.entry(landing).or_default() += 1;
    }

    pub fn add(&mut self, other: &Self) {
        for (landing, count) in &other.0 {
            *self.0.entry(*landing).or_default() += count;
        }
    }

    pub fn count(&self, landing: Landing) -> u64 {
        self.0.get(&landing).copied().unwrap_or(0)
    }
}
