//! A worker: it runs the master's tasks in slot processes, and serves their output to its peers.
//!
//! It outlives masters, and tells each new one what it holds.

mod attempt;
mod fetch;
mod files;
mod guard;
mod isolate;
mod peer;
mod scratch;
mod session;
mod slot;
mod state;

use anyhow::Result;
use mapreduce_protocol::{
    Hello, peer_server::PeerServer, transport::MESSAGE_BYTES, transport::Transport,
};
use std::{path::PathBuf, sync::Arc};

/// The worker's own memory: code, connections and shuffle buffers.
const OWN_MEMORY: u64 = 20 << 20;
/// A slot process's memory outside the engine's accounts.
const SLOT_OVERHEAD: u64 = 6 << 20;
/// The least that a slot can work in.
const SLOT_MINIMUM: u64 = 40 << 20;
/// The least memory that a worker can be given.
pub const MINIMUM_MEMORY: u64 = OWN_MEMORY + SLOT_MINIMUM;

/// How a worker is set up.
pub struct Config {
    /// Its name, place, address and number of slots. There are fewer slots if memory is short.
    pub hello: Hello,
    /// The master's address.
    pub master: String,
    /// The slots' program, unless the job has an `executable`.
    pub program: PathBuf,
    /// How to reach the others.
    pub transport: Transport,
    /// The memory that the worker and all of its children plan for.
    pub memory: u64,
    /// The memory at which a task is ended, before the kernel would end them all.
    pub memory_limit: Option<u64>,
    /// A folder of its own, which may hold what an earlier run of this worker left.
    pub scratch: PathBuf,
    /// The most that `scratch` may hold.
    pub scratch_limit: Option<u64>,
    /// The folder that holds the node caches' mounts, or empty.
    pub cache_root: String,
}

/// Works until the master says that it is no longer needed, or until `stop`. No child outlives the call.
pub async fn run(mut config: Config, stop: impl Future<Output = anyhow::Error>) -> Result<()> {
    mapreduce_process::adopt_orphans()?;
    mapreduce_process::raise_file_limit()?;
    let affordable = config.memory.saturating_sub(OWN_MEMORY) / SLOT_MINIMUM;
    config.hello.slots = u64::from(config.hello.slots).min(affordable).max(1) as u32;
    let worker = Arc::new(state::Worker::new(config)?);
    let peers =
        PeerServer::new(peer::Service(worker.clone())).max_decoding_message_size(MESSAGE_BYTES);
    worker.config.transport.serve(
        &worker.config.hello.address,
        tonic::service::Routes::new(peers),
    )?;
    let result = tokio::select! {
        result = session::serve_masters(&worker) => result,
        never = guard::watch(&worker) => never,
        error = stop => Err(error),
    };
    worker.slots.close();
    result
}

impl Config {
    /// What the engine may use in each slot. Commands get half, as they run beside it.
    fn engine_memory(&self, has_commands: bool) -> u64 {
        let slot = (self.memory.saturating_sub(OWN_MEMORY) / u64::from(self.hello.slots))
            .max(SLOT_MINIMUM)
            - SLOT_OVERHEAD;
        if has_commands { slot / 2 } else { slot }
    }
}
