//! The lines that a piece owns, as blocks of whole lines.

use memchr::{memchr, memrchr};

use super::{READ, Stream, bad_file, records};
use crate::{Result, error};

/// How far to read past a piece's end at first; most last lines end within it.
const OVERRUN: u64 = 4 << 10;

/// Refuses a file that is plainly not text, and returns the length of its byte order mark.
pub(super) fn check_start(url: &str, start: &[u8]) -> Result<usize> {
    let why = match start {
        [0xef, 0xbb, 0xbf, ..] => return Ok(3),
        [0xff, 0xfe, ..]
        | [0xfe, 0xff, ..]
        | [0, 0, 0xfe, 0xff, ..]
        | [1..=126, 0, 1..=126, 0, 1..=126, 0, ..]
        | [0, 1..=126, 0, 1..=126, 0, 1..=126, ..] => {
            "is UTF-16 or UTF-32; save it as UTF-8, or convert it with iconv -f UTF-16 -t UTF-8"
        }
        [0x1f, 0x8b, 8, ..] => "holds gzip data; its name must end in .gz",
        [0x28, 0xb5, 0x2f, 0xfd, ..] => "holds zstd data; its name must end in .zst",
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', b'&', ..] => {
            "holds bzip2 data; its name must end in .bz2"
        }
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] | [4, 0x22, 0x4d, 0x18, ..] => {
            "is compressed with xz or lz4; use gzip, zstd or bzip2"
        }
        [b'P', b'K', 3, 4, ..] => {
            "is a zip archive or a spreadsheet, not text; unpack it, or save it as CSV"
        }
        [b'P', b'A', b'R', b'1', 0x15, ..] => {
            "is a Parquet file, not text; export it as CSV or JSON Lines"
        }
        _ if start.starts_with(records::MAGIC) => {
            "holds binary records; read it with format: Records"
        }
        _ => return Ok(0),
    };
    Err(bad_file(url, why))
}

pub(super) struct LineBlocks<'a> {
    pub stream: Stream<'a>,
    buffer: &'a mut Vec<u8>,
    limit: usize,
    /// `buffer[taken..filled]` is the start of a line that is not yet handed out.
    taken: usize,
    filled: usize,
    /// The line at the front belongs to the piece before.
    foreign: bool,
    ended: bool,
}

impl<'a> LineBlocks<'a> {
    pub fn new(stream: Stream<'a>, buffer: &'a mut Vec<u8>, limit: usize) -> Self {
        buffer.resize(READ.min(limit), 0);
        Self {
            foreign: stream.owned.start > 0,
            stream,
            buffer,
            limit,
            taken: 0,
            filled: 0,
            ended: false,
        }
    }

    /// The next block and its offset in the file.
    pub fn next(&mut self) -> Result<Option<(&[u8], u64)>> {
        while !self.ended {
            self.buffer.copy_within(self.taken..self.filled, 0);
            self.filled -= std::mem::take(&mut self.taken);
            let offset = self.stream.offset - self.filled as u64;
            if self.filled == self.buffer.len() {
                if self.filled > self.limit {
                    return Err(error::too_large(self.limit)
                        .context(format!("the line at offset {offset}")));
                }
                self.buffer.resize((self.filled * 2).min(self.limit + 2), 0);
            }
            let owned_left = self.stream.owned.end.saturating_sub(self.stream.offset);
            let wanted = owned_left
                .saturating_add(OVERRUN)
                .max(self.filled as u64)
                .min((self.buffer.len() - self.filled) as u64) as usize;
            let count = self
                .stream
                .fill(&mut self.buffer[self.filled..][..wanted])?;
            self.filled += count;
            let text = &self.buffer[..self.filled];

            // The line that holds the piece's last byte is its last line.
            let last_byte = (self.stream.owned.end - 1)
                .saturating_sub(offset)
                .min(text.len() as u64) as usize;
            let last_line =
                memchr(b'\n', &text[last_byte..]).map(|newline| last_byte + newline + 1);
            self.ended = last_line.is_some() || count < wanted;
            let end = last_line
                .or(self.ended.then_some(text.len()))
                .or_else(|| Some(memrchr(b'\n', text)? + 1));
            let start = if self.foreign {
                let newline = memchr(b'\n', text);
                self.foreign = newline.is_none();
                self.ended |= self.foreign && last_byte < text.len();
                newline.map_or(text.len(), |newline| newline + 1)
            } else if offset == 0 {
                check_start(self.stream.url, text)?
            } else {
                0
            };
            self.taken = if self.foreign {
                start
            } else {
                end.unwrap_or(0)
            };
            if start < self.taken {
                return Ok(Some((
                    &self.buffer[start..self.taken],
                    offset + start as u64,
                )));
            }
        }
        Ok(None)
    }
}
