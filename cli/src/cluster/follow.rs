//! Watches a cluster job and shows its progress until it ends.

use anyhow::anyhow;
use futures::StreamExt;
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, ResourceExt};
use mapreduce_crds::{MapReduceJob, MapReduceJobStatus};
use std::time::{Duration, Instant};

use crate::display::ProgressDisplay;
use crate::exit::{Exit, Fatal};

/// How long we try to get the API server back.
const LONGEST_OUTAGE: Duration = Duration::from_secs(120);
/// How often the display is refreshed while the job does not change.
const REFRESH_PERIOD: Duration = Duration::from_secs(1);

/// Returns the job's final status.
pub(super) async fn follow(
    jobs: Api<MapReduceJob>,
    job: &MapReduceJob,
    display: &mut ProgressDisplay,
) -> Result<MapReduceJobStatus, Fatal> {
    let name = job.name_any();
    let mut changes = std::pin::pin!(watcher::watch_object(jobs, &name).default_backoff());
    let mut outage = None;
    let mut status = MapReduceJobStatus::default();
    status.summary.message = "waiting for the operator".into();
    loop {
        let change = tokio::time::timeout(REFRESH_PERIOD, changes.next()).await;
        match change.ok().flatten() {
            Some(Ok(Some(seen))) if seen.uid() == job.uid() => {
                outage = None;
                if let Some(newer) = seen.status
                    && !newer.conditions.is_empty()
                {
                    status = newer;
                }
            }
            Some(Ok(_)) => {
                return Err(anyhow!("the job {name} was deleted before it finished").into());
            }
            Some(Err(error)) => {
                let lasted = outage.get_or_insert_with(Outage::new).note_error();
                if lasted > LONGEST_OUTAGE {
                    let message = format!(
                        "lost contact with the cluster: {error}; see: mapreduce status {name}"
                    );
                    return Err(Fatal::new(Exit::Unknown, message));
                }
            }
            None => {}
        }
        if status.is_finished() {
            return Ok(status);
        }
        display.show(&status.progress, &status.summary.message);
    }
}

/// A run of errors from the watch.
struct Outage {
    first_error: Instant,
    latest_error: Instant,
}

impl Outage {
    fn new() -> Self {
        Self {
            first_error: Instant::now(),
            latest_error: Instant::now(),
        }
    }

    /// Returns how long the outage has lasted.
    fn note_error(&mut self) -> Duration {
        // A watch that is back says nothing until the job changes. So a long silence means that
        // the last outage ended, and that this error starts another.
        if self.latest_error.elapsed() >= LONGEST_OUTAGE {
            self.first_error = Instant::now();
        }
        self.latest_error = Instant::now();
        self.first_error.elapsed()
    }
}
