//! The rules for a job that Kueue admits. The pods of one epoch are one pod group.
//!
//! Kueue puts a finalizer on each pod, so a deleted pod stays in the group until Kueue lets it go.
//! It counts such a pod until its phase is `Failed`, and a pod that has succeeded for ever. A pod
//! beyond the group's size is deleted as excess. The quota is held until all pods have succeeded,
//! or until all have ended and the group is closed.

use super::pass::{Notice, Pass};
use crate::job::kueue::{self, Group};
use crate::job::names::{FINALIZER, has_finalizer};
use crate::job::view::{PodPhase, PodView, Role, ServiceView};

pub fn is_queued(pass: &Pass) -> bool {
    kueue::queue(pass.job).is_some()
}

/// Only the operator can close a group, so the job's finalizer must be there before any pod is.
pub fn awaits_finalizer(pass: &Pass) -> bool {
    is_queued(pass) && !has_finalizer(pass.job, FINALIZER)
}

/// The pods that Kueue still counts, and whose replacements it would delete as excess.
pub fn counted_pods<'a>(pass: &Pass<'a>, service: &ServiceView) -> Vec<&'a PodView> {
    let is_counted = |pod: &&PodView| {
        let can_never_run = pod.is_deleted() && !pod.is_scheduled;
        let is_member = pod.group.is_some() && pod.epoch == service.epoch();
        is_member && pod.phase != PodPhase::Failed && !can_never_run
    };
    pass.observed.pods.iter().filter(is_counted).collect()
}

/// Whether the job needs a new group, because pods that have succeeded hold the master's seat or
/// all workers' seats. The latter happens if a master ends just after releasing its workers.
pub fn is_group_used_up(pass: &Pass, service: &ServiceView) -> bool {
    let counted = counted_pods(pass, service);
    let master_has_succeeded = counted
        .iter()
        .any(|pod| pod.is(Role::Master) && pod.phase == PodPhase::Succeeded);
    let released = counted
        .iter()
        .filter(|pod| pass.was_released_by_earlier_master(pod));
    master_has_succeeded || released.count() >= service.workers as usize
}

/// Closes each group whose epoch is over, so that Kueue frees its quota and lets its pods go.
pub fn close_ended_groups(pass: &mut Pass) {
    let lasting_service = pass
        .observed
        .service
        .as_ref()
        .filter(|_| !pass.decision.delete_service);
    let lasting_epoch = lasting_service.map(ServiceView::epoch);
    for pod in &pass.observed.pods {
        if pod.group == Some(Group::Open) && Some(pod.epoch.as_str()) != lasting_epoch {
            pass.decision.close_groups_of.push(pod.clone());
        }
    }
}

/// A dead node never reports that a pod has ended, and Kueue's finalizer keeps even a pod that is
/// deleted by force. So the operator reports the failure in the node's place.
pub fn fail_lost_pods(pass: &mut Pass) {
    let decision = &mut pass.decision;
    for deletion in &decision.delete_pods {
        let pod = &deletion.pod;
        if deletion.notice == Notice::None && pod.group.is_some() && pod.phase == PodPhase::Active {
            decision.fail_pods.push(pod.clone());
        }
    }
}
