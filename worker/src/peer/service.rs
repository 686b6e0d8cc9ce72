//! Answers other workers' requests for map output and for input.

use bytes::Bytes;
use mapreduce_job::Input;
use mapreduce_protocol::ReadRequest;
use mapreduce_protocol::grpc::{Chunk, Envelope, FetchRequest, peer_server::Peer};
use mapreduce_storage::cache::{Cache, first_offset};
use mapreduce_storage::{LocalReader, input::Pattern, locate};
use std::io::{self, Read, Seek, SeekFrom};
use std::{fmt::Display, sync::Arc};
use tonic::{Request, Response, Status};

use super::send::{Chunks, send_part};
use crate::state::Worker;

/// The most input in one reply. It is below gRPC's limit for a message.
const MAX_READ_BYTES: u64 = 3 << 20;

pub(crate) struct Service(pub Arc<Worker>);

#[tonic::async_trait]
impl Peer for Service {
    type FetchStream = Chunks;

    async fn fetch(&self, request: Request<FetchRequest>) -> Result<Response<Chunks>, Status> {
        let chunks = send_part(self.0.clone(), request.into_inner()).await?;
        Ok(Response::new(chunks))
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
