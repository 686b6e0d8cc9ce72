//! The status page and the master's metrics, over HTTP.

mod document;
mod metrics;
mod server;

pub use document::render;
pub use metrics::serve_metrics;
pub use server::PageServer;
