//! Watches jobs and their children, and starts a pass over a job whenever one of them changes.

use anyhow::Result;
use futures::channel::mpsc::unbounded;
use futures::stream::select;
use futures::{StreamExt, TryStreamExt};
use kube::core::DeserializeGuard;
use kube::runtime::controller::{self, Action, Controller};
use kube::runtime::reflector::{self, ObjectRef, Store};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Resource, ResourceExt};
use mapreduce_crds::MapReduceJob;
use mapreduce_protocol::tls::Authority;
use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use super::index::{Indexes, PAGE_SIZE};
use super::memory::Memories;
use super::reconcile::Reconciler;
use super::view::{PodView, ServiceView};
use crate::cluster::{Cluster, Stored};
use crate::config::PodSettings;
use crate::runtime::{self, Error};

/// How many jobs are reconciled at a time.
const CONCURRENCY: u16 = 16;

/// A resource that cannot be parsed must not stop the watch of all others.
type Guarded = DeserializeGuard<MapReduceJob>;

pub async fn run(cluster: Cluster, settings: PodSettings, authority: Authority) -> Result<()> {
    let indexes = Indexes::default();
    let pod_changes = indexes.pods.clone().watch(cluster.watched(), PodView::of);
    let service_changes = indexes
        .services
        .clone()
        .watch(cluster.watched(), ServiceView::of);
    let (on_progress, progress_changes) = unbounded();
    let changes = select(progress_changes, select(pod_changes, service_changes))
        .map(|job| ObjectRef::new(&job.name).within(&job.namespace));

    let memories = Arc::new(Memories::new(cluster.metrics.clone()));
    let (cache, cache_writer) = reflector::store::<Guarded>();
    let jobs = watcher(
        cluster.watched(),
        watcher::Config::default().page_size(PAGE_SIZE),
    )
    .default_backoff()
    .modify(|job: &mut Guarded| job.meta_mut().managed_fields = None)
    .reflect(cache_writer)
    .inspect_ok(forget_deleted_jobs(memories.clone(), cache.clone()))
    .applied_objects();

    let metrics = cluster.metrics.clone();
    let retry = move |job: Arc<Guarded>, error: &Error, _| error.retry(&metrics, &job.name_any());
    let reconciler = Reconciler::new(cluster, settings, authority, indexes, memories, on_progress)?;
    Controller::for_stream(jobs, cache)
        .reconcile_on(changes)
        .with_config(controller::Config::default().concurrency(CONCURRENCY))
        .run(handle, retry, Arc::new(reconciler))
        .for_each(async |result| runtime::log_watch_error(&result))
        .await;
    Ok(())
}

async fn handle(job: Arc<Guarded>, reconciler: Arc<Reconciler>) -> Result<Action, Error> {
    // With a partial index, pods that exist would look missing.
    reconciler.indexes.synced().await;
    let started = Instant::now();
    let result = match &job.0 {
        Ok(job) => runtime::with_time_limit(reconciler.reconcile(job)).await,
        Err(invalid) => reconciler.reject(&*job, &invalid.error).await,
    };
    reconciler.cluster.metrics.time_reconcile(started.elapsed());
    result.map_err(Error)
}

fn forget_deleted_jobs(
    memories: Arc<Memories>,
    cache: Store<Guarded>,
) -> impl FnMut(&watcher::Event<Guarded>) {
    move |event| match event {
        watcher::Event::Delete(job) => memories.forget(job.stored_uid()),
        // A job that was deleted while the watch was down has no event of its own.
        watcher::Event::InitDone => {
            let present: HashSet<_> = cache.state().iter().filter_map(|job| job.uid()).collect();
            memories.forget_all_but(&present);
        }
        _ => {}
    }
}
