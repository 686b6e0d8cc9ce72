//! The labels and annotations that make a job's pods one of Kueue's pod groups.

use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use kube::api::ObjectMeta;
use mapreduce_crds::MapReduceJob;
use serde_json::{Value, json};

const QUEUE_LABEL: &str = "kueue.x-k8s.io/queue-name";
const GROUP_LABEL: &str = "kueue.x-k8s.io/pod-group-name";
const GROUP_SIZE_ANNOTATION: &str = "kueue.x-k8s.io/pod-group-total-count";
const RETRIABLE_ANNOTATION: &str = "kueue.x-k8s.io/retriable-in-group";

/// Whether Kueue expects replacements for the pods of a group.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Group {
    Open,
    Closed,
}

/// The state of a pod's group, if it is in one.
pub fn group_of(pod: &Pod) -> Option<Group> {
    pod.labels().get(GROUP_LABEL)?;
    match pod.annotations().get(RETRIABLE_ANNOTATION) {
        Some(retriable) if retriable == "false" => Some(Group::Closed),
        _ => Some(Group::Open),
    }
}

/// The queue that the job waits in, if Kueue admits it.
pub fn queue(job: &MapReduceJob) -> Option<&String> {
    job.labels().get(QUEUE_LABEL)
}

/// Makes a pod one of the `size` members of a group.
pub fn join_group(pod: &mut ObjectMeta, queue: &str, group: &str, size: u32) {
    let labels = pod.labels.get_or_insert_default();
    labels.insert(QUEUE_LABEL.into(), queue.into());
    labels.insert(GROUP_LABEL.into(), group.into());
    let annotations = pod.annotations.get_or_insert_default();
    annotations.insert(GROUP_SIZE_ANNOTATION.into(), size.to_string());
}

/// A patch for a pod. It tells Kueue that no replacements will come, so that it frees the group's
/// quota once all of its pods have ended.
pub fn close_group() -> Value {
    json!({"metadata": {"annotations": {RETRIABLE_ANNOTATION: "false"}}})
}
