//! Watches schedules and their jobs, and carries out what [`decide`] returns.

use anyhow::Result;
use futures::StreamExt;
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use kube::api::{DeleteParams, ListParams};
use kube::core::{DeserializeGuard, PartialObjectMeta};
use kube::runtime::controller::{Action, Controller};
use kube::runtime::watcher;
use mapreduce_crds::{CronMapReduceJob, CronMapReduceJobStatus, MapReduceJob};
use serde_json::json;
use std::{sync::Arc, time::Duration};

use super::decide::{CRON_LABEL, decide, stall};
use crate::cluster::{Cluster, Stored};
use crate::reason::{CREATE_REFUSED, INVALID_SPEC};
use crate::runtime::{self, Error};

const REFUSAL_RETRY_SECONDS: i64 = 10;
/// A timer does not follow the wall clock, so a long sleep is taken in pieces.
const LONGEST_SLEEP: Duration = Duration::from_secs(3600);
/// Added to a sleep, so that it ends after the firing and not just before it.
const SLEEP_MARGIN: Duration = Duration::from_millis(20);

/// A resource that cannot be parsed must not stop the watch of all others.
type Guarded = DeserializeGuard<CronMapReduceJob>;

pub async fn run(cluster: Cluster) {
    let handle = async |cron: Arc<Guarded>, cluster: Arc<Cluster>| {
        let result = match &cron.0 {
            Ok(cron) => runtime::with_time_limit(reconcile(&cluster, cron)).await,
            Err(invalid) => reject(&cluster, &cron, &invalid.error).await,
        };
        result.map_err(Error)
    };
    let retry = |cron: Arc<Guarded>, error: &Error, cluster: Arc<Cluster>| {
        error.retry(&cluster.metrics, &cron.name_any())
    };
    let jobs = cluster.watched::<PartialObjectMeta<MapReduceJob>>();
    Controller::new(cluster.watched::<Guarded>(), watcher::Config::default())
        .owns(jobs, watcher::Config::default().labels(CRON_LABEL))
        .run(handle, retry, Arc::new(cluster))
        .for_each(async |result| runtime::log_watch_error(&result))
        .await;
}

/// Puts the reason that a stored resource cannot be parsed into its status.
async fn reject(cluster: &Cluster, cron: &Guarded, why: &str) -> Result<Action> {
    let mut status = CronMapReduceJobStatus::default();
    stall(
        &mut status,
        INVALID_SPEC,
        why,
        runtime::rejection_time(cron),
    );
    cluster
        .patch_status::<CronMapReduceJob>(cron.stored_namespace(), &cron.name_any(), json!(status))
        .await?;
    Ok(Action::await_change())
}

async fn reconcile(cluster: &Cluster, cron: &CronMapReduceJob) -> Result<Action> {
    let namespace = cron.stored_namespace();
    let jobs = list_jobs(cluster, cron).await?;
    let now = runtime::now();
    let mut decision = decide(cron, &jobs, now);
    if let Some(job) = &decision.create {
        match cluster.create(namespace, job).await {
            Ok(_) => {}
            Err(kube::Error::Api(refusal)) if refusal.code < 500 => {
                // The old status is kept, so that this firing stays due.
                decision.status = cron.status.clone().unwrap_or_default();
                decision.status.observed_generation = cron.metadata.generation;
                stall(&mut decision.status, CREATE_REFUSED, &refusal.message, now);
                decision.wake = Some(now.as_second() + REFUSAL_RETRY_SECONDS);
            }
            Err(error) => return Err(error.into()),
        }
    }
    // The status goes first: once a job is deleted, only the status knows that it has run.
    if Some(&decision.status) != cron.status.as_ref() {
        let mut updated = cron.clone();
        updated.status = Some(decision.status);
        cluster.write_status(&updated).await?;
    }
    for name in &decision.delete {
        cluster
            .delete::<MapReduceJob>(namespace, name, &DeleteParams::background())
            .await?;
    }
    Ok(match decision.wake {
        Some(time) => Action::requeue(sleep_until(time)),
        None => Action::await_change(),
    })
}

/// The schedule's jobs, oldest first. They come straight from the API server: with a cache that
/// lags, `Forbid` could let a second job through.
async fn list_jobs(cluster: &Cluster, cron: &CronMapReduceJob) -> Result<Vec<MapReduceJob>> {
    let selector = ListParams::default().labels(&format!("{CRON_LABEL}={}", cron.stored_uid()));
    let api = cluster.within::<DeserializeGuard<MapReduceJob>>(cron.stored_namespace());
    let listed = api.list(&selector).await?;
    let mut jobs: Vec<_> = listed.into_iter().filter_map(|job| job.0.ok()).collect();
    jobs.sort_by_key(ResourceExt::creation_timestamp);
    Ok(jobs)
}

fn sleep_until(unix_seconds: i64) -> Duration {
    let milliseconds = unix_seconds * 1000 - Timestamp::now().as_millisecond();
    let remaining = Duration::from_millis(milliseconds.max(0) as u64);
    remaining.min(LONGEST_SLEEP) + SLEEP_MARGIN
}
