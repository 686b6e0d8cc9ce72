//! The file that holds a map's output.
//!
//! The file is a series of runs, one for each time that the sorter spilled. A run has a segment for
//! each part, and a segment is a series of blocks. A block is its length and its CRC-32, each four
//! bytes with the lowest first, and then whole records.

use mapreduce_protocol::{self as protocol, Fault, MapOutput, RunIndex, TaskError, digest_share};
use rustix::fs::{FallocateFlags, fallocate};
use std::io::{self, Write};
use std::{fs::File, os::unix::fs::FileExt, path::PathBuf, rc::Rc};

use crate::error::{Error, Result, scratch};

/// Small, so that the blocks of a merge of hundreds of runs stay in the processor's cache.
const BLOCK_BYTES: usize = 32 << 10;
/// Blocks are gathered up to this size for one write. Writes are not aligned to it: the kernel would
/// then cache the file in large pages, which a virtual machine can be very slow to provide.
const WRITE_BYTES: usize = 256 << 10;
/// The length of a block's header.
pub(crate) const HEADER: usize = 8;
/// A reader's buffer has this much after the block. That is room for the next header, and lets
/// the last record's key be loaded 16 bytes at once.
const PADDING: usize = 16;

/// The header for a block of records.
pub(crate) fn header(block: &[u8]) -> [u8; HEADER] {
    let checksum = u64::from(crc32fast::hash(block));
    (block.len() as u64 | checksum << 32).to_le_bytes()
}

pub(crate) fn block_length(header: &[u8; HEADER]) -> usize {
    u64::from_le_bytes(*header) as u32 as usize
}

/// What a [`RunWriter`] wrote.
#[derive(Default)]
pub(crate) struct MapFile {
    pub runs: Vec<RunIndex>,
    /// Covers every block and the end of every part.
    pub checksum: u64,
    pub bytes: u64,
}

/// Writes runs. The caller ends each part of a run, empty ones too, and then the run.
pub(crate) struct RunWriter {
    file: Rc<File>,
    /// Finished blocks that are not yet written, and then the open block.
    buffer: Vec<u8>,
    /// Where the open block's header lies in `buffer`.
    block_start: usize,
    run: RunIndex,
    written: MapFile,
}

fn run_at(offset: u64) -> RunIndex {
    RunIndex {
        offsets: vec![offset],
        largest_block: 0,
    }
}

impl RunWriter {
    pub fn new(file: Rc<File>) -> Self {
        Self {
            file,
            buffer: vec![0; HEADER],
            block_start: 0,
            run: run_at(0),
            written: MapFile::default(),
        }
    }

    /// Tells the file system that so many more bytes will come. It then finds room for them at
    /// once, and not page by page.
    pub fn announce(&self, bytes: usize) {
        if bytes >= WRITE_BYTES {
            // If there is no room, the write says so.
            let _ = fallocate(
                &*self.file,
                FallocateFlags::KEEP_SIZE,
                self.position(),
                bytes as u64,
            );
        }
    }

    /// Adds an encoded record.
    #[inline(always)]
    pub fn push(&mut self, record: &[u8]) -> Result<()> {
        self.buffer.extend_from_slice(record);
        if self.buffer.len() - self.block_start >= BLOCK_BYTES {
            self.end_block()
        } else {
            Ok(())
        }
    }

    fn end_block(&mut self) -> Result<()> {
        let (slot, records) = self.buffer[self.block_start..].split_at_mut(HEADER);
        if records.is_empty() {
            return Ok(());
        }
        let header = header(records);
        slot.copy_from_slice(&header);
        self.run.largest_block = self.run.largest_block.max(records.len() as u32);
        let with_block = self.written.checksum ^ u64::from_le_bytes(header);
        self.written.checksum = digest_share(0, with_block);
        if self.buffer.len() >= WRITE_BYTES {
            self.write(self.buffer.len())?;
        }
        self.block_start = self.buffer.len();
        self.buffer.extend([0; HEADER]);
        Ok(())
    }

    /// Where the open block will lie in the file.
    fn position(&self) -> u64 {
        self.written.bytes + self.block_start as u64
    }

    /// Writes the buffer's first `length` bytes, and drops the rest.
    fn write(&mut self, length: usize) -> Result<()> {
        (&*self.file)
            .write_all(&self.buffer[..length])
            .map_err(scratch)?;
        self.written.bytes += length as u64;
        self.buffer.clear();
        Ok(())
    }

    pub fn end_part(&mut self) -> Result<()> {
        self.end_block()?;
        self.run.offsets.push(self.position());
        self.written.checksum = digest_share(1, self.written.checksum);
        Ok(())
    }

    /// The length of the largest block in the run that is being written.
    pub fn largest_block(&self) -> u32 {
        self.run.largest_block
    }

    pub fn end_run(&mut self) {
        let next = run_at(self.position());
        let finished = std::mem::replace(&mut self.run, next);
        self.written.runs.push(finished);
    }

    pub fn finish(mut self) -> Result<MapFile> {
        self.write(self.block_start)?;
        Ok(self.written)
    }
}

/// The file that holds a segment.
#[derive(Clone)]
pub(crate) enum SegmentFile {
    Open(Rc<File>),
    /// It is opened only when a merge gets to it, since a reduce may have more than it can open.
    Path(PathBuf),
}

/// One run's records for one part.
pub(crate) struct Segment {
    pub place: SegmentFile,
    pub range: protocol::Segment,
    /// Whom to blame if it cannot be read.
    pub output: MapOutput,
}

impl Segment {
    /// The runs of a file that has one part.
    pub fn all(file: &Rc<File>, runs: &[RunIndex], output: &MapOutput) -> Vec<Self> {
        runs.iter()
            .filter_map(|run| run.segment(0))
            .map(|range| Self {
                place: SegmentFile::Open(file.clone()),
                range,
                output: output.clone(),
            })
            .collect()
    }

    pub fn open(self) -> Result<BlockReader> {
        let file = match &self.place {
            SegmentFile::Open(file) => file.clone(),
            SegmentFile::Path(path) => {
                Rc::new(File::open(path).map_err(|error| self.unreadable(error))?)
            }
        };
        let mut header = [0; HEADER];
        file.read_exact_at(&mut header, self.range.offset)
            .map_err(|error| self.unreadable(error))?;
        Ok(BlockReader {
            file,
            next: self.range.offset,
            header,
            segment: self,
        })
    }

    fn unreadable(&self, error: io::Error) -> Error {
        if mapreduce_process::is_shortage(&error) {
            // The file is sound, so running its map again would not help.
            let message = format!("cannot read the output of map {}: {error}", self.output.map);
            return TaskError::new(Fault::Transient, message).into();
        }
        self.damaged(error)
    }

    fn damaged(&self, why: impl std::fmt::Display) -> Error {
        let message = format!("the output of map {} is damaged: {why}", self.output.map);
        TaskError::new(Fault::BadShuffle(self.output.clone().into()), message).into()
    }
}

/// Reads a segment's blocks. One system call gets a block together with the next one's header.
pub(crate) struct BlockReader {
    file: Rc<File>,
    segment: Segment,
    /// The offset of the block that `header` begins.
    next: u64,
    header: [u8; HEADER],
}

impl BlockReader {
    /// The length of the block that [`Self::read`] would get.
    pub fn next_length(&self) -> usize {
        block_length(&self.header)
    }

    /// Passes over the blocks before the one that holds this byte of the segment, and reads only
    /// their headers. Returns where in the segment that block begins.
    pub fn skip_to(&mut self, offset: u64) -> Result<u64> {
        let start = self.segment.range.offset;
        loop {
            let following = self.next + (HEADER + self.next_length()) as u64;
            if following > start + offset {
                return Ok(self.next - start);
            }
            self.next = following;
            self.file
                .read_exact_at(&mut self.header, following)
                .map_err(|error| self.segment.unreadable(error))?;
        }
    }

    /// Fills the front of `buffer` with the next block's records.
    /// Returns their length, or 0 at the segment's end.
    pub fn read(&mut self, buffer: &mut Vec<u8>) -> Result<usize> {
        let range = self.segment.range;
        let left = (range.offset + range.length - self.next) as usize;
        if left == 0 {
            return Ok(0);
        }
        let length = self.next_length();
        let largest = range.largest_block as usize;
        if length == 0 || length > largest || length + HEADER > left {
            return Err(self.segment.damaged("a block has an impossible length"));
        }
        if buffer.len() < length + PADDING {
            // One allocation serves all of the segment's blocks.
            buffer.reserve_exact(largest.min(left) + PADDING - buffer.len());
            buffer.resize(length + PADDING, 0);
        }

        // No header follows the last block.
        let wanted = (length + HEADER).min(left - HEADER);
        self.file
            .read_exact_at(&mut buffer[..wanted], self.next + HEADER as u64)
            .map_err(|error| self.segment.unreadable(error))?;
        if header(&buffer[..length]) != self.header {
            return Err(self.segment.damaged("a block fails its checksum"));
        }
        self.header
            .copy_from_slice(&buffer[length..length + HEADER]);
        self.next += (HEADER + length) as u64;
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rustix::io::Errno;

    #[test]
    fn a_shortage_of_descriptors_or_memory_is_not_damage() {
        let segment = Segment {
            place: SegmentFile::Path("output".into()),
            range: protocol::Segment::default(),
            output: MapOutput::default(),
        };
        let fault = |errno: Errno| crate::error::classify(&segment.unreadable(errno.into())).fault;
        for errno in [Errno::MFILE, Errno::NFILE, Errno::NOMEM] {
            assert_eq!(fault(errno), Fault::Transient);
        }
        for errno in [Errno::NOENT, Errno::IO] {
            assert!(matches!(fault(errno), Fault::BadShuffle(_)));
        }
    }
}
