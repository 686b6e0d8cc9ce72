//! The keys that make a part heavy.

use serde::{Deserialize, Serialize};

/// A key whose records are a large share of a reduce's input.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HotKey {
    /// The start of the key, as text.
    pub key: String,
    /// Its share of the input's bytes, as a sample tells it.
    pub percent: u32,
}
