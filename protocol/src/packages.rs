//! A job's Python packages, as one worker has resolved them for all.

use serde::{Deserialize, Serialize};

use crate::split::InputFile;

/// The interpreter and the packages that a job's tasks run with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Packages {
    /// The interpreter's version and build.
    pub python: String,
    /// What compiled packages must be built for, such as `Python 3.13 on x86_64`.
    pub platform: String,
    /// Each package that tasks can import, with its version, sorted. The image's own count too.
    /// Only a job with `reuse` lists them.
    pub resolved: Vec<String>,
    /// A tar file of the installed requirements. A local run has them in its cache instead.
    pub archive: Option<InputFile>,
}
