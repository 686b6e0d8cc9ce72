//! Gets a piece's bytes from wherever is nearest: this node's disk or cache, a peer, or S3.

use mapreduce_job::Input;
use mapreduce_protocol::{Piece, ReadRequest, Tally, TaskError};
use mapreduce_storage::cache::{Cache, first_offset};
use std::collections::VecDeque;
use std::io::{self, Read};

use crate::{Result, progress::Progress};

/// Small objects are requested this far ahead, so that their latencies overlap.
const AHEAD_FILES: usize = 64;
const AHEAD_BYTES: u64 = 4 << 20;
const PEER_READ: u64 = 2 << 20;

/// Reads from the node that holds a piece, through this slot's worker.
pub(crate) type AskPeer<'a> = &'a dyn Fn(ReadRequest) -> Result<Vec<u8>, TaskError>;

type Bytes<'a> = Box<dyn Read + 'a>;

/// Opens a split's pieces in order.
pub(crate) struct Opener<'a> {
    pub input: &'a Input,
    pub input_index: u32,
    pub node: &'a str,
    pub cache: Option<Cache>,
    pub ask_peer: AskPeer<'a>,
    pub progress: &'a Progress,
    pub waiting: VecDeque<&'a Piece>,
    pub opened: VecDeque<(u64, Result<Bytes<'a>>)>,
    pub tally: Tally,
}

impl<'a> Opener<'a> {
    /// The next piece, from its [`first_offset`] on.
    pub fn open_next(&mut self) -> Result<impl Read + use<'a>> {
        let ahead = if self
            .input
            .url
            .as_ref()
            .is_some_and(|url| url.starts_with("s3"))
        {
            AHEAD_FILES
        } else {
            1
        };
        while self.opened.len() < ahead
            && self.opened.iter().map(|(bytes, _)| bytes).sum::<u64>() < AHEAD_BYTES
            && let Some(piece) = self.waiting.pop_front()
        {
            let opened = self.open(piece);
            self.opened.push_back((piece.end - piece.start, opened));
        }
        let (_, bytes) = self.opened.pop_front().expect("a piece is left");
        Ok(Metered {
            bytes: bytes?,
            progress: self.progress,
        })
    }

    fn open(&mut self, piece: &Piece) -> Result<Bytes<'a>> {
        let kept = self.cache.as_ref().and_then(|cache| cache.open(piece));
        let remote = kept.is_none() && (piece.url.starts_with("s3") || self.is_elsewhere(piece));
        *(if remote {
            &mut self.tally.remote_input
        } else {
            &mut self.tally.local_input
        }) += piece.end - piece.start;
        let (input, offset) = (self.input, first_offset(piece));
        let with_fallback = |first: Bytes<'a>| {
            Ok(Box::new(Fallback {
                bytes: first,
                rest: Some((input, piece.clone())),
                offset,
            }) as Bytes)
        };
        match (&self.cache, kept) {
            (Some(_), Some(file)) => with_fallback(Box::new(file)),
            (Some(_), None) if self.is_elsewhere(piece) => with_fallback(self.peer(piece)),
            (Some(cache), None) => Ok(cache.fill(piece, from_store(input, piece, offset)?)),
            (None, _) => self.open_uncached(piece),
        }
    }

    /// Bytes that are no piece of the plan, such as a file's header.
    pub fn open_uncached(&self, piece: &Piece) -> Result<Bytes<'a>> {
        if self.is_elsewhere(piece) && !piece.url.starts_with("s3") {
            return Ok(self.peer(piece));
        }
        Ok(from_store(self.input, piece, first_offset(piece))?)
    }

    fn is_elsewhere(&self, piece: &Piece) -> bool {
        !piece.holders.is_empty() && !piece.holders.iter().any(|holder| holder == self.node)
    }

    fn peer(&self, piece: &Piece) -> Bytes<'a> {
        let request = ReadRequest {
            input: self.input_index,
            piece: Some(piece.clone()),
            offset: first_offset(piece),
            length: 0,
        };
        Box::new(Peer {
            ask: self.ask_peer,
            request,
            ready: io::Cursor::default(),
        })
    }
}

fn from_store(
    input: &Input,
    piece: &Piece,
    offset: u64,
) -> mapreduce_storage::Result<Box<dyn Read + Send>> {
    mapreduce_storage::read(piece, offset, input.s3.as_ref())
}

struct Metered<'a> {
    bytes: Bytes<'a>,
    progress: &'a Progress,
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.progress
            .waiting(|| self.bytes.read(buffer))
            .inspect(|count| self.progress.advance(*count as u64))
    }
}

/// A cached copy, continued from S3 wherever it ends or fails.
struct Fallback<'a> {
    bytes: Bytes<'a>,
    rest: Option<(&'a Input, Piece)>,
    offset: u64,
}

impl Read for Fallback<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.bytes.read(buffer);
        if let Some((input, piece)) = self.rest.take_if(|_| !matches!(read, Ok(1..))) {
            self.bytes = from_store(input, &piece, self.offset)?;
            return self.read(buffer);
        }
        read.inspect(|count| self.offset += *count as u64)
    }
}

struct Peer<'a> {
    ask: AskPeer<'a>,
    request: ReadRequest,
    ready: io::Cursor<Vec<u8>>,
}

impl Read for Peer<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(piece) = &self.request.piece else {
            return Ok(0);
        };
        if self.ready.position() == self.ready.get_ref().len() as u64
            && self.request.offset < piece.size
        {
            self.request.length =
                (piece.end.saturating_sub(self.request.offset) + (64 << 10)).min(PEER_READ);
            self.ready =
                io::Cursor::new((self.ask)(self.request.clone()).map_err(io::Error::other)?);
            self.request.offset += self.ready.get_ref().len() as u64;
        }
        self.ready.read(buffer)
    }
}
