//! A piece's lines as one stream for the CSV parser, which also knows where each row begins.

use std::io::{self, Read};

use super::quotes::Quotes;
use crate::error::{Error, Result, bad_file};
use crate::input::lines::LineBlocks;
use crate::input::stream::READ_BYTES;

/// A row that follows the data. The parser takes the end of its input for a closing quote, so an
/// open quote shows only by swallowing this row.
pub(super) const END_ROW: &[u8] = b"\n\0\x01\x02\x03\0";

pub(super) struct Source<'a> {
    blocks: LineBlocks<'a>,
    /// What the parser is reading.
    block: io::Cursor<Vec<u8>>,
    /// How many bytes the parser has read before `block`.
    before: u64,
    /// The offset in the file of the parser's first byte.
    base: Option<u64>,
    /// Where the latest row begins, by the parser's count.
    row_start: csv::Position,
    /// The bytes read since then. An open quote would otherwise pull the whole file into memory.
    row_bytes: usize,
    limit: usize,
    lines_to_skip: u32,
    quotes: Quotes,
    /// Whether `block` is [`END_ROW`].
    pub ended: bool,
    /// Why a read has failed. The parser would hide it inside an error of its own.
    pub error: Option<Error>,
}

impl<'a> Source<'a> {
    pub fn new(blocks: LineBlocks<'a>, delimiter: u8, lines_to_skip: u32, limit: usize) -> Self {
        Self {
            blocks,
            block: io::Cursor::default(),
            before: 0,
            base: None,
            row_start: csv::Position::new(),
            row_bytes: 0,
            limit,
            lines_to_skip,
            quotes: Quotes::new(delimiter),
            ended: false,
            error: None,
        }
    }

    /// Notes that the parser's next row begins here, or after the line ends that follow.
    #[inline]
    pub fn begin_row(&mut self, position: csv::Position) {
        self.row_start = position;
        self.row_bytes = 0;
        self.move_start_past_line_ends();
    }

    /// The latest row's offset in the file.
    #[inline]
    pub fn row_offset(&self) -> u64 {
        self.base.unwrap_or(0) + self.row_start.byte()
    }

    /// The latest row's line, counted from 1 after the lines that were skipped.
    pub fn row_line(&self) -> u64 {
        self.row_start.line()
    }

    pub fn has_read_nothing(&self) -> bool {
        self.blocks.stream.offset == 0
    }

    /// The parser counts blank lines, and the LF of a CRLF, as part of the next row.
    #[inline]
    fn move_start_past_line_ends(&mut self) {
        let Some(at) = self.row_start.byte().checked_sub(self.before) else {
            return;
        };
        let rest = &self.block.get_ref()[at as usize..];
        for byte in rest.iter().take_while(|byte| b"\r\n".contains(byte)) {
            let offset = self.row_start.byte() + 1;
            let line = self.row_start.line() + u64::from(*byte == b'\n');
            self.row_start.set_byte(offset).set_line(line);
        }
    }

    fn refill(&mut self) -> Result<()> {
        let url = self.blocks.stream.url;
        if self.row_bytes > self.limit + READ_BYTES {
            let why = format!(
                "has a row of more than {} bytes; is a quote left open?",
                self.limit
            );
            return Err(bad_file(url, why));
        }
        let mut text = END_ROW;
        if let Some((lines, offset)) = self.blocks.next()? {
            text = lines;
            while self.lines_to_skip > 0 && !text.is_empty() {
                text = after_first_line(text);
                self.lines_to_skip -= 1;
            }
            let offset = offset + (lines.len() - text.len()) as u64;
            if !text.is_empty() {
                self.base.get_or_insert(offset);
            }
            if let Some(at) = self.quotes.find_stray(text) {
                let why = format!(
                    "has a quote that is left open until offset {}, \
                     where it swallows the rows between",
                    offset + at as u64
                );
                return Err(bad_file(url, why));
            }
        } else {
            self.ended = true;
        }
        self.before += self.block.position();
        self.block.set_position(0);
        text.clone_into(self.block.get_mut());
        self.move_start_past_line_ends();
        Ok(())
    }
}

/// For the parser, a line ends with LF, CRLF or CR.
fn after_first_line(text: &[u8]) -> &[u8] {
    match memchr::memchr2(b'\n', b'\r', text) {
        Some(end) if text[end..].starts_with(b"\r\n") => &text[end + 2..],
        Some(end) => &text[end + 1..],
        None => &[],
    }
}

impl Read for Source<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.block.position() == self.block.get_ref().len() as u64 && !self.ended {
            if let Err(error) = self.refill() {
                self.error = Some(error);
                return Err(io::ErrorKind::Other.into());
            }
        }
        let count = self.block.read(buffer)?;
        self.row_bytes += count;
        Ok(count)
    }
}
