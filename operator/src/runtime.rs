//! How both controllers run a reconcile: its clock, its time limit and its retries.

use anyhow::Result;
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use kube::runtime::controller::{self, Action};
use kube::runtime::watcher;
use std::time::Duration;

use crate::metrics::Metrics;

/// The client has no timeout of its own, and one lost reply must not stall a job for ever.
const TIME_LIMIT: Duration = Duration::from_secs(120);
const RETRY_AFTER_STALE_CACHE: Duration = Duration::from_secs(1);
const RETRY_AFTER_ERROR: Duration = Duration::from_secs(5);

/// The time in whole seconds. A status holds no more, and must equal itself once it is stored.
pub fn now() -> Timestamp {
    Timestamp::from_second(Timestamp::now().as_second()).expect("the present is in range")
}

/// The time for the status of a resource that cannot be parsed. It is fixed, so that writing that
/// status again changes nothing and wakes nobody.
pub fn rejection_time(resource: &impl ResourceExt) -> Timestamp {
    resource
        .creation_timestamp()
        .map_or(Timestamp::UNIX_EPOCH, |time| time.0)
}

pub async fn with_time_limit(reconcile: impl Future<Output = Result<Action>>) -> Result<Action> {
    tokio::time::timeout(TIME_LIMIT, reconcile).await?
}

/// A failed reconcile, as the controller runtime wants it.
#[derive(Debug, thiserror::Error)]
#[error("{0:#}")]
pub struct Error(pub anyhow::Error);

impl Error {
    /// Logs and counts the error, and says when to try again.
    pub fn retry(&self, metrics: &Metrics, resource: &str) -> Action {
        let cache_is_stale = match self.0.downcast_ref() {
            Some(kube::Error::Api(status)) => matches!(status.code, 404 | 409),
            _ => false,
        };
        if cache_is_stale {
            return Action::requeue(RETRY_AFTER_STALE_CACHE);
        }
        tracing::warn!(resource, error = %self, "a reconcile failed");
        metrics.count_error();
        Action::requeue(RETRY_AFTER_ERROR)
    }
}

/// A reconcile's own errors are logged where they are retried.
pub fn log_watch_error<T>(result: &Result<T, controller::Error<Error, watcher::Error>>) {
    if let Err(controller::Error::QueueError(error)) = result {
        tracing::warn!(%error, "a watch failed");
    }
}
