//! Where finished work is kept for the next run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::program::Arg;

/// Where finished work is kept for the next run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reuse {
    /// A folder: `s3://`, `file://` or a path relative to the job file. It is reached with
    /// `output.s3`. Jobs of different names may share it.
    pub url: String,
    /// Any text or whole number. A new one drops all stored work, as is needed when a program reads
    /// something that the job does not name, and that has changed.
    pub version: Option<Arg>,
}
