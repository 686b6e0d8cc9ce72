//! Reads the blocks of a `Records` file. A piece owns the blocks whose frames begin in it.

use mapreduce_protocol::Fault;

use super::stream::{READ_BYTES, Stream};
use crate::error::{self, Error, Result, bad_file};
use crate::record::{Batch, Record, Span};
use crate::records_file::{FRAME_BYTES, MAGIC, SYNC, check_start, is_frame};
use crate::shuffle::run::{HEADER, block_length, header};

/// How much is read at a time in search of a piece's first frame.
const SEARCH_BYTES: usize = READ_BYTES / 8;
/// A block holds one record of the largest size at most, and less than this beside it.
const BLOCK_SLACK: usize = 4 * READ_BYTES;

pub(crate) fn for_each_block(
    stream: Stream,
    buffer: &mut Vec<u8>,
    limit: usize,
    mut take: impl FnMut(Batch) -> Result<()>,
) -> Result<()> {
    buffer.clear();
    let mut blocks = Blocks { stream, buffer };
    if blocks.stream.owned.start == 0 {
        blocks.skip_magic()?;
    } else if !blocks.find_first()? {
        return Ok(());
    }
    let mut spans = Vec::new();
    loop {
        let offset = blocks.offset();
        // The next piece's first block is checked too. If its frame were damaged, that piece
        // would search past it and never know.
        let end = blocks.read_block(limit)?;
        if end == FRAME_BYTES || offset >= blocks.stream.owned.end {
            return Ok(());
        }
        let bytes = &blocks.buffer[..end];
        find_records(bytes, offset, &mut spans);
        take(Batch {
            bytes,
            spans: &spans,
        })?;
        blocks.buffer.drain(..end);
    }
}

/// Notes where each record lies in a block that begins, with its frame, at `offset`.
fn find_records(block: &[u8], offset: u64, spans: &mut Vec<Span>) {
    spans.clear();
    let mut at = FRAME_BYTES;
    while at < block.len() {
        let (record, length) = Record::decode(&block[at..]);
        let end = at + length;
        spans.push(Span {
            start: end - record.data.len(),
            end,
            key_len: record.key_len,
            shape: record.shape,
            offset: offset + at as u64,
        });
        at = end;
    }
}

struct Blocks<'a, 'b> {
    stream: Stream<'a>,
    /// The bytes that were read last, from the next frame on.
    buffer: &'b mut Vec<u8>,
}

impl Blocks<'_, '_> {
    /// The offset in the file of the buffer's first byte.
    fn offset(&self) -> u64 {
        self.stream.offset - self.buffer.len() as u64
    }

    /// Reads until the buffer holds `length` bytes. False if the file ends first.
    fn fill_to(&mut self, length: usize) -> Result<bool> {
        let held = self.buffer.len();
        if held < length {
            self.buffer.resize(length, 0);
            let count = self.stream.fill(&mut self.buffer[held..])?;
            self.buffer.truncate(held + count);
        }
        Ok(self.buffer.len() >= length)
    }

    fn skip_magic(&mut self) -> Result<()> {
        self.fill_to(MAGIC.len())?;
        check_start(self.stream.url, self.buffer)?;
        self.buffer.clear();
        Ok(())
    }

    /// Moves to the piece's first frame. False if none begins in the piece.
    fn find_first(&mut self) -> Result<bool> {
        let owned = self.stream.owned.clone();
        loop {
            // The last bytes stay, since a frame may begin in them.
            self.buffer
                .drain(..self.buffer.len().saturating_sub(FRAME_BYTES));
            let goes_on = self.fill_to(self.buffer.len() + SEARCH_BYTES)?;
            let base = self.offset();
            let begins_frame = |at: &usize| {
                let offset = base + *at as u64;
                offset >= owned.start && is_frame(&self.buffer[*at..], offset)
            };
            if let Some(at) = memchr::memmem::find_iter(self.buffer, SYNC).find(begins_frame) {
                self.buffer.drain(..at);
                return Ok(self.offset() < owned.end);
            }
            if !goes_on || base >= owned.end {
                return Ok(false);
            }
        }
    }

    /// Reads and checks the next block, and returns where it ends in the buffer.
    fn read_block(&mut self, limit: usize) -> Result<usize> {
        if !self.fill_to(FRAME_BYTES)? || !is_frame(self.buffer, self.offset()) {
            return Err(self.damaged());
        }
        let stored: [u8; HEADER] = self.buffer[FRAME_BYTES - HEADER..FRAME_BYTES].try_into()?;
        let end = FRAME_BYTES + block_length(&stored);
        if end > limit + BLOCK_SLACK {
            return Err(error::too_large(limit));
        }
        if !self.fill_to(end)? || header(&self.buffer[FRAME_BYTES..end]) != stored {
            return Err(self.damaged());
        }
        let is_last = end == FRAME_BYTES;
        if is_last && self.fill_to(end + 1)? {
            return Err(self.damaged());
        }
        Ok(end)
    }

    fn damaged(&self) -> Error {
        let why = format!("is cut short or damaged at offset {}", self.offset());
        let error = bad_file(self.stream.url, why);
        // Only a task that has all of a file can have it skipped.
        if self.stream.is_whole_file() {
            error
        } else {
            error::fault(Fault::Permanent, error)
        }
    }
}
