//! The names of tasks and of their attempts.

use serde::{Deserialize, Serialize};

/// Names one run of a task. No two attempts of a job share it, even under different masters.
pub type AttemptId = u64;

/// The two kinds of task in a batch.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub enum Phase {
    /// A map, or a planning task.
    #[default]
    Map,
    /// A reduce.
    Reduce,
}

/// Names a task within its batch.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct TaskId {
    /// Its kind.
    pub phase: Phase,
    /// Its number among the tasks of that kind, from 0.
    pub index: u32,
}

impl TaskId {
    /// A map task.
    pub fn map(index: u32) -> Self {
        Self {
            phase: Phase::Map,
            index,
        }
    }

    /// A reduce task.
    pub fn reduce(index: u32) -> Self {
        Self {
            phase: Phase::Reduce,
            index,
        }
    }

    /// Whether this is a reduce task.
    pub fn is_reduce(self) -> bool {
        self.phase == Phase::Reduce
    }

    /// The name that users see, such as `s1-map-7`. It counts stages from 1.
    pub fn name(self, stage: u32) -> String {
        let phase = match self.phase {
            Phase::Map => "map",
            Phase::Reduce => "reduce",
        };
        format!("s{}-{phase}-{}", stage + 1, self.index)
    }

    /// The stage and the task that a name stands for.
    pub fn parse(name: &str) -> Option<(u32, Self)> {
        let (stage, task) = name.strip_prefix('s')?.split_once('-')?;
        let stage = stage.parse::<u32>().ok()?.checked_sub(1)?;
        let task = match task.split_once('-')? {
            ("map", index) => Self::map(index.parse().ok()?),
            ("reduce", index) => Self::reduce(index.parse().ok()?),
            _ => return None,
        };
        Some((stage, task))
    }
}
