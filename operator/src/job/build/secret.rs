//! The Secret, which brings the job and its certificates to its pods.

use anyhow::Result;
use k8s_openapi::api::core::v1::Secret;
use kube::ResourceExt;
use mapreduce_crds::MapReduceJob;
use mapreduce_crds::pod::{BRIEF_FILE, Brief, JOB_CREDENTIALS, OBSERVER_CREDENTIALS};
use mapreduce_protocol::tls::{self, Authority, JOB_NAME};
use std::collections::BTreeMap;

use super::metadata;
use crate::cluster::Stored;
use crate::job::kueue;
use crate::job::names::observer_name;
use crate::job::view::ServiceView;

pub fn secret(job: &MapReduceJob, service: &ServiceView, operator: &Authority) -> Result<Secret> {
    let may_grow = kueue::queue(job).is_none();
    let brief = Brief {
        id: job.stored_uid().into(),
        name: job.name_any(),
        job: job.spec.job.clone(),
        nodes: service.nodes.clone(),
        workers: service.workers,
        max_replicas: job.spec.workers.max_replicas.filter(|_| may_grow),
        patience_seconds: job.spec.start_deadline(),
        reuse: job.reuse_context(),
    };
    // The job's own CA signs this one certificate, so no other job's pod can join.
    let between_pods = Authority::generate()?.issue(JOB_NAME, tls::Role::Both)?;
    let towards_operator = operator.issue(&observer_name(job), tls::Role::Server)?;

    let mut files = BTreeMap::from([(BRIEF_FILE.into(), serde_json::to_string(&brief)?)]);
    files.extend(between_pods.into_files(JOB_CREDENTIALS));
    files.extend(towards_operator.into_files(OBSERVER_CREDENTIALS));
    Ok(Secret {
        metadata: metadata::of_child(job, service.epoch_name()),
        string_data: Some(files),
        immutable: Some(true),
        ..Secret::default()
    })
}
