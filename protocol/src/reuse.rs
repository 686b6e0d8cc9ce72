//! Copies of parts, which a job with `reuse` keeps for its next run.

use serde::{Deserialize, Serialize};

/// Tells a batch's tasks to report a [`PartCopy`] for each file of their parts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Copying {
    /// The folder for the copies. With none, tasks report only the digests.
    pub folder: Option<String>,
}

/// One file of a part, and where a copy of it lies.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PartCopy {
    /// The number of the task that the file belongs to.
    pub part: u32,
    /// The file's Hive-style folder with its slash, or nothing.
    pub folder: String,
    /// Its number among the task's files in that folder.
    pub number: u32,
    /// Its bytes.
    pub size: u64,
    /// The SHA-256 of its bytes, in hexadecimal.
    pub digest: String,
    /// The copy. None if none was asked for, or if it could not be written.
    pub url: Option<String>,
}
