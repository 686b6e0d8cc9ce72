//! A worker's side of a drain. The master decides what it still finishes and stores.

use std::time::{Duration, Instant};
use tokio::time::sleep;

use crate::state::Worker;

const LOOK_EVERY: Duration = Duration::from_millis(100);

/// Waits for `notice`, and returns when the worker must go without the master's word.
pub(crate) async fn after(notice: impl Future<Output = ()>, worker: &Worker) {
    notice.await;
    let drain_time = worker.config.drain_time;
    let deadline = Instant::now() + drain_time;
    tracing::info!(seconds = drain_time.as_secs(), "draining");
    {
        let mut state = worker.state();
        state.leave_by = Some(deadline);
        state.tell_of_drain();
    }
    if let Err(error) = worker.scratch.mark_drained() {
        tracing::warn!(%error, "a restart will take this drain for a crash");
    }
    while Instant::now() < deadline && is_of_use(worker) {
        sleep(LOOK_EVERY).await;
    }
}

/// Whether it has a master, or anything that the next one would want.
fn is_of_use(worker: &Worker) -> bool {
    let state = worker.state();
    state.master.is_some() || !state.running.is_empty() || !worker.results().is_empty()
}
