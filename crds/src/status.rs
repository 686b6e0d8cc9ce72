//! The status of a `MapReduceJob`.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use k8s_openapi::jiff::Timestamp;
use mapreduce_job::{Progress, TaskCounts};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Where a job stands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct MapReduceJobStatus {
    /// Pending, Queued, Running, Suspended, Stopping, Complete or Failed.
    pub phase: Phase,
    /// Complete, Failed, Suspended, Finished (true for either end), and kstatus's Reconciling and Stalled.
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
    /// The time from the start to the end, or to the last change.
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
    /// Whether a master has run, so that the output may need clearing up.
    pub master_has_run: bool,
    /// Pods that have failed since a task last finished.
    pub failures: u32,
    /// What last went wrong with a pod, such as an eviction or an OOM kill.
    pub last_failure: Option<String>,
    /// Since when the job has lacked a running master or any running worker.
    pub waiting_since: Option<Time>,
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
    (reason, message): (&str, &str),
    now: Timestamp,
) {
    let status = if holds { "True" } else { "False" };
    let known = conditions
        .iter()
        .position(|condition| condition.type_ == kind);
    let since = known
        .map(|index| &conditions[index])
        .filter(|known| known.status == status)
        .map_or(Time(now), |known| known.last_transition_time.clone());
    let condition = Condition {
        type_: kind.into(),
        status: status.into(),
        reason: reason.into(),
        message: message.into(),
        last_transition_time: since,
        observed_generation: None,
    };
    match known {
        Some(index) => conditions[index] = condition,
        None => conditions.push(condition),
    }
}

impl MapReduceJobStatus {
    /// Whether the job has ended, either way.
    pub fn is_finished(&self) -> bool {
        matches!(self.phase, Phase::Complete | Phase::Failed)
    }

    /// The reason of the present phase.
    pub fn reason(&self) -> &str {
        self.conditions
            .iter()
            .find(|condition| condition.type_ == "Finished")
            .map_or("", |condition| &condition.reason)
    }

    /// Moves to a phase, and makes the conditions and the summary agree with it and with the figures.
    pub fn enter(&mut self, phase: Phase, reason: &str, message: &str, now: Timestamp) {
        self.phase = phase;
        let finished = self.is_finished();
        if finished {
            self.completion_time.get_or_insert(Time(now));
            (self.progress.workers, self.progress.waiting) = (0, None);
        }
        let states = [
            ("Complete", phase == Phase::Complete),
            ("Failed", phase == Phase::Failed),
            ("Finished", finished),
            ("Suspended", phase == Phase::Suspended),
            ("Reconciling", !finished && phase != Phase::Suspended),
            ("Stalled", phase == Phase::Failed),
        ];
        let line: String = message
            .lines()
            .next()
            .unwrap_or_default()
            .chars()
            .take(400)
            .collect();
        for (kind, holds) in states {
            // The whole of a long message stands once.
            let message = if kind == "Failed" { message } else { &line };
            if holds
                || kind == "Finished"
                || self
                    .conditions
                    .iter()
                    .any(|condition| condition.type_ == kind)
            {
                set_condition(
                    &mut self.conditions,
                    kind,
                    holds,
                    (reason, if holds { message } else { "" }),
                    now,
                );
            }
        }
        let counts = |counts: TaskCounts| format!("{}/{}", counts.completed, counts.total);
        (self.summary.maps, self.summary.reduces) =
            (counts(self.progress.maps), counts(self.progress.reduces));
        self.summary.message = line;
    }

    /// Notes how to replay the task that failed, if one did. The command `run` runs the job on a laptop.
    pub fn offer_replay(&mut self, run: &str) {
        let task = self
            .progress
            .failure
            .as_ref()
            .and_then(|failure| failure.task.as_ref());
        self.summary.replay = task.map(|task| format!("{run} --task {task}"));
    }

    /// Ends the job: as failed if the progress holds a failure. `reason` is for a failure that no master reported.
    pub fn finish(&mut self, progress: Progress, reason: Option<&str>, now: Timestamp) {
        self.progress = progress;
        match self.progress.failure.clone() {
            None => self.enter(
                Phase::Complete,
                "OutputCommitted",
                "the output is whole",
                now,
            ),
            Some(failure) => {
                let own = if failure.task.is_some() {
                    "TaskFailed"
                } else {
                    "JobFailed"
                };
                self.enter(
                    Phase::Failed,
                    reason.unwrap_or(own),
                    &failure.to_string(),
                    now,
                );
            }
        }
    }

    /// Brings the duration up to date. It is apart from [`Self::enter`], since time alone is no reason to write a status.
    pub fn stamp(&mut self, now: Timestamp) {
        let end = self.completion_time.as_ref().map_or(now, |end| end.0);
        self.summary.duration = match self
            .start_time
            .as_ref()
            .map(|start| (end.as_second() - start.0.as_second()).max(0))
        {
            None => String::new(),
            Some(seconds @ 0..120) => format!("{seconds}s"),
            Some(seconds @ 120..3600) => format!("{}m{}s", seconds / 60, seconds % 60),
            Some(seconds) => format!("{}h{}m", seconds / 3600, seconds / 60 % 60),
        };
    }
}
