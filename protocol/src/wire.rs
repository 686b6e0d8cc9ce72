//! How messages become bytes: MessagePack, with the fields' names.
//!
//! A message that lacks a field fails to decode, unless the field is marked `#[serde(default)]`.
//! Unknown fields are ignored, so a release can add one without breaking users' executables.

use serde::{Serialize, de::DeserializeOwned};

pub use rmp_serde::decode::Error;

/// The bytes of a message.
pub fn encode(message: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec_named(message).expect("a message is plain data")
}

/// Fewer bytes, with no names of fields. Only the same release can decode them.
pub fn encode_compact(message: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec(message).expect("a message is plain data")
}

/// The message that [`encode`] turned into these bytes.
pub fn decode<M: DeserializeOwned>(bytes: &[u8]) -> Result<M, Error> {
    rmp_serde::from_slice(bytes)
}
