//! One request to one source, for a reduce's part of some map outputs.

use mapreduce_protocol::grpc::{self, Chunk, FetchRequest};
use mapreduce_protocol::{AttemptId, FetchFailed, FromWorker, Pack, Segment, TaskError};
use mapreduce_storage as storage;
use std::{sync::Arc, time::Duration};
use tokio::time::{sleep, timeout};
use tonic::{Code, Status, Streaming};

use super::download::Download;
use super::inventory::{Delivery, Request};
use crate::blocking::blocking;
use crate::map_log::Source;
use crate::pack::PackFile;
use crate::peer::blamed_output;
use crate::results::{Located, Unreadable};
use crate::state::{CurrentBatch, Worker};

/// The pause before outputs that could not be had are asked for again.
const RETRY: Duration = Duration::from_millis(300);
/// How long a holder may send nothing. The master takes two such failures for a broken link, if
/// they are less than twice its patience with a silent worker apart.
const HOLDER_SILENCE: Duration = Duration::from_secs(15);

/// Who is to blame for a transfer that failed.
enum Failure {
    /// The master hears of it, and the attempt goes on.
    Source(Complaint),
    /// The attempt fails.
    Attempt(TaskError),
}

struct Complaint {
    /// The place in the request of the output that could not be had, if the source has named one.
    output: Option<u32>,
    /// Whether asking again cannot help.
    is_missing: bool,
    cause: String,
}

impl From<Status> for Failure {
    fn from(status: Status) -> Self {
        Self::Source(Complaint {
            output: blamed_output(&status),
            is_missing: status.code() == Code::NotFound,
            cause: format!("{:#}", anyhow::Error::new(status)),
        })
    }
}

impl From<Unreadable> for Failure {
    fn from(unreadable: Unreadable) -> Self {
        Self::Source(Complaint {
            output: Some(unreadable.output),
            is_missing: unreadable.is_lost(),
            cause: unreadable.cause.to_string(),
        })
    }
}

impl From<storage::Error> for Failure {
    fn from(error: storage::Error) -> Self {
        if error.is_transient() {
            return Self::Attempt(error.into());
        }
        Self::Source(Complaint {
            output: None,
            is_missing: true,
            cause: error.to_string(),
        })
    }
}

impl From<TaskError> for Failure {
    fn from(error: TaskError) -> Self {
        Self::Attempt(error)
    }
}

/// What all transfers of one reduce share.
pub(super) struct Transfer<'a> {
    pub worker: &'a Arc<Worker>,
    pub current: &'a CurrentBatch,
    pub part: u32,
    pub download: Download,
}

impl Transfer<'_> {
    pub async fn run(&self, request: Request) -> Result<Delivery, TaskError> {
        let source = self.current.map_log.borrow().source(request.source).clone();
        let mut delivery = Delivery {
            request,
            outputs: 0,
            segments: Vec::new(),
        };
        let result = match source {
            Source::Worker(address) if address == self.worker.config.hello.address => {
                self.take_own(&mut delivery).await
            }
            Source::Worker(address) => self.ask_peer(&address, &mut delivery).await,
            Source::Pack(pack) => self.read_pack(pack, &mut delivery).await,
        };
        match result {
            Ok(()) => delivery.outputs = delivery.request.entries.len(),
            Err(Failure::Source(complaint)) => self.complain(complaint, &mut delivery).await,
            Err(Failure::Attempt(error)) => return Err(error),
        }
        Ok(delivery)
    }

    /// This worker's own map output is read where it lies.
    async fn take_own(&self, delivery: &mut Delivery) -> Result<(), Failure> {
        let worker = self.worker.clone();
        let attempts = attempts_of(&delivery.request);
        let part = self.part;
        let locate = move || {
            let results = worker.results();
            let selection = results.select(&attempts);
            Ok(selection.and_then(|selection| results.locate(&selection, part)))
        };
        delivery.segments = blocking(locate).await??;
        Ok(())
    }

    /// After a failure, `delivery` has the outputs that came whole.
    async fn ask_peer(&self, address: &str, delivery: &mut Delivery) -> Result<(), Failure> {
        let link = self.worker.links.to(address);
        let link = link.map_err(|error| Status::unavailable(format!("{error:#}")))?;
        let _stream = link.streams.acquire().await.expect("it is never closed");
        let request = FetchRequest {
            part: self.part,
            attempts: attempts_of(&delivery.request),
        };
        let mut client = link.client();
        let mut chunks = in_time(client.fetch(request)).await?.into_inner();
        let mut chunk = next_chunk(&mut chunks).await?;
        let mut segments: Vec<_> = chunk.segments.iter().map(located).collect();
        if segments.is_empty() {
            return Ok(end_of(chunks).await?);
        }

        let mut room = self.download.reserve(&mut segments)?;
        loop {
            room = blocking(move || room.fill(&chunk.data)).await?;
            if room.unfilled.is_empty() {
                end_of(chunks).await?;
                delivery.segments = segments;
                return Ok(());
            }
            chunk = match next_chunk(&mut chunks).await {
                Ok(chunk) => chunk,
                Err(status) => {
                    keep_whole_outputs(delivery, segments, room.unfilled.start);
                    return Err(status.into());
                }
            };
        }
    }

    async fn read_pack(&self, pack: Pack, delivery: &mut Delivery) -> Result<(), Failure> {
        let file = PackFile {
            pack,
            parts: self.current.batch.reduces,
            settings: self.worker.job().spec.output.s3.clone(),
        };
        let entries = delivery.request.entries.iter();
        let members: Vec<_> = entries.map(|entry| entry.member).collect();
        let part = self.part;
        let permit = self.worker.pack_reads.acquire().await;
        let _permit = permit.expect("it is never closed");

        let open = move || Ok(file.open_part(part, &members));
        let (mut segments, mut bytes) = blocking(open).await??;
        if segments.is_empty() {
            return Ok(());
        }
        let mut room = self.download.reserve(&mut segments)?;
        while !bytes.is_done() {
            let copy_chunk = move || match bytes.read_chunk() {
                Ok(chunk) => Ok(Ok((room.fill(&chunk)?, bytes))),
                Err(unreadable) => Ok(Err(unreadable)),
            };
            (room, bytes) = blocking(copy_chunk).await??;
        }
        delivery.segments = segments;
        Ok(())
    }

    async fn complain(&self, complaint: Complaint, delivery: &mut Delivery) {
        let entries = &mut delivery.request.entries;
        let blamed = complaint.output.map_or(delivery.outputs, |it| it as usize);
        // It goes to the back, so that it does not hold up the others on the next try.
        let entry = entries.remove(blamed);
        entries.push(entry);
        let failed = FetchFailed {
            output: self.current.map_log.borrow().output(&entry),
            missing: complaint.is_missing,
        };
        let message = FromWorker::FetchFailed(failed);
        self.worker.state().tell_master(message);

        sleep(RETRY).await;
        // A holder that has drained is gone a moment before the log says where its output went.
        if complaint.is_missing || self.current.map_log.borrow().is_latest(&entry) {
            let error = complaint.cause;
            tracing::warn!(map = entry.map, error, "cannot fetch map output");
        }
    }
}

fn attempts_of(request: &Request) -> Vec<AttemptId> {
    request.entries.iter().map(|entry| entry.attempt).collect()
}

/// A segment that has no place on this worker's disk yet.
fn located(listed: &grpc::Segment) -> Located {
    Located {
        output: listed.output,
        segment: Segment {
            offset: 0,
            length: listed.length,
            largest_block: listed.largest_block,
        },
    }
}

/// The download file is filled up to the offset `filled`, which is before the last segment's end.
fn keep_whole_outputs(delivery: &mut Delivery, mut segments: Vec<Located>, filled: u64) {
    let whole = segments.partition_point(|it| it.segment.offset + it.segment.length <= filled);
    let first_broken = segments[whole].output;
    segments.retain(|located| located.output < first_broken);
    delivery.outputs = first_broken as usize;
    delivery.segments = segments;
}

async fn next_chunk(chunks: &mut Streaming<Chunk>) -> Result<Chunk, Status> {
    let chunk = in_time(chunks.message()).await?;
    chunk.ok_or_else(|| Status::unavailable("the stream ended early"))
}

/// A stream that is dropped before its end is reset, and a peer hangs up after many resets.
async fn end_of(mut chunks: Streaming<Chunk>) -> Result<(), Status> {
    in_time(chunks.message()).await?;
    Ok(())
}

async fn in_time<T>(reply: impl Future<Output = Result<T, Status>>) -> Result<T, Status> {
    let silent = |_| Status::deadline_exceeded("the holder sends nothing");
    timeout(HOLDER_SILENCE, reply).await.map_err(silent)?
}
