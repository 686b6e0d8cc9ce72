//! What the engine and programs count.

use std::collections::BTreeMap;

/// Counts by name. A program's own are called `group.name`.
pub type Counters = BTreeMap<String, i64>;

/// The names of the counters that the engine keeps.
#[expect(missing_docs, reason = "docs/jobs.md explains them to users")]
pub mod counter {
    pub const MAP_INPUT_RECORDS: &str = "mapInputRecords";
    pub const MAP_OUTPUT_RECORDS: &str = "mapOutputRecords";
    pub const REDUCE_INPUT_GROUPS: &str = "reduceInputGroups";
    pub const REDUCE_OUTPUT_RECORDS: &str = "reduceOutputRecords";
    pub const SKIPPED_RECORDS: &str = "skippedRecords";
    pub const SKIPPED_FILES: &str = "skippedFiles";
}

pub(super) fn is_program_counter(name: &str) -> bool {
    name.contains('.')
}
