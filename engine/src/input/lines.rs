//! The lines that a piece owns, as blocks of whole lines.
//!
//! A piece owns the lines that begin in it. So it drops the line that is under way at its start,
//! and reads past its end to finish its last line. The lines of a file with no LF at all end with
//! CR. They all belong to its first piece, as no other finds a line that begins in it.

use memchr::{memchr, memrchr};
use std::ops::Range;

use super::signature::{self, UTF8_BYTE_ORDER_MARK};
use super::stream::{READ_BYTES, Stream};
use crate::error::{self, Result, bad_file};

/// How far to read past a piece's end at first. Most last lines end within it.
const OVERRUN_BYTES: u64 = 4 << 10;
const LONGEST_ENDING: usize = b"\r\n".len();

pub(super) struct LineBlocks<'a> {
    pub stream: Stream<'a>,
    buffer: &'a mut Vec<u8>,
    pub limit: usize,
    /// LF, or CR once the file has turned out to have no LF.
    pub ending: u8,
    /// `buffer[taken..filled]` is the start of a line that is not yet handed out.
    taken: usize,
    filled: usize,
    /// The line at the front belongs to the piece before.
    in_foreign_line: bool,
    ended: bool,
}

impl<'a> LineBlocks<'a> {
    pub fn new(stream: Stream<'a>, buffer: &'a mut Vec<u8>, limit: usize) -> Self {
        Self::reading(READ_BYTES, stream, buffer, limit)
    }

    /// Reads `bytes` at a time, or more where a line is longer.
    pub fn reading(
        bytes: usize,
        stream: Stream<'a>,
        buffer: &'a mut Vec<u8>,
        limit: usize,
    ) -> Self {
        buffer.resize(bytes.min(limit), 0);
        Self {
            in_foreign_line: stream.owned.start > 0,
            stream,
            buffer,
            limit,
            ending: b'\n',
            taken: 0,
            filled: 0,
            ended: false,
        }
    }

    /// The next block and its offset in the file.
    pub fn next(&mut self) -> Result<Option<(&[u8], u64)>> {
        let block = self.next_block()?;
        Ok(block.map(|block| self.hand_out(block)))
    }

    /// As [`Self::next`], but lines that end with CR are given LF in its place.
    pub fn next_with_lf(&mut self) -> Result<Option<(&[u8], u64)>> {
        let Some(block) = self.next_block()? else {
            return Ok(None);
        };
        if self.ending == b'\r' {
            let text = &mut self.buffer[block.clone()];
            if text.contains(&b'\n') {
                let why = "begins with lines that end with CR alone, but has an LF further on";
                return Err(bad_file(self.stream.url, why));
            }
            for byte in text.iter_mut().filter(|byte| **byte == b'\r') {
                *byte = b'\n';
            }
        }
        Ok(Some(self.hand_out(block)))
    }

    fn hand_out(&self, block: Range<usize>) -> (&[u8], u64) {
        let offset = self.buffer_offset() + block.start as u64;
        (&self.buffer[block], offset)
    }

    fn next_block(&mut self) -> Result<Option<Range<usize>>> {
        while !self.ended {
            self.make_room()?;
            self.read_more()?;
            let block = self.take_lines()?;
            if !block.is_empty() {
                return Ok(Some(block));
            }
        }
        Ok(None)
    }

    /// The offset in the file of the buffer's first byte.
    fn buffer_offset(&self) -> u64 {
        self.stream.offset - self.filled as u64
    }

    /// Moves the unfinished line to the front, and grows the buffer if that line fills it.
    fn make_room(&mut self) -> Result<()> {
        self.buffer.copy_within(self.taken..self.filled, 0);
        self.filled -= self.taken;
        self.taken = 0;
        if self.filled < self.buffer.len() {
            return Ok(());
        }
        if self.filled > self.limit {
            let line = format!("the line at offset {}", self.buffer_offset());
            return Err(error::too_large(self.limit).context(line));
        }
        let longest_line = self.limit + LONGEST_ENDING;
        self.buffer.resize((self.filled * 2).min(longest_line), 0);
        Ok(())
    }

    fn read_more(&mut self) -> Result<()> {
        let owned_left = self.stream.owned.end.saturating_sub(self.stream.offset);
        let room = self.buffer.len() - self.filled;
        // Past the piece's end each read at least doubles the line, so a long one takes few reads.
        let wanted = owned_left
            .saturating_add(OVERRUN_BYTES)
            .max(self.filled as u64);
        let wanted = wanted.min(room as u64) as usize;
        let count = self
            .stream
            .fill(&mut self.buffer[self.filled..][..wanted])?;
        self.filled += count;
        self.ended = count < wanted;
        Ok(())
    }

    /// Where the piece's whole lines lie in the buffer. There may be none yet.
    fn take_lines(&mut self) -> Result<Range<usize>> {
        let offset = self.buffer_offset();
        let text = &self.buffer[..self.filled];
        // The line that holds the piece's last byte is its last line.
        let last_byte = (self.stream.owned.end - 1).saturating_sub(offset);
        let last_byte = last_byte.min(text.len() as u64) as usize;

        let mut start = 0;
        if self.in_foreign_line {
            let Some(newline) = memchr(b'\n', text) else {
                // If the foreign line covers all of the piece, no line begins in it.
                self.ended |= last_byte < text.len();
                self.taken = text.len();
                return Ok(0..0);
            };
            self.in_foreign_line = false;
            start = newline + 1;
        } else if offset == 0 {
            signature::check_text(self.stream.url, text)?;
            if text.starts_with(UTF8_BYTE_ORDER_MARK) {
                start = UTF8_BYTE_ORDER_MARK.len();
            }
            let is_all_there_can_be = self.ended || text.len() > self.limit;
            if is_all_there_can_be && has_only_cr_endings(text) {
                self.ending = b'\r';
            }
        }

        if let Some(newline) = memchr(b'\n', &text[last_byte..]) {
            self.ended = true;
            self.taken = last_byte + newline + 1;
        } else if self.ended {
            self.taken = text.len();
        } else if let Some(newline) = memrchr(self.ending, text) {
            self.taken = newline + 1;
        }
        Ok(start..self.taken)
    }
}

fn has_only_cr_endings(text: &[u8]) -> bool {
    // The last byte may be the first half of a CRLF.
    let before_last = &text[..text.len().saturating_sub(1)];
    memchr(b'\n', text).is_none() && memchr(b'\r', before_last).is_some()
}
