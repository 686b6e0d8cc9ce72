//! How long to wait for a store, and when to ask it again.

use backon::{ExponentialBuilder, Retryable};
use std::time::{Duration, Instant};

use crate::error::Result;

const FIRST_PAUSE: Duration = Duration::from_millis(25);
/// Jitter can double it.
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// How long a request is repeated while the store is away or busy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retries {
    /// A few seconds, because the caller repeats. This is for the master.
    Brief,
    /// About a minute for each request. This is for tasks and commands.
    Patient,
}

impl Retries {
    /// How long after its first try a request may still be repeated.
    pub(crate) fn patience(self) -> Duration {
        match self {
            Self::Brief => Duration::from_secs(2),
            Self::Patient => Duration::from_secs(60),
        }
    }

    /// The patience for a listing's later pages. To give up there loses all the pages before.
    pub(crate) fn patience_for_later_pages(self) -> Duration {
        self.patience().max(2 * self.silence())
    }

    /// How long a store may say nothing before a try has failed.
    pub(crate) fn silence(self) -> Duration {
        match self {
            Self::Brief => Duration::from_secs(12),
            Self::Patient => Duration::from_secs(30),
        }
    }
}

/// Repeats an operation, with growing pauses, while its failures are transient and patience lasts.
pub(crate) async fn repeat<T, Try>(patience: Duration, operation: impl FnMut() -> Try) -> Result<T>
where
    Try: Future<Output = Result<T>>,
{
    let started = Instant::now();
    let pauses = ExponentialBuilder::new()
        .with_min_delay(FIRST_PAUSE)
        .with_max_delay(LONGEST_PAUSE)
        .with_jitter()
        .without_max_times();
    operation
        .retry(pauses)
        .when(|error| error.is_transient() && started.elapsed() < patience)
        .await
}
