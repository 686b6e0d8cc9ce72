//! Keeps attempts' stderr under the output's `_logs/`, where it outlives the pods.

use mapreduce_storage::{Condition, Folder, Objects};
use std::sync::mpsc::{Sender, channel};
use std::thread::{self, JoinHandle};

/// How many logs of attempts that succeeded are kept, and how many of those that failed.
const MOST_LOGS: usize = 500;

pub(crate) struct Logs {
    queue: Sender<(String, Vec<u8>)>,
    thread: JoinHandle<()>,
    kept: [usize; 2],
}

impl Logs {
    pub fn start(folder: Folder) -> Self {
        let (queue, queued) = channel::<(String, Vec<u8>)>();
        let thread = thread::spawn(move || {
            for (name, bytes) in queued {
                if let Err(error) = folder.write(&name, bytes, Condition::Any) {
                    return tracing::warn!(%error, "no more logs are kept");
                }
            }
        });
        Self {
            queue,
            thread,
            kept: [0; 2],
        }
    }

    /// Returns whether there was room.
    pub fn keep(&mut self, name: String, bytes: &[u8], failed: bool) -> bool {
        self.kept[usize::from(failed)] += 1;
        self.kept[usize::from(failed)] <= MOST_LOGS && self.queue.send((name, bytes.into())).is_ok()
    }

    pub fn finish(self) {
        drop(self.queue);
        let _ = self.thread.join();
    }
}
