//! Why an attempt failed.

use serde::{Deserialize, Serialize};
use std::{fmt, io};

use crate::shuffle::MapOutput;

/// What kind of trouble ended an attempt. The scheduler has a budget for each.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fault {
    /// The user's code failed on its input. Only this spends one of the task's attempts.
    Program,
    /// Trying again cannot help.
    Permanent,
    /// A peer or the worker let the attempt down.
    Transient,
    /// The store does not answer. The job waits for it.
    StoreUnavailable,
    /// The file in [`TaskError::input`] cannot be decoded.
    BadFile,
    /// This map output fails its checksum.
    BadShuffle(Box<MapOutput>),
    /// The worker is out of memory or scratch space.
    Exhausted,
    /// A piece of a CSV or JSON file does not parse alone, perhaps as it was cut inside a row.
    BadCut,
    /// A row does not fit the schema that the planner inferred from the input's first rows.
    SchemaOutgrown,
}

/// Why an attempt failed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TaskError {
    /// The kind of trouble.
    pub fault: Fault,
    /// The cause, for people.
    pub message: String,
    /// The file that the task was reading.
    pub input: Option<String>,
    /// The record's offset in that file.
    pub offset: Option<u64>,
    /// The program's exit status, or 128 plus the signal that ended it.
    pub exit_code: Option<i32>,
}

impl TaskError {
    /// An error with no place in the input.
    pub fn new(fault: Fault, message: impl fmt::Display) -> Self {
        Self {
            fault,
            message: format!("{message:#}"),
            input: None,
            offset: None,
            exit_code: None,
        }
    }

    /// A failure to use a worker's scratch space. Another worker may do better.
    pub fn of_scratch(error: &io::Error) -> Self {
        let fault = match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Fault::Exhausted,
            _ => Fault::Transient,
        };
        Self::new(fault, format!("the worker's scratch space: {error}"))
    }
}

impl fmt::Display for TaskError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for TaskError {}
