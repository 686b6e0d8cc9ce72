//! A stage's figures, and how they add up to those of its step and of the job.

use mapreduce_job::{Counters, InputBytes, Progress, StepTasks, TaskCounts, counter};
use mapreduce_protocol::{Skipped, Totals, add_counters};
use std::collections::BTreeSet;

use crate::scheduler::BatchStatus;
use crate::stage_result::StageResult;

#[derive(Default)]
pub(super) struct StageFigures {
    pub maps: StepTasks,
    pub reduces: StepTasks,
    pub seconds: f64,
    /// Only its counters and bytes.
    totals: Totals,
}

impl StageFigures {
    pub fn of_result(result: &StageResult) -> Self {
        let finished = |count: u32, reused: u32| StepTasks {
            total: count.into(),
            completed: count.into(),
            reused: reused.into(),
        };
        let mut totals = Totals {
            counters: skip_counters(&result.totals.skipped),
            ..Totals::default()
        };
        totals.add_figures(&result.totals);
        Self {
            maps: finished(result.maps, result.reused_maps),
            reduces: finished(result.reduces, result.reused_reduces),
            seconds: result.seconds,
            totals,
        }
    }

    /// Takes the scheduler's figures, `seconds` into the stage.
    pub fn update(&mut self, status: BatchStatus, seconds: f64) {
        // Each change of the figures is a write of the job's status. So the time moves only when
        // there is other news.
        let completed = status.maps.completed + status.reduces.completed;
        if completed != self.maps.completed + self.reduces.completed {
            self.seconds = seconds;
        }
        set_tasks(&mut self.maps, status.maps);
        set_tasks(&mut self.reduces, status.reduces);
        self.totals = status.totals;
    }

    /// Adds the figures to the job's, and to those of the step at `position`.
    pub fn add_to(&self, job: &mut Progress, position: usize) {
        let totals = &self.totals;
        add_job_tasks(&mut job.maps, self.maps);
        add_job_tasks(&mut job.reduces, self.reduces);
        add_bytes(
            &mut job.input_bytes,
            totals.local_input,
            totals.remote_input,
        );
        add_bytes(
            &mut job.shuffle_bytes,
            totals.local_shuffle,
            totals.remote_shuffle,
        );
        add_counters(&mut job.counters, &totals.counters);

        let step = &mut job.steps[position];
        add_step_tasks(&mut step.maps, self.maps);
        add_step_tasks(&mut step.reduces, self.reduces);
        add_counters(&mut step.counters, &totals.counters);
        step.seconds = to_milliseconds(step.seconds + self.seconds);
    }
}

/// The counters of skipped files and records. One that would be 0 is left out.
pub(crate) fn skip_counters(skipped: &[Skipped]) -> Counters {
    let (files, records): (Vec<_>, Vec<_>) = skipped.iter().partition(|entry| entry.whole_file);
    // A large bad file is skipped by each of its tasks.
    let files: BTreeSet<_> = files.iter().map(|file| &file.source).collect();
    let mut counters = Counters::from([
        (counter::SKIPPED_FILES.into(), files.len() as i64),
        (counter::SKIPPED_RECORDS.into(), records.len() as i64),
    ]);
    counters.retain(|_, count| *count > 0);
    counters
}

fn set_tasks(tasks: &mut StepTasks, counts: TaskCounts) {
    tasks.total = counts.total;
    tasks.completed = counts.completed;
}

fn add_job_tasks(sum: &mut TaskCounts, more: StepTasks) {
    sum.total += more.total;
    sum.completed += more.completed;
}

fn add_step_tasks(sum: &mut StepTasks, more: StepTasks) {
    sum.total += more.total;
    sum.completed += more.completed;
    sum.reused += more.reused;
}

fn add_bytes(sum: &mut InputBytes, local: u64, remote: u64) {
    sum.local += local;
    sum.remote += remote;
}

/// Rounds a number of seconds to three decimals.
fn to_milliseconds(seconds: f64) -> f64 {
    (seconds * 1000.0).round() / 1000.0
}
