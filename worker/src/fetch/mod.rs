//! Gathers a reduce's input while maps still run.
//!
//! This needs no slot, so a map that must run again can always get one.

mod inventory;
mod transfer;

use futures::{StreamExt, stream::FuturesUnordered};
use mapreduce_protocol::slot::FetchedSegment;
use mapreduce_protocol::{Task, TaskError, Totals, digest_share};
use std::sync::Mutex;

use crate::state::{CurrentBatch, Worker};
use inventory::{Arrived, Inventory, STREAMS};
use transfer::Transfer;

/// A reduce's whole input.
#[derive(Default)]
pub(crate) struct Fetched {
    /// In map order.
    pub segments: Vec<FetchedSegment>,
    /// Tells which output of each map was read.
    pub digest: u64,
    /// How many bytes were local, and how many remote.
    pub totals: Totals,
}

/// Returns once this reduce's part of every map's output is on this worker's disk.
pub(crate) async fn all(
    worker: &Worker,
    current: &CurrentBatch,
    task: &Task,
) -> Result<Fetched, TaskError> {
    let inventory = Mutex::new(Inventory::default());
    fill(&inventory, worker, current, task).await?;
    let inventory = inventory.into_inner().expect("no holder panics");

    let mut fetched = Fetched::default();
    for arrived in inventory.arrived.into_values() {
        fetched.add(arrived, &worker.config.hello.address);
    }
    worker.update(task.attempt, |running| {
        running.report.shuffled = true;
        running.report.bytes = fetched.totals.local_shuffle + fetched.totals.remote_shuffle;
    });
    Ok(fetched)
}

/// Follows the log of finished maps, and keeps up to [`STREAMS`] transfers going.
async fn fill(
    inventory: &Mutex<Inventory>,
    worker: &Worker,
    current: &CurrentBatch,
    task: &Task,
) -> Result<(), TaskError> {
    let part = task.id.index;
    let folder = worker.scratch.attempt(task.attempt);
    let mut map_log = current.map_log.subscribe();
    let mut entries_seen = 0;
    let mut transfers = FuturesUnordered::new();
    // For each stream, the holder that it is busy with.
    let mut streams = [const { None }; STREAMS];
    loop {
        // Both locks end with this block, before the wait.
        {
            let mut known = inventory.lock().expect("no holder panics");
            let entries = map_log.borrow_and_update();
            for output in &entries[entries_seen..] {
                known.learn(output);
            }
            entries_seen = entries.len();
            if known.arrived.len() == current.batch.maps as usize {
                return Ok(());
            }

            while let Some(stream) = streams.iter().position(Option::is_none)
                && let Some(outputs) = known.next_request(part, &streams)
            {
                streams[stream] = Some(outputs[0].address.clone());
                let file = folder.join(format!("fetched-{stream}"));
                let transfer = Transfer::new(worker, inventory, part, outputs, file);
                transfers.push(async move { (stream, transfer.run().await) });
            }
        }
        tokio::select! {
            _ = map_log.changed() => {}
            Some((stream, result)) = transfers.next() => {
                result?;
                streams[stream] = None;
            }
        }
    }
}

impl Fetched {
    fn add(&mut self, arrived: Arrived, own_address: &str) {
        let output = arrived.output;
        let bytes: u64 = arrived.segments.iter().map(|segment| segment.length).sum();
        if output.address == own_address {
            self.totals.local_shuffle += bytes;
        } else {
            self.totals.remote_shuffle += bytes;
        }
        self.digest ^= digest_share(output.map, output.checksum);
        for segment in arrived.segments {
            self.segments.push(FetchedSegment {
                output: output.clone(),
                path: arrived.path.clone(),
                segment,
            });
        }
    }
}
