//! What a master or a cleaner said as it exited.

use mapreduce_crds::pod::Outcome;
use mapreduce_job::Progress;

/// The exit status of a master whose job has failed.
const JOB_FAILED: i32 = 1;

#[derive(Clone, Debug, PartialEq)]
pub enum Report {
    /// The job has ended: it failed if the progress holds a failure.
    Finished(Box<Progress>),
    /// The job has ended, but the kubelet has cut the message. A pod's containers share the room
    /// for their messages, and a webhook may add containers that the operator did not count.
    Truncated { has_failed: bool },
    /// The job has not ended, and why this pod has.
    Unfinished(String),
}

impl Report {
    /// None for a termination message that is no outcome, such as the end of a log.
    pub fn parse(message: &str, exit_code: i32) -> Option<Self> {
        match serde_json::from_str(message) {
            Ok(Outcome::Finished(progress)) => Some(Self::Finished(progress)),
            Ok(Outcome::Unfinished(why)) => Some(Self::Unfinished(why)),
            Err(_) if !Outcome::begins_as_finished(message) => None,
            Err(_) => match exit_code {
                0 => Some(Self::Truncated { has_failed: false }),
                JOB_FAILED => Some(Self::Truncated { has_failed: true }),
                _ => None,
            },
        }
    }
}
