//! Keeps all pods of a job on one release, since a master understands only its own release's
//! workers. An upgrade of the operator therefore leaves a job on the image that it started with.

use mapreduce_crds::{MapReduceJob, Pods};

use crate::job::observe::{PodView, RELEASE, ServiceView};

/// The image from which the job's next pod takes the engine.
pub(super) fn engine_image(
    job: &MapReduceJob,
    recorded: &Pods,
    pods: &[PodView],
    operators_image: &str,
) -> String {
    let has_started = recorded.master_has_run || !pods.is_empty();
    if job.spec.suspend == Some(true) && !has_started {
        return operators_image.into();
    }
    if !recorded.engine_image.is_empty() {
        return recorded.engine_image.clone();
    }
    // If there are pods, an operator made them and ended before it wrote the status.
    let of_pods = pods.iter().find_map(|pod| pod.engine_image.as_deref());
    of_pods.unwrap_or(operators_image).into()
}

/// Whether the name of the job's image has come to mean another release, as `latest` does.
///
/// It has if another release of the operator started the pods under the name that this one uses.
pub(super) fn tag_has_moved(recorded: &Pods, service: &ServiceView, operators_image: &str) -> bool {
    recorded.engine_image == operators_image && service.release.as_deref() != Some(RELEASE)
}
