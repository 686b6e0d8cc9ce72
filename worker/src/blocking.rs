//! Blocking work on behalf of an attempt.

use mapreduce_protocol::{Fault, TaskError};

/// Runs `work` on a thread that may block. It runs to its end even if the caller is cancelled.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, TaskError> + Send + 'static,
) -> Result<T, TaskError> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|panic| TaskError::new(Fault::Transient, panic))?
}
