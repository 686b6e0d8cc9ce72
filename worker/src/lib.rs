//! A worker: it runs the master's tasks in slot processes, and serves their output to its peers.
//!
//! It outlives masters, and tells each new one what it holds.
//!
//! To follow a task, start at `session`, which takes it from the master. `attempt` gathers what it
//! needs, and `runner` sees it through a slot. `state` holds what they all share.

mod attempt;
mod blocking;
mod config;
mod fetch;
mod files;
mod guard;
mod isolate;
mod listing;
mod log;
mod peer;
pub mod python;
mod runner;
mod scratch;
mod session;
mod slot;
mod state;
mod watchdog;

use anyhow::Result;
use mapreduce_protocol::{grpc::peer_server::PeerServer, transport::MESSAGE_BYTES};
use std::sync::Arc;
use tonic::service::Routes;

pub use config::{Config, MINIMUM_MEMORY};

/// Works until the master says that it is no longer needed, or until `stop`.
/// No child outlives the call.
pub async fn run(mut config: Config, stop: impl Future<Output = anyhow::Error>) -> Result<()> {
    mapreduce_process::adopt_orphans()?;
    mapreduce_process::raise_file_limit()?;
    config.hello.slots = config.affordable_slots();
    let worker = Arc::new(state::Worker::new(config)?);

    let service = peer::Service(worker.clone());
    let routes = Routes::new(PeerServer::new(service).max_decoding_message_size(MESSAGE_BYTES));
    let config = &worker.config;
    config.transport.serve(&config.hello.address, routes)?;

    let result = tokio::select! {
        result = session::serve_masters(&worker) => result,
        never = guard::watch(&worker) => never,
        error = stop => Err(error),
    };
    worker.slots.close();
    result
}
