//! The little that the operator keeps of a job's pods and Service.

use k8s_openapi::api::core::v1::{ContainerStatus, Pod, Service};
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use mapreduce_crds::pod::{Outcome, ROLE_LABEL};
use mapreduce_job::Node;
use std::net::IpAddr;

use super::pods::{EPOCH_LABEL, NODES_ANNOTATION, PLACE_LABEL};

/// This operator's release.
pub(super) const RELEASE: &str = env!("CARGO_PKG_VERSION");
/// On the Service: the release of the operator that made it.
pub(super) const RELEASE_ANNOTATION: &str = "mapreduce.dev/release";
/// The init container that copies the engine into a worker whose image is the user's.
pub(super) const INSTALLER: &str = "install";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Master,
    Worker,
    Cleaner,
}

impl Role {
    /// Also the name of its container.
    pub fn name(self) -> &'static str {
        match self {
            Self::Master => "master",
            Self::Worker => "worker",
            Self::Cleaner => "cleaner",
        }
    }
}

/// A reason and a message.
pub(super) type Cause = (String, String);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum State {
    /// A scheduling gate holds it.
    Gated,
    /// It has not started, and why not if that is known.
    Waiting(Option<Cause>),
    Running,
    /// Our container has ended for good, with this termination message, at this time.
    Exited(String, Timestamp),
    /// The pod or its container has failed, for this cause.
    Failed(String),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct PodView {
    pub name: String,
    pub uid: String,
    pub role: Role,
    /// A worker's number, and how many pods have had that place before.
    pub index: u32,
    pub generation: u32,
    pub epoch: String,
    pub created: Timestamp,
    /// When its grace period ends.
    pub deleted: Option<Timestamp>,
    pub scheduled: bool,
    /// All of its containers have ended for good, sidecars too.
    pub stopped: bool,
    pub node_lost: bool,
    pub ip: Option<IpAddr>,
    pub state: State,
    /// Why its container was last restarted.
    pub crash: Option<String>,
    /// The image that its engine comes from.
    pub engine_image: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct ServiceView {
    pub name: String,
    pub uid: String,
    pub ip: IpAddr,
    pub nodes: Vec<Node>,
    /// How many workers the job had when this Service was made.
    pub workers: u32,
    /// The release of the operator that made it.
    pub release: Option<String>,
}

impl ServiceView {
    pub fn of(service: &Service) -> Option<Self> {
        let (workers, nodes) =
            serde_json::from_str(service.annotations().get(NODES_ANNOTATION)?).ok()?;
        Some(Self {
            name: service.name_any(),
            uid: service.uid()?,
            ip: service.spec.as_ref()?.cluster_ip.as_ref()?.parse().ok()?,
            nodes,
            workers,
            release: service.annotations().get(RELEASE_ANNOTATION).cloned(),
        })
    }

    /// Names one lifetime of the job's Service, Secret and pods. Pods of another cannot reach this one's master.
    pub fn epoch(&self) -> &str {
        self.uid.get(..5).unwrap_or(&self.uid)
    }
}

fn waiting_cause(container: &ContainerStatus) -> Option<Cause> {
    let waiting = container.state.as_ref()?.waiting.as_ref()?;
    let reason = waiting
        .reason
        .as_deref()
        .filter(|reason| !matches!(*reason, "ContainerCreating" | "PodInitializing"))?;
    // The kubelet flips between the two for one fault.
    let reason = if reason == "ImagePullBackOff" {
        "ErrImagePull"
    } else {
        reason
    };
    let message = if reason == "ErrImagePull" {
        format!("cannot pull the image {}", container.image)
    } else {
        waiting.message.clone().unwrap_or_default()
    };
    Some((reason.into(), message))
}

impl PodView {
    pub fn of(pod: &Pod) -> Option<Self> {
        let (name, labels, spec, status) = (
            pod.name_any(),
            pod.labels(),
            pod.spec.as_ref()?,
            pod.status.clone().unwrap_or_default(),
        );
        let role = [Role::Master, Role::Worker, Role::Cleaner]
            .into_iter()
            .find(|role| {
                labels
                    .get(ROLE_LABEL)
                    .is_some_and(|name| name == role.name())
            })?;
        let (index, generation) = labels.get(PLACE_LABEL)?.split_once('.')?;
        let condition = |kind: &str, holds: &str| {
            status
                .conditions
                .iter()
                .flatten()
                .find(|condition| condition.type_ == kind && condition.status == holds)
        };
        let ours = status
            .container_statuses
            .iter()
            .flatten()
            .find(|container| container.name == role.name());
        let (now, before) = (
            ours.and_then(|ours| ours.state.as_ref()),
            ours.and_then(|ours| ours.last_state.as_ref()),
        );
        let describe = |ended: &k8s_openapi::api::core::v1::ContainerStateTerminated| match ended
            .reason
            .as_deref()
        {
            Some("OOMKilled") => {
                format!(
                    "the pod {name} ran out of memory (OOMKilled); raise the memory in its resources"
                )
            }
            _ => format!(
                "the pod {name} exited with status {}: {}",
                ended.exit_code,
                ended.message.as_deref().unwrap_or_default().trim()
            ),
        };
        let ended = now.and_then(|state| state.terminated.as_ref());
        let has_outcome = |message: &Option<String>| {
            message
                .as_ref()
                .is_some_and(|message| serde_json::from_str::<Outcome>(message).is_ok())
        };
        let state = match ended {
            Some(ended) if ended.exit_code == 0 || has_outcome(&ended.message) => State::Exited(
                ended.message.clone().unwrap_or_default(),
                ended
                    .finished_at
                    .as_ref()
                    .map_or(Timestamp::MIN, |time| time.0),
            ),
            _ if status.phase.as_deref() == Some("Failed") && status.reason.is_some() => {
                State::Failed(format!(
                    "the pod {name} failed ({}): {}",
                    status.reason.as_deref().unwrap_or_default(),
                    status.message.as_deref().unwrap_or_default()
                ))
            }
            // The kubelet restarts a worker's container by itself.
            Some(ended) if role != Role::Worker => State::Failed(describe(ended)),
            _ if status.phase.as_deref() == Some("Failed") => {
                State::Failed(format!("the pod {name} failed"))
            }
            _ if now.is_some_and(|state| state.running.is_some()) => State::Running,
            _ if spec
                .scheduling_gates
                .as_ref()
                .is_some_and(|gates| !gates.is_empty()) =>
            {
                State::Gated
            }
            _ => {
                let unscheduled = condition("PodScheduled", "False").map(|why| {
                    (
                        "Unschedulable".into(),
                        why.message.clone().unwrap_or_default(),
                    )
                });
                State::Waiting(unscheduled.or_else(|| {
                    status
                        .init_container_statuses
                        .iter()
                        .chain(&status.container_statuses)
                        .flatten()
                        .find_map(waiting_cause)
                }))
            }
        };
        let mut containers = spec
            .init_containers
            .iter()
            .flatten()
            .chain(&spec.containers);
        let engine =
            containers.find(|container| [INSTALLER, role.name()].contains(&&*container.name));
        Some(Self {
            engine_image: engine.and_then(|container| container.image.clone()),
            uid: pod.uid()?,
            role,
            index: index.parse().ok()?,
            generation: generation.parse().ok()?,
            epoch: labels.get(EPOCH_LABEL).cloned().unwrap_or_default(),
            created: pod.creation_timestamp()?.0,
            deleted: pod.metadata.deletion_timestamp.as_ref().map(|time| time.0),
            scheduled: spec.node_name.is_some(),
            stopped: matches!(status.phase.as_deref(), Some("Succeeded" | "Failed")),
            // A kubelet always gives a reason. Only the node controller, on a silent node, gives none.
            node_lost: condition("Ready", "False").is_some_and(|ready| ready.reason.is_none())
                && condition("ContainersReady", "True").is_some(),
            ip: status.pod_ip.as_ref().and_then(|ip| ip.parse().ok()),
            state,
            crash: ended
                .filter(|ended| ended.exit_code != 0)
                .or(before.and_then(|state| state.terminated.as_ref()))
                .filter(|_| role == Role::Worker)
                .map(describe),
            name,
        })
    }

    pub fn outcome(&self) -> Option<Outcome> {
        let State::Exited(message, _) = &self.state else {
            return None;
        };
        serde_json::from_str(message).ok()
    }
}
