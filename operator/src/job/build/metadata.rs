//! The names, labels and owner of a job's children.

use kube::{ResourceExt, api::ObjectMeta};
use mapreduce_crds::MapReduceJob;
use mapreduce_crds::pod::{JOB_LABEL, ROLE_LABEL};
use std::collections::BTreeMap;

use super::recipe::PodRecipe;
use crate::cluster::{Stored, owned_by};
use crate::job::kueue;
use crate::job::names::{EPOCH_LABEL, PINNED_LABEL, PLACE_LABEL, UID_LABEL, has_finalizer, prefix};
use crate::job::view::{Place, Role, ServiceView};

/// How much of the job's UID tells its cleaner from that of an earlier job of the same name.
const CLEANER_UID_LENGTH: usize = 5;

/// What every child has.
pub fn of_child(job: &MapReduceJob, name: String) -> ObjectMeta {
    let labels = BTreeMap::from([
        (JOB_LABEL.into(), job.name_any()),
        (UID_LABEL.into(), job.stored_uid().into()),
        (
            "app.kubernetes.io/managed-by".into(),
            "mapreduce-operator".into(),
        ),
    ]);
    ObjectMeta {
        name: Some(name),
        labels: Some(labels),
        owner_references: owned_by(job),
        ..ObjectMeta::default()
    }
}

/// Asks Karpenter and the cluster autoscaler not to move a pod only to save a node.
pub fn defaults_of_pod() -> ObjectMeta {
    let annotations = [
        ("karpenter.sh/do-not-disrupt", "true"),
        ("cluster-autoscaler.kubernetes.io/safe-to-evict", "false"),
    ];
    let annotations = annotations.map(|(name, value)| (name.into(), value.into()));
    ObjectMeta {
        annotations: Some(annotations.into()),
        ..ObjectMeta::default()
    }
}

pub fn of_pod(recipe: &PodRecipe) -> ObjectMeta {
    let job = recipe.job;
    let Place {
        role,
        index,
        generation,
    } = recipe.place;
    let epoch = recipe.service.map_or("", ServiceView::epoch);
    let suffix = match role {
        Role::Master => format!("master-{epoch}{generation}"),
        Role::Worker => format!("worker-{index}-{epoch}{generation}"),
        Role::Cleaner => format!("cleaner-{}", prefix(job.stored_uid(), CLEANER_UID_LENGTH)),
    };
    let mut metadata = of_child(job, format!("{}-{suffix}", job.name_any()));
    let labels = metadata.labels.get_or_insert_default();
    labels.insert(ROLE_LABEL.into(), role.name().into());
    labels.insert(EPOCH_LABEL.into(), epoch.into());
    labels.insert(PLACE_LABEL.into(), format!("{index}.{generation}"));
    if recipe.is_pinned() {
        labels.insert(PINNED_LABEL.into(), "true".into());
    }
    if let Some(queue) = kueue::queue(job)
        && let Some(service) = recipe.service
    {
        let master_and_workers = 1 + service.workers;
        kueue::join_group(
            &mut metadata,
            queue,
            &service.epoch_name(),
            master_and_workers,
        );
    }
    // Deletion in the foreground would take the cleaner down with the rest.
    if has_finalizer(job, "foregroundDeletion") {
        metadata.owner_references = None;
    }
    metadata
}
