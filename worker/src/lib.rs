//! A worker: it runs the master's tasks in slot processes, and serves their output to its peers.
//!
//! It outlives masters, and tells each new one what it holds.
//!
//! To follow a task, start at `session`, which takes it from the master. `attempt` gathers what it
//! needs, and `runner` sees it through a slot. `state` holds what they all share.
//!
//! A map's output stays in `results`. `peer` serves it to other workers, whose reduces `fetch` it.
//! On request, `store` puts it into a `pack`, which outlives the worker.

mod attempt;
mod blocking;
mod config;
mod drain;
mod fetch;
mod files;
mod guard;
mod isolate;
mod links;
mod listing;
mod log;
mod map_log;
mod pack;
mod peer;
pub mod python;
mod results;
mod runner;
mod scratch;
mod session;
mod slot;
mod state;
mod store;
mod watchdog;

use anyhow::Result;
use mapreduce_protocol::{grpc::peer_server::PeerServer, transport::MESSAGE_BYTES};
use std::sync::Arc;
use tonic::service::Routes;

pub use config::{Config, MINIMUM_MEMORY};
pub use scratch::was_drained;

/// Works until the master says that it is no longer needed, or until `stop`.
/// After `notice` it drains. No child outlives the call.
pub async fn run(
    mut config: Config,
    notice: impl Future<Output = ()>,
    stop: impl Future<Output = anyhow::Error>,
) -> Result<()> {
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
        () = drain::after(notice, &worker) => Ok(()),
        error = stop => Err(error),
    };
    worker.slots.close();
    result
}
