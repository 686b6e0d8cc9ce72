//! Counts the records and files that a job has skipped, against its limits.

use mapreduce_job::{Failure, FaultPolicy};
use mapreduce_protocol::{Skipped, TaskId};
use std::collections::BTreeMap;

use super::interface::Stop;

#[derive(Default)]
pub struct Skips {
    records: usize,
    /// How many tasks skipped each file. A large bad file is skipped by each of its tasks.
    files: BTreeMap<String, u32>,
    /// The current batch's latest skip, which is blamed if there are too many.
    latest: Option<Blame>,
}

struct Blame {
    task: TaskId,
    skipped: Skipped,
}

impl Skips {
    /// Counts what earlier stages skipped.
    pub fn starting_with(earlier: &[Skipped]) -> Self {
        let mut skips = Self::default();
        skips.count(earlier);
        skips
    }

    pub fn add(&mut self, task: TaskId, skipped: &[Skipped]) {
        self.count(skipped);
        if let Some(last) = skipped.last() {
            let skipped = last.clone();
            self.latest = Some(Blame { task, skipped });
        }
    }

    /// Takes back what was added for a result that no longer counts.
    pub fn subtract(&mut self, skipped: &[Skipped]) {
        for skip in skipped {
            if !skip.whole_file {
                self.records -= 1;
                continue;
            }
            let tasks = self.files.get_mut(&skip.source).expect("it was added");
            *tasks -= 1;
            if *tasks == 0 {
                self.files.remove(&skip.source);
            }
        }
    }

    pub fn check(&self, policy: &FaultPolicy) -> Result<(), Stop> {
        let Some(Blame { task, skipped }) = &self.latest else {
            return Ok(());
        };
        let excess = if self.records > policy.skip_bad_records as usize {
            "more records are bad than faults.skipBadRecords allows"
        } else if self.files.len() > policy.skip_bad_files as usize {
            TOO_MANY_FILES
        } else {
            return Ok(());
        };
        let mut failure = Failure::new(format!("{excess}: {}", skipped.error));
        failure.task = Some(skipped.task.clone());
        failure.offset = skipped.offset;
        // A reduce's record comes from no one file.
        if skipped.whole_file || skipped.offset.is_some() {
            failure.input = Some(skipped.source.clone());
        }
        Err(Stop::of_task(*task, failure))
    }

    fn count(&mut self, skipped: &[Skipped]) {
        for skip in skipped {
            if skip.whole_file {
                *self.files.entry(skip.source.clone()).or_default() += 1;
            } else {
                self.records += 1;
            }
        }
    }
}

pub const TOO_MANY_FILES: &str = "more files are bad than faults.skipBadFiles allows";
