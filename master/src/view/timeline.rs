//! The attempts that the page draws. Times are seconds since the job began.

use mapreduce_protocol::{AttemptId, Outcome, Running};
use serde::Serialize;
use std::collections::HashMap;

use crate::scheduler::{Ending, WorkerId};

/// The page gets about this many attempts at most, however large the job is.
const MOST_SHOWN: usize = 4000;
/// Attempts after this many are not recorded.
const MOST_KEPT: usize = 300_000;
/// The bytes of an attempt's stderr that the page shows.
const STDERR_TAIL: usize = 4000;

#[derive(Default, Serialize)]
pub struct ShownAttempt {
    pub task: Box<str>,
    pub worker: WorkerId,
    pub start: f32,
    pub end: Option<f32>,
    pub ending: Option<Ending>,
    pub backup: bool,
    /// Whether a map ran on a node that holds its input, if any node does.
    pub local: Option<bool>,
    /// For a reduce, when it had all of its input.
    pub shuffled: Option<f32>,
    /// Its error, or else what its program last reported.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub message: Box<str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub stderr: Box<str>,
}

impl ShownAttempt {
    fn is_unusual(&self) -> bool {
        let went_wrong = matches!(self.ending, Some(Ending::Failed | Ending::Lost));
        went_wrong || self.backup || !self.stderr.is_empty()
    }
}

#[derive(Default)]
pub struct Timeline {
    attempts: Vec<ShownAttempt>,
    /// Where the running attempts are in `attempts`.
    running: HashMap<AttemptId, usize>,
}

impl Timeline {
    pub fn start(&mut self, id: AttemptId, attempt: ShownAttempt) {
        if self.attempts.len() < MOST_KEPT {
            self.running.insert(id, self.attempts.len());
            self.attempts.push(attempt);
        }
    }

    pub fn note_report(&mut self, now: f32, report: &Running) {
        let Some(attempt) = self.running_attempt(report.attempt) else {
            return;
        };
        attempt.message = report.status.as_str().into();
        if report.shuffled {
            attempt.shuffled.get_or_insert(now);
        }
    }

    pub fn note_outcome(&mut self, outcome: &Outcome, log_is_kept: bool) {
        let Some(attempt) = self.running_attempt(outcome.attempt) else {
            return;
        };
        if let Err(error) = &outcome.result {
            attempt.message = error.message.as_str().into();
        }
        if log_is_kept {
            let tail = &outcome.stderr[outcome.stderr.len().saturating_sub(STDERR_TAIL)..];
            attempt.stderr = String::from_utf8_lossy(tail).into();
        }
    }

    pub fn end(&mut self, now: f32, id: AttemptId, ending: Ending) {
        if let Some(index) = self.running.remove(&id) {
            let attempt = &mut self.attempts[index];
            attempt.end = Some(now);
            attempt.ending = Some(ending);
        }
    }

    pub fn count(&self) -> usize {
        self.attempts.len()
    }

    /// The latest unusual attempts, and an even share of the rest.
    pub fn selection(&self) -> Vec<&ShownAttempt> {
        let usual = self.attempts.iter().filter(|attempt| !attempt.is_unusual());
        let unusual = self.attempts.iter().filter(|attempt| attempt.is_unusual());
        usual
            .step_by(self.attempts.len() / MOST_SHOWN + 1)
            .chain(unusual.rev().take(MOST_SHOWN / 2))
            .collect()
    }

    fn running_attempt(&mut self, id: AttemptId) -> Option<&mut ShownAttempt> {
        let index = *self.running.get(&id)?;
        Some(&mut self.attempts[index])
    }
}
