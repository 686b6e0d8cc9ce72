//! What the status page shows: a record of workers, attempts and rates.

use mapreduce_job::Progress;
use mapreduce_protocol::{Batch, Hello, Outcome, Running, Task, Work, outcome};
use serde::Serialize;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use crate::scheduler::{Ending, WorkerId};

/// The page gets at most this many attempts and samples, however large the job is.
const SHOWN_ATTEMPTS: usize = 4000;
const SAMPLES: usize = 400;
const KEPT_ATTEMPTS: usize = 300_000;
const LOG_TAIL: usize = 4000;

/// A shared record of the job so far.
#[derive(Clone, Default)]
pub struct View(Arc<Mutex<Record>>);

#[derive(Default)]
struct Record {
    started: Option<Instant>,
    progress: Progress,
    /// The stage whose tasks are running, if they are no planning tasks.
    stage: Option<u32>,
    workers: BTreeMap<WorkerId, Worker>,
    attempts: Vec<Attempt>,
    /// Where the running attempts are in `attempts`.
    running: HashMap<u64, usize>,
    /// Seconds, and the bytes of input, shuffle and output by then.
    samples: Vec<[f64; 4]>,
    sample_every: f64,
    output_bytes: u64,
    /// The step whose parts these are, and the bytes that each read.
    parts: (String, Vec<u64>),
}

#[derive(Clone, Serialize)]
struct Worker {
    name: String,
    node: String,
    slots: u32,
    left: Option<(f32, String)>,
}

#[derive(Clone, Serialize)]
struct Attempt {
    task: Box<str>,
    worker: WorkerId,
    start: f32,
    end: Option<f32>,
    ending: Option<Ending>,
    backup: bool,
    /// Whether a map ran on a node that holds its input, if any node does.
    local: Option<bool>,
    /// For a reduce, when it had all of its input.
    shuffled: Option<f32>,
    #[serde(skip_serializing_if = "str::is_empty")]
    message: Box<str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    stderr: Box<str>,
}

impl Record {
    fn now(&mut self) -> f32 {
        self.started
            .get_or_insert_with(Instant::now)
            .elapsed()
            .as_secs_f32()
    }

    fn attempt(&mut self, id: u64) -> Option<&mut Attempt> {
        self.attempts.get_mut(*self.running.get(&id)?)
    }
}

impl View {
    fn record(&self) -> MutexGuard<'_, Record> {
        self.0.lock().expect("no holder panics")
    }

    pub(crate) fn begin(&self, batch: &Batch, step: &str) {
        let mut record = self.record();
        record.stage = (batch.work() == Work::Compute).then_some(batch.stage);
        if batch.reduces > 0 {
            record.parts = (step.into(), vec![0; batch.reduces as usize]);
        }
    }

    pub(crate) fn join(&self, id: WorkerId, hello: &Hello) {
        self.record().workers.insert(
            id,
            Worker {
                name: hello.name.clone(),
                node: hello.node.clone(),
                slots: hello.slots,
                left: None,
            },
        );
    }

    /// Returns the worker's name.
    pub(crate) fn leave(&self, id: WorkerId, why: &str) -> Option<String> {
        let mut record = self.record();
        let (now, worker) = (record.now(), record.workers.get_mut(&id)?);
        worker.left = Some((now, why.into()));
        Some(worker.name.clone())
    }

    pub(crate) fn start(&self, worker: WorkerId, task: &Task, backup: bool) {
        let mut record = self.record();
        let (Some(stage), index) = (record.stage, record.attempts.len()) else {
            return;
        };
        if index < KEPT_ATTEMPTS {
            let holders = task
                .split
                .as_ref()
                .and_then(|split| Some(&split.pieces.first()?.holders))
                .filter(|holders| !holders.is_empty());
            let local = holders
                .zip(record.workers.get(&worker))
                .map(|(holders, worker)| holders.contains(&worker.node));
            let (name, start, (message, stderr)) = (
                task.id.unwrap_or_default().name(stage).into(),
                record.now(),
                Default::default(),
            );
            record.attempts.push(Attempt {
                task: name,
                worker,
                start,
                end: None,
                ending: None,
                backup,
                local,
                shuffled: None,
                message,
                stderr,
            });
            record.running.insert(task.attempt, index);
        }
    }

    pub(crate) fn report(&self, running: &[Running]) {
        let mut record = self.record();
        let now = record.now();
        for report in running {
            if let Some(attempt) = record.attempt(report.attempt) {
                attempt.message = report.status.as_str().into();
                attempt.shuffled = attempt.shuffled.or(report.shuffled.then_some(now));
            }
        }
    }

    pub(crate) fn note(&self, outcome: &Outcome, keep_log: bool) {
        let mut record = self.record();
        if let Some(attempt) = record.attempt(outcome.attempt) {
            if let Some(outcome::Result::Error(error)) = &outcome.result {
                attempt.message = error.message.as_str().into();
            }
            if keep_log {
                attempt.stderr = String::from_utf8_lossy(
                    &outcome.stderr[outcome.stderr.len().saturating_sub(LOG_TAIL)..],
                )
                .into();
            }
        }
        let (Some(success), id) = (outcome.success(), outcome.id.unwrap_or_default()) else {
            return;
        };
        record.output_bytes += success.part.as_ref().map_or(0, |part| part.size);
        if let Some((bytes, tally)) = record
            .parts
            .1
            .get_mut(id.index as usize)
            .filter(|_| id.reduce)
            .zip(success.tally.as_ref())
        {
            *bytes = tally.local_shuffle + tally.remote_shuffle;
        }
    }

    pub(crate) fn end(&self, id: u64, ending: Ending) {
        let mut record = self.record();
        let now = record.now();
        record
            .attempt(id)
            .into_iter()
            .for_each(|attempt| (attempt.end, attempt.ending) = (Some(now), Some(ending)));
        record.running.remove(&id);
    }

    pub(crate) fn sample(&self, progress: &Progress) {
        let mut record = self.record();
        let bytes = [progress.input_bytes, progress.shuffle_bytes]
            .map(|bytes| (bytes.local + bytes.remote) as f64);
        let sample = [
            record.now().into(),
            bytes[0],
            bytes[1],
            record.output_bytes as f64,
        ];
        // The newest sample is always the present; the others lie at least `sample_every` apart.
        if let [.., before, last] = record.samples[..]
            && last[0] - before[0] < record.sample_every
        {
            record.samples.pop();
        }
        record.samples.push(sample);
        if record.samples.len() > SAMPLES {
            record.samples = record.samples.iter().copied().step_by(2).collect();
            record.sample_every = sample[0] / SAMPLES as f64 * 2.0;
        }
        record.progress.clone_from(progress);
    }

    /// The latest progress.
    pub fn progress(&self) -> Progress {
        self.record().progress.clone()
    }

    /// All that the page shows. Of a large job's attempts it has the unusual ones and an even share of the rest.
    pub fn snapshot(&self) -> serde_json::Value {
        let mut record = self.record();
        let now = record.now();
        let is_unusual = |attempt: &&Attempt| {
            attempt.backup
                || !attempt.stderr.is_empty()
                || matches!(attempt.ending, Some(Ending::Failed | Ending::Lost))
        };
        let unusual = record
            .attempts
            .iter()
            .rev()
            .filter(is_unusual)
            .take(SHOWN_ATTEMPTS / 2);
        let usual = record
            .attempts
            .iter()
            .filter(|attempt| !is_unusual(attempt))
            .step_by(record.attempts.len() / SHOWN_ATTEMPTS + 1);
        // A bar stands for several parts when there are many, and shows the largest of them.
        let (step, parts) = &record.parts;
        let per_bar = parts.len() / 512 + 1;
        let bars: Vec<_> = parts
            .chunks(per_bar)
            .map(|parts| parts.iter().max())
            .collect();
        serde_json::json!({
            "now": now,
            "progress": record.progress,
            "workers": record.workers,
            "attempts": usual.chain(unusual).collect::<Vec<_>>(),
            "attemptCount": record.attempts.len(),
            "samples": record.samples,
            "parts": {"step": step, "perBar": per_bar, "bytes": bars},
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use mapreduce_protocol::TaskId;

    #[test]
    fn a_snapshot_of_a_huge_job_is_small_and_keeps_the_failures() {
        let view = View::default();
        view.begin(
            &Batch {
                maps: 200_000,
                reduces: 5000,
                ..Batch::default()
            },
            "huge",
        );
        for index in 0..200_000 {
            view.start(
                0,
                &Task {
                    attempt: index.into(),
                    id: Some(TaskId::map(index)),
                    ..Task::default()
                },
                false,
            );
            view.end(
                index.into(),
                if index == 77_777 {
                    Ending::Failed
                } else {
                    Ending::Won
                },
            );
        }
        let snapshot = view.snapshot().to_string();
        assert!(
            snapshot.len() < 1 << 20 && snapshot.contains("s1-map-77777"),
            "{}",
            snapshot.len()
        );
    }
}
