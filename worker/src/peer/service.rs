//! Answers other workers' requests for map output and for input.

use bytes::Bytes;
use mapreduce_job::Input;
use mapreduce_protocol::grpc::{Chunk, Envelope, FetchRequest, peer_server::Peer};
use mapreduce_protocol::{AttemptId, ReadRequest};
use mapreduce_storage::cache::{Cache, first_offset};
use mapreduce_storage::{LocalReader, input::Pattern, locate};
use std::io::{self, Read, Seek, SeekFrom};
use std::{fmt::Display, fs::File, sync::Arc};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status};

use crate::state::Worker;

/// Map output is sent in chunks of this size, and this many are read ahead of the network.
const CHUNK_BYTES: u64 = 256 << 10;
const CHUNKS_AHEAD: usize = 2;
/// The most input in one reply. It is below gRPC's limit for a message.
const MAX_READ_BYTES: u64 = 3 << 20;

type ChunkSender = mpsc::Sender<Result<Chunk, Status>>;

pub(crate) struct Service(pub Arc<Worker>);

#[tonic::async_trait]
impl Peer for Service {
    type FetchStream = ReceiverStream<Result<Chunk, Status>>;

    async fn fetch(
        &self,
        request: Request<FetchRequest>,
    ) -> Result<Response<Self::FetchStream>, Status> {
        let worker = self.0.clone();
        let FetchRequest { part, attempts } = request.into_inner();
        let (sender, chunks) = mpsc::channel(CHUNKS_AHEAD);
        tokio::task::spawn_blocking(move || {
            for attempt in attempts {
                if let Err(error) = send_output(&worker, attempt, part, &sender) {
                    let _ = sender.blocking_send(Err(fetch_failure(&error)));
                    return;
                }
            }
        });
        Ok(Response::new(ReceiverStream::new(chunks)))
    }

    async fn read(&self, request: Request<Envelope>) -> Result<Response<Chunk>, Status> {
        let worker = self.0.clone();
        let request = request.into_inner().open()?;
        let data = tokio::task::spawn_blocking(move || read_input(&worker, &request))
            .await
            .map_err(|panic| Status::internal(panic.to_string()))??;
        Ok(Response::new(Chunk {
            segments: Vec::new(),
            data,
        }))
    }
}

/// Sends one part of one map's output. The first chunk lists the segments.
fn send_output(
    worker: &Worker,
    attempt: AttemptId,
    part: u32,
    sender: &ChunkSender,
) -> io::Result<()> {
    let send = |chunk| {
        let fetcher_is_gone = |_| io::Error::from(io::ErrorKind::BrokenPipe);
        sender.blocking_send(Ok(chunk)).map_err(fetcher_is_gone)
    };
    let segments = worker
        .segments(attempt, part)
        .ok_or(io::ErrorKind::NotFound)?;
    let mut file = File::open(worker.scratch.output(attempt))?;
    if segments.is_empty() {
        return send(Chunk::default());
    }
    let mut unsent_list = segments.iter().map(|segment| (*segment).into()).collect();
    for segment in segments {
        file.seek(SeekFrom::Start(segment.offset))?;
        for sent in (0..segment.length).step_by(CHUNK_BYTES as usize) {
            let length = CHUNK_BYTES.min(segment.length - sent);
            let data = read_up_to(&file, length)?;
            if data.len() as u64 != length {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            let segments = std::mem::take(&mut unsent_list);
            send(Chunk { segments, data })?;
        }
    }
    Ok(())
}

/// `NotFound` makes the master run the map again. A shortage only makes the fetcher ask again.
fn fetch_failure(error: &io::Error) -> Status {
    if mapreduce_process::is_shortage(error) {
        Status::resource_exhausted(error.to_string())
    } else {
        Status::not_found(error.to_string())
    }
}

/// Reads from this node's cache of an input, or from its own files.
fn read_input(worker: &Worker, request: &ReadRequest) -> Result<Bytes, Status> {
    let input = requested_input(worker, request)?;
    let range = &request.range;
    let length = request.length.min(MAX_READ_BYTES);
    if let Some(cache) = Cache::of(&input, worker.config.cache_root.as_deref()) {
        let mut file = cache
            .open(range)
            .ok_or_else(|| Status::not_found("not in the cache"))?;
        let within_copy = request.offset.saturating_sub(first_offset(range));
        file.seek(SeekFrom::Start(within_copy))?;
        return Ok(read_up_to(file, length)?);
    }
    let file =
        LocalReader::open(range, request.offset).map_err(|error| permanent(worker, error))?;
    read_up_to(file, length).map_err(|error| permanent(worker, error))
}

/// The input that a request is for. Peers may read nothing but the files of the job's own inputs.
fn requested_input(worker: &Worker, request: &ReadRequest) -> Result<Input, Status> {
    let Some(current) = worker.state().current.clone() else {
        return Err(Status::unavailable("no step has begun"));
    };
    let location = locate(&request.range.file.url).map_err(|error| permanent(worker, error))?;
    if let Some(input) = current.stage.inputs.get(request.input)
        && input.settings.locality.is_some()
        && let Some(url) = &input.settings.url
        && Pattern::new(url).is_ok_and(|pattern| pattern.matches(&location))
    {
        return Ok(input.settings.clone());
    }
    Err(Status::permission_denied("this is no input of the job"))
}

/// A failure that asking again cannot mend.
fn permanent(worker: &Worker, error: impl Display) -> Status {
    Status::failed_precondition(format!("on {}: {error}", worker.config.hello.node))
}

fn read_up_to(source: impl Read, length: u64) -> io::Result<Bytes> {
    let mut data = Vec::with_capacity(length as usize);
    source.take(length).read_to_end(&mut data)?;
    Ok(data.into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use rustix::io::Errno;
    use tonic::Code;

    #[test]
    fn a_holder_that_is_out_of_descriptors_does_not_report_its_output_lost() {
        let code = |errno: Errno| fetch_failure(&errno.into()).code();
        assert_eq!(code(Errno::MFILE), Code::ResourceExhausted);
        assert_eq!(code(Errno::NOENT), Code::NotFound);
    }
}
