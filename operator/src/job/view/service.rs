//! A job's Service, through which workers find the master. It also records how its epoch began.

use k8s_openapi::api::core::v1::Service;
use kube::ResourceExt;
use mapreduce_job::Node;
use std::net::IpAddr;

use crate::job::names::{RELEASE_ANNOTATION, START_ANNOTATION, prefix};

const EPOCH_LENGTH: usize = 5;

#[derive(Clone, Debug, PartialEq)]
pub struct ServiceView {
    pub name: String,
    pub uid: String,
    pub ip: IpAddr,
    /// The nodes that the job's inputs selected when this Service was made.
    pub nodes: Vec<Node>,
    /// How many workers the job had then.
    pub workers: u32,
    /// The release of the operator that made it.
    pub release: Option<String>,
}

impl ServiceView {
    /// None for a Service that the operator did not make.
    pub fn of(service: &Service) -> Option<Self> {
        let annotations = service.annotations();
        let (workers, nodes) = serde_json::from_str(annotations.get(START_ANNOTATION)?).ok()?;
        Some(Self {
            name: service.name_any(),
            uid: service.uid()?,
            ip: service.spec.as_ref()?.cluster_ip.as_ref()?.parse().ok()?,
            nodes,
            workers,
            release: annotations.get(RELEASE_ANNOTATION).cloned(),
        })
    }

    /// An epoch is the lifetime of one Service, with its Secret and pods. A job that is resumed
    /// begins a new one. Each has its own certificates, so pods of two epochs cannot talk.
    pub fn epoch(&self) -> &str {
        prefix(&self.uid, EPOCH_LENGTH)
    }

    /// The name of this epoch's Secret, and of its Kueue pod group.
    pub fn epoch_name(&self) -> String {
        format!("{}-{}", self.name, self.epoch())
    }
}
