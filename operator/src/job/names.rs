//! The labels, annotations and names that the operator writes, and later knows its objects by.

use kube::ResourceExt;
use mapreduce_crds::MapReduceJob;

use crate::cluster::Stored;

/// The job's UID. A job of the same name that was deleted had another.
pub const UID_LABEL: &str = "mapreduce.dev/uid";
/// On a pod: the epoch that it belongs to. See `ServiceView::epoch`.
pub const EPOCH_LABEL: &str = "mapreduce.dev/epoch";
/// On a pod: its index and generation, as in `2.0`.
pub const PLACE_LABEL: &str = "mapreduce.dev/place";
/// On a worker that must have a node with input to itself.
pub const PINNED_LABEL: &str = "mapreduce.dev/pinned";
/// On the Service: the number of workers and the nodes, as they were when it was made.
pub const START_ANNOTATION: &str = "mapreduce.dev/start";
/// On the Service: the release of the operator that made it.
pub const RELEASE_ANNOTATION: &str = "mapreduce.dev/release";
/// This operator's release.
pub const RELEASE: &str = env!("CARGO_PKG_VERSION");
/// On the job, while its deletion must wait for the operator.
pub const FINALIZER: &str = "mapreduce.dev/cleanup";
/// The init container that copies the engine into a worker whose image is the user's.
pub const INSTALLER: &str = "install";

/// The name in the certificate with which a job's master shows itself to the operator.
pub fn observer_name(job: &MapReduceJob) -> String {
    format!("uid-{}.mapreduce.dev", job.stored_uid())
}

pub fn has_finalizer(job: &impl ResourceExt, name: &str) -> bool {
    job.finalizers().iter().any(|finalizer| finalizer == name)
}

/// The first `length` bytes of a name or a UID, or all of a shorter one.
pub fn prefix(text: &str, length: usize) -> &str {
    &text[..text.floor_char_boundary(length)]
}
