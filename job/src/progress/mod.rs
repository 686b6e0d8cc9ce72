//! What a job reports: the same in a terminal, in `--json` and in a resource's status.

mod counters;
mod demand;
mod failure;
mod step;
mod summary;
mod trim;

pub use counters::{Counters, counter};
pub use demand::Demand;
pub use failure::Failure;
pub use step::{StepProgress, StepTasks};
pub use summary::{InputBytes, Progress, TaskCounts};
