//! The reasons in conditions and events that more than one module must know.

/// The reason of a job that failed because its spec is wrong.
pub const INVALID_SPEC: &str = "InvalidSpec";
/// The API server will not create an object, for a cause that the user can mend.
pub const CREATE_REFUSED: &str = "CreateRefused";
/// A ResourceQuota has no room for a pod.
pub const WAITING_FOR_QUOTA: &str = "WaitingForQuota";
/// No node has room for a pod.
pub const UNSCHEDULABLE: &str = "Unschedulable";
/// A pod has failed, and will be replaced.
pub const POD_FAILED: &str = "PodFailed";
/// Pods are starting, and nothing is known to stop them.
pub const STARTING: &str = "Starting";

/// Why something is as it is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cause {
    /// One word in CamelCase, for programs.
    pub reason: String,
    /// A sentence, for people.
    pub message: String,
}

impl Cause {
    pub fn new(reason: &str, message: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            message: message.into(),
        }
    }
}
