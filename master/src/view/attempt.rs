//! An attempt as the page shows it. Times are seconds since the master began.

use mapreduce_protocol::{Outcome, Part, Running};
use serde::Serialize;

use crate::excerpt::excerpt;
use crate::scheduler::{Ending, WorkerId};

/// The bytes of an attempt's stderr that the page shows.
const STDERR_BYTES: usize = 4000;

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ShownAttempt {
    /// Its place in the order in which the attempts started.
    pub number: usize,
    pub task: Box<str>,
    pub is_reduce: bool,
    pub worker: WorkerId,
    pub start: f32,
    /// When it got a slot. Until then it only waited, as a reduce does for the maps.
    pub work_start: Option<f32>,
    pub end: Option<f32>,
    pub ending: Option<Ending>,
    pub backup: bool,
    /// Whether a map ran on a node that holds its input, if any node does.
    pub local: Option<bool>,
    /// Its error, or else what its program last reported.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub message: Box<str>,
    /// How much of its stderr its worker has sent. That comes only with an outcome.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stderr_bytes: Option<usize>,
    /// The start and the end of that, if the job keeps its log.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub stderr: Box<str>,
    /// What it reads, in words and in bytes. Only the list of the slowest attempts shows these.
    #[serde(skip)]
    pub input: Box<str>,
    #[serde(skip)]
    pub input_bytes: u64,
    /// What it has written of the job's output.
    #[serde(skip)]
    pub output_bytes: u64,
}

impl ShownAttempt {
    pub fn note_report(&mut self, now: f32, report: &Running) {
        self.message = report.status.as_str().into();
        self.note_work(now, report.working_seconds);
        if report.shuffled {
            self.input_bytes = report.bytes;
        }
    }

    pub fn note_outcome(&mut self, now: f32, outcome: &Outcome, log_is_kept: bool) {
        self.note_work(now, outcome.working_seconds);
        match &outcome.result {
            Ok(success) => {
                let staged = success.parts().iter().filter_map(Part::staged);
                self.output_bytes = staged.map(|file| file.size).sum();
                if self.is_reduce {
                    self.input_bytes = success.totals.local_shuffle + success.totals.remote_shuffle;
                }
            }
            Err(error) => self.message = error.message.as_str().into(),
        }
        self.stderr_bytes = Some(outcome.stderr.len());
        if log_is_kept {
            self.stderr = excerpt(&outcome.stderr, STDERR_BYTES).into();
        }
    }

    fn note_work(&mut self, now: f32, working_seconds: Option<f32>) {
        if let Some(seconds) = working_seconds {
            self.work_start.get_or_insert(self.start.max(now - seconds));
        }
    }

    /// How long it has had a slot.
    pub fn working_seconds(&self, now: f32) -> f32 {
        let end = self.end.unwrap_or(now);
        self.work_start.map_or(0.0, |start| end - start)
    }

    pub fn went_wrong(&self) -> bool {
        matches!(self.ending, Some(Ending::Failed | Ending::Lost))
    }
}
