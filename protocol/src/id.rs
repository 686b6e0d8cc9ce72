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

    /// The name that users see, such as `count-map-7`. `label` is that of the task's stage.
    pub fn name(self, label: &str) -> String {
        self.name_as(label, self.index.into())
    }

    /// The same name, with another number in place of the index.
    pub fn name_as(self, label: &str, number: u64) -> String {
        let phase = match self.phase {
            Phase::Map => "map",
            Phase::Reduce => "reduce",
        };
        format!("{label}-{phase}-{number}")
    }

    /// The stage's label and the task that a name stands for.
    pub fn parse(name: &str) -> Option<(&str, Self)> {
        let (rest, index) = name.rsplit_once('-')?;
        let index = index.parse().ok()?;
        match rest.rsplit_once('-')? {
            (label, "map") => Some((label, Self::map(index))),
            (label, "reduce") => Some((label, Self::reduce(index))),
            _ => None,
        }
    }
}

/// The other label that a stage answers to: `s` and its number, counted from 1.
pub fn numbered_label(stage: u32) -> String {
    format!("s{}", stage + 1)
}

/// The stage that a [`numbered_label`] stands for.
pub fn parse_numbered_label(label: &str) -> Option<u32> {
    label.strip_prefix('s')?.parse::<u32>().ok()?.checked_sub(1)
}
