//! How failures are handled.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const DEFAULT_MAX_ATTEMPTS: u32 = 4;
const DEFAULT_TASK_TIMEOUT_SECONDS: u32 = 600;

/// How failures are handled.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Faults {
    /// How often a task's program may fail before the job does. Lost pods do not count. Default 4.
    #[schemars(range(min = 1))]
    pub max_attempts: Option<u32>,
    /// Fails an attempt that neither reads, writes nor reports for this long. 0 is never. Default
    /// 600.
    pub task_timeout_seconds: Option<u32>,
    /// Whether a straggler gets a second attempt on another node. Default Enabled.
    pub backup_tasks: Option<Switch>,
    /// How many records that keep failing a program may be left out. Default 0.
    pub skip_bad_records: Option<u32>,
    /// How many unreadable files, such as a truncated .gz, may be left out. Default 0.
    pub skip_bad_files: Option<u32>,
}

/// On or off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[expect(missing_docs, reason = "the field that uses it says what is switched")]
pub enum Switch {
    Enabled,
    Disabled,
}

/// [`Faults`] with its defaults filled in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the fields of Faults")]
pub struct FaultPolicy {
    pub max_attempts: u32,
    pub task_timeout_seconds: u32,
    pub backup_tasks: bool,
    pub skip_bad_records: u32,
    pub skip_bad_files: u32,
}

impl Faults {
    /// Fills in the defaults.
    pub(crate) fn policy(&self) -> FaultPolicy {
        FaultPolicy {
            max_attempts: self.max_attempts.unwrap_or(DEFAULT_MAX_ATTEMPTS),
            task_timeout_seconds: self
                .task_timeout_seconds
                .unwrap_or(DEFAULT_TASK_TIMEOUT_SECONDS),
            backup_tasks: self.backup_tasks != Some(Switch::Disabled),
            skip_bad_records: self.skip_bad_records.unwrap_or(0),
            skip_bad_files: self.skip_bad_files.unwrap_or(0),
        }
    }
}
