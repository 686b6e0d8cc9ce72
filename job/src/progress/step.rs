//! The figures of one step.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::counters::Counters;

/// How far a step is. The figures are sums over all of its stages and rounds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StepProgress {
    /// The step's `name`, or else `step-N`, counted from 1.
    pub name: String,
    /// Its map tasks, as far as they are planned.
    pub maps: StepTasks,
    /// Its reduce tasks, as far as they are planned.
    pub reduces: StepTasks,
    /// How long it took. While it runs, this is the time until its latest task finished.
    pub seconds: f64,
    /// The rounds that have begun: 0 before the step starts, and 1 if it does not repeat.
    pub rounds: u32,
    /// The counters of its tasks.
    pub counters: Counters,
}

/// A step's tasks of one kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StepTasks {
    /// All tasks.
    pub total: u64,
    /// Tasks that have a result, the reused ones included.
    pub completed: u64,
    /// Tasks that did not run, since an earlier run had stored their result.
    pub reused: u64,
}
