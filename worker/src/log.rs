//! What an attempt writes to stderr.

use std::io::{self, Write};

/// This much is kept from the start, and as much from the end.
const KEPT_BYTES: usize = 16 << 10;

/// The start and the end of what an attempt wrote to stderr.
#[derive(Default)]
pub(crate) struct Log {
    bytes: Vec<u8>,
    /// How many bytes are missing from the middle.
    dropped: usize,
    /// Whether to write everything to the worker's own stderr too, as a replay does.
    pub echo: bool,
}

impl Log {
    pub fn add(&mut self, bytes: &[u8]) {
        if self.echo {
            let _ = io::stderr().write_all(bytes);
        }
        self.bytes.extend_from_slice(bytes);
        let excess = self.bytes.len().saturating_sub(2 * KEPT_BYTES);
        if excess > 0 {
            self.bytes.drain(KEPT_BYTES..KEPT_BYTES + excess);
            self.dropped += excess;
        }
    }

    /// How many bytes were written, kept or not.
    pub fn total(&self) -> usize {
        self.bytes.len() + self.dropped
    }

    pub fn into_bytes(self) -> Vec<u8> {
        if self.dropped == 0 {
            return self.bytes;
        }
        let (start, end) = self.bytes.split_at(KEPT_BYTES);
        let gap = format!("\n[{} bytes left out]\n", self.dropped);
        [start, gap.as_bytes(), end].concat()
    }
}
