//! Gets a piece's bytes from wherever is nearest: this node's disk or cache, a peer, or the store.

use mapreduce_job::Input;
use mapreduce_protocol::{FileRange, Placement, ReadRequest, TaskError};
use mapreduce_storage::cache::{Cache, first_offset};
use mapreduce_storage::{Stores, locate};
use std::collections::VecDeque;
use std::io::{self, Read};

use crate::error::Result;
use crate::progress::Progress;

/// Small objects are requested this far ahead, so that their latencies overlap.
const AHEAD_FILES: usize = 64;
const AHEAD_BYTES: u64 = 4 << 20;
/// The most that one request asks of a peer.
const PEER_READ_BYTES: u64 = 2 << 20;
/// What is asked of a peer beyond a piece's end, where its last record goes on.
const PEER_OVERRUN_BYTES: u64 = 64 << 10;

/// Reads from the node that holds a piece, through this slot's worker.
pub(crate) type AskPeer<'a> = &'a dyn Fn(ReadRequest) -> Result<Vec<u8>, TaskError>;

type Bytes<'a> = Box<dyn Read + 'a>;

/// How much input came from this node, and how much from elsewhere.
#[derive(Default)]
pub(crate) struct BytesRead {
    pub local: u64,
    pub remote: u64,
}

/// The bytes of some ranges of a file.
#[cfg(feature = "rows")]
pub(crate) struct Fetched {
    pub ranges: Vec<Vec<u8>>,
    /// How many of the bytes came from this node's cache.
    pub cached: u64,
}

/// A piece that has been requested. An error waits until it is the piece's turn.
pub(crate) struct Opened<'a> {
    length: u64,
    bytes: Result<Bytes<'a>>,
}

/// Opens a split's pieces in order.
pub(crate) struct Opener<'a> {
    pub input: &'a Input,
    pub input_index: usize,
    pub node: &'a str,
    pub cache: Option<Cache>,
    pub ask_peer: AskPeer<'a>,
    pub progress: &'a Progress,
    pub waiting: VecDeque<&'a FileRange>,
    pub opened: VecDeque<Opened<'a>>,
    pub bytes_read: BytesRead,
}

impl<'a> Opener<'a> {
    /// The next piece, from its [`first_offset`] on.
    pub fn open_next(&mut self) -> Result<impl Read + use<'a>> {
        while self.should_open_more()
            && let Some(range) = self.waiting.pop_front()
        {
            let bytes = self.open(range);
            let length = range.end - range.start;
            self.opened.push_back(Opened { length, bytes });
        }
        let next = self.opened.pop_front().expect("a piece is left");
        Ok(Metered {
            bytes: next.bytes?,
            progress: self.progress,
        })
    }

    /// Reads past the cache, for bytes that are no piece of the plan, such as a file's header.
    pub fn open_uncached(&self, range: &FileRange) -> Result<Bytes<'a>> {
        match range.placement {
            Placement::Nodes(_) if self.is_elsewhere(range) => Ok(self.peer(range)),
            _ => Ok(from_store(self.input, range, first_offset(range))?),
        }
    }

    /// Reads just these bytes of the file that `piece` lies in. A cache keeps each range by itself.
    #[cfg(feature = "rows")]
    pub fn read_exactly(
        &self,
        piece: &FileRange,
        ranges: &[std::ops::Range<u64>],
    ) -> Result<Fetched> {
        let mut cached = 0;
        // All are opened before any is read, so that their requests overlap.
        let mut readers = Vec::new();
        for range in ranges {
            let mut exact = piece.clone();
            // A reader starts one byte early, and reads ahead to what it takes for the file's end.
            exact.start = range.start + 1;
            exact.end = range.end;
            exact.file.size = range.end;
            let Some(cache) = &self.cache else {
                readers.push(self.open_uncached(&exact)?);
                continue;
            };
            if let Some(copy) = cache.open(&exact) {
                cached += range.end - range.start;
                readers.push(self.with_fallback(Box::new(copy), &exact));
            } else {
                readers.push(cache.fill(&exact, from_store(self.input, &exact, range.start)?));
            }
        }
        let mut all = Vec::new();
        for (bytes, range) in readers.into_iter().zip(ranges) {
            let mut buffer = vec![0; (range.end - range.start) as usize];
            Metered {
                bytes,
                progress: self.progress,
            }
            .read_exact(&mut buffer)?;
            all.push(buffer);
        }
        Ok(Fetched {
            ranges: all,
            cached,
        })
    }

    /// Counts bytes of `range` that did not come from this node's cache.
    pub fn count_read(&mut self, range: &FileRange, bytes: u64) {
        if is_remote_store(range) || self.is_elsewhere(range) {
            self.bytes_read.remote += bytes;
        } else {
            self.bytes_read.local += bytes;
        }
    }

    /// Brings the cache back within its size if it has grown, and says how much was read.
    pub fn finish(self) -> BytesRead {
        if self.bytes_read.remote > 0
            && let Some(cache) = &self.cache
        {
            cache.trim();
        }
        self.bytes_read
    }

    fn should_open_more(&self) -> bool {
        if self.opened.is_empty() {
            return true;
        }
        let bytes: u64 = self.opened.iter().map(|opened| opened.length).sum();
        let has_latency = self
            .waiting
            .front()
            .is_some_and(|next| is_remote_store(next));
        has_latency && self.opened.len() < AHEAD_FILES && bytes < AHEAD_BYTES
    }

    fn open(&mut self, range: &FileRange) -> Result<Bytes<'a>> {
        let length = range.end - range.start;
        if let Some(copy) = self.cache.as_ref().and_then(|cache| cache.open(range)) {
            self.bytes_read.local += length;
            return Ok(self.with_fallback(Box::new(copy), range));
        }
        self.count_read(range, length);
        match &self.cache {
            None => self.open_uncached(range),
            Some(_) if self.is_elsewhere(range) => Ok(self.with_fallback(self.peer(range), range)),
            Some(cache) => {
                let bytes = from_store(self.input, range, first_offset(range))?;
                Ok(cache.fill(range, bytes))
            }
        }
    }

    /// Whether other nodes hold the bytes, and this one does not.
    fn is_elsewhere(&self, range: &FileRange) -> bool {
        let holders = range.placement.holders();
        !holders.is_empty() && !holders.iter().any(|holder| holder == self.node)
    }

    fn with_fallback(&self, copy: Bytes<'a>, range: &FileRange) -> Bytes<'a> {
        Box::new(Fallback {
            bytes: copy,
            is_copy: true,
            input: self.input,
            range: range.clone(),
            offset: first_offset(range),
        })
    }

    fn peer(&self, range: &FileRange) -> Bytes<'a> {
        Box::new(Peer {
            ask: self.ask_peer,
            input: self.input_index,
            range: range.clone(),
            offset: first_offset(range),
            received: io::Cursor::default(),
        })
    }
}

/// Whether the file's store lies across the network. A URL that does not parse fails when it is
/// read.
fn is_remote_store(range: &FileRange) -> bool {
    locate(&range.file.url).is_ok_and(|location| !location.is_local())
}

fn from_store(
    input: &Input,
    range: &FileRange,
    offset: u64,
) -> mapreduce_storage::Result<Box<dyn Read + Send>> {
    mapreduce_storage::input::read(Stores::of_process(), range, offset, input.s3.as_ref())
}

/// Counts what is read as the task's progress, and the wait for it as none of the program's time.
struct Metered<'a> {
    bytes: Bytes<'a>,
    progress: &'a Progress,
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.progress.waiting(|| self.bytes.read(buffer))?;
        self.progress.advance(count as u64);
        Ok(count)
    }
}

/// A cached copy, continued from the store wherever it ends or fails.
struct Fallback<'a> {
    bytes: Bytes<'a>,
    /// Whether `bytes` is still the copy.
    is_copy: bool,
    input: &'a Input,
    range: FileRange,
    offset: u64,
}

impl Read for Fallback<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut read = self.bytes.read(buffer);
        if self.is_copy && matches!(read, Ok(0) | Err(_)) {
            self.is_copy = false;
            self.bytes = from_store(self.input, &self.range, self.offset)?;
            read = self.bytes.read(buffer);
        }
        let count = read?;
        self.offset += count as u64;
        Ok(count)
    }
}

/// A file on another node.
struct Peer<'a> {
    ask: AskPeer<'a>,
    input: usize,
    range: FileRange,
    /// The first byte that has not been asked for.
    offset: u64,
    received: io::Cursor<Vec<u8>>,
}

impl Read for Peer<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let is_used_up = self.received.position() == self.received.get_ref().len() as u64;
        if is_used_up && self.offset < self.range.file.size {
            let left = self.range.end.saturating_sub(self.offset);
            let request = ReadRequest {
                input: self.input,
                range: self.range.clone(),
                offset: self.offset,
                length: (left + PEER_OVERRUN_BYTES).min(PEER_READ_BYTES),
            };
            let bytes = (self.ask)(request).map_err(io::Error::other)?;
            self.offset += bytes.len() as u64;
            self.received = io::Cursor::new(bytes);
        }
        self.received.read(buffer)
    }
}
