//! The format `Records`, version 1. Users store it, so every later release must read it.
//!
//! After [`MAGIC`] come blocks: [`SYNC`], the block's own offset in eight bytes, and a block as in a
//! map's output. An empty block ends the file. The marker and offset let a task start in the middle.

use super::stream::{READ_BYTES as READ, Stream};
use crate::api::record::Span;
use crate::error::bad_file;
use crate::shuffle::run::{HEADER, block_length, header};
use crate::{Batch, Record, Result, error};

pub(crate) const MAGIC: &[u8; 8] = b"\x89MRREC\x00\x01";
const SYNC: &[u8; 8] = b"\xf5\x9c\x03\xd7sync";
const FRAME: usize = SYNC.len() + 8 + HEADER;

/// What stands before a block of encoded records at `offset`.
pub(crate) fn frame(offset: u64, block: &[u8]) -> Vec<u8> {
    [*SYNC, offset.to_le_bytes(), header(block)].concat()
}

pub(super) fn check_start(url: &str, start: &[u8]) -> Result<()> {
    match start.strip_prefix(&MAGIC[..MAGIC.len() - 1]) {
        Some([1, ..]) => Ok(()),
        Some([version, ..]) => Err(bad_file(
            url,
            format!("has version {version} of the format Records; use a newer mapreduce"),
        )),
        _ => Err(bad_file(url, "is not in the format Records")),
    }
}

fn is_frame(bytes: &[u8], offset: u64) -> bool {
    bytes
        .strip_prefix(SYNC)
        .is_some_and(|rest| rest.starts_with(&offset.to_le_bytes()))
}

/// Leaves the piece's first block, or its start, at the front of `buffer`. False if no block begins in the piece.
fn find_first(stream: &mut Stream, buffer: &mut Vec<u8>) -> Result<bool> {
    loop {
        buffer.drain(..buffer.len().saturating_sub(FRAME));
        let (kept, base) = (buffer.len(), stream.offset - buffer.len() as u64);
        buffer.resize(kept + READ / 8, 0);
        let count = stream.fill(&mut buffer[kept..])?;
        buffer.truncate(kept + count);
        let starts = |at: &usize| {
            base + *at as u64 >= stream.owned.start && is_frame(&buffer[*at..], base + *at as u64)
        };
        if let Some(at) = memchr::memmem::find_iter(buffer, SYNC).find(starts) {
            buffer.drain(..at);
            return Ok(base + (at as u64) < stream.owned.end);
        } else if count == 0 || base >= stream.owned.end {
            return Ok(false);
        }
    }
}

pub(crate) fn for_each_block(
    mut stream: Stream,
    buffer: &mut Vec<u8>,
    limit: usize,
    mut take: impl FnMut(Batch) -> Result<()>,
) -> Result<()> {
    buffer.clear();
    if stream.owned.start == 0 {
        let mut magic = [0; MAGIC.len()];
        let count = stream.fill(&mut magic)?;
        check_start(stream.url, &magic[..count])?;
    } else if !find_first(&mut stream, buffer)? {
        return Ok(());
    }
    let (url, whole) = (stream.url, stream.owned == (0..u64::MAX));
    // Only a task that has all of a file can have it skipped.
    let damaged = |offset| {
        let error = bad_file(url, format!("is cut short or damaged at offset {offset}"));
        if whole {
            error
        } else {
            error::fault(mapreduce_protocol::Fault::Permanent, error)
        }
    };
    let mut spans = Vec::new();
    loop {
        let offset = stream.offset - buffer.len() as u64;
        let mut need = |buffer: &mut Vec<u8>, length: usize| {
            let held = buffer.len();
            buffer.resize(length.max(held), 0);
            Ok::<_, crate::Error>(held + stream.fill(&mut buffer[held..])? >= length)
        };
        // The next piece's first frame is checked too, as that piece could not know that it missed one.
        if !need(buffer, FRAME)? || !is_frame(buffer, offset) {
            return Err(damaged(offset));
        }
        let stored: [u8; HEADER] = buffer[FRAME - HEADER..FRAME].try_into()?;
        let end = FRAME + block_length(&stored);
        if end > limit + 4 * READ {
            return Err(error::too_large(limit));
        } else if !need(buffer, end)?
            || header(&buffer[FRAME..end]) != stored
            || (end == FRAME && need(buffer, FRAME + 1)?)
        {
            return Err(damaged(offset));
        } else if end == FRAME || offset >= stream.owned.end {
            return Ok(());
        }
        spans.clear();
        let mut at = FRAME;
        while at < end {
            let (record, length) = Record::decode(&buffer[at..end]);
            let (key_len, shape) = (record.key_len, record.shape);
            spans.push(Span {
                start: at + length - record.data.len(),
                end: at + length,
                key_len,
                shape,
                offset: offset + at as u64,
            });
            at += length;
        }
        take(Batch {
            bytes: buffer,
            spans: &spans,
        })?;
        buffer.drain(..end);
    }
}
