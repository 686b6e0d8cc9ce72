//! What a master tells the operator, so that the number of workers can follow the work.

use serde::{Deserialize, Serialize};

/// Whether the step that runs has too few workers, or too many.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Demand {
    /// Tasks that wait for a slot.
    pub backlog: u64,
    /// The names of some or all of the workers that have had no task for a while.
    pub idle_workers: Vec<String>,
}

impl Demand {
    /// The most names in a report. The rest follow once these workers have gone.
    const MOST_NAMES: usize = 200;

    /// Of many idle workers it keeps those with the highest numbers, which are the extra ones.
    pub fn new(backlog: u64, idle_workers: &[String]) -> Self {
        let mut idle_workers = idle_workers.to_vec();
        idle_workers.sort_by(|a, b| b.len().cmp(&a.len()).then(b.cmp(a)));
        idle_workers.truncate(Self::MOST_NAMES);
        Self {
            backlog,
            idle_workers,
        }
    }
}
