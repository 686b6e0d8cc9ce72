//! Reads input that lies on another node, through the worker there.

use bytes::Bytes;
use mapreduce_protocol::grpc::Envelope;
use mapreduce_protocol::{Fault, Hello, ReadRequest, TaskError};
use tonic::Code;

use crate::state::Worker;

/// Asks each worker that can help, until one does. Otherwise it fails as the last one did.
pub(crate) async fn read_from_holder(
    worker: &Worker,
    request: &ReadRequest,
) -> Result<Bytes, TaskError> {
    let url = &request.range.file.url;
    let nobody = format!("no worker runs on a node that holds {url}");
    let mut error = TaskError::new(Fault::Transient, nobody);
    for holder in workers_on(worker, request.range.placement.holders()) {
        let link = worker
            .links
            .to(&holder.address)
            .map_err(|error| TaskError::new(Fault::Transient, error))?;
        let status = match link.client().read(Envelope::new(request)).await {
            Ok(chunk) => return Ok(chunk.into_inner().data),
            Err(status) => status,
        };
        let fault = match status.code() {
            Code::FailedPrecondition => Fault::Permanent,
            _ => Fault::Transient,
        };
        let message = format!(
            "cannot read {url} from {}: {}",
            holder.node,
            status.message()
        );
        error = TaskError::new(fault, message);
    }
    Err(error)
}

/// The workers on some nodes, those in our zone first.
fn workers_on(worker: &Worker, nodes: &[String]) -> Vec<Hello> {
    let mut peers = worker.state().peers.clone();
    // Only the master knows the zones, ours too.
    let our_node = &worker.config.hello.node;
    let ourselves = peers.iter().find(|peer| peer.node == *our_node);
    let our_zone = ourselves.and_then(|ourselves| ourselves.zone.clone());
    peers.retain(|peer| nodes.contains(&peer.node));
    peers.sort_by_key(|peer| peer.zone != our_zone);
    peers
}
