//! From a split's bytes to a map's records.

mod csv;
pub(crate) mod feed;
mod lines;
pub(crate) mod open;
pub(crate) mod records;

use mapreduce_job::{Codec, Input, InputFormat};
use mapreduce_protocol::{Fault, Piece, TaskError};
use mapreduce_storage::cache::first_offset;
use std::io::{self, BufReader, Read};
use std::{fmt::Display, ops::Range};

use crate::api::record::{RecordSlices, Shape, Span};
use crate::{Error, Feed, Result, error};
use lines::LineBlocks;
use open::Opener;

/// The size of one read: small enough that its bytes are still in the cache when they are mapped.
const READ: usize = 128 << 10;

fn bad_file(url: &str, why: impl Display) -> Error {
    TaskError {
        input: Some(url.into()),
        ..TaskError::new(Fault::BadFile, format!("{url} {why}"))
    }
    .into()
}

/// A piece's bytes, decompressed.
pub(crate) struct Stream<'a> {
    url: &'a str,
    pub bytes: Box<dyn Read + 'a>,
    /// The offset of the next byte.
    offset: u64,
    /// Records that begin here belong to the piece.
    owned: Range<u64>,
}

impl<'a> Stream<'a> {
    pub fn new(piece: &'a Piece, raw: impl Read + 'a) -> Result<Self> {
        let buffered = |raw| BufReader::with_capacity(READ.min(piece.size as usize + 1), raw);
        let bytes: Box<dyn Read> = match Codec::of(&piece.url) {
            None => Box::new(raw),
            Some(Codec::Gzip) => Box::new(flate2::bufread::MultiGzDecoder::new(buffered(raw))),
            Some(Codec::Zstd) => Box::new(zstd::Decoder::with_buffer(buffered(raw))?),
            Some(Codec::Bzip2) => Box::new(bzip2::bufread::MultiBzDecoder::new(buffered(raw))),
        };
        Ok(Self::decoded(piece, bytes))
    }

    pub fn decoded(piece: &'a Piece, bytes: Box<dyn Read + 'a>) -> Self {
        let end = if piece.end == piece.size {
            u64::MAX
        } else {
            piece.end
        };
        Self {
            url: &piece.url,
            bytes,
            offset: first_offset(piece),
            owned: piece.start..end,
        }
    }

    /// Reads until `buffer` is full or the file ends.
    fn fill(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() {
            match self
                .bytes
                .read(&mut buffer[filled..])
                .map_err(|error| self.failed(error))?
            {
                0 => break,
                count => filled += count,
            }
        }
        self.offset += filled as u64;
        Ok(filled)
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

/// Hands a file's piece to the map. `buffer` is kept between pieces.
pub(crate) fn read_piece(
    input: &Input,
    piece: &Piece,
    opener: &mut Opener,
    buffer: &mut Vec<u8>,
    feed: &mut Feed,
) -> Result<()> {
    let limit = feed.record_limit();
    let mut stream = Stream::new(piece, opener.open_next()?)?;
    match input.format() {
        InputFormat::Lines => {
            let mut blocks = LineBlocks::new(stream, buffer, limit);
            while let Some((text, offset)) =
                blocks.next().inspect_err(|_| feed.forget_position())?
            {
                feed.text(text, offset)?;
            }
            Ok(())
        }
        InputFormat::Csv => {
            let head = Piece {
                start: 0,
                end: piece.size.min(16 << 10),
                holders: piece.holders.clone(),
                ..piece.clone()
            };
            let head = (piece.start > 0)
                .then(|| Stream::new(&head, opener.open_uncached(&head)?))
                .transpose()?;
            csv::read(input, stream, head, buffer, feed)
        }
        InputFormat::WholeFile => {
            buffer.clear();
            stream
                .bytes
                .by_ref()
                .take(limit as u64 + 1)
                .read_to_end(buffer)
                .map_err(|error| stream.failed(error))?;
            feed.push(RecordSlices::pair(piece.url.as_bytes(), Some(buffer)), 0)
        }
        InputFormat::Fixed => read_fixed(input, stream, piece, buffer, feed),
        InputFormat::Records => {
            records::for_each_block(stream, buffer, limit, |batch| feed.batch(batch))
        }
        InputFormat::Range | InputFormat::Custom => unreachable!("these have no files"),
    }
}

/// Fails if the start of a file shows that it is not what its format needs. It lets every piece of a bad file be skipped.
pub(crate) fn check_head(input: &Input, piece: &Piece, opener: &mut Opener) -> Result<()> {
    let head = Piece {
        start: 0,
        end: piece.size.min(records::MAGIC.len() as u64),
        ..piece.clone()
    };
    let mut bytes = [0; records::MAGIC.len()];
    let count = Stream::new(&head, opener.open_uncached(&head)?)?.fill(&mut bytes)?;
    match input.format() {
        InputFormat::Lines | InputFormat::Csv => {
            lines::check_start(&piece.url, &bytes[..count]).map(drop)
        }
        InputFormat::Records => records::check_start(&piece.url, &bytes[..count]),
        _ => Ok(()),
    }
}

fn read_fixed(
    input: &Input,
    mut stream: Stream,
    piece: &Piece,
    buffer: &mut Vec<u8>,
    feed: &mut Feed,
) -> Result<()> {
    let size = input.record_bytes.unwrap_or(1) as usize;
    let key_len = input.key_bytes.map_or(size, |bytes| bytes as usize);
    let shape = if key_len == size {
        Shape::KEY
    } else {
        Shape::PAIR
    };
    let ragged = || {
        bad_file(
            &piece.url,
            format!("is not a whole number of records of {size} bytes"),
        )
    };
    if size > feed.record_limit() {
        return Err(error::too_large(feed.record_limit()));
    } else if Codec::of(&piece.url).is_none() && !piece.size.is_multiple_of(size as u64) {
        return Err(ragged());
    }
    let most = READ.next_multiple_of(size);
    buffer.resize(most, 0);
    let lead = piece.start.next_multiple_of(size as u64) - stream.offset;
    stream.fill(&mut buffer[..lead as usize])?;
    let mut spans = Vec::new();
    while stream.offset < stream.owned.end {
        let (offset, wanted) = (
            stream.offset,
            (stream.owned.end - stream.offset).min(most as u64) as usize,
        );
        let count = stream.fill(&mut buffer[..wanted.next_multiple_of(size)])?;
        if count == 0 {
            break;
        } else if !count.is_multiple_of(size) {
            return Err(ragged());
        }
        spans.clear();
        spans.extend((0..count).step_by(size).map(|start| Span {
            start,
            end: start + size,
            key_len,
            shape,
            offset: offset + start as u64,
        }));
        feed.batch(crate::Batch {
            bytes: buffer,
            spans: &spans,
        })?;
    }
    Ok(())
}
