//! The generated gRPC clients and servers, and the conversions at their edge.

use serde::{Serialize, de::DeserializeOwned};
use tonic::Status;

use crate::wire;

#[allow(missing_docs, clippy::all, reason = "generated from proto/")]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/mapreduce.rs"));
}

pub use generated::*;

impl Envelope {
    /// Wraps a message.
    pub fn new(message: &impl Serialize) -> Self {
        Self {
            body: wire::encode(message),
        }
    }

    /// The message inside.
    pub fn open<M: DeserializeOwned>(&self) -> Result<M, Status> {
        wire::decode(&self.body).map_err(|error| {
            Status::invalid_argument(format!("a message is from another release: {error}"))
        })
    }
}
