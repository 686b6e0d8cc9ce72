//! Gathers a reduce's input while maps still run. It needs no slot, so a lost map can always get one.

mod inventory;

use anyhow::Context;
use futures::{StreamExt, stream::FuturesUnordered};
use mapreduce_protocol::{
    FetchFailed, FetchRequest, MapOutput, Segment, Source, Tally, Task, TaskError, digest_share,
    from_worker, peer_client::PeerClient,
};
use std::io::{Seek, SeekFrom, Write};
use std::{fs, path::Path, sync::Arc, sync::Mutex, time::Duration};

use crate::state::{Current, Worker};
use crate::{attempt::blocking, scratch::trouble};
use inventory::{Arrived, Inventory, STREAMS};

const RETRY: Duration = Duration::from_millis(300);

#[derive(Default)]
pub(crate) struct Fetched {
    pub sources: Vec<Source>,
    pub digest: u64,
    pub tally: Tally,
}

pub(crate) async fn all(
    worker: &Arc<Worker>,
    current: &Current,
    task: &Task,
) -> Result<Fetched, TaskError> {
    let (part, folder, inventory) = (
        task.id.unwrap_or_default().index,
        worker.scratch.attempt(task.attempt),
        Mutex::new(Inventory::default()),
    );
    let (mut log, mut seen) = (current.log.subscribe(), 0);
    let (mut streams, mut asked) = (FuturesUnordered::new(), [const { None }; STREAMS]);
    loop {
        {
            let (mut known, log) = (
                inventory.lock().expect("no holder panics"),
                log.borrow_and_update(),
            );
            log[seen..].iter().for_each(|output| known.learn(output));
            seen = log.len();
            if known.arrived.len() == current.batch.maps as usize {
                break;
            }
            while let Some(stream) = asked.iter().position(Option::is_none)
                && let Some(outputs) = known.next_request(part, &asked)
            {
                asked[stream] = Some(outputs[0].address.clone());
                let (path, inventory) = (folder.join(format!("fetched-{stream}")), &inventory);
                streams.push(async move {
                    from_holder(worker, part, outputs, &path, inventory)
                        .await
                        .map(|()| stream)
                });
            }
        }
        tokio::select! {
            _ = log.changed() => {}
            Some(stream) = streams.next() => asked[stream?] = None,
        }
    }
    drop(streams);

    let mut fetched = Fetched::default();
    for Arrived {
        output,
        path,
        segments,
    } in inventory
        .into_inner()
        .expect("no holder panics")
        .arrived
        .into_values()
    {
        let bytes = segments.iter().map(|segment| segment.length).sum::<u64>();
        *(if output.address == worker.config.hello.address {
            &mut fetched.tally.local_shuffle
        } else {
            &mut fetched.tally.remote_shuffle
        }) += bytes;
        fetched.digest ^= digest_share(output.map, output.checksum);
        fetched
            .sources
            .extend(segments.into_iter().map(|segment| Source {
                output: Some(output.clone()),
                path: path.clone(),
                segment: Some(segment),
            }));
    }
    let bytes = fetched.tally.local_shuffle + fetched.tally.remote_shuffle;
    worker.update(task.attempt, |attempt| {
        (attempt.report.shuffled, attempt.report.bytes) = (true, bytes)
    });
    Ok(fetched)
}

/// Takes what one worker holds. A peer's failure goes to the master; only our own disk's fails the attempt.
async fn from_holder(
    worker: &Worker,
    part: u32,
    outputs: Vec<MapOutput>,
    path: &Path,
    inventory: &Mutex<Inventory>,
) -> Result<(), TaskError> {
    let (address, mut next) = (&outputs[0].address, 0);
    let mut arrive = |path: &Path, segments| {
        let arrived = Arrived {
            output: outputs[next].clone(),
            path: path.to_string_lossy().into(),
            segments,
        };
        inventory.lock().expect("no holder panics").add(arrived);
        next += 1;
    };
    let result = if *address == worker.config.hello.address {
        outputs.iter().try_for_each(|output| {
            let segments = worker
                .segments(output.attempt, part)
                .ok_or_else(|| tonic::Status::not_found("gone"))?;
            arrive(&worker.scratch.output(output.attempt), segments);
            Ok(())
        })
    } else {
        download(worker, address, part, &outputs, path, &mut arrive).await
    };
    let Err(error) = result else { return Ok(()) };
    let error = error.downcast::<TaskError>().map_or_else(Ok, Err)?;
    tracing::warn!(
        address,
        error = format!("{error:#}"),
        "cannot fetch map output"
    );
    let missing = error
        .downcast_ref::<tonic::Status>()
        .is_some_and(|status| status.code() == tonic::Code::NotFound);
    worker
        .state()
        .tell(from_worker::Message::FetchFailed(FetchFailed {
            output: outputs.get(next).cloned(),
            missing,
        }));
    tokio::time::sleep(RETRY).await;
    let mut inventory = inventory.lock().expect("no holder panics");
    outputs[next..]
        .iter()
        .for_each(|output| inventory.queue(output));
    Ok(())
}

async fn download(
    worker: &Worker,
    address: &str,
    part: u32,
    outputs: &[MapOutput],
    path: &Path,
    arrive: &mut impl FnMut(&Path, Vec<Segment>),
) -> anyhow::Result<()> {
    let request = FetchRequest {
        part,
        attempts: outputs.iter().map(|output| output.attempt).collect(),
    };
    let mut chunks = PeerClient::new(worker.channel(address)?)
        .fetch(request)
        .await?
        .into_inner();
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .map_err(trouble)?;
    let file = Arc::new(
        fs::OpenOptions::new()
            .create(true)
            .append(true)
            .open(path)
            .map_err(trouble)?,
    );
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
        arrive(path, segments);
    }
    Ok(())
}
