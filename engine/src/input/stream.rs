//! The bytes of a piece of a file, decompressed.

use encoding_rs_io::DecodeReaderBytesBuilder;
use mapreduce_job::{Codec, Input};
use mapreduce_protocol::{Fault, FileRange};
use mapreduce_storage::cache::first_offset;
use std::io::{self, BufReader, Read};
use std::ops::Range;

use super::codec::decompress;
use super::signature;
use crate::error::{self, Error, Result, bad_file};

/// The size of one read: small enough that its bytes are still in the cache when they are mapped.
pub(super) const READ_BYTES: usize = 128 << 10;

pub(crate) struct Stream<'a> {
    pub(super) url: &'a str,
    pub bytes: Box<dyn Read + 'a>,
    /// The offset of the next byte.
    pub(super) offset: u64,
    /// Records that begin here belong to the piece. A file's last piece has no end, since the
    /// length of a compressed file's content is not known.
    pub(super) owned: Range<u64>,
}

impl<'a> Stream<'a> {
    /// Decompresses `raw` if the file's name says so.
    pub fn new(range: &'a FileRange, raw: impl Read + 'a) -> Result<Self> {
        let stream = Self::decoded(range, Box::new(raw));
        match Codec::of(&range.file.url) {
            Some(codec) => stream.decompressed(codec, READ_BYTES.min(range.file.size as usize + 1)),
            None => Ok(stream),
        }
    }

    fn decompressed(self, codec: Codec, buffer_bytes: usize) -> Result<Self> {
        let packed = BufReader::with_capacity(buffer_bytes, self.bytes);
        let bytes = decompress(codec, packed).map_err(|error| failed(self.url, error))?;
        Ok(Self { bytes, ..self })
    }

    /// Gives UTF-8 text, if the file's first bytes show a codec or the text has another encoding.
    pub(super) fn into_text(mut self, input: &Input) -> Result<Self> {
        if self.owned.start > 0 {
            return Ok(self);
        }
        let mut start = self.peek()?;
        if let Some(codec) = Codec::of_content(&start) {
            self.require_whole_file("it is compressed")?;
            self = self.decompressed(codec, READ_BYTES)?;
            start = self.peek()?;
        }
        let encoding = input.foreign_encoding();
        if encoding.is_some() || signature::has_utf16_byte_order_mark(&start) {
            self.require_whole_file("it is not UTF-8")?;
            let decoder = DecodeReaderBytesBuilder::new()
                .encoding(encoding)
                .bom_override(true)
                .build(self.bytes);
            self.bytes = Box::new(decoder);
        }
        Ok(self)
    }

    /// The next few bytes, which will be read again.
    fn peek(&mut self) -> Result<Vec<u8>> {
        // With this buffer, the read that gets them gets all of a small file.
        let unread = std::mem::replace(&mut self.bytes, Box::new(io::empty()));
        self.bytes = Box::new(BufReader::new(unread));
        let mut start = Vec::with_capacity(Codec::SIGNATURE_BYTES);
        self.read_rest(&mut start, Codec::SIGNATURE_BYTES)?;
        let rest = std::mem::replace(&mut self.bytes, Box::new(io::empty()));
        self.bytes = Box::new(io::Cursor::new(start.clone()).chain(rest));
        Ok(start)
    }

    /// Lets a file's first piece go on to the file's end.
    pub(super) fn unbounded(mut self) -> Self {
        self.owned.end = u64::MAX;
        self
    }

    /// Has the master plan whole files, unless this is one.
    pub(super) fn require_whole_file(&self, why: &str) -> Result<()> {
        if self.is_whole_file() {
            return Ok(());
        }
        let message = format!("{} cannot be read in pieces: {why}", self.url);
        Err(error::fault(Fault::BadCut, message))
    }

    /// For bytes that are decompressed already.
    pub fn decoded(range: &'a FileRange, bytes: Box<dyn Read + 'a>) -> Self {
        let is_last = range.end == range.file.size;
        let end = if is_last { u64::MAX } else { range.end };
        Self {
            url: &range.file.url,
            bytes,
            offset: first_offset(range),
            owned: range.start..end,
        }
    }

    pub(super) fn is_whole_file(&self) -> bool {
        self.owned == (0..u64::MAX)
    }

    /// Reads until `buffer` is full or the file ends, and returns the number of bytes.
    pub(super) fn fill(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() {
            match self.bytes.read(&mut buffer[filled..]) {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(error) => return Err(failed(self.url, error)),
            }
        }
        self.offset += filled as u64;
        Ok(filled)
    }

    /// Replaces the content of `buffer` with the rest of the file, or its next `most` bytes.
    pub(super) fn read_rest(&mut self, buffer: &mut Vec<u8>, most: usize) -> Result<()> {
        buffer.clear();
        match self.bytes.by_ref().take(most as u64).read_to_end(buffer) {
            Ok(_) => Ok(()),
            Err(error) => Err(failed(self.url, error)),
        }
    }
}

/// An error that is not storage's comes from the decompressor.
fn failed(url: &str, error: io::Error) -> Error {
    let error = Error::from(error);
    if error::known(&error).is_some() {
        error
    } else {
        bad_file(url, format!("is cut short or damaged: {error}"))
    }
}
