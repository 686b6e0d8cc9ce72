//! Follows the log of finished maps, and keeps a reduce's transfers going.

use futures::{StreamExt, stream::FuturesUnordered};
use mapreduce_protocol::{Task, TaskError};
use std::{sync::Arc, time::Duration};
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

use super::download::Download;
use super::inventory::{Fetched, Inventory};
use super::transfer::Transfer;
use crate::map_log::MapLog;
use crate::state::{CurrentBatch, Worker};

/// While maps still run, a reduce looks at the log this seldom, so that one request gets many.
const LOOK_EVERY: Duration = Duration::from_millis(250);

/// Returns once this reduce's part of every map's output is on this worker's disk.
pub(crate) async fn all(
    worker: &Arc<Worker>,
    current: &CurrentBatch,
    task: &Task,
) -> Result<Fetched, TaskError> {
    let transfer = Transfer {
        worker,
        current,
        part: task.id.index,
        download: Download::new(worker.scratch.fetched(task.attempt)),
    };
    let own_address = &worker.config.hello.address;
    let mut inventory = Inventory::new(current.batch.maps, task.id.index, own_address);
    let mut transfers = FuturesUnordered::new();
    let mut map_log = current.map_log.subscribe();
    let mut next_look = Instant::now();
    let fetched = loop {
        // The log's lock ends with this block, before the wait.
        {
            let log = map_log.borrow();
            if log.is_complete() || Instant::now() >= next_look {
                inventory.learn(&log);
                next_look = Instant::now() + LOOK_EVERY;
            }
            if inventory.is_complete() {
                break inventory.into_fetched(&log);
            }
            while let Some(request) = inventory.next_request(&log) {
                transfers.push(transfer.run(request));
            }
        }
        tokio::select! {
            () = news(&mut map_log, inventory.entries_seen(), next_look) => {}
            Some(delivery) = transfers.next() => {
                inventory.add(&current.map_log.borrow(), delivery?);
            }
        }
    };
    worker.update(task.attempt, |running| {
        running.report.shuffled = true;
        running.report.bytes = fetched.totals.local_shuffle + fetched.totals.remote_shuffle;
    });
    Ok(fetched)
}

/// Returns when the log has new entries, and either it is complete or `next_look` has come.
async fn news(map_log: &mut watch::Receiver<MapLog>, entries_seen: usize, next_look: Instant) {
    let has_news = |log: &MapLog| log.entries().len() > entries_seen;
    // Neither wait can fail, since the batch outlives its attempts.
    let _ = map_log.wait_for(has_news).await;
    tokio::select! {
        _ = map_log.wait_for(MapLog::is_complete) => {}
        () = sleep_until(next_look) => {}
    }
}
