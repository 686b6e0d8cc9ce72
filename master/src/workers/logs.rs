//! Keeps attempts' stderr under the output's `_logs/`, where it outlives the pods.

use futures::{StreamExt, channel::mpsc};

use crate::io::Spawned;
use crate::store_client::StoreClient;

/// How many logs of attempts that succeeded are kept, and how many of those that failed.
const MOST_LOGS: usize = 500;

struct Log {
    name: String,
    bytes: Vec<u8>,
}

pub(super) struct Logs {
    queue: mpsc::UnboundedSender<Log>,
    writer: Spawned,
    successes: usize,
    failures: usize,
}

impl Logs {
    pub fn start(client: &StoreClient) -> Self {
        let (queue, queued) = mpsc::unbounded();
        let writer = client.io.spawn(write_all(client.clone(), queued));
        Self {
            queue,
            writer,
            successes: 0,
            failures: 0,
        }
    }

    /// Returns whether there was room for the log.
    pub fn keep(&mut self, name: String, bytes: &[u8], succeeded: bool) -> bool {
        let count = if succeeded {
            &mut self.successes
        } else {
            &mut self.failures
        };
        *count += 1;
        *count <= MOST_LOGS
            && self
                .queue
                .unbounded_send(Log {
                    name,
                    bytes: bytes.into(),
                })
                .is_ok()
    }

    pub async fn finish(self) {
        drop(self.queue);
        self.writer.join().await;
    }
}

async fn write_all(client: StoreClient, mut queued: mpsc::UnboundedReceiver<Log>) {
    while let Some(log) = queued.next().await {
        let written = client.on_output(move |folder| folder.write_new(&log.name, &log.bytes));
        if let Err(error) = written.await {
            tracing::warn!(%error, "no more logs are kept");
            return;
        }
    }
}
