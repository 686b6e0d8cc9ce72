//! What the events of a job add up to. Times are seconds since the master began.

use mapreduce_job::Progress;
use mapreduce_protocol::{AttemptId, Outcome, Running};
use serde_json::json;

use super::attempt::ShownAttempt;
use super::event::{StartedAttempt, ViewEvent};
use super::parts::Shuffles;
use super::samples::{Sample, Samples};
use super::timeline::Timeline;
use super::workers::ShownWorkers;
use crate::config::End;
use crate::scheduler::Ending;

#[derive(Default)]
pub struct Record {
    pub progress: Progress,
    /// When the running step's `seconds` were last brought up to date.
    step_timed_at: f32,
    /// The label of the stage whose tasks are running, unless they are planning tasks.
    label: Option<String>,
    workers: ShownWorkers,
    timeline: Timeline,
    samples: Samples,
    /// What the attempts that count have written of the job's output.
    output_bytes: u64,
    shuffles: Shuffles,
    /// When the master's run ended, and how.
    end: Option<(f32, End)>,
}

impl Record {
    pub fn apply(&mut self, now: f32, event: ViewEvent) {
        match event {
            ViewEvent::BatchBegan {
                label,
                step,
                reduces,
            } => self.begin_batch(label, step, reduces),
            ViewEvent::WorkerJoined(id, hello) => self.workers.note_arrival(id, hello),
            ViewEvent::WorkerReleased(id) => self.workers.note_release(id),
            ViewEvent::WorkerLeft(id, why) => self.workers.note_departure(now, id, why),
            ViewEvent::AttemptStarted(started) => self.start_attempt(now, started),
            ViewEvent::Heartbeat(running) => {
                for report in &running {
                    self.note_report(now, report);
                }
            }
            ViewEvent::Outcome {
                outcome,
                log_is_kept,
            } => self.note_outcome(now, &outcome, log_is_kept),
            ViewEvent::AttemptEnded(id, ending) => self.end_attempt(now, id, ending),
            ViewEvent::Progress(progress) => self.set_progress(now, *progress),
        }
    }

    pub fn end(&mut self, now: f32, end: End) {
        self.timeline.cancel_all(now);
        self.end = Some((now, end));
    }

    pub fn snapshot(&self, now: f32) -> serde_json::Value {
        let now = self.end.as_ref().map_or(now, |(at, _)| *at);
        let (phase, why) = match &self.end {
            None => ("Running", self.progress.waiting.as_ref()),
            Some((_, End::Complete)) => ("Complete", None),
            Some((_, End::Failed)) => ("Failed", None),
            Some((_, End::Interrupted(why))) => ("Interrupted", Some(why)),
        };
        json!({
            "now": now,
            "phase": phase,
            "why": why,
            "progress": self.progress,
            "stepTimedAt": self.step_timed_at,
            "workers": self.workers,
            "attempts": self.timeline.attempts(),
            "attemptCount": self.timeline.count(),
            "slowest": self.timeline.slowest(now),
            "samples": self.samples.as_slice(),
            "shuffles": self.shuffles.skews(),
        })
    }

    fn begin_batch(&mut self, label: Option<String>, step: String, reduces: u32) {
        if let Some(label) = &label {
            // Only the last stage writes the output, and a second plan of it writes all again.
            self.output_bytes = 0;
            if reduces > 0 {
                self.shuffles.begin(step, label.clone(), reduces);
            }
        }
        self.label = label;
    }

    fn start_attempt(&mut self, now: f32, started: StartedAttempt) {
        let Some(label) = &self.label else { return };
        let shown = ShownAttempt {
            task: started.task.name(label).into(),
            is_reduce: started.task.is_reduce(),
            worker: started.worker,
            start: now,
            backup: started.backup,
            local: self.workers.is_among(started.worker, &started.holders),
            input: started.input.into(),
            input_bytes: started.bytes,
            ..ShownAttempt::default()
        };
        self.timeline.start(started.attempt, shown);
    }

    fn note_report(&mut self, now: f32, report: &Running) {
        let Some(attempt) = self.timeline.running(report.attempt) else {
            return;
        };
        attempt.note_report(now, report);
        if report.shuffled {
            let part = report.task.index;
            self.shuffles
                .note_part(part, report.bytes, &report.hot_keys);
        }
    }

    fn note_outcome(&mut self, now: f32, outcome: &Outcome, log_is_kept: bool) {
        let Some(attempt) = self.timeline.running(outcome.attempt) else {
            return;
        };
        attempt.note_outcome(now, outcome, log_is_kept);
        if let Ok(success) = &outcome.result
            && outcome.task.is_reduce()
        {
            let part = outcome.task.index;
            let hot_keys = &success.totals.hot_keys;
            self.shuffles.note_part(part, attempt.input_bytes, hot_keys);
        }
    }

    fn end_attempt(&mut self, now: f32, id: AttemptId, ending: Ending) {
        if let Some(attempt) = self.timeline.running(id)
            && ending == Ending::Won
        {
            self.output_bytes += attempt.output_bytes;
        }
        self.timeline.end(now, id, ending);
    }

    fn set_progress(&mut self, now: f32, progress: Progress) {
        self.samples.push(Sample {
            seconds: now,
            input: progress.input_bytes.local + progress.input_bytes.remote,
            shuffle: progress.shuffle_bytes.local + progress.shuffle_bytes.remote,
            output: self.output_bytes,
        });
        if clock_of(&progress) != clock_of(&self.progress) {
            self.step_timed_at = now;
        }
        self.progress = progress;
    }
}

/// The running step and its seconds so far.
fn clock_of(progress: &Progress) -> Option<(&str, f64)> {
    let running = progress.current_step()?;
    Some((&running.name, running.seconds))
}
