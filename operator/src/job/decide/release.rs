//! Keeps all pods of a job on one release, since a master understands only its own release's
//! workers. An upgrade of the operator therefore leaves a job on the image that it started with.

use super::pass::Pass;
use crate::job::names::RELEASE;
use crate::job::view::ServiceView;

/// Records the image from which the job's pods take the engine.
pub fn choose_engine_image(pass: &mut Pass) {
    let observed = pass.observed;
    let has_started = pass.history.master_has_run || !observed.pods.is_empty();
    if pass.job.spec.suspend == Some(true) && !has_started {
        pass.history.engine_image = observed.engine_image.clone();
    } else if pass.history.engine_image.is_empty() {
        // If there are pods, an operator made them and ended before it wrote the status.
        let of_pods = observed
            .pods
            .iter()
            .find_map(|pod| pod.engine_image.as_ref());
        pass.history.engine_image = of_pods.unwrap_or(&observed.engine_image).clone();
    }
}

/// Whether the name of the job's image has come to mean another release, as `latest` does.
///
/// It has if another release of the operator started the pods under the name that this one uses.
pub fn tag_has_moved(pass: &Pass, service: &ServiceView) -> bool {
    pass.history.engine_image == pass.observed.engine_image
        && service.release.as_deref() != Some(RELEASE)
}
