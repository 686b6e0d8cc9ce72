//! gRPC over Unix sockets on one machine, and over mutual TLS between pods.

use anyhow::{Context, Result};
use std::time::Duration;
use tokio_stream::wrappers::UnixListenerStream;
use tonic::service::Routes;
use tonic::transport::{Channel, Endpoint, Server, server::TcpIncoming};

use crate::tls::{Credentials, JOB_NAME};

/// The master's port for workers, and a worker's port for its peers.
pub const JOB_PORT: u16 = 7070;
/// The master's port for the operator.
pub const OBSERVER_PORT: u16 = 7071;
/// The status page's port, on the master's loopback.
pub const PAGE_PORT: u16 = 7072;
/// The master's port for Prometheus.
pub const METRICS_PORT: u16 = 7073;
/// The largest message: a node's listing or a worker's holdings can be long.
pub const MESSAGE_BYTES: usize = 512 << 20;
/// How often each side of a session shows that it is alive.
pub const HEARTBEAT: Duration = Duration::from_secs(1);
/// How long a side of a session may be silent.
pub const SILENCE: Duration = Duration::from_secs(10);

// Small enough that the streams into a node do not overflow a link's queue.
// They then share it evenly.
const STREAM_WINDOW: u32 = 512 << 10;
// Far above the streams' sum, so that a stream that nobody reads never stalls the others.
const CONNECTION_WINDOW: u32 = 1 << 30;
const FRAME: u32 = 1 << 20;

/// How a process listens and dials.
#[derive(Clone)]
pub enum Transport {
    /// Addresses are socket paths in a private folder.
    Unix,
    /// Addresses are `IP:PORT`.
    Tls(Credentials),
}

impl Transport {
    /// A channel to another process of the job. It connects on first use.
    pub fn dial(&self, address: &str) -> Result<Channel> {
        self.dial_named(address, JOB_NAME)
    }

    /// A channel to a server whose certificate must be for `name`.
    pub fn dial_named(&self, address: &str, name: &str) -> Result<Channel> {
        let endpoint = match self {
            Self::Unix => Endpoint::from_shared(format!("unix://{address}"))?,
            Self::Tls(credentials) => Endpoint::from_shared(format!("https://{address}"))?
                .tls_config(credentials.client(name))?,
        };
        Ok(endpoint
            .connect_timeout(Duration::from_secs(2))
            .http2_keep_alive_interval(SILENCE / 2)
            .keep_alive_timeout(SILENCE)
            .initial_stream_window_size(STREAM_WINDOW)
            .initial_connection_window_size(CONNECTION_WINDOW)
            .max_frame_size(FRAME)
            .connect_lazy())
    }

    /// Listens at once, and serves on the current runtime from then on.
    pub fn serve(&self, address: &str, routes: Routes) -> Result<()> {
        let mut server = Server::builder()
            .http2_keepalive_interval(Some(SILENCE))
            .initial_stream_window_size(STREAM_WINDOW)
            .initial_connection_window_size(CONNECTION_WINDOW)
            .max_frame_size(FRAME);
        let cannot = || format!("cannot listen on {address}");
        match self {
            Self::Unix => {
                // A restarted worker finds its old socket.
                let _ = std::fs::remove_file(address);
                let listener = tokio::net::UnixListener::bind(address).with_context(cannot)?;
                tokio::spawn(
                    server
                        .add_routes(routes)
                        .serve_with_incoming(UnixListenerStream::new(listener)),
                );
            }
            Self::Tls(credentials) => {
                let incoming = TcpIncoming::bind(address.parse()?)
                    .with_context(cannot)?
                    .with_nodelay(Some(true));
                tokio::spawn(
                    server
                        .tls_config(credentials.server())?
                        .add_routes(routes)
                        .serve_with_incoming(incoming),
                );
            }
        }
        Ok(())
    }
}
