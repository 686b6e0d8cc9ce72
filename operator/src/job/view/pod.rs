//! One of a job's pods, boiled down to what a decision needs.

use k8s_openapi::api::core::v1::{
    ContainerStateTerminated, ContainerStatus, Pod, PodCondition, PodSpec, PodStatus,
};
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use mapreduce_crds::pod::ROLE_LABEL;
use std::net::IpAddr;

use super::report::Report;
use crate::job::kueue::{self, Group};
use crate::job::names::{EPOCH_LABEL, INSTALLER, PLACE_LABEL};
use crate::reason::{Cause, UNSCHEDULABLE};

const EVICTED: &str = "Evicted";
/// The reasons of a pod that its node has ended or refused, to shut down or to make room.
const DISRUPTIONS: [&str; 4] = ["Terminated", "NodeShutdown", "NodeLost", "Preempting"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Master,
    Worker,
    /// Drops the uploads of a job that was stopped.
    Cleaner,
}

impl Role {
    /// Also the name of its container, and of its subcommand.
    pub fn name(self) -> &'static str {
        match self {
            Self::Master => "master",
            Self::Worker => "worker",
            Self::Cleaner => "cleaner",
        }
    }

    fn named(name: &str) -> Option<Self> {
        [Self::Master, Self::Worker, Self::Cleaner]
            .into_iter()
            .find(|role| role.name() == name)
    }
}

/// Which of a job's pods one is. A role and an index name a seat that should hold one pod.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    pub role: Role,
    /// A worker's number, and 0 for the other roles.
    pub index: u32,
    /// Higher than that of any earlier pod in its seat, so that no name is used twice.
    pub generation: u32,
}

/// The state of our container in a pod.
#[derive(Clone, Debug, PartialEq)]
pub enum State {
    /// A scheduling gate holds the pod.
    Gated,
    /// It does not run yet or again, and why not if that is known.
    Waiting(Option<Cause>),
    Running,
    /// It has ended by itself. A master or a cleaner leaves a report. A worker leaves none, and
    /// exits when its master releases it.
    Exited {
        report: Option<Report>,
        at: Timestamp,
    },
    /// It or the pod has failed, for this cause.
    Failed(String),
    /// It has ended through no fault of its own, as when its node was shut down.
    Disrupted,
}

/// The state of a whole pod. It follows our container's a moment later, or never with a sidecar.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PodPhase {
    /// Pending or running.
    Active,
    Succeeded,
    Failed,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PodView {
    pub name: String,
    pub uid: String,
    pub place: Place,
    pub epoch: String,
    pub created: Timestamp,
    /// When its grace period ends, if it has been deleted.
    pub grace_ends: Option<Timestamp>,
    pub is_scheduled: bool,
    /// Its node has stopped answering.
    pub node_lost: bool,
    pub ip: Option<IpAddr>,
    pub phase: PodPhase,
    pub state: State,
    /// Why the kubelet last restarted a worker's container.
    pub crash: Option<String>,
    /// The image that its engine comes from.
    pub engine_image: Option<String>,
    /// How many tasks it runs at a time, if it is a worker, and else 1.
    pub slots: u32,
    /// Its pod group, if Kueue admits it.
    pub group: Option<Group>,
}

impl PodView {
    /// None for a pod that the operator did not make.
    pub fn of(pod: &Pod) -> Option<Self> {
        let labels = pod.labels();
        let role = Role::named(labels.get(ROLE_LABEL)?)?;
        let (index, generation) = labels.get(PLACE_LABEL)?.split_once('.')?;
        let reader = Reader {
            name: pod.metadata.name.as_ref()?,
            role,
            spec: pod.spec.as_ref()?,
            status: pod.status.as_ref()?,
        };
        Some(Self {
            name: pod.name_any(),
            uid: pod.uid()?,
            place: Place {
                role,
                index: index.parse().ok()?,
                generation: generation.parse().ok()?,
            },
            epoch: labels.get(EPOCH_LABEL).cloned().unwrap_or_default(),
            created: pod.creation_timestamp()?.0,
            grace_ends: pod.metadata.deletion_timestamp.as_ref().map(|time| time.0),
            is_scheduled: reader.spec.node_name.is_some(),
            node_lost: reader.node_lost(),
            ip: reader.status.pod_ip.as_ref().and_then(|ip| ip.parse().ok()),
            phase: reader.phase(),
            state: reader.state(),
            crash: reader.crash(),
            engine_image: reader.engine_image(),
            slots: reader.slots().unwrap_or(1),
            group: kueue::group_of(pod),
        })
    }

    pub fn is(&self, role: Role) -> bool {
        self.place.role == role
    }

    pub fn is_running(&self, role: Role) -> bool {
        self.is(role) && self.state == State::Running
    }

    /// Whether our container runs, or may do so unreported. A kubelet's news can be seconds late.
    pub fn may_be_running(&self) -> bool {
        match self.state {
            State::Running => true,
            State::Waiting(None) => self.is_scheduled,
            _ => false,
        }
    }

    /// Whether its node is lost, and nothing is to be gained by waiting for it.
    ///
    /// A node that is shutting down looks lost too, while its workers still drain. Only Kueue
    /// would hold back their replacements meanwhile.
    pub fn is_beyond_hope(&self) -> bool {
        self.node_lost && (!self.is(Role::Worker) || self.group.is_some())
    }

    pub fn has_seat(&self, role: Role, index: u32) -> bool {
        self.is(role) && self.place.index == index
    }

    pub fn is_deleted(&self) -> bool {
        self.grace_ends.is_some()
    }

    /// Whether our container runs, or has run to its end.
    pub fn has_started(&self) -> bool {
        matches!(self.state, State::Running | State::Exited { .. })
    }

    pub fn report(&self) -> Option<&Report> {
        match &self.state {
            State::Exited { report, .. } => report.as_ref(),
            _ => None,
        }
    }
}

/// Reads the facts of a view from the many places where Kubernetes keeps them.
struct Reader<'a> {
    name: &'a str,
    role: Role,
    spec: &'a PodSpec,
    status: &'a PodStatus,
}

impl Reader<'_> {
    fn phase(&self) -> PodPhase {
        match self.status.phase.as_deref() {
            Some("Succeeded") => PodPhase::Succeeded,
            Some("Failed") => PodPhase::Failed,
            _ => PodPhase::Active,
        }
    }

    fn condition(&self, kind: &str, status: &str) -> Option<&PodCondition> {
        let mut conditions = self.status.conditions.iter().flatten();
        conditions.find(|condition| condition.type_ == kind && condition.status == status)
    }

    /// A kubelet always says why a pod is not ready. The node controller, which speaks for a silent
    /// node, gives no reason and leaves the containers' condition as it was.
    fn node_lost(&self) -> bool {
        let unready = self.condition("Ready", "False");
        unready.is_some_and(|unready| unready.reason.is_none())
            && self.condition("ContainersReady", "True").is_some()
    }

    fn engine_image(&self) -> Option<String> {
        let mut containers = self
            .spec
            .init_containers
            .iter()
            .flatten()
            .chain(&self.spec.containers);
        let holds_engine = [INSTALLER, self.role.name()];
        containers
            .find(|container| holds_engine.contains(&container.name.as_str()))?
            .image
            .clone()
    }

    fn slots(&self) -> Option<u32> {
        let mut containers = self.spec.containers.iter();
        let ours = containers.find(|container| container.name == self.role.name())?;
        let mut arguments = ours.args.iter().flatten();
        arguments.find_map(|argument| argument.strip_prefix("--slots=")?.parse().ok())
    }

    fn container(&self) -> Option<&ContainerStatus> {
        let mut containers = self.status.container_statuses.iter().flatten();
        containers.find(|container| container.name == self.role.name())
    }

    fn termination(&self) -> Option<&ContainerStateTerminated> {
        self.container()?.state.as_ref()?.terminated.as_ref()
    }

    fn state(&self) -> State {
        let container_state = self
            .container()
            .and_then(|container| container.state.as_ref());
        let exit = self.exit();
        if let Some(exit) = exit.as_ref().filter(|exit| ends_job(exit)) {
            exit.clone()
        } else if self.is_evicted() {
            State::Failed(self.describe_pods_failure(EVICTED))
        } else if self.is_disrupted() {
            State::Disrupted
        } else if let Some(exit) = exit {
            exit
        } else if let Some(why) = self.failure() {
            State::Failed(why)
        } else if container_state.is_some_and(|state| state.running.is_some()) {
            State::Running
        } else if self
            .spec
            .scheduling_gates
            .as_ref()
            .is_some_and(|gates| !gates.is_empty())
        {
            State::Gated
        } else {
            State::Waiting(self.obstacle())
        }
    }

    /// Whether the kubelet has ended the pod for lack of memory or disk space. An eviction through
    /// the API, as in a drain, is a deletion instead.
    fn is_evicted(&self) -> bool {
        self.phase() != PodPhase::Active && self.status.reason.as_deref() == Some(EVICTED)
    }

    fn is_disrupted(&self) -> bool {
        let reason = self.status.reason.as_deref();
        let is_target = self.condition("DisruptionTarget", "True").is_some()
            || reason.is_some_and(|reason| DISRUPTIONS.contains(&reason));
        self.phase() != PodPhase::Active && is_target
    }

    fn describe_pods_failure(&self, reason: &str) -> String {
        let message = self.status.message.as_deref().unwrap_or_default();
        format!("the pod {} failed ({reason}): {message}", self.name)
    }

    /// The state of a container that has ended in good order.
    fn exit(&self) -> Option<State> {
        let ended = self.termination()?;
        let message = ended.message.as_deref().unwrap_or_default();
        let report = Report::parse(message, ended.exit_code);
        if ended.exit_code != 0 && report.is_none() {
            return None;
        }
        let at = ended
            .finished_at
            .as_ref()
            .map_or(Timestamp::MIN, |time| time.0);
        Some(State::Exited { report, at })
    }

    fn failure(&self) -> Option<String> {
        let name = self.name;
        let has_failed = self.phase() == PodPhase::Failed;
        // The pod's own reason, such as a lack of room, explains more than its container's end.
        if has_failed && let Some(reason) = &self.status.reason {
            return Some(self.describe_pods_failure(reason));
        }
        // The kubelet restarts a worker's container by itself.
        if self.role != Role::Worker
            && let Some(ended) = self.termination()
        {
            return Some(self.describe(ended));
        }
        if has_failed {
            return Some(format!("the pod {name} failed"));
        }
        None
    }

    fn crash(&self) -> Option<String> {
        if self.role != Role::Worker {
            return None;
        }
        let ended = match self.termination() {
            Some(ended) if ended.exit_code != 0 => ended,
            _ => self.container()?.last_state.as_ref()?.terminated.as_ref()?,
        };
        Some(self.describe(ended))
    }

    fn describe(&self, ended: &ContainerStateTerminated) -> String {
        let name = self.name;
        if ended.reason.as_deref() == Some("OOMKilled") {
            return format!(
                "the pod {name} ran out of memory (OOMKilled); raise the memory in its resources"
            );
        }
        let message = ended.message.as_deref().unwrap_or_default().trim();
        format!(
            "the pod {name} exited with status {}: {message}",
            ended.exit_code
        )
    }

    /// What keeps the pod from starting.
    fn obstacle(&self) -> Option<Cause> {
        if let Some(unscheduled) = self.condition("PodScheduled", "False") {
            let message = unscheduled.message.clone().unwrap_or_default();
            return Some(Cause::new(UNSCHEDULABLE, message));
        }
        let init_containers = self.status.init_container_statuses.iter().flatten();
        let containers = self.status.container_statuses.iter().flatten();
        init_containers
            .chain(containers)
            .find_map(container_obstacle)
    }
}

/// The job's outcome counts, whatever else happened to the pod that reports it.
fn ends_job(state: &State) -> bool {
    let State::Exited { report, .. } = state else {
        return false;
    };
    matches!(report, Some(Report::Finished(_) | Report::Truncated { .. }))
}

fn container_obstacle(container: &ContainerStatus) -> Option<Cause> {
    let waiting = container.state.as_ref()?.waiting.as_ref()?;
    match waiting.reason.as_deref()? {
        "ContainerCreating" | "PodInitializing" => None,
        // The kubelet flips between the two for one fault, which would change the status each time.
        "ErrImagePull" | "ImagePullBackOff" => {
            let message = format!("cannot pull the image {}", container.image);
            Some(Cause::new("ErrImagePull", message))
        }
        reason => Some(Cause::new(
            reason,
            waiting.message.clone().unwrap_or_default(),
        )),
    }
}
