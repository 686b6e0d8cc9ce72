//! What the status page shows: a record of workers, attempts and rates.

mod event;
mod samples;
mod timeline;

use mapreduce_job::Progress;
use mapreduce_protocol::{Outcome, Part};
use serde::Serialize;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use crate::scheduler::WorkerId;
pub use event::ViewEvent;
use samples::{Sample, Samples};
use timeline::{ShownAttempt, Timeline};

/// The chart of the parts' sizes has at most this many bars.
const MOST_BARS: usize = 512;

/// A shared record of the job so far.
#[derive(Clone, Default)]
pub struct View(Arc<Mutex<State>>);

impl View {
    /// Records an event as happening now.
    pub fn apply(&self, event: ViewEvent) {
        self.state().apply(event);
    }

    /// The latest progress.
    pub fn progress(&self) -> Progress {
        self.state().progress.clone()
    }

    /// All that the page shows. Its size is bounded, however many tasks the job has.
    pub fn snapshot(&self) -> serde_json::Value {
        let mut state = self.state();
        let now = state.now();
        serde_json::json!({
            "now": now,
            "progress": state.progress,
            "workers": state.workers,
            "attempts": state.timeline.selection(),
            "attemptCount": state.timeline.count(),
            "samples": state.samples.as_slice(),
            "parts": state.parts.chart(),
        })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("no holder panics")
    }
}

#[derive(Default)]
struct State {
    started: Option<Instant>,
    progress: Progress,
    /// The stage whose tasks are running, unless they are planning tasks.
    label: Option<String>,
    workers: BTreeMap<WorkerId, ShownWorker>,
    timeline: Timeline,
    samples: Samples,
    output_bytes: u64,
    parts: PartSizes,
}

#[derive(Serialize)]
struct ShownWorker {
    name: String,
    node: String,
    slots: u32,
    left: Option<Departure>,
}

#[derive(Serialize)]
struct Departure {
    at: f32,
    why: &'static str,
}

/// The bytes that each reduce of the latest shuffle has read.
#[derive(Default)]
struct PartSizes {
    step: String,
    bytes: Vec<u64>,
}

impl PartSizes {
    /// When there are many parts, a bar stands for several, and shows the largest of them.
    fn chart(&self) -> serde_json::Value {
        let per_bar = self.bytes.len() / MOST_BARS + 1;
        let groups = self.bytes.chunks(per_bar);
        let bars: Vec<_> = groups.map(|parts| parts.iter().max()).collect();
        serde_json::json!({"step": self.step, "perBar": per_bar, "bytes": bars})
    }
}

impl State {
    /// The seconds since the view was first used.
    fn now(&mut self) -> f32 {
        let started = self.started.get_or_insert_with(Instant::now);
        started.elapsed().as_secs_f32()
    }

    fn apply(&mut self, event: ViewEvent) {
        let now = self.now();
        match event {
            ViewEvent::BatchBegan {
                label,
                step,
                reduces,
            } => {
                self.label = label;
                if reduces > 0 {
                    let bytes = vec![0; reduces as usize];
                    self.parts = PartSizes { step, bytes };
                }
            }
            ViewEvent::WorkerJoined(id, hello) => {
                let worker = ShownWorker {
                    name: hello.name,
                    node: hello.node,
                    slots: hello.slots,
                    left: None,
                };
                self.workers.insert(id, worker);
            }
            ViewEvent::WorkerLeft(id, why) => {
                if let Some(worker) = self.workers.get_mut(&id) {
                    worker.left = Some(Departure { at: now, why });
                }
            }
            ViewEvent::AttemptStarted {
                worker,
                attempt,
                task,
                holders,
                backup,
            } => {
                let Some(label) = &self.label else { return };
                let shown = ShownAttempt {
                    task: task.name(label).into(),
                    worker,
                    start: now,
                    backup,
                    local: self.is_among(worker, &holders),
                    ..ShownAttempt::default()
                };
                self.timeline.start(attempt, shown);
            }
            ViewEvent::Heartbeat(running) => {
                for report in &running {
                    self.timeline.note_report(now, report);
                }
            }
            ViewEvent::Outcome {
                outcome,
                log_is_kept,
            } => {
                self.timeline.note_outcome(&outcome, log_is_kept);
                self.count_bytes(&outcome);
            }
            ViewEvent::AttemptEnded(attempt, ending) => self.timeline.end(now, attempt, ending),
            ViewEvent::Progress(progress) => self.set_progress(now, *progress),
        }
    }

    /// Whether a worker runs on one of these nodes, if there are any.
    fn is_among(&self, worker: WorkerId, nodes: &[String]) -> Option<bool> {
        if nodes.is_empty() {
            return None;
        }
        Some(nodes.contains(&self.workers.get(&worker)?.node))
    }

    fn count_bytes(&mut self, outcome: &Outcome) {
        let Ok(success) = &outcome.result else { return };
        self.output_bytes += success.parts().iter().map(Part::size).sum::<u64>();
        if outcome.task.is_reduce()
            && let Some(bytes) = self.parts.bytes.get_mut(outcome.task.index as usize)
        {
            *bytes = success.totals.local_shuffle + success.totals.remote_shuffle;
        }
    }

    fn set_progress(&mut self, now: f32, progress: Progress) {
        self.samples.push(Sample {
            seconds: now,
            input: progress.input_bytes.local + progress.input_bytes.remote,
            shuffle: progress.shuffle_bytes.local + progress.shuffle_bytes.remote,
            output: self.output_bytes,
        });
        self.progress = progress;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scheduler::Ending;
    use mapreduce_protocol::TaskId;

    #[test]
    fn a_snapshot_of_a_huge_job_is_small_and_keeps_the_failures() {
        let view = View::default();
        view.apply(ViewEvent::BatchBegan {
            label: Some("huge".into()),
            step: "huge".into(),
            reduces: 5000,
        });
        for index in 0..200_000 {
            view.apply(ViewEvent::AttemptStarted {
                worker: 0,
                attempt: index.into(),
                task: TaskId::map(index),
                holders: Vec::new(),
                backup: false,
            });
            let ending = match index {
                77_777 => Ending::Failed,
                _ => Ending::Won,
            };
            view.apply(ViewEvent::AttemptEnded(index.into(), ending));
        }
        let snapshot = view.snapshot().to_string();
        assert!(snapshot.len() < 1 << 20, "{} bytes", snapshot.len());
        assert!(snapshot.contains("huge-map-77777"));
    }
}
