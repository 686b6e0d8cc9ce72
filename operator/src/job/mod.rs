//! The `MapReduceJob` controller: it gathers what [`decide`] needs, and carries out what that returns.

mod act;
mod children;
mod decide;
mod nodes;
mod observe;
mod pods;
mod progress;

use anyhow::Result;
use futures::channel::mpsc::{UnboundedSender, unbounded};
use futures::{StreamExt, TryStreamExt};
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use kube::core::{DeserializeGuard, error_boundary::InvalidObject};
use kube::runtime::controller::{self, Action, Controller};
use kube::runtime::reflector::{self, ObjectRef};
use kube::runtime::{WatchStreamExt, events::Recorder, watcher};
use kube::{Resource, ResourceExt};
use mapreduce_crds::{MapReduceJob, MapReduceJobStatus, Phase};
use mapreduce_job::{Failure, Progress};
use mapreduce_protocol::{tls, tls::Authority, transport::Transport};
use std::collections::{HashMap, HashSet};
use std::net::IpAddr;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use crate::{Error, INVALID_SPEC, RECONCILE_TIME, Shared};
use children::{Children, JobName, PROVISIONAL};
use decide::{Observed, decide};
use observe::{Cause, PodView, ServiceView};
use progress::Follower;

/// A resource that cannot be parsed must not stop the watch of all others.
type Guarded = DeserializeGuard<MapReduceJob>;

/// A change of figures alone is written at most this often.
const STATUS_PERIOD: Duration = Duration::from_secs(1);
const REFUSAL_RETRY: Duration = Duration::from_secs(3);
const CONCURRENCY: u16 = 16;

/// What the operator remembers of a job between passes. All of it may be lost.
#[derive(Default)]
struct Memory {
    phase: Option<Phase>,
    /// The version that our last write replaced, and when. A cache that still shows it is behind.
    replaced: Option<(String, Instant)>,
    refusal: Option<(Cause, Instant)>,
    follower: Option<Follower>,
}

struct Jobs {
    shared: Arc<Shared>,
    authority: Authority,
    observer: Transport,
    recorder: Recorder,
    pods: Arc<Children<PodView>>,
    services: Arc<Children<ServiceView>>,
    memories: Mutex<HashMap<String, Memory>>,
    wake: UnboundedSender<JobName>,
}

pub(crate) async fn run(shared: Arc<Shared>, authority: Authority) -> Result<()> {
    let (wake, woken) = unbounded();
    let jobs = Arc::new(Jobs {
        observer: Transport::Tls(authority.issue("operator.mapreduce.dev", tls::Role::Client)?),
        authority,
        recorder: Recorder::new(shared.client.clone(), "mapreduce-operator".into()),
        pods: Arc::default(),
        services: Arc::default(),
        memories: Mutex::default(),
        wake,
        shared: shared.clone(),
    });
    let (pods, services) = (
        jobs.pods.clone().watch(shared.watched(), PodView::of),
        jobs.services
            .clone()
            .watch(shared.watched(), ServiceView::of),
    );
    let changes = futures::stream::select(woken, futures::stream::select(pods, services))
        .map(|(namespace, name)| ObjectRef::new(&name).within(&namespace));

    let ((store, writer), forgetful) = (reflector::store::<Guarded>(), jobs.clone());
    let resources = watcher(
        shared.watched::<Guarded>(),
        watcher::Config::default().page_size(100),
    )
    .default_backoff();
    let listed = store.clone();
    let resources = resources
        .modify(|job| job.meta_mut().managed_fields = None)
        .reflect(writer)
        .inspect_ok(move |event| match event {
            watcher::Event::Delete(job) => forgetful.forget(job.uid()),
            // A job that was deleted while the watch was down has no event of its own.
            watcher::Event::InitDone => {
                let present: HashSet<_> =
                    listed.state().iter().filter_map(|job| job.uid()).collect();
                let gone: Vec<_> = forgetful
                    .memories()
                    .keys()
                    .filter(|uid| !present.contains(*uid))
                    .cloned()
                    .collect();
                forgetful.forget(gone);
            }
            _ => {}
        });
    let reconcile = async |job: Arc<Guarded>, jobs: Arc<Jobs>| {
        futures::join!(jobs.pods.synced(), jobs.services.synced());
        let started = Instant::now();
        let result = match &job.0 {
            Ok(job) => tokio::time::timeout(RECONCILE_TIME, jobs.reconcile(job))
                .await
                .unwrap_or_else(|late| Err(late.into())),
            Err(invalid) => jobs.reject(&job, invalid).await,
        };
        jobs.shared.metrics.time_reconcile(started.elapsed());
        result.map_err(Error)
    };
    let controller = Controller::for_stream(resources.applied_objects(), store)
        .reconcile_on(changes)
        .with_config(controller::Config::default().concurrency(CONCURRENCY));
    controller
        .run(
            reconcile,
            |job, error, jobs| error.retry(&jobs.shared, job.name_any()),
            jobs,
        )
        .for_each(async |result| crate::log_watch_error(&result))
        .await;
    Ok(())
}

impl Jobs {
    fn memories(&self) -> MutexGuard<'_, HashMap<String, Memory>> {
        self.memories.lock().expect("no holder panics")
    }

    fn forget(&self, uids: impl IntoIterator<Item = String>) {
        for uid in uids {
            self.shared.metrics.move_job(
                self.memories().remove(&uid).and_then(|memory| memory.phase),
                None,
            );
        }
    }

    fn count_in(&self, job: &impl ResourceExt, phase: Phase) {
        self.shared.metrics.move_job(
            self.remember(job, |memory| memory.phase.replace(phase)),
            Some(phase),
        );
    }

    fn remember<T>(&self, job: &impl ResourceExt, access: impl FnOnce(&mut Memory) -> T) -> T {
        access(
            self.memories()
                .entry(job.uid().unwrap_or_default())
                .or_default(),
        )
    }

    fn observe(&self, job: &MapReduceJob) -> Observed {
        let uid = job.uid().unwrap_or_default();
        let (progress, refusal, phase) = self.remember(job, |memory| {
            (
                memory.follower.as_ref().and_then(Follower::latest),
                memory.refusal.clone(),
                memory.phase,
            )
        });
        Observed {
            service: self.services.of(&uid).pop(),
            pods: self.pods.of(&uid),
            progress,
            refusal: refusal.map(|(cause, _)| cause),
            others_wait: self.shared.metrics.jobs(Phase::Pending)
                > i64::from(phase == Some(Phase::Pending)),
            engine_image: self.shared.config.images.engine.clone(),
        }
    }

    /// Children are made first, the status is written once, and only then is anything deleted: a pod may be all that knows an outcome.
    async fn reconcile(&self, job: &MapReduceJob) -> Result<Action> {
        let (replaced, refused) = self.remember(job, |memory| {
            (
                memory.replaced.clone(),
                memory.refusal.as_ref().map(|(_, at)| *at),
            )
        });
        if replaced.as_ref().map(|(version, _)| version) == job.metadata.resource_version.as_ref() {
            return Ok(Action::requeue(PROVISIONAL));
        }
        // A status holds whole seconds, and must compare equal to itself once it is stored.
        let now = Timestamp::from_second(Timestamp::now().as_second())?;
        let mut seen = self.observe(job);
        let mut decision = decide(job, &seen, now);
        let mut may_make = refused.is_none_or(|at| at.elapsed() >= REFUSAL_RETRY);
        for _ in 0..2 {
            if may_make
                && (decision.make_service
                    || !decision.make_pods.is_empty()
                    || seen.refusal.is_some())
            {
                let refusal = self.make_children(job, &seen, &decision).await?;
                may_make = refusal.is_none();
                self.remember(job, |memory| {
                    memory.refusal = refusal.map(|cause| (cause, Instant::now()))
                });
                seen = self.observe(job);
                decision = decide(job, &seen, now);
            }
        }
        self.follow(job, decision.master_ip);

        let (before, mut version) = (
            job.status.clone().unwrap_or_default(),
            job.resource_version(),
        );
        let mut wake = decision.wake.map(|wake| {
            Duration::try_from(
                wake.duration_since(Timestamp::now())
                    .max(SignedDuration::ZERO),
            )
            .unwrap_or_default()
        });
        let mut wake_within =
            |time: Duration| wake = Some(wake.map_or(time, |wake| wake.min(time)));
        let since_write = replaced.map_or(STATUS_PERIOD, |(_, at)| at.elapsed());
        let urgent = (decision.status.phase, &decision.status.pods) != (before.phase, &before.pods);
        if decision.status != before && (urgent || since_write >= STATUS_PERIOD) {
            decision.status.stamp(now);
            version = self
                .shared
                .write_status(&MapReduceJob {
                    metadata: job.metadata.clone(),
                    spec: Default::default(),
                    status: Some(decision.status.clone()),
                })
                .await?;
            self.remember(job, |memory| {
                memory.replaced = job
                    .resource_version()
                    .filter(|old| Some(old) != version.as_ref())
                    .map(|old| (old, Instant::now()))
            });
            self.announce(job, &before, &decision.status);
        } else if decision.status != before {
            wake_within(STATUS_PERIOD - since_write);
        }
        self.count_in(job, decision.status.phase);
        self.remove_children(job, &seen, &decision, version).await?;
        if seen.refusal.is_some() {
            wake_within(REFUSAL_RETRY);
        } else if !decision.status.is_finished() {
            // For what no event announces: a child that was believed in but never showed, or other jobs that now wait.
            wake_within(PROVISIONAL);
        }
        Ok(wake.map_or_else(Action::await_change, Action::requeue))
    }

    fn follow(&self, job: &MapReduceJob, ip: Option<IpAddr>) {
        self.remember(job, |memory| {
            if memory.follower.as_ref().map(|follower| follower.ip) != ip {
                let (wake, name) = (
                    self.wake.clone(),
                    (job.namespace().unwrap_or_default(), job.name_any()),
                );
                let changed = move || drop(wake.unbounded_send(name.clone()));
                memory.follower = ip.map(|ip| {
                    Follower::start(self.observer.clone(), ip, pods::observer_name(job), changed)
                });
            }
        });
    }

    /// Puts the reason that a stored resource cannot be parsed into its status.
    async fn reject(&self, job: &Guarded, invalid: &InvalidObject) -> Result<Action> {
        self.count_in(job, Phase::Failed);
        let mut status = MapReduceJobStatus {
            observed_generation: invalid.metadata.generation,
            ..MapReduceJobStatus::default()
        };
        let progress = Progress {
            failure: Some(Failure::new(format!(
                "the resource cannot be read: {}",
                invalid.error
            ))),
            ..Progress::default()
        };
        // With a fixed time, writing this again changes nothing and so wakes nobody.
        status.finish(
            progress,
            Some(INVALID_SPEC),
            job.creation_timestamp()
                .map_or(Timestamp::UNIX_EPOCH, |time| time.0),
        );
        self.shared
            .merge::<MapReduceJob>(job, &job.name_any(), true, serde_json::to_value(status)?)
            .await?;
        self.set_finalizer(job, false, None).await?;
        Ok(Action::await_change())
    }
}
