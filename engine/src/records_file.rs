//! The format `Records`, version 1. Users store it, so every later release must read it.
//!
//! A file is [`MAGIC`] and then blocks of encoded records. Before each block stands its frame:
//! [`SYNC`], the frame's own offset in eight bytes with the lowest first, and the header that a
//! block has in a map's output. An empty block ends the file. The marker and the offset let a task
//! find a block from the middle of a file.

use crate::error::{Result, bad_file};
use crate::shuffle::run::{HEADER, header};

/// The last byte is the version.
pub(crate) const MAGIC: &[u8; 8] = b"\x89MRREC\x00\x01";
const VERSION: u8 = MAGIC[MAGIC.len() - 1];
pub(crate) const SYNC: &[u8; 8] = b"\xf5\x9c\x03\xd7sync";
pub(crate) const FRAME_BYTES: usize = SYNC.len() + size_of::<u64>() + HEADER;

/// What is written before a block, in a file that has `written` bytes so far.
pub(crate) fn lead(written: u64, block: &[u8]) -> Vec<u8> {
    let magic: &[u8] = if written == 0 { MAGIC } else { &[] };
    let offset = written + magic.len() as u64;
    [magic, SYNC, &offset.to_le_bytes(), &header(block)].concat()
}

/// Whether a frame begins with these bytes, which lie at `offset`.
pub(crate) fn is_frame(bytes: &[u8], offset: u64) -> bool {
    let rest = bytes.strip_prefix(SYNC);
    rest.is_some_and(|rest| rest.starts_with(&offset.to_le_bytes()))
}

/// Refuses a file that begins with anything but [`MAGIC`].
pub(crate) fn check_start(url: &str, start: &[u8]) -> Result<()> {
    match start.strip_prefix(&MAGIC[..MAGIC.len() - 1]) {
        Some([VERSION, ..]) => Ok(()),
        Some([version, ..]) => {
            let why = format!("has version {version} of the format Records; use a newer mapreduce");
            Err(bad_file(url, why))
        }
        _ => Err(bad_file(url, "is not in the format Records")),
    }
}
