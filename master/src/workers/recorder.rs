//! Keeps what workers have done: in the journal, in the logs, and for the clean-up of uploads.

use mapreduce_protocol::{Batch, Outcome, Product, Staged};
use mapreduce_storage::output::layout::LogFile;

use super::logs::Logs;
use crate::journal::{Entry, Journal};
use crate::scheduler::Record;

/// Nothing is written until it is attached.
#[derive(Default)]
pub(super) struct Recorder {
    job_id: String,
    journal: Option<Journal>,
    logs: Option<Logs>,
    pub reported_staged: Vec<Staged>,
    pub any_attempt_was_wasted: bool,
}

impl Recorder {
    pub fn attach(&mut self, job_id: &str, journal: &Journal) {
        self.job_id = job_id.into();
        self.logs = Some(Logs::start(journal.client()));
        self.journal = Some(journal.clone());
    }

    pub fn take_logs(&mut self) -> Option<Logs> {
        self.logs.take()
    }

    /// Keeps what an attempt leaves, whether or not it counts. Returns whether its log is kept.
    pub fn keep_traces(&mut self, batch: &Batch, outcome: &Outcome) -> bool {
        let task = batch.task_name(outcome.task);
        match &outcome.result {
            Ok(success) => self.reported_staged.extend(success.staged().cloned()),
            Err(error) => tracing::warn!(task, error = error.message, "an attempt failed"),
        }
        let Some(logs) = &mut self.logs else {
            return false;
        };
        if outcome.stderr.is_empty() || repeats_a_description(outcome) {
            return false;
        }
        let log = LogFile {
            job: &self.job_id,
            stage: batch.stage,
            task: &task,
            attempt: outcome.attempt,
        };
        logs.keep(log.to_string(), &outcome.stderr, outcome.result.is_ok())
    }

    pub fn record(&mut self, stage: u32, record: Record) {
        let entry = match record {
            Record::WorkerJoined(name) => Entry::WorkerJoined(name),
            Record::WorkerLeft(name) => {
                // Its maps may run again, and stage their side files a second time.
                self.any_attempt_was_wasted = true;
                Entry::WorkerLeft(name)
            }
            Record::PartDone { part, success } => Entry::PartDone {
                stage,
                part,
                success,
            },
            Record::MapsStored(stored) => Entry::MapsStored { stage, stored },
            Record::MapsDone { digest, totals } => Entry::MapsDone {
                stage,
                digest,
                totals,
            },
        };
        if let Some(journal) = &self.journal {
            journal.record(entry);
        }
    }
}

/// Every slot that loads a Python job prints the same, so only the first one's log is of use.
fn repeats_a_description(outcome: &Outcome) -> bool {
    let Ok(success) = &outcome.result else {
        return false;
    };
    matches!(success.product, Product::Traits(_)) && outcome.task.index > 0
}
