//! What the operator and a job's pods agree on.

use mapreduce_job::{Job, Node, Progress};
use serde::{Deserialize, Serialize};

use crate::reuse::ReuseContext;

/// The label with the job's name.
pub const JOB_LABEL: &str = "mapreduce.dev/job";
/// The label that says `master` or `worker`.
pub const ROLE_LABEL: &str = "mapreduce.dev/role";

/// Where the job's Secret is mounted.
pub const SECRET_FOLDER: &str = "/mapreduce/job";
/// The [`Brief`], in that folder.
pub const BRIEF_FILE: &str = "job.json";
/// The name of the credentials between the job's pods, in that folder.
pub const JOB_CREDENTIALS: &str = "job";
/// The name of the master's credentials towards the operator, in that folder.
pub const OBSERVER_CREDENTIALS: &str = "observer";

/// The variable that tells a master or a cleaner how long its termination message may be.
pub const OUTCOME_BYTES_VARIABLE: &str = "MAPREDUCE_OUTCOME_BYTES";
/// The variable that tells a master or a worker how long it may go on after SIGTERM.
pub const GRACE_SECONDS_VARIABLE: &str = "MAPREDUCE_GRACE_SECONDS";
/// The most bytes of progress in a status or a termination message.
pub const PROGRESS_BYTES: usize = 3800;
/// The JSON around an outcome's content.
const WRAPPER_BYTES: usize = r#"{"unfinished":""}"#.len();
/// The most that one character takes in JSON.
const LONGEST_ESCAPE_BYTES: usize = r"\u0000".len();

/// What a master is told.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Brief {
    /// The resource's UID.
    pub id: String,
    /// The resource's name.
    pub name: String,
    /// What to compute.
    pub job: Job,
    /// The nodes that may hold input.
    pub nodes: Vec<Node>,
    /// How many workers there are at the start.
    pub workers: u32,
    /// How many there may come to be, if the job can grow.
    pub max_replicas: Option<u32>,
    /// The job's `startDeadlineSeconds`.
    pub patience_seconds: u32,
    /// Set if the job has `reuse`.
    pub reuse: Option<ReuseContext>,
}

/// A master's termination message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    /// The job has ended: it failed if the progress holds a failure.
    Finished(Box<Progress>),
    /// The job has not ended, and why this master has.
    Unfinished(String),
}

impl Outcome {
    /// The outcome as JSON, shortened to fit in `bytes`.
    pub fn into_message(self, bytes: usize) -> String {
        let room = bytes.saturating_sub(WRAPPER_BYTES);
        let shortened = match self {
            Self::Finished(progress) => {
                Self::Finished(Box::new(progress.trimmed(room.min(PROGRESS_BYTES))))
            }
            Self::Unfinished(why) => {
                Self::Unfinished(why.chars().take(room / LONGEST_ESCAPE_BYTES).collect())
            }
        };
        serde_json::to_string(&shortened).expect("an outcome is plain data")
    }

    /// Whether a message, which may have lost its end, is that of a job that has ended.
    pub fn begins_as_finished(message: &str) -> bool {
        message.starts_with(r#"{"finished":"#)
    }
}

/// How many bytes of each termination message the kubelet keeps, in a pod with so many containers.
pub fn termination_message_bytes(containers: usize) -> usize {
    const FOR_ONE_CONTAINER: usize = 4 << 10;
    const FOR_WHOLE_POD: usize = 12 << 10;
    FOR_ONE_CONTAINER.min(FOR_WHOLE_POD / containers)
}

#[cfg(test)]
mod tests {
    use super::*;
    use mapreduce_job::{Counters, Failure, StepProgress, limits};

    #[test]
    fn an_outcome_fits_its_share_of_the_pods_messages() {
        let long = "\u{1}é".repeat(5000);
        let failed = Progress {
            failure: Some(Failure::new(&long)),
            counters: (0..500)
                .map(|index| (format!("group.{index}"), index))
                .collect(),
            ..Progress::default()
        };
        for containers in 1..=16 {
            let bytes = termination_message_bytes(containers);
            let finished = Outcome::Finished(Box::new(failed.clone())).into_message(bytes);
            let unfinished = Outcome::Unfinished(long.clone()).into_message(bytes);
            assert!(
                finished.len().max(unfinished.len()) <= bytes,
                "{containers}"
            );
            assert!(Outcome::begins_as_finished(&finished));
            assert!(!Outcome::begins_as_finished(&unfinished));
        }
    }

    #[test]
    fn the_steps_of_the_largest_job_give_way_and_are_counted() {
        let counters: Counters = (0..limits::COUNTERS)
            .map(|index| (format!("group.{index}"), i64::MAX))
            .collect();
        let step = |position| StepProgress {
            name: format!("step-{position}"),
            counters: counters.clone(),
            ..StepProgress::default()
        };
        let progress = Progress {
            step: "long ".repeat(5000),
            steps: (0..limits::LIST_ITEMS).map(step).collect(),
            counters: counters.clone(),
            ..Progress::default()
        };
        let bytes = termination_message_bytes(1);
        let message = Outcome::Finished(Box::new(progress)).into_message(bytes);
        assert!(message.len() <= bytes);
        let Ok(Outcome::Finished(kept)) = serde_json::from_str(&message) else {
            panic!("{message}");
        };
        assert_eq!(kept.steps[0].name, "step-0");
        let omitted = kept.omitted_steps.expect("not all steps can fit") as usize;
        assert_eq!(kept.steps.len() + omitted, limits::LIST_ITEMS);
        assert!(!kept.counters.is_empty());
    }
}
