//! The Service, whose address workers keep while masters come and go.

use anyhow::Result;
use k8s_openapi::api::core::v1::Service;
use kube::ResourceExt;
use mapreduce_crds::MapReduceJob;
use mapreduce_crds::pod::ROLE_LABEL;
use mapreduce_job::Node;
use mapreduce_protocol::transport::JOB_PORT;
use serde_json::json;
use std::collections::BTreeMap;

use super::metadata;
use crate::cluster::Stored;
use crate::job::names::{RELEASE, RELEASE_ANNOTATION, START_ANNOTATION, UID_LABEL, prefix};
use crate::job::nodes::worker_count;
use crate::job::view::Role;

// With these, the name and an epoch still fit in a label's 63 characters.
const JOB_NAME_LENGTH: usize = 45;
const UID_LENGTH: usize = 8;

pub fn service(job: &MapReduceJob, nodes: &[Node]) -> Result<Service> {
    let start = (worker_count(&job.spec, nodes), nodes);
    let mut metadata = metadata::of_child(job, name(job));
    metadata.annotations = Some(BTreeMap::from([
        (START_ANNOTATION.into(), serde_json::to_string(&start)?),
        (RELEASE_ANNOTATION.into(), RELEASE.into()),
    ]));
    let spec = json!({
        "selector": {UID_LABEL: job.stored_uid(), ROLE_LABEL: Role::Master.name()},
        // A mesh guesses a port's protocol from these two fields. Our gRPC is inside our own TLS,
        // so it must be passed on as plain bytes.
        "ports": [{"name": "tcp-job", "appProtocol": "tcp", "port": JOB_PORT}],
        "publishNotReadyAddresses": true,
    });
    Ok(Service {
        metadata,
        spec: Some(serde_json::from_value(spec)?),
        status: None,
    })
}

/// Unlike a job's name, a Service's must start with a letter and have no dot.
fn name(job: &MapReduceJob) -> String {
    let dotless = job.name_any().replace('.', "-");
    let stem = prefix(&dotless, JOB_NAME_LENGTH);
    format!("mr-{stem}-{}", prefix(job.stored_uid(), UID_LENGTH))
}
