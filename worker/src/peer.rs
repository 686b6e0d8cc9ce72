//! What workers give each other: map output, and input that lies on their node.

use bytes::Bytes;
use mapreduce_protocol::{
    Chunk, Fault, FetchRequest, ReadRequest, TaskError, peer_client::PeerClient, peer_server::Peer,
};
use mapreduce_storage::cache::{Cache, first_offset};
use mapreduce_storage::{LocalReader, Pattern};
use std::io::{self, Read, Seek, SeekFrom};
use std::{fs::File, sync::Arc};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Code, Request, Response, Status};

use crate::state::Worker;

const CHUNK: u64 = 256 << 10;
/// Below gRPC's limit for a message.
const MOST_READ: u64 = 3 << 20;

pub(crate) struct Service(pub Arc<Worker>);

#[tonic::async_trait]
impl Peer for Service {
    type FetchStream = ReceiverStream<Result<Chunk, Status>>;

    async fn fetch(
        &self,
        request: Request<FetchRequest>,
    ) -> Result<Response<Self::FetchStream>, Status> {
        let ((sender, chunks), worker, request) =
            (mpsc::channel(2), self.0.clone(), request.into_inner());
        tokio::task::spawn_blocking(move || {
            let send = |chunk| {
                sender
                    .blocking_send(Ok(chunk))
                    .map_err(|_| io::Error::from(io::ErrorKind::BrokenPipe))
            };
            if let Err(error) = request
                .attempts
                .iter()
                .try_for_each(|attempt| send_output(&worker, *attempt, request.part, send))
            {
                let _ = sender.blocking_send(Err(fetch_failure(&error)));
            }
        });
        Ok(Response::new(ReceiverStream::new(chunks)))
    }

    async fn read(&self, request: Request<ReadRequest>) -> Result<Response<Chunk>, Status> {
        let worker = self.0.clone();
        let read = tokio::task::spawn_blocking(move || read_input(&worker, request.into_inner()));
        Ok(Response::new(Chunk {
            data: read
                .await
                .map_err(|error| Status::internal(error.to_string()))??,
            ..Chunk::default()
        }))
    }
}

/// `NotFound` makes the master run the map again. A shortage only makes the fetcher ask again.
fn fetch_failure(error: &io::Error) -> Status {
    if mapreduce_process::is_shortage(error) {
        Status::resource_exhausted(error.to_string())
    } else {
        Status::not_found(error.to_string())
    }
}

fn read_up_to(source: impl Read, length: u64) -> io::Result<Bytes> {
    let mut data = Vec::with_capacity(length as usize);
    source
        .take(length)
        .read_to_end(&mut data)
        .map(|_| data.into())
}

fn send_output(
    worker: &Worker,
    attempt: u64,
    part: u32,
    send: impl Fn(Chunk) -> io::Result<()>,
) -> io::Result<()> {
    let segments = worker
        .segments(attempt, part)
        .ok_or(io::ErrorKind::NotFound)?;
    let mut file = File::open(worker.scratch.output(attempt))?;
    let mut listing = Some(segments.clone());
    for segment in segments {
        file.seek(SeekFrom::Start(segment.offset))?;
        for done in (0..segment.length).step_by(CHUNK as usize) {
            let length = CHUNK.min(segment.length - done);
            let data = Some(read_up_to(&file, length)?)
                .filter(|data| data.len() as u64 == length)
                .ok_or(io::ErrorKind::UnexpectedEof)?;
            send(Chunk {
                segments: listing.take().unwrap_or_default(),
                data,
            })?;
        }
    }
    listing.map_or(Ok(()), |_| send(Chunk::default()))
}

/// Serves nothing but the files of the job's own inputs.
fn read_input(worker: &Worker, request: ReadRequest) -> Result<Bytes, Status> {
    let current = worker
        .state()
        .current
        .clone()
        .ok_or_else(|| Status::unavailable("no step has begun"))?;
    let refused = || Status::permission_denied("this is no input of the job");
    let input = current
        .stage
        .inputs
        .get(request.input as usize)
        .filter(|input| input.locality.is_some())
        .ok_or_else(refused)?;
    let (piece, length) = (
        request.piece.unwrap_or_default(),
        request.length.min(MOST_READ),
    );
    let lasting = |error: &dyn std::fmt::Display| {
        Status::failed_precondition(format!("on {}: {error}", worker.config.hello.node))
    };
    let location = mapreduce_storage::locate(&piece.url).map_err(|error| lasting(&error))?;
    if !Pattern::new(input.url.as_deref().unwrap_or_default())
        .is_ok_and(|pattern| pattern.matches(&location))
    {
        return Err(refused());
    }
    if let Some(cache) = Cache::of(input, &worker.config.cache_root) {
        let mut file = cache
            .open(&piece)
            .ok_or_else(|| Status::not_found("not in the cache"))?;
        file.seek(SeekFrom::Start(
            request.offset.saturating_sub(first_offset(&piece)),
        ))?;
        return Ok(read_up_to(file, length)?);
    }
    read_up_to(
        LocalReader::open(&piece, request.offset).map_err(|error| lasting(&error))?,
        length,
    )
    .map_err(|error| lasting(&error))
}

/// Asks the workers on the nodes that hold a piece, those in our zone first.
pub(crate) async fn read_from_holder(
    worker: &Worker,
    request: ReadRequest,
) -> Result<Bytes, TaskError> {
    let piece = request.piece.clone().unwrap_or_default();
    let mut holders = worker.state().peers.clone();
    // Only the master knows the zones, ours too.
    let zone = holders
        .iter()
        .find(|peer| peer.node == worker.config.hello.node)
        .map(|own| own.zone.clone());
    holders.retain(|peer| piece.holders.contains(&peer.node));
    holders.sort_by_key(|peer| Some(&peer.zone) != zone.as_ref());
    let mut error = TaskError::new(
        Fault::Transient,
        format!("no worker runs on a node that holds {}", piece.url),
    );
    for holder in holders {
        let channel = worker
            .channel(&holder.address)
            .map_err(|error| TaskError::new(Fault::Transient, error))?;
        match PeerClient::new(channel).read(request.clone()).await {
            Ok(chunk) => return Ok(chunk.into_inner().data),
            Err(status) => {
                let fault = if status.code() == Code::FailedPrecondition {
                    Fault::Permanent
                } else {
                    Fault::Transient
                };
                error = TaskError::new(
                    fault,
                    format!(
                        "cannot read {} from {}: {}",
                        piece.url,
                        holder.node,
                        status.message()
                    ),
                );
            }
        }
    }
    Err(error)
}

#[cfg(test)]
mod tests {
    use super::*;
    use rustix::io::Errno;

    #[test]
    fn a_holder_that_is_out_of_descriptors_does_not_report_its_output_lost() {
        let code = |errno: Errno| fetch_failure(&errno.into()).code();
        assert_eq!(code(Errno::MFILE), Code::ResourceExhausted);
        assert_eq!(code(Errno::NOENT), Code::NotFound);
    }
}
