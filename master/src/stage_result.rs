//! What a finished stage leaves.

use mapreduce_job::table::InputSchema;
use mapreduce_protocol::{Part, Staged, Totals};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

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
    /// As in its plan's batch. The last stage's tell the commit the output's columns.
    #[serde(default)]
    pub schemas: Vec<Option<InputSchema>>,
    /// As in its plan's batch.
    #[serde(default)]
    pub kept_schema: Option<Vec<u8>>,
    /// In the order of their tasks.
    pub parts: Vec<Part>,
    pub totals: Totals,
    /// What would make the step faster.
    pub hints: Vec<String>,
}

impl StageResult {
    /// With `reuse`: the digest of each part for later stages, by its URL.
    pub fn digests(&self) -> BTreeMap<String, String> {
        let files = self.parts.iter().filter_map(Part::intermediate);
        let urls = files.map(|file| file.url.clone());
        let digests = self.totals.copies.iter().map(|copy| copy.digest.clone());
        urls.zip(digests).collect()
    }

    /// What the stage has staged for the commit: parts of the output, and side files.
    pub fn staged(&self) -> impl Iterator<Item = &Staged> {
        self.parts
            .iter()
            .filter_map(Part::staged)
            .chain(&self.totals.side_files)
    }
}
