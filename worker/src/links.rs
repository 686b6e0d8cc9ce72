//! The connections to other workers.

use anyhow::Result;
use mapreduce_protocol::grpc::peer_client::PeerClient;
use mapreduce_protocol::transport::{MESSAGE_BYTES, Transport};
use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use tokio::sync::Semaphore;
use tonic::transport::Channel;

/// More streams from one peer would only share the same bandwidth, and each takes memory.
const STREAMS_PER_LINK: usize = 32;
/// One thread encrypts all that a connection carries. So a worker with few peers needs several
/// connections to each, but one with more peers than this keeps its threads busy anyway.
const FEW_PEERS: usize = 16;

pub(crate) struct Links {
    transport: Transport,
    threads: usize,
    by_address: Mutex<HashMap<String, Arc<Link>>>,
}

/// The way to one peer.
pub(crate) struct Link {
    channels: Vec<Channel>,
    turn: AtomicUsize,
    /// One permit for each stream of map output.
    pub streams: Semaphore,
}

impl Links {
    /// `threads` is the number of the runtime's threads.
    pub fn new(transport: Transport, threads: usize) -> Self {
        Self {
            transport,
            threads,
            by_address: Mutex::default(),
        }
    }

    pub fn to(&self, address: &str) -> Result<Arc<Link>> {
        let mut links = self.by_address.lock().expect("no holder panics");
        if let Some(link) = links.get(address) {
            return Ok(link.clone());
        }
        let connections = if links.len() < FEW_PEERS {
            self.threads
        } else {
            1
        };
        let channels = (0..connections).map(|_| self.transport.dial(address));
        let link = Arc::new(Link {
            channels: channels.collect::<Result<_>>()?,
            turn: AtomicUsize::new(0),
            streams: Semaphore::new(STREAMS_PER_LINK),
        });
        links.insert(address.into(), link.clone());
        Ok(link)
    }
}

impl Link {
    /// A client on the connection whose turn it is.
    pub fn client(&self) -> PeerClient<Channel> {
        let turn = self.turn.fetch_add(1, Ordering::Relaxed);
        let channel = self.channels[turn % self.channels.len()].clone();
        PeerClient::new(channel).max_decoding_message_size(MESSAGE_BYTES)
    }
}
