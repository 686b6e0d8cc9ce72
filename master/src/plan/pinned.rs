//! A job that sets `splitSize` and `partition.count` gets the same bytes from every release.
//!
//! Its later steps read parts, for which it names no size. So the rule here must never change.

use mapreduce_job::{Job, Step};

use super::packing::{BySize, MOST_PIECES};

const MOST_BYTES: u64 = 256 << 20;
const FILE_COST: u64 = 32 << 10;

/// The default cuts of an earlier step's parts, in such a job.
#[derive(Clone, Copy)]
pub(super) struct PinnedCuts {
    tasks: u64,
    least_bytes: u64,
}

impl PinnedCuts {
    /// None unless all of the job's own inputs set a size, and all of its reduces a count.
    pub fn of(job: &Job, folds: bool) -> Option<Self> {
        let has_count = |step: &Step| step.partition.as_ref().is_some_and(|it| it.count.is_some());
        let mut reducing = job.steps.iter().filter(|step| step.reduce.is_some());
        let has_counts = job.steps.iter().any(has_count) && reducing.all(has_count);
        let mut inputs = job.all_inputs();
        let has_sizes = inputs.all(|(_, input)| input.split_size.is_some() || input.step.is_some());
        if !has_counts || !has_sizes {
            return None;
        }
        let least_mebibytes = if folds {
            4
        } else if job.runs_users_code() {
            1
        } else {
            8
        };
        Some(Self {
            tasks: if folds { 4 } else { 16 },
            least_bytes: least_mebibytes << 20,
        })
    }

    /// For so many `files`, which together have this `weight`.
    pub fn packing(self, weight: u64, files: u64) -> BySize {
        let share = (weight + files * FILE_COST).div_ceil(self.tasks);
        let bytes = share.clamp(self.least_bytes, MOST_BYTES);
        BySize {
            bytes,
            slack: (bytes / 10).min(MOST_BYTES - bytes),
            file_cost: FILE_COST,
            most_pieces: MOST_PIECES,
        }
    }
}
