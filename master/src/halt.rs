//! Why a master stops before its job is complete.

use mapreduce_job::Failure;
use mapreduce_storage::{Error, Kind};
use std::fmt::Display;

/// Why a master stops before its job is complete.
#[derive(Clone, Debug)]
pub enum Halt {
    /// The job has failed, and no other master would do better.
    Failed(Box<Failure>),
    /// This master cannot go on, but another one can.
    Interrupted(String),
}

impl Halt {
    /// A failure that belongs to no task.
    pub fn failed(message: impl Display) -> Self {
        Failure::new(message).into()
    }
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        Self::Failed(Box::new(failure))
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        // A conflict that gets this far means that another master has taken the claim.
        if error.is_transient() || error.kind == Kind::Conflict {
            Self::Interrupted(error.to_string())
        } else {
            Self::failed(error)
        }
    }
}
