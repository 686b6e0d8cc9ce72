//! A finished job keeps only its master's pod, for the log, until `ttlSecondsAfterFinished`.

use kube::ResourceExt;

use super::pass::{POD_END_TIME, Pass, seconds};
use crate::cluster::Stored;
use crate::job::view::{PodPhase, PodView, Role};

pub fn retire(pass: &mut Pass) {
    let job = pass.job;
    pass.start_nothing();
    pass.decision.needs_finalizer = false;
    pass.status.offer_replay(&format!(
        "kubectl get mrj {} -n {} -o yaml | mapreduce run -",
        job.name_any(),
        job.stored_namespace()
    ));

    let noticed = pass.status.finished_since().unwrap_or(pass.now);
    let has_active_master = pass
        .pods(Role::Master)
        .any(|pod| pod.phase == PodPhase::Active);
    let may_still_end = has_active_master && !pass.has_reached(noticed + POD_END_TIME);
    let is_kept = |pod: &PodView| {
        let is_about_to_end = may_still_end && pod.report().is_some();
        pod.is(Role::Master) && (pod.phase != PodPhase::Active || is_about_to_end)
    };
    pass.delete_children_except(is_kept);

    if let Some(ttl) = job.spec.ttl_seconds_after_finished {
        let finished = pass
            .status
            .completion_time
            .as_ref()
            .map_or(noticed, |time| time.0);
        let has_expired = pass.has_reached(finished + seconds(ttl));
        pass.decision.delete_job = has_expired && job.metadata.deletion_timestamp.is_none();
    }
}
