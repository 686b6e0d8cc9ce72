//! What a finished stage leaves.

use mapreduce_protocol::{Part, Staged, Totals};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct StageResult {
    pub maps: u32,
    pub reduces: u32,
    /// How many of those tasks did not run, since an earlier run had stored their results.
    #[serde(default)]
    pub reused_maps: u32,
    #[serde(default)]
    pub reused_reduces: u32,
    /// How long the stage took, its planning included.
    #[serde(default)]
    pub seconds: f64,
    /// In the order of their tasks.
    pub parts: Vec<Part>,
    pub totals: Totals,
    /// What would make the step faster.
    pub hints: Vec<String>,
}

impl StageResult {
    /// What the stage has staged for the commit: parts of the output, and side files.
    pub fn staged(&self) -> impl Iterator<Item = &Staged> {
        self.parts
            .iter()
            .filter_map(Part::staged)
            .chain(&self.totals.side_files)
    }
}
