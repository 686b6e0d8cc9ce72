//! The status of a `MapReduceJob`.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use k8s_openapi::jiff::Timestamp;
use mapreduce_job::{Progress, TaskCounts};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The condition that every status has. It holds the present phase's reason.
const FINISHED: &str = "Finished";
/// The most characters of a message that the summary and most conditions show.
const SHORT_MESSAGE_LENGTH: usize = 400;

/// Where a job stands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct MapReduceJobStatus {
    /// Pending, Queued, Running, Suspended, Stopping, Complete or Failed.
    pub phase: Phase,
    /// Complete, Failed, Suspended, Finished (true for either end), and kstatus's Reconciling and
    /// Stalled.
    pub conditions: Vec<Condition>,
    /// The generation of the spec that this status is about.
    pub observed_generation: Option<i64>,
    /// When the job left its queue or was resumed.
    pub start_time: Option<Time>,
    /// When it finished, either way.
    pub completion_time: Option<Time>,
    /// The master's figures.
    #[serde(flatten)]
    pub progress: Progress,
    /// The figures as `kubectl get` shows them.
    pub summary: Summary,
    /// What the operator remembers about the job's pods.
    pub pods: Option<Pods>,
}

/// A job's phase.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Phase {
    /// Its pods are starting, or cannot.
    #[default]
    Pending,
    /// Its pods are held by a scheduling gate.
    Queued,
    /// The master and a worker have started.
    Running,
    /// It has no pods, by request.
    Suspended,
    /// It will not go on, and what it wrote is being cleared up.
    Stopping,
    /// Its output is whole.
    Complete,
    /// It has failed.
    Failed,
}

/// Short texts for the columns of `kubectl get`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Summary {
    /// Finished maps, of how many.
    pub maps: String,
    /// Finished reduces, of how many.
    pub reduces: String,
    /// The time from the start to the end. It is empty until the job has finished.
    pub duration: String,
    /// What the job does or waits for, or why it failed.
    pub message: String,
    /// The command that replays a failed task on a laptop.
    pub replay: Option<String>,
}

/// What the operator remembers about a job's pods.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Pods {
    /// The image that holds the release that the job started with.
    pub engine_image: String,
    /// How many master pods there have been.
    pub masters: u32,
    /// Whether a master has had a node, so that the output may need clearing up.
    pub master_was_scheduled: bool,
    /// Whether a master is known to have run.
    pub master_has_run: bool,
    /// The number that ends the next workers' names, so that no name is used twice.
    pub worker_generation: u32,
    /// Pods that have failed since a task last finished.
    pub failures: u32,
    /// What last went wrong with a pod, such as an eviction or an OOM kill.
    pub last_failure: Option<String>,
    /// Since when the job has lacked a running master or any running worker.
    pub waiting_since: Option<Time>,
    /// Since when tasks have waited for a slot, in a job that can grow.
    pub backlog_since: Option<Time>,
    /// No pod is made before this time.
    pub retry_time: Option<Time>,
    /// When the job began to stop.
    pub stop_time: Option<Time>,
}

/// Sets a condition. Its time changes only with its truth.
pub fn set_condition(
    conditions: &mut Vec<Condition>,
    kind: &str,
    holds: bool,
    reason: &str,
    message: &str,
    now: Timestamp,
) {
    let mut condition = Condition {
        type_: kind.into(),
        status: if holds { "True" } else { "False" }.into(),
        reason: reason.into(),
        message: message.into(),
        last_transition_time: Time(now),
        observed_generation: None,
    };
    let Some(known) = conditions.iter_mut().find(|known| known.type_ == kind) else {
        conditions.push(condition);
        return;
    };
    if known.status == condition.status {
        condition.last_transition_time = known.last_transition_time.clone();
    }
    *known = condition;
}

impl MapReduceJobStatus {
    /// Whether the job has ended, either way.
    pub fn is_finished(&self) -> bool {
        matches!(self.phase, Phase::Complete | Phase::Failed)
    }

    fn condition(&self, kind: &str) -> Option<&Condition> {
        self.conditions
            .iter()
            .find(|condition| condition.type_ == kind)
    }

    /// The reason of the present phase.
    pub fn reason(&self) -> &str {
        self.condition(FINISHED)
            .map_or("", |condition| &condition.reason)
    }

    /// Moves to a phase, and makes the conditions and the summary agree with it and the figures.
    pub fn enter(&mut self, phase: Phase, reason: &str, message: &str, now: Timestamp) {
        self.phase = phase;
        if self.is_finished() {
            self.completion_time.get_or_insert(Time(now));
            self.progress.workers = 0;
            self.progress.waiting = None;
        }
        self.summary.maps = fraction(self.progress.maps);
        self.summary.reduces = fraction(self.progress.reduces);
        // A duration that still grows would be out of date as soon as it is written.
        self.summary.duration = match (&self.start_time, &self.completion_time) {
            (Some(Time(start)), Some(Time(end))) => {
                format_duration(end.as_second() - start.as_second())
            }
            _ => String::new(),
        };
        self.summary.message = shorten(message);
        self.set_conditions(reason, message, now);
    }

    fn set_conditions(&mut self, reason: &str, message: &str, now: Timestamp) {
        let phase = self.phase;
        let is_finished = self.is_finished();
        let short_message = shorten(message);
        for (kind, holds) in [
            ("Complete", phase == Phase::Complete),
            ("Failed", phase == Phase::Failed),
            (FINISHED, is_finished),
            ("Suspended", phase == Phase::Suspended),
            ("Reconciling", !is_finished && phase != Phase::Suspended),
            ("Stalled", phase == Phase::Failed),
        ] {
            // A condition is left out until it has been true.
            if !holds && kind != FINISHED && self.condition(kind).is_none() {
                continue;
            }
            let message = match kind {
                _ if !holds => "",
                // The whole of a long message stands only here.
                "Failed" => message,
                _ => &short_message,
            };
            set_condition(&mut self.conditions, kind, holds, reason, message, now);
        }
    }

    /// Notes how to replay the task that failed, if one did. The command `run` runs the job on a
    /// laptop.
    pub fn offer_replay(&mut self, run: &str) {
        let failure = self.progress.failure.as_ref();
        let task = failure.and_then(|failure| failure.task.as_ref());
        self.summary.replay = task.map(|task| format!("{run} --task {task}"));
    }

    /// Ends the job: as failed if the progress holds a failure. `reason` is for a failure that no
    /// master reported.
    pub fn finish(&mut self, progress: Progress, reason: Option<&str>, now: Timestamp) {
        self.progress = progress;
        let Some(failure) = &self.progress.failure else {
            return self.enter(
                Phase::Complete,
                "OutputCommitted",
                "the output is whole",
                now,
            );
        };
        let reason = match reason {
            Some(reason) => reason,
            None if failure.task.is_some() => "TaskFailed",
            None => "JobFailed",
        };
        self.enter(Phase::Failed, reason, &failure.to_string(), now);
    }

    /// When the status first said that the job has finished. The job may have ended earlier.
    pub fn finished_since(&self) -> Option<Timestamp> {
        let finished = self.condition(FINISHED).filter(|_| self.is_finished())?;
        Some(finished.last_transition_time.0)
    }
}

fn fraction(counts: TaskCounts) -> String {
    format!("{}/{}", counts.completed, counts.total)
}

fn shorten(message: &str) -> String {
    let first_line = message.lines().next().unwrap_or_default();
    first_line.chars().take(SHORT_MESSAGE_LENGTH).collect()
}

fn format_duration(seconds: i64) -> String {
    let minutes = seconds / 60;
    match minutes {
        ..2 => format!("{}s", seconds.max(0)),
        2..60 => format!("{minutes}m{}s", seconds % 60),
        60.. => format!("{}h{}m", minutes / 60, minutes % 60),
    }
}
