//! What a finished stage leaves.

use mapreduce_protocol::{Part, Staged, Totals};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct StageResult {
    pub maps: u32,
    pub reduces: u32,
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
