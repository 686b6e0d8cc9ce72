//! Gathers a reduce's input while maps still run. It needs no slot, so a lost map can always get one.

use anyhow::Context;
use futures::{StreamExt, stream::FuturesUnordered};
use mapreduce_protocol::{
    FetchFailed, FetchRequest, MapOutput, Segment, Source, Tally, Task, TaskError, digest_share, from_worker,
    peer_client::PeerClient,
};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{Seek, SeekFrom, Write};
use std::{fs, path::Path, sync::Arc, sync::Mutex, time::Duration};

use crate::state::{Current, Worker};
use crate::{attempt::blocking, scratch::trouble};

/// Peers that one reduce reads from at a time, and map outputs in one request.
const STREAMS: usize = 4;
const OUTPUTS: usize = 4096;
const RETRY: Duration = Duration::from_millis(300);

#[derive(Default)]
pub(crate) struct Fetched {
    pub sources: Vec<Source>,
    pub digest: u64,
    pub tally: Tally,
}

/// One map's records for this part, on this worker's disk.
struct Arrived {
    output: MapOutput,
    path: String,
    segments: Vec<Segment>,
}

/// What is here and what is still to come, by map.
#[derive(Default)]
struct Inventory {
    arrived: BTreeMap<u32, Arrived>,
    wanted: BTreeMap<u32, MapOutput>,
}

impl Inventory {
    /// A copy that is here stays good unless the map has since given another output.
    fn learn(&mut self, output: &MapOutput) {
        if self.arrived.get(&output.map).is_none_or(|arrived| arrived.output.checksum != output.checksum) {
            self.arrived.remove(&output.map);
            self.wanted.insert(output.map, output.clone());
        }
    }

    fn add(&mut self, arrived: Arrived) {
        if self.wanted.get(&arrived.output.map).is_some_and(|wanted| wanted.checksum == arrived.output.checksum) {
            self.wanted.remove(&arrived.output.map);
            self.arrived.insert(arrived.output.map, arrived);
        }
    }
}

pub(crate) async fn all(worker: &Arc<Worker>, current: &Current, task: &Task) -> Result<Fetched, TaskError> {
    let (part, folder, inventory) =
        (task.id.unwrap_or_default().index, worker.scratch.attempt(task.attempt), Mutex::new(Inventory::default()));
    let (mut log, mut seen) = (current.log.subscribe(), 0);
    let (mut streams, mut busy) = (FuturesUnordered::new(), BTreeSet::new());
    loop {
        let mut by_holder = BTreeMap::<String, Vec<MapOutput>>::new();
        {
            let (mut inventory, log) = (inventory.lock().expect("no holder panics"), log.borrow_and_update());
            log[seen..].iter().for_each(|output| inventory.learn(output));
            seen = log.len();
            if inventory.arrived.len() == current.batch.maps as usize {
                break;
            }
            for output in
                inventory.wanted.values().filter(|output| streams.len() < STREAMS && !busy.contains(&output.address))
            {
                by_holder.entry(output.address.clone()).or_default().push(output.clone());
            }
        }
        // Each part begins with another peer, so that reducers do not all queue at the first.
        let mut holders: Vec<_> = by_holder.into_iter().collect();
        let first = part as usize % holders.len().max(1);
        holders.rotate_left(first);
        for (address, mut outputs) in holders.into_iter().take(STREAMS.saturating_sub(streams.len())) {
            outputs.truncate(OUTPUTS);
            busy.insert(address.clone());
            let (folder, inventory) = (&folder, &inventory);
            streams.push(async move {
                from_holder(worker, &address, part, outputs, folder, inventory).await.map(|()| address)
            });
        }
        tokio::select! {
            _ = log.changed() => {}
            Some(address) = streams.next() => drop(busy.remove(&address?)),
        }
    }
    drop(streams);

    let mut fetched = Fetched::default();
    for Arrived { output, path, segments } in inventory.into_inner().expect("no holder panics").arrived.into_values() {
        let bytes = segments.iter().map(|segment| segment.length).sum::<u64>();
        *(if output.address == worker.config.hello.address {
            &mut fetched.tally.local_shuffle
        } else {
            &mut fetched.tally.remote_shuffle
        }) += bytes;
        fetched.digest ^= digest_share(output.map, output.checksum);
        fetched.sources.extend(segments.into_iter().map(|segment| Source {
            output: Some(output.clone()),
            path: path.clone(),
            segment: Some(segment),
        }));
    }
    let bytes = fetched.tally.local_shuffle + fetched.tally.remote_shuffle;
    worker.update(task.attempt, |attempt| (attempt.report.shuffled, attempt.report.bytes) = (true, bytes));
    Ok(fetched)
}

/// Takes what one worker holds. A peer's failure goes to the master; only our own disk's fails the attempt.
async fn from_holder(
    worker: &Worker,
    address: &str,
    part: u32,
    outputs: Vec<MapOutput>,
    folder: &Path,
    inventory: &Mutex<Inventory>,
) -> Result<(), TaskError> {
    let mut next = 0;
    let mut arrive = |path: &Path, segments| {
        let arrived = Arrived { output: outputs[next].clone(), path: path.to_string_lossy().into(), segments };
        inventory.lock().expect("no holder panics").add(arrived);
        next += 1;
    };
    let result = if address == worker.config.hello.address {
        outputs.iter().try_for_each(|output| {
            let segments = worker.segments(output.attempt, part).ok_or_else(|| tonic::Status::not_found("gone"))?;
            arrive(&worker.scratch.output(output.attempt), segments);
            Ok(())
        })
    } else {
        download(worker, address, part, &outputs, folder, &mut arrive).await
    };
    let Err(error) = result else { return Ok(()) };
    let error = error.downcast::<TaskError>().map_or_else(Ok, Err)?;
    tracing::warn!(address, error = format!("{error:#}"), "cannot fetch map output");
    let missing = error.downcast_ref::<tonic::Status>().is_some_and(|status| status.code() == tonic::Code::NotFound);
    worker.state().tell(from_worker::Message::FetchFailed(FetchFailed { output: outputs.get(next).cloned(), missing }));
    tokio::time::sleep(RETRY).await;
    Ok(())
}

async fn download(
    worker: &Worker,
    address: &str,
    part: u32,
    outputs: &[MapOutput],
    folder: &Path,
    arrive: &mut impl FnMut(&Path, Vec<Segment>),
) -> anyhow::Result<()> {
    let request = FetchRequest { part, attempts: outputs.iter().map(|output| output.attempt).collect() };
    let mut chunks = PeerClient::new(worker.channel(address)?).fetch(request).await?.into_inner();
    fs::create_dir_all(folder).map_err(trouble)?;
    let path = folder.join(address.replace('/', "_"));
    let file = Arc::new(fs::OpenOptions::new().create(true).append(true).open(&path).map_err(trouble)?);
    let mut offset = (&*file).seek(SeekFrom::End(0)).map_err(trouble)?;
    for _ in outputs {
        let mut chunk = chunks.message().await?.context("the stream ended early")?;
        let (mut segments, mut written) = (std::mem::take(&mut chunk.segments), offset);
        for segment in &mut segments {
            segment.offset = offset;
            offset += segment.length;
        }
        loop {
            written += chunk.data.len() as u64;
            let file = file.clone();
            blocking(move || (&*file).write_all(&chunk.data).map_err(trouble)).await?;
            if written >= offset {
                break;
            }
            chunk = chunks.message().await?.context("the stream ended early")?;
        }
        arrive(&path, segments);
    }
    Ok(())
}
