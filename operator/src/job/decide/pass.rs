//! What a decision is made from, what it says, and the draft that the policies work on.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use mapreduce_crds::{MapReduceJob, MapReduceJobStatus, Phase, Pods};
use mapreduce_job::Progress;
use std::net::IpAddr;

use crate::job::view::{Place, PodView, Role, ServiceView, State};
use crate::reason::Cause;

/// A pod whose grace period ends within this time is not worth hurrying.
const ALMOST_GONE: SignedDuration = seconds(3);
/// A pod shows as ended a moment after its container. If it takes longer, a sidecar keeps it alive.
pub const POD_END_TIME: SignedDuration = seconds(5);

/// What is known of a job beside the resource itself.
#[derive(Default)]
pub struct Observed {
    pub service: Option<ServiceView>,
    /// All of its pods, also those that are terminating or belong to an earlier epoch.
    pub pods: Vec<PodView>,
    /// The running master's latest report.
    pub progress: Option<Progress>,
    /// Why the API server refused to create a child just now.
    pub refusal: Option<Cause>,
    /// Whether any other job is waiting to start.
    pub others_are_pending: bool,
    /// The image of the operator's own release.
    pub engine_image: String,
}

/// What a job's status should be, and what should be done about its children.
#[derive(Debug, Default)]
pub struct Decision {
    pub status: MapReduceJobStatus,
    pub create_service: bool,
    pub create_pods: Vec<Place>,
    /// Pods through which to tell Kueue that their group gets no more replacements.
    pub close_groups_of: Vec<PodView>,
    /// Pods whose phase to set to `Failed`.
    pub fail_pods: Vec<PodView>,
    pub delete_pods: Vec<Deletion>,
    /// The Secret goes with it.
    pub delete_service: bool,
    pub delete_job: bool,
    /// Whether a deletion of the job must wait for the operator.
    pub needs_finalizer: bool,
    /// The address of the master to ask for progress.
    pub master_ip: Option<IpAddr>,
    /// What to tell that master, which cannot tell a worker's failure from a lost node.
    pub worker_failures: Vec<WorkerFailure>,
    /// When to decide again if nothing happens.
    pub wake: Option<Timestamp>,
}

#[derive(Debug, PartialEq)]
pub struct Deletion {
    pub pod: PodView,
    pub notice: Notice,
}

/// How long a deleted pod may go on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Notice {
    /// For its whole grace period, in which a worker hands over its finished maps.
    Full,
    /// For a moment, because nothing of it will be needed.
    Brief,
    /// It is removed by force. Its node will never confirm that it has stopped.
    None,
}

impl Notice {
    /// The grace period that replaces the pod's own.
    pub fn seconds(self) -> Option<u32> {
        match self {
            Self::Full => None,
            Self::Brief => Some(1),
            Self::None => Some(0),
        }
    }
}

/// A worker that has failed by its own doing, which counts against the tasks that it ran.
#[derive(Debug, PartialEq)]
pub struct WorkerFailure {
    pub worker: String,
    pub cause: String,
}

/// One run of `decide`. The policies read its first three fields and write the others.
pub struct Pass<'a> {
    pub job: &'a MapReduceJob,
    pub observed: &'a Observed,
    pub now: Timestamp,
    /// The next status, but for its field `pods`. It starts as the stored one.
    pub status: MapReduceJobStatus,
    /// The next `status.pods`: what later passes must know of pods that will be gone by then.
    pub history: Pods,
    /// The actions so far. Its status is filled in at the end.
    pub decision: Decision,
}

impl<'a> Pass<'a> {
    pub fn new(job: &'a MapReduceJob, observed: &'a Observed, now: Timestamp) -> Self {
        let mut status = job.status.clone().unwrap_or_default();
        status.observed_generation = job.metadata.generation;
        let history = status.pods.take().unwrap_or_default();
        Self {
            job,
            observed,
            now,
            status,
            history,
            decision: Decision::default(),
        }
    }

    pub fn into_decision(mut self) -> Decision {
        self.status.pods = Some(self.history);
        Decision {
            status: self.status,
            ..self.decision
        }
    }

    pub fn pods(&self, role: Role) -> impl Iterator<Item = &'a PodView> + use<'a> {
        self.observed.pods.iter().filter(move |pod| pod.is(role))
    }

    /// Whether a pod is a worker that exited before the present master was created.
    pub fn was_released_by_earlier_master(&self, pod: &PodView) -> bool {
        let State::Exited { at: exited, .. } = pod.state else {
            return false;
        };
        let newest_master = self.pods(Role::Master).map(|master| master.created).max();
        pod.is(Role::Worker) && newest_master.is_none_or(|created| exited < created)
    }

    /// Whether `time` has come. If not, this also asks for another pass when it does.
    pub fn has_reached(&mut self, time: Timestamp) -> bool {
        if time <= self.now {
            return true;
        }
        self.decision.wake = Some(self.decision.wake.map_or(time, |wake| wake.min(time)));
        false
    }

    pub fn enter(&mut self, phase: Phase, reason: &str, message: &str) {
        self.status.enter(phase, reason, message, self.now);
    }

    /// Starts the clock of `activeDeadlineSeconds`, unless it runs already. Returns its start.
    pub fn start_clock(&mut self) -> Timestamp {
        self.status.start_time.get_or_insert(Time(self.now)).0
    }

    /// Takes back whatever an earlier policy in this pass meant to create or follow.
    pub fn start_nothing(&mut self) {
        self.decision.create_service = false;
        self.decision.create_pods.clear();
        self.decision.master_ip = None;
    }

    /// Deletes a pod, unless that is under way.
    pub fn delete(&mut self, pod: &PodView) {
        if pod.is_deleted() {
            return;
        }
        let notice = if pod.is_beyond_hope() {
            Notice::None
        } else {
            Notice::Full
        };
        self.delete_with(pod, notice);
    }

    /// Deletes a pod of an epoch that is over. No master will take a worker's maps.
    fn discard(&mut self, pod: &PodView) {
        let is_almost_gone = pod
            .grace_ends
            .is_some_and(|ends| ends <= self.now + ALMOST_GONE);
        if !pod.is(Role::Worker) {
            self.delete(pod);
        } else if pod.node_lost {
            self.delete_with(pod, Notice::None);
        } else if !pod.is_deleted() || (pod.may_be_running() && !is_almost_gone) {
            self.delete_with(pod, Notice::Brief);
        }
    }

    /// Takes the place of any earlier deletion of the pod in this pass.
    pub fn delete_with(&mut self, pod: &PodView, notice: Notice) {
        let deletions = &mut self.decision.delete_pods;
        deletions.retain(|deletion| deletion.pod.uid != pod.uid);
        deletions.push(Deletion {
            pod: pod.clone(),
            notice,
        });
    }

    /// Ends the epoch: deletes the Service, the Secret and all pods.
    pub fn delete_children(&mut self) {
        self.delete_children_except(|_| false);
    }

    pub fn delete_children_except(&mut self, keep: impl Fn(&PodView) -> bool) {
        for pod in &self.observed.pods {
            if !keep(pod) {
                self.discard(pod);
            }
        }
        self.decision.delete_service = self.observed.service.is_some();
    }
}

pub const fn seconds(count: u32) -> SignedDuration {
    SignedDuration::from_secs(count as i64)
}
