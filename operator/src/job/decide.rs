//! From a job and its children to what should be done and what its status should say. A pure function.

mod release;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;
use mapreduce_crds::pod::{Outcome, PROGRESS_BYTES};
use mapreduce_crds::{MapReduceJob, MapReduceJobStatus, Phase, Pods};
use mapreduce_job::{Failure, Progress};
use std::net::IpAddr;

use super::observe::{Cause, PodView, Role, ServiceView, State};
use super::pods::{Place, QUEUE_LABEL, worker_count};
use crate::INVALID_SPEC;

/// Held only while a master may have uploads open.
pub(super) const FINALIZER: &str = "mapreduce.dev/cleanup";
/// How long a job that stops waits for its master to go and its cleaner to finish.
const CLEAR_UP: i64 = 90;
/// How long after its grace period a pod counts as stuck on a dead node.
const STUCK: i64 = 15;
/// Pod failures in a row that end a job, beyond one for each worker, and how many cost no delay.
const FAILURES: u32 = 8;
const FREE_FAILURES: u32 = 3;
/// How long all pods must have run for earlier failures to be forgotten.
const CALM: i64 = 300;
/// How long half a job holds on to room that another could start in.
const YIELD_AFTER: i64 = 15;

/// What is known of a job beside the resource itself.
#[derive(Default)]
pub(super) struct Observed {
    pub service: Option<ServiceView>,
    pub pods: Vec<PodView>,
    /// The running master's latest report.
    pub progress: Option<Progress>,
    /// Why the API server refused to make a child just now.
    pub refusal: Option<Cause>,
    /// Whether any other job is waiting to start.
    pub others_wait: bool,
    pub engine_image: String,
}

#[derive(Debug, Default)]
pub(super) struct Decision {
    pub status: MapReduceJobStatus,
    pub make_service: bool,
    pub make_pods: Vec<Place>,
    /// With each pod, whether its node will never confirm that it is gone.
    pub delete_pods: Vec<(PodView, bool)>,
    pub delete_service: bool,
    pub delete_job: bool,
    pub finalizer: bool,
    /// The address of the master to ask for progress.
    pub master_ip: Option<IpAddr>,
    /// When to look again if nothing happens.
    pub wake: Option<Timestamp>,
}

struct Pass<'a> {
    job: &'a MapReduceJob,
    seen: &'a Observed,
    now: Timestamp,
    memo: Pods,
    out: Decision,
}

pub(super) fn decide(job: &MapReduceJob, seen: &Observed, now: Timestamp) -> Decision {
    let status = MapReduceJobStatus {
        observed_generation: job.metadata.generation,
        ..job.status.clone().unwrap_or_default()
    };
    let mut memo = status.pods.clone().unwrap_or_default();
    if !status.is_finished() {
        memo.engine_image = release::engine_image(job, &memo, &seen.pods, &seen.engine_image);
    }
    let mut pass = Pass {
        job,
        seen,
        now,
        memo,
        out: Decision {
            status,
            ..Decision::default()
        },
    };
    if !pass.out.status.is_finished() {
        pass.advance();
    }
    if pass.out.status.is_finished() {
        let (name, namespace) = (job.name_any(), job.namespace().unwrap_or_default());
        pass.out.status.offer_replay(&format!(
            "kubectl get mrj {name} -n {namespace} -o yaml | mapreduce run -"
        ));
        pass.retire();
    }
    for pod in &seen.pods {
        if pod
            .deleted
            .is_some_and(|deleted| pod.node_lost || pass.is_due(deleted, STUCK))
        {
            pass.out.delete_pods.push((pod.clone(), true));
        }
    }
    pass.out.status.pods = Some(pass.memo);
    pass.out
}

impl<'a> Pass<'a> {
    /// Whether `seconds` have passed since `start`. If not, the job is looked at again when they have.
    fn is_due(&mut self, start: Timestamp, seconds: i64) -> bool {
        let due = start + SignedDuration::from_secs(seconds);
        if due > self.now {
            self.out.wake = Some(self.out.wake.map_or(due, |wake| wake.min(due)));
        }
        due <= self.now
    }

    fn pods(&self, role: Role) -> impl Iterator<Item = &'a PodView> + Clone + use<'a> {
        self.seen.pods.iter().filter(move |pod| pod.role == role)
    }

    fn delete(&mut self, pod: &PodView) {
        if pod.deleted.is_none()
            && self
                .out
                .delete_pods
                .iter()
                .all(|(known, _)| known.uid != pod.uid)
        {
            self.out.delete_pods.push((pod.clone(), pod.node_lost));
        }
    }

    fn delete_all(&mut self, keep: impl Fn(&PodView) -> bool) {
        self.seen
            .pods
            .iter()
            .filter(|pod| !keep(pod))
            .for_each(|pod| self.delete(pod));
        self.out.delete_service = self.seen.service.is_some();
    }

    fn enter(&mut self, phase: Phase, reason: &str, message: &str) {
        self.out.status.enter(phase, reason, message, self.now);
    }

    /// A finished job keeps only its master's pod, for the log. That pod shows as stopped a moment after its container.
    fn retire(&mut self) {
        (
            self.out.make_service,
            self.out.make_pods,
            self.out.finalizer,
            self.out.master_ip,
        ) = (false, Vec::new(), false, None);
        let end = self
            .out
            .status
            .completion_time
            .as_ref()
            .map_or(self.now, |time| time.0);
        let settling = self.pods(Role::Master).any(|pod| !pod.stopped) && !self.is_due(end, 5);
        self.delete_all(|pod| {
            pod.role == Role::Master && (pod.stopped || (settling && pod.outcome().is_some()))
        });
        if let Some(ttl) = self.job.spec.ttl_seconds_after_finished {
            self.out.delete_job =
                self.is_due(end, ttl.into()) && self.job.metadata.deletion_timestamp.is_none();
        }
    }

    fn advance(&mut self) {
        let (job, masters) = (self.job, self.pods(Role::Master));
        self.memo.masters = masters
            .clone()
            .map(|pod| pod.generation + 1)
            .fold(self.memo.masters, u32::max);
        self.memo.master_has_run |= masters
            .clone()
            .any(|pod| matches!(pod.state, State::Running | State::Exited(..)));
        self.out.finalizer = self.memo.master_has_run;
        for outcome in masters
            .chain(self.pods(Role::Cleaner))
            .filter_map(PodView::outcome)
        {
            if let Outcome::Finished(mut progress) = outcome {
                // The master knows that it lost its workers, but not why.
                if let Some((failure, pods)) = progress
                    .failure
                    .as_mut()
                    .zip(self.memo.last_failure.as_ref())
                {
                    failure.message += &format!("\n  last pod failure: {pods}");
                }
                self.out.status.start_time.get_or_insert(Time(self.now));
                return self.out.status.finish(*progress, None, self.now);
            }
        }
        // A later release may be stricter, and must not fail a job that an earlier one has started.
        let checked = if self.memo.master_has_run {
            Ok(())
        } else {
            job.spec.validate_for_cluster()
        };
        if self.out.status.phase == Phase::Stopping {
            return self.clear_up();
        } else if job.metadata.deletion_timestamp.is_some() {
            return self.stop("Deleted", "the job was deleted".into());
        } else if let Err(problem) = checked {
            return self.stop(INVALID_SPEC, problem.to_string());
        } else if let Some((_, message)) = self
            .seen
            .refusal
            .as_ref()
            .filter(|(reason, _)| reason == INVALID_SPEC)
        {
            return self.stop(INVALID_SPEC, message.clone());
        } else if job.spec.suspend == Some(true) {
            self.delete_all(|_| false);
            (
                self.out.status.start_time,
                self.out.status.progress.workers,
                self.memo.waiting_since,
            ) = (None, 0, None);
            return self.enter(Phase::Suspended, "Suspended", "spec.suspend is true");
        }
        let active = self
            .out
            .status
            .start_time
            .clone()
            .zip(job.spec.active_deadline_seconds);
        if active.is_some_and(|(Time(start), seconds)| self.is_due(start, seconds.into())) {
            return self.stop(
                "DeadlineExceeded",
                "the job ran longer than activeDeadlineSeconds".into(),
            );
        }
        self.keep_running();
    }

    /// Ends the job for a cause that its master does not know of.
    fn stop(&mut self, reason: &str, message: String) {
        self.memo.stop_time = Some(Time(self.now));
        self.enter(Phase::Stopping, reason, &message);
        self.out.status.progress.failure = Some(Failure::new(message));
        (
            self.out.make_service,
            self.out.make_pods,
            self.out.master_ip,
        ) = (false, Vec::new(), None);
        self.clear_up();
    }

    /// The operator has no credentials, so a last pod drops the job's uploads, or finishes a commit that was decided.
    fn clear_up(&mut self) {
        self.delete_all(|pod| pod.role == Role::Cleaner);
        let cleaner = self.pods(Role::Cleaner).next();
        let since = self.memo.stop_time.as_ref().map_or(self.now, |time| time.0);
        let hopeless = self
            .seen
            .refusal
            .as_ref()
            .is_some_and(|(reason, _)| reason != "WaitingForQuota");
        let ended = cleaner.is_some_and(|pod| {
            matches!(
                pod.state,
                State::Exited(..) | State::Failed(_) | State::Waiting(Some(_))
            ) && pod.scheduled
        });
        if !self.memo.master_has_run || hopeless || ended || self.is_due(since, CLEAR_UP) {
            let (reason, progress) = (
                self.out.status.reason().to_owned(),
                self.out.status.progress.clone(),
            );
            self.out.status.finish(progress, Some(&reason), self.now);
        } else if cleaner.is_none() && self.seen.pods.iter().all(|pod| pod.state != State::Running)
        {
            self.out.make_pods.push(Place {
                role: Role::Cleaner,
                index: 0,
                generation: 0,
            });
        }
    }

    /// Drops the pods that are of no more use, counts the failed ones, and returns the rest.
    fn sort_out(&mut self, service: &ServiceView, workers: u32) -> Vec<&'a PodView> {
        let master_since = self.pods(Role::Master).map(|pod| pod.created).max();
        let shrinks = self
            .pods(Role::Worker)
            .any(|pod| pod.index >= workers && pod.deleted.is_none());
        let mut live = Vec::<&PodView>::new();
        for pod in self.seen.pods.iter().filter(|pod| pod.deleted.is_none()) {
            let failure = match (&pod.state, pod.outcome()) {
                (_, Some(Outcome::Unfinished(why))) => {
                    Some(format!("the master {} stopped: {why}", pod.name))
                }
                (State::Failed(why), _) => Some(why.clone()),
                _ => None,
            };
            // A worker that one master sent away may be needed by the next, or in place of one that is scaled away.
            let sent_away = matches!(pod.state, State::Exited(_, at) if pod.role != Role::Worker || shrinks || master_since.is_none_or(|since| at < since));
            let surplus = pod.index >= workers
                || live
                    .iter()
                    .any(|other| (other.role, other.index) == (pod.role, pod.index));
            self.memo.last_failure = failure
                .as_ref()
                .or(pod.crash.as_ref())
                .map(|why| why.chars().take(400).collect())
                .or(self.memo.last_failure.take());
            if failure.is_some() {
                self.memo.failures += 1;
                let delay = self
                    .memo
                    .failures
                    .checked_sub(FREE_FAILURES + 1)
                    .map(|beyond| 1 << beyond.min(5));
                self.memo.retry_time =
                    delay.map(|seconds| Time(self.now + SignedDuration::from_secs(seconds)));
            }
            if failure.is_some()
                || sent_away
                || surplus
                || pod.node_lost
                || pod.epoch != service.epoch()
            {
                self.delete(pod)
            } else {
                live.push(pod)
            }
        }
        live
    }

    fn keep_running(&mut self) {
        let (job, seen) = (self.job, self.seen);
        let Some(service) = &seen.service else {
            self.out.make_service = true;
            return self.wait(&[]);
        };
        // Kueue admits a group of one size.
        let queued = job.labels().contains_key(QUEUE_LABEL);
        let workers = if queued {
            service.workers
        } else {
            worker_count(job, &service.nodes)
        };
        let live = self.sort_out(service, workers);
        if self.memo.failures >= FAILURES + workers {
            return self.stop(
                "BackoffLimitExceeded",
                format!(
                    "{} pods failed in a row; the last: {}",
                    self.memo.failures,
                    self.memo.last_failure.as_deref().unwrap_or_default()
                ),
            );
        }
        if self
            .memo
            .retry_time
            .clone()
            .is_none_or(|Time(time)| self.is_due(time, 0))
        {
            let missing = |role: Role, index: u32| {
                live.iter()
                    .all(|pod| (pod.role, pod.index) != (role, index))
            };
            let next = |index: u32| {
                self.pods(Role::Worker)
                    .filter(|pod| pod.index == index && pod.epoch == service.epoch())
                    .map(|pod| pod.generation + 1)
                    .max()
            };
            let master = missing(Role::Master, 0).then_some(Place {
                role: Role::Master,
                index: 0,
                generation: self.memo.masters,
            });
            let others = (0..workers)
                .filter(|index| missing(Role::Worker, *index))
                .map(|index| Place {
                    role: Role::Worker,
                    index,
                    generation: next(index).unwrap_or(0),
                });
            self.out.make_pods = master.into_iter().chain(others).collect();
        }
        let tag_has_moved = release::tag_has_moved(&self.memo, service, &seen.engine_image);
        if tag_has_moved && !self.out.make_pods.is_empty() {
            // The new pod could not talk to the others, so all start again under a new Service.
            self.out.make_pods.clear();
            self.delete_all(|_| false);
            return self.wait(&[]);
        }

        let master = live
            .iter()
            .find(|pod| pod.role == Role::Master && pod.state == State::Running);
        self.out.master_ip = master.and_then(|master| master.ip);
        let progress = &mut self.out.status.progress;
        // A new master starts from nothing until it has read the journal.
        if let Some(report) = seen.progress.as_ref().filter(|report| {
            master.is_some() && (report.maps.total > 0 || progress.maps.total == 0)
        }) {
            if report.maps.completed + report.reduces.completed
                > progress.maps.completed + progress.reduces.completed
            {
                (self.memo.failures, self.memo.retry_time) = (0, None);
            }
            *progress = Progress {
                failure: None,
                ..report.clone()
            }
            .trimmed(PROGRESS_BYTES);
        }
        if master.is_none()
            || !live.iter().any(|pod| {
                pod.role == Role::Worker && matches!(pod.state, State::Running | State::Exited(..))
            })
        {
            if !queued {
                self.yield_room(&live);
            }
            return self.wait(&live);
        }
        // Progress may be out of our reach, so a long calm counts too.
        if self.memo.failures > 0
            && self.out.make_pods.is_empty()
            && live
                .iter()
                .map(|pod| pod.created)
                .max()
                .is_some_and(|newest| self.is_due(newest, CALM))
        {
            (self.memo.failures, self.memo.retry_time) = (0, None);
        }
        self.memo.waiting_since = None;
        self.out.status.start_time.get_or_insert(Time(self.now));
        let progress = &self.out.status.progress;
        let message = progress.waiting.clone().unwrap_or_else(|| {
            format!(
                "running {}",
                if progress.step.is_empty() {
                    "the job"
                } else {
                    &progress.step
                }
            )
        });
        let lacking = self
            .obstacle(&live)
            .map(|(_, why)| format!("; a worker is missing: {why}"))
            .unwrap_or_default();
        self.enter(Phase::Running, "Running", &(message + &lacking));
    }

    /// Why a pod is not there or does not start.
    fn obstacle(&self, live: &[&PodView]) -> Option<Cause> {
        let of_pod = |pod: &&PodView| match &pod.state {
            State::Waiting(Some((reason, message))) => Some((
                reason.clone(),
                pod.crash.clone().unwrap_or_else(|| message.clone()),
            )),
            _ => None,
        };
        self.seen
            .refusal
            .clone()
            .or_else(|| live.iter().filter_map(of_pod).min())
    }

    fn wait(&mut self, live: &[&PodView]) {
        if live.iter().any(|pod| pod.state == State::Gated) {
            self.memo.waiting_since = None;
            self.out
                .status
                .start_time
                .take_if(|_| !self.memo.master_has_run);
            return self.enter(
                Phase::Queued,
                "SchedulingGated",
                "a scheduling gate holds the pods",
            );
        }
        self.out.status.start_time.get_or_insert(Time(self.now));
        let backing_off = self
            .memo
            .last_failure
            .clone()
            .filter(|_| self.memo.failures > 0)
            .map(|why| ("PodFailed".into(), why));
        let (reason, message) = self
            .obstacle(live)
            .or(backing_off)
            .unwrap_or(("Starting".into(), "the pods are starting".into()));
        let (since, deadline) = (
            self.memo.waiting_since.get_or_insert(Time(self.now)).0,
            self.job.spec.start_deadline(),
        );
        if self.is_due(since, deadline.into()) {
            let hint = if reason == "Starting" {
                "; their events may say why"
            } else {
                ""
            };
            return self.stop(
                "StartDeadlineExceeded",
                format!("the job could not start within {deadline} s: {message}{hint}"),
            );
        }
        self.enter(Phase::Pending, &reason, &message);
    }

    /// Jobs that each have only a master, or only workers, could wait for each other for ever. So they let go, by turns.
    fn yield_room(&mut self, live: &[&PodView]) {
        let placed = |role| live.iter().any(|pod| pod.role == role && pod.scheduled);
        let lacks_room = self
            .obstacle(live)
            .is_some_and(|(reason, _)| reason == "Unschedulable" || reason == "WaitingForQuota");
        let Some(since) = live
            .iter()
            .filter(|pod| pod.scheduled)
            .map(|pod| pod.created)
            .max()
        else {
            return;
        };
        let turn =
            (twox_hash::XxHash3_64::oneshot(format!("{:?} {since}", self.job.uid()).as_bytes())
                % YIELD_AFTER as u64) as i64;
        if lacks_room
            && placed(Role::Master) != placed(Role::Worker)
            && self.is_due(since, YIELD_AFTER + turn)
            && self.seen.others_wait
        {
            live.iter()
                .filter(|pod| pod.scheduled)
                .for_each(|pod| self.delete(pod));
            (self.out.make_pods, self.memo.retry_time) = (
                Vec::new(),
                Some(Time(self.now + SignedDuration::from_secs(YIELD_AFTER))),
            );
        }
    }
}

#[cfg(test)]
mod tests;
