//! One pass over a job: observe, decide, and act.

use anyhow::Result;
use futures::channel::mpsc::UnboundedSender;
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use kube::runtime::controller::Action;
use mapreduce_crds::{MapReduceJob, MapReduceJobStatus, Phase};
use mapreduce_job::{Failure, Progress};
use mapreduce_protocol::tls::{self, Authority};
use mapreduce_protocol::transport::Transport;
use serde_json::json;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::act::Writer;
use super::decide::{Decision, Observed, decide};
use super::events::Events;
use super::index::{Indexes, JobName, UNCONFIRMED_TIME};
use super::memory::{Memories, Refusal, StatusWrite};
use super::names::observer_name;
use super::progress::{Follower, report_failure};
use crate::cluster::{Cluster, Stored};
use crate::config::PodSettings;
use crate::reason::INVALID_SPEC;
use crate::runtime;

/// A change of figures alone is written at most this often.
const STATUS_PERIOD: Duration = Duration::from_secs(1);
/// How long after a refusal a child is offered to the API server again.
const REFUSAL_RETRY: Duration = Duration::from_secs(3);
/// Pods need the Service's address, so a new job takes one round for it and one for them.
const CREATION_ROUNDS: u32 = 2;
/// The name in the certificate with which the operator shows itself to masters.
const OPERATOR_NAME: &str = "operator.mapreduce.dev";

pub struct Reconciler {
    pub cluster: Cluster,
    pub indexes: Indexes,
    memories: Arc<Memories>,
    writer: Writer,
    events: Events,
    engine_image: String,
    to_masters: Transport,
    /// Asks for a pass over a job whose master has reported.
    on_progress: UnboundedSender<JobName>,
}

/// What became of a decision's status.
enum Saved {
    /// The API server has it, in this version of the resource.
    As(Option<String>),
    /// Only figures have changed, and they can be written after this time.
    After(Duration),
}

impl Reconciler {
    pub fn new(
        cluster: Cluster,
        settings: PodSettings,
        authority: Authority,
        indexes: Indexes,
        memories: Arc<Memories>,
        on_progress: UnboundedSender<JobName>,
    ) -> Result<Self> {
        Ok(Self {
            to_masters: Transport::Tls(authority.issue(OPERATOR_NAME, tls::Role::Client)?),
            engine_image: settings.engine_image.clone(),
            events: Events::new(&cluster),
            writer: Writer {
                cluster: cluster.clone(),
                indexes: indexes.clone(),
                settings,
                authority,
            },
            cluster,
            indexes,
            memories,
            on_progress,
        })
    }

    /// Children are created first, the status is written once, and only then is anything deleted,
    /// since a pod may be all that knows the job's outcome.
    pub async fn reconcile(&self, job: &MapReduceJob) -> Result<Action> {
        if self.cache_is_behind(job) {
            return Ok(Action::requeue(UNCONFIRMED_TIME));
        }
        let job = &job.clone().with_params_expanded();
        let (observed, decision) = self.decide_and_create(job, runtime::now()).await?;
        self.follow(job, decision.master_ip);
        self.report_failures(job, &decision);

        let mut delays = Vec::new();
        let version = match self.save_status(job, &decision.status).await? {
            Saved::As(version) => version,
            Saved::After(delay) => {
                delays.push(delay);
                job.resource_version()
            }
        };
        self.memories.set_phase(job, decision.status.phase);
        self.writer
            .remove(job, &observed, &decision, version)
            .await?;

        if let Some(time) = decision.wake {
            let remaining = time.duration_since(Timestamp::now());
            delays.push(remaining.try_into().unwrap_or(Duration::ZERO));
        }
        if observed.refusal.is_some() {
            delays.push(REFUSAL_RETRY);
        } else if !decision.status.is_finished() {
            // No event says that a new child never showed up, or that other jobs now wait.
            delays.push(UNCONFIRMED_TIME);
        }
        Ok(match delays.into_iter().min() {
            Some(delay) => Action::requeue(delay),
            None => Action::await_change(),
        })
    }

    /// Whether `job` is the very version that our last write has replaced.
    fn cache_is_behind(&self, job: &MapReduceJob) -> bool {
        let last_write = self.memories.with(job, |memory| memory.last_write.clone());
        last_write.map(|write| write.replaced_version) == job.resource_version()
    }

    fn observe(&self, job: &MapReduceJob) -> Observed {
        Observed {
            service: self.indexes.services.of(job.stored_uid()).pop(),
            pods: self.indexes.pods.of(job.stored_uid()),
            progress: self
                .memories
                .with(job, |memory| memory.follower.as_ref()?.latest()),
            refusal: self.refusal(job).map(|refusal| refusal.cause),
            others_are_pending: self.memories.others_are_pending(job),
            engine_image: self.engine_image.clone(),
        }
    }

    fn refusal(&self, job: &MapReduceJob) -> Option<Refusal> {
        self.memories.with(job, |memory| memory.refusal.clone())
    }

    /// Creates the missing children, and returns the decision that was made with them in sight.
    async fn decide_and_create(
        &self,
        job: &MapReduceJob,
        now: Timestamp,
    ) -> Result<(Observed, Decision)> {
        let mut observed = self.observe(job);
        let mut decision = decide(job, &observed, now);
        for _ in 0..CREATION_ROUNDS {
            let has_work = match self.refusal(job) {
                // Even with nothing left to create, a round forgets the refusal.
                Some(refusal) => refusal.at.elapsed() >= REFUSAL_RETRY,
                None => decision.create_service || !decision.create_pods.is_empty(),
            };
            if !has_work {
                break;
            }
            let refused = self.writer.create(job, &observed, &decision).await?;
            let refusal = refused.map(|cause| Refusal {
                cause,
                at: Instant::now(),
            });
            self.memories.with(job, |memory| memory.refusal = refusal);
            observed = self.observe(job);
            decision = decide(job, &observed, now);
        }
        Ok((observed, decision))
    }

    /// Writes the status if it has changed, but holds back figures that come too fast.
    async fn save_status(&self, job: &MapReduceJob, status: &MapReduceJobStatus) -> Result<Saved> {
        let stored = job.status.clone().unwrap_or_default();
        if *status == stored {
            return Ok(Saved::As(job.resource_version()));
        }
        let only_figures_changed = status.phase == stored.phase && status.pods == stored.pods;
        let last_write = self.memories.with(job, |memory| memory.last_write.clone());
        if only_figures_changed
            && let Some(write) = last_write
            && let Some(delay) = STATUS_PERIOD.checked_sub(write.at.elapsed())
        {
            return Ok(Saved::After(delay));
        }

        let updated = MapReduceJob {
            metadata: job.metadata.clone(),
            spec: Default::default(),
            status: Some(status.clone()),
        };
        let version = self.cluster.write_status(&updated).await?;
        // A write that changes nothing keeps the version, and then no cache is behind.
        let replaced = job
            .resource_version()
            .filter(|old| Some(old) != version.as_ref());
        let write = replaced.map(|replaced_version| StatusWrite {
            replaced_version,
            at: Instant::now(),
        });
        self.memories.with(job, |memory| memory.last_write = write);
        self.events.announce(job, &stored, status);
        Ok(Saved::As(version))
    }

    /// Follows the reports of the master at `ip`, and no longer those of any other.
    fn follow(&self, job: &MapReduceJob, ip: Option<IpAddr>) {
        self.memories.with(job, |memory| {
            let followed = memory.follower.as_ref().map(|follower| follower.ip);
            if followed != ip {
                memory.follower = ip.map(|ip| self.start_follower(job, ip));
            }
        });
    }

    fn report_failures(&self, job: &MapReduceJob, decision: &Decision) {
        let Some(ip) = decision.master_ip else { return };
        for failure in &decision.worker_failures {
            report_failure(self.to_masters.clone(), ip, observer_name(job), failure);
        }
    }

    fn start_follower(&self, job: &MapReduceJob, ip: IpAddr) -> Follower {
        let name = JobName {
            namespace: job.stored_namespace().into(),
            name: job.name_any(),
        };
        let on_progress = self.on_progress.clone();
        let on_report = move || {
            // This fails only once the controller has ended.
            let _ = on_progress.unbounded_send(name.clone());
        };
        Follower::start(self.to_masters.clone(), ip, observer_name(job), on_report)
    }

    /// Fails a job whose stored resource cannot be parsed, and says why in its status.
    pub async fn reject(&self, job: &impl ResourceExt, why: &str) -> Result<Action> {
        self.memories.set_phase(job, Phase::Failed);
        let progress = Progress {
            failure: Some(Failure::new(format!("the resource cannot be read: {why}"))),
            ..Progress::default()
        };
        let mut status = MapReduceJobStatus {
            observed_generation: job.meta().generation,
            ..MapReduceJobStatus::default()
        };
        status.finish(progress, Some(INVALID_SPEC), runtime::rejection_time(job));
        self.cluster
            .patch_status::<MapReduceJob>(job.stored_namespace(), &job.name_any(), json!(status))
            .await?;
        self.writer
            .set_finalizer(job, false, job.resource_version())
            .await?;
        Ok(Action::await_change())
    }
}
