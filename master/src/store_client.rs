//! The machine's calls to stores, repeated for as long as an outage may last.

use futures::{StreamExt, stream};
use mapreduce_job::Output;
use mapreduce_storage::{Connect, Error, Folder, Result};
use std::{cell::Cell, sync::Arc, time::Duration};

use crate::halt::Halt;
use crate::io::Io;
use crate::report::{Report, Waiting};
use crate::scheduler::Time;

/// How long a master waits for its store.
const PATIENCE: Duration = Duration::from_secs(15 * 60);
/// How long it waits once it has been asked to stop.
const PATIENCE_WHEN_STOPPING: Duration = Duration::from_secs(5);
/// A shorter outage is not worth telling the user.
const NOTICEABLE: Duration = Duration::from_secs(2);
const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// How many requests for a list of files are under way at once.
const PARALLEL_REQUESTS: usize = 32;

#[derive(Clone)]
pub(crate) struct StoreClient {
    pub io: Io,
    pub report: Report,
    pub output: Arc<Output>,
}

impl StoreClient {
    pub fn new(io: Io, report: Report, output: Output) -> Self {
        Self {
            io,
            report,
            output: Arc::new(output),
        }
    }

    /// Makes a call that is safe to repeat, until it succeeds or cannot.
    pub async fn call<T: Send + 'static>(
        &self,
        call: impl Fn(&dyn Connect) -> Result<T> + Send + Sync + 'static,
    ) -> Result<T> {
        let call = Arc::new(call);
        let mut backoff = self.backoff();
        loop {
            let call = call.clone();
            match self.io.request(move |stores| call(stores)).await {
                Err(error) if error.is_transient() => backoff.pause(error).await?,
                result => return result,
            }
        }
    }

    /// As [`Self::call`], on the output folder.
    pub async fn on_output<T: Send + 'static>(
        &self,
        call: impl Fn(&Folder) -> Result<T> + Send + Sync + 'static,
    ) -> Result<T> {
        let output = self.output.clone();
        self.call(move |stores| call(&Folder::of_output(stores, &output)?))
            .await
    }

    /// Makes a call on the output folder just once.
    pub async fn on_output_once<T: Send + 'static>(
        &self,
        call: impl FnOnce(&Folder) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let output = self.output.clone();
        self.io
            .request(move |stores| call(&Folder::of_output(stores, &output)?))
            .await
    }

    /// Paces the tries of one call.
    pub fn backoff(&self) -> Backoff<'_> {
        Backoff {
            client: self,
            first_failure: None,
            next_pause: FIRST_PAUSE,
            waiting: None,
        }
    }
}

pub(crate) struct Backoff<'a> {
    client: &'a StoreClient,
    first_failure: Option<Time>,
    next_pause: Duration,
    waiting: Option<Waiting>,
}

impl Backoff<'_> {
    /// Waits until it is time to try again, or returns `error` if the store has been away too long.
    pub async fn pause(&mut self, error: Error) -> Result<()> {
        let io = &self.client.io;
        let outage = io.now() - *self.first_failure.get_or_insert(io.now());
        let is_stopping = io.check_stop().is_err();
        let patience = if is_stopping {
            PATIENCE_WHEN_STOPPING
        } else {
            PATIENCE
        };
        if outage > patience {
            // So that no other call waits this long again.
            io.stop(Halt::Interrupted(error.to_string()));
            return Err(error);
        }
        if outage >= NOTICEABLE && self.waiting.is_none() {
            let what = format!("waiting for the store: {error}");
            self.waiting = Some(self.client.report.wait_for(what));
        }
        io.sleep(self.next_pause).await;
        self.next_pause = LONGEST_PAUSE.min(self.next_pause * 2);
        Ok(())
    }
}

/// Does `work` for each item, several at a time.
///
/// After an error no more work starts. What has started is still awaited, so that no request is
/// under way when this returns.
pub(crate) async fn for_each<T>(
    items: impl IntoIterator<Item = T>,
    work: impl AsyncFn(T) -> Result<()>,
) -> Result<()> {
    let first_error = Cell::new(None);
    let has_failed = Cell::new(false);
    let items = items.into_iter().take_while(|_| !has_failed.get());
    let run = async |item| {
        if let Err(error) = work(item).await
            && !has_failed.replace(true)
        {
            first_error.set(Some(error));
        }
    };
    stream::iter(items)
        .for_each_concurrent(PARALLEL_REQUESTS, run)
        .await;
    first_error.take().map_or(Ok(()), Err)
}
