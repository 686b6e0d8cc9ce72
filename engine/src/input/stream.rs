//! The bytes of a piece of a file, decompressed.

use mapreduce_job::Codec;
use mapreduce_protocol::FileRange;
use mapreduce_storage::cache::first_offset;
use std::io::{self, BufReader, Read};
use std::ops::Range;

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
        let capacity = READ_BYTES.min(range.file.size as usize + 1);
        let buffered = |raw| BufReader::with_capacity(capacity, raw);
        let bytes: Box<dyn Read> = match Codec::of(&range.file.url) {
            None => Box::new(raw),
            Some(Codec::Gzip) => Box::new(flate2::bufread::MultiGzDecoder::new(buffered(raw))),
            Some(Codec::Zstd) => Box::new(zstd::Decoder::with_buffer(buffered(raw))?),
            Some(Codec::Bzip2) => Box::new(bzip2::bufread::MultiBzDecoder::new(buffered(raw))),
        };
        Ok(Self::decoded(range, bytes))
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
                Err(error) => return Err(self.failed(error)),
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
            Err(error) => Err(self.failed(error)),
        }
    }

    /// An error that is not storage's comes from the decompressor.
    fn failed(&self, error: io::Error) -> Error {
        let error = Error::from(error);
        if error::known(&error).is_some() {
            error
        } else {
            bad_file(self.url, format!("is cut short or damaged: {error}"))
        }
    }
}
