//! Sends one part of some map outputs to the worker that asks for it.
//!
//! A thread is taken to read one chunk, and given back before that chunk is sent. No thread ever
//! waits for a peer, so workers cannot block each other, however many streams they have open.

use bytes::Bytes;
use futures::stream::{self, BoxStream, StreamExt};
use mapreduce_protocol::grpc::{Chunk, FetchRequest, Segment};
use std::sync::Arc;
use tonic::{Code, Status};

use crate::results::{HeldPart, Located, Unreadable};
use crate::state::Worker;

pub(super) type Chunks = BoxStream<'static, Result<Chunk, Status>>;

pub(super) async fn send_part(
    worker: Arc<Worker>,
    request: FetchRequest,
) -> Result<Chunks, Status> {
    let (first, part) = on_thread(move || first_chunk(&worker, request)).await?;
    let rest = stream::try_unfold(part, next_chunk);
    Ok(stream::iter([Ok(first)]).chain(rest).boxed())
}

fn first_chunk(worker: &Worker, request: FetchRequest) -> Result<(Chunk, HeldPart), Unreadable> {
    let selection = worker.results().select(&request.attempts)?;
    let located = worker.results().locate(&selection, request.part)?;
    let segments = located.iter().map(listed).collect();
    let mut part = HeldPart::new(&worker.scratch, request.attempts.into(), located);
    let data = part.read_chunk()?;
    Ok((Chunk { segments, data }, part))
}

async fn next_chunk(mut part: HeldPart) -> Result<Option<(Chunk, HeldPart)>, Status> {
    if part.is_done() {
        return Ok(None);
    }
    let read = move || {
        let chunk = Chunk {
            segments: Vec::new(),
            data: part.read_chunk()?,
        };
        Ok(Some((chunk, part)))
    };
    on_thread(read).await
}

fn listed(located: &Located) -> Segment {
    Segment {
        output: located.output,
        length: located.segment.length,
        largest_block: located.segment.largest_block,
    }
}

async fn on_thread<T: Send + 'static>(
    read: impl FnOnce() -> Result<T, Unreadable> + Send + 'static,
) -> Result<T, Status> {
    match tokio::task::spawn_blocking(read).await {
        Ok(result) => result.map_err(|unreadable| status_of(&unreadable)),
        Err(panic) => Err(Status::internal(panic.to_string())),
    }
}

/// `NotFound` makes the master run the map again. A shortage only makes the fetcher ask again.
fn status_of(unreadable: &Unreadable) -> Status {
    let code = if unreadable.is_lost() {
        Code::NotFound
    } else {
        Code::ResourceExhausted
    };
    let details = Bytes::copy_from_slice(&unreadable.output.to_le_bytes());
    Status::with_details(code, unreadable.cause.to_string(), details)
}

/// The place in the request of the output that a holder could not read.
pub(crate) fn blamed_output(status: &Status) -> Option<u32> {
    Some(u32::from_le_bytes(status.details().try_into().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use rustix::io::Errno;

    #[test]
    fn a_holder_that_is_out_of_descriptors_does_not_report_its_output_lost() {
        let status = |errno: Errno| {
            let cause = errno.into();
            status_of(&Unreadable { output: 7, cause })
        };
        assert_eq!(status(Errno::MFILE).code(), Code::ResourceExhausted);
        assert_eq!(status(Errno::NOENT).code(), Code::NotFound);
        assert_eq!(blamed_output(&status(Errno::NOENT)), Some(7));
    }
}
