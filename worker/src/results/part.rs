//! Reads one part of several map outputs from this worker's disk.

use bytes::Bytes;
use mapreduce_protocol::{AttemptId, Segment};
use std::collections::VecDeque;
use std::{fs::File, io, os::unix::fs::FileExt, sync::Arc};

use crate::scratch::Scratch;

const CHUNK_BYTES: u64 = 256 << 10;
/// Each segment may cost a seek, and a peer gives up on a chunk that takes too long.
const SEGMENTS_PER_CHUNK: usize = 128;

/// A segment of one of the outputs that were asked for.
#[derive(Clone, Copy)]
pub(crate) struct Located {
    /// The output's place among those.
    pub output: u32,
    pub segment: Segment,
}

/// One of the outputs that were asked for cannot be had.
#[derive(Debug)]
pub(crate) struct Unreadable {
    /// Its place among those.
    pub output: u32,
    pub cause: io::Error,
}

impl Unreadable {
    pub(super) fn gone(output: u32) -> Self {
        let cause = io::Error::new(io::ErrorKind::NotFound, "the worker does not have it");
        Self { output, cause }
    }

    /// A shortage of descriptors or memory says nothing about the output.
    pub fn is_lost(&self) -> bool {
        !mapreduce_process::is_shortage(&self.cause)
    }
}

/// The bytes of some segments, back to back. It has no file open between chunks.
pub(crate) struct HeldPart {
    scratch: Scratch,
    attempts: Arc<[AttemptId]>,
    unread: VecDeque<Located>,
}

impl HeldPart {
    /// `attempts` made the outputs that were asked for.
    pub fn new(scratch: &Scratch, attempts: Arc<[AttemptId]>, segments: Vec<Located>) -> Self {
        Self {
            scratch: scratch.clone(),
            attempts,
            unread: segments.into(),
        }
    }

    pub fn is_done(&self) -> bool {
        self.unread.is_empty()
    }

    pub fn read_chunk(&mut self) -> Result<Bytes, Unreadable> {
        let next = self.unread.iter().take(SEGMENTS_PER_CHUNK);
        let bytes: u64 = next.map(|located| located.segment.length).sum();
        let mut chunk = vec![0; bytes.min(CHUNK_BYTES) as usize];
        let mut room = &mut chunk[..];
        while !room.is_empty() {
            let Located { output, segment } = &mut self.unread[0];
            let length = segment.length.min(room.len() as u64);
            let (piece, rest) = room.split_at_mut(length as usize);
            let path = self.scratch.output(self.attempts[*output as usize]);
            let read = File::open(path).and_then(|file| file.read_exact_at(piece, segment.offset));
            read.map_err(|cause| Unreadable {
                output: *output,
                cause,
            })?;
            room = rest;
            segment.offset += length;
            segment.length -= length;
            if segment.length == 0 {
                self.unread.pop_front();
            }
        }
        Ok(chunk.into())
    }
}
