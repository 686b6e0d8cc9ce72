//! The file that holds a map's runs: for each run and part, blocks of records.
//!
//! A block is its length and its CRC-32, each four bytes with the lowest first, and then whole records.

use mapreduce_protocol::{self as protocol, Fault, MapOutput, RunIndex, TaskError, digest_share};
use std::io::{self, Write};
use std::{fs::File, os::unix::fs::FileExt, path::PathBuf, rc::Rc};

use crate::{Result, error::scratch};

/// Small, so that the blocks of a merge of hundreds of runs stay in the processor's cache.
const BLOCK: usize = 32 << 10;
const WRITE: usize = 256 << 10;
pub(crate) const HEADER: usize = 8;

pub(crate) fn header(block: &[u8]) -> [u8; HEADER] {
    (block.len() as u64 | u64::from(crc32fast::hash(block)) << 32).to_le_bytes()
}

pub(crate) fn block_length(header: &[u8; HEADER]) -> usize {
    u64::from_le_bytes(*header) as u32 as usize
}

/// A finished [`RunWriter`].
pub(crate) struct MapFile {
    pub runs: Vec<RunIndex>,
    pub checksum: u64,
    pub bytes: u64,
}

pub(crate) struct RunWriter {
    file: Rc<File>,
    buffer: Vec<u8>,
    /// Where the open block's header lies in `buffer`.
    block: usize,
    run: RunIndex,
    done: MapFile,
}

impl RunWriter {
    pub fn new(file: Rc<File>) -> Self {
        let run = RunIndex {
            offsets: vec![0],
            largest_block: 0,
        };
        Self {
            file,
            buffer: vec![0; HEADER],
            block: 0,
            run,
            done: MapFile {
                runs: Vec::new(),
                checksum: 0,
                bytes: 0,
            },
        }
    }

    /// Adds an encoded record.
    #[inline(always)]
    pub fn push(&mut self, record: &[u8]) -> Result<()> {
        self.buffer.extend_from_slice(record);
        if self.buffer.len() - self.block >= BLOCK {
            self.end_block()
        } else {
            Ok(())
        }
    }

    fn end_block(&mut self) -> Result<()> {
        let (slot, records) = self.buffer[self.block..].split_at_mut(HEADER);
        if records.is_empty() {
            return Ok(());
        }
        let header = header(records);
        slot.copy_from_slice(&header);
        self.run.largest_block = self.run.largest_block.max(records.len() as u32);
        self.done.checksum = digest_share(0, self.done.checksum ^ u64::from_le_bytes(header));
        if self.buffer.len() >= WRITE {
            self.write(self.buffer.len())?;
        }
        self.block = self.buffer.len();
        self.buffer.extend([0; HEADER]);
        Ok(())
    }

    fn write(&mut self, length: usize) -> Result<()> {
        (&*self.file)
            .write_all(&self.buffer[..length])
            .map_err(scratch)?;
        self.done.bytes += length as u64;
        self.buffer.clear();
        Ok(())
    }

    pub fn end_part(&mut self) -> Result<()> {
        self.end_block()?;
        self.run.offsets.push(self.done.bytes + self.block as u64);
        self.done.checksum = digest_share(1, self.done.checksum);
        Ok(())
    }

    /// The length of the largest block in the run that is being written.
    pub fn largest_block(&self) -> u32 {
        self.run.largest_block
    }

    pub fn end_run(&mut self) {
        let next = RunIndex {
            offsets: vec![self.done.bytes + self.block as u64],
            largest_block: 0,
        };
        self.done.runs.push(std::mem::replace(&mut self.run, next));
    }

    pub fn finish(mut self) -> Result<MapFile> {
        self.write(self.block)?;
        Ok(self.done)
    }
}

/// A file that is opened only when a merge gets to it, since a reduce may have more than it can open.
#[derive(Clone)]
pub(crate) enum SegmentFile {
    Open(Rc<File>),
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

    pub fn open(self) -> Result<Blocks> {
        let file = match &self.place {
            SegmentFile::Open(file) => file.clone(),
            SegmentFile::Path(path) => {
                Rc::new(File::open(path).map_err(|error| self.unreadable(error))?)
            }
        };
        let mut blocks = Blocks {
            file,
            next: self.range.offset,
            header: [0; HEADER],
            segment: self,
        };
        blocks
            .file
            .read_exact_at(&mut blocks.header, blocks.next)
            .map_err(|error| blocks.segment.unreadable(error))?;
        Ok(blocks)
    }

    fn unreadable(&self, error: io::Error) -> crate::Error {
        if mapreduce_process::is_shortage(&error) {
            // The file is sound, so running its map again would not help.
            let message = format!("cannot read the output of map {}: {error}", self.output.map);
            return TaskError::new(Fault::Transient, message).into();
        }
        self.damaged(error)
    }

    fn damaged(&self, why: impl std::fmt::Display) -> crate::Error {
        let error = TaskError::new(
            Fault::BadShuffle,
            format!("the output of map {} is damaged: {why}", self.output.map),
        );
        TaskError {
            bad_map: Some(self.output.clone().into()),
            ..error
        }
        .into()
    }
}

/// Reads a segment's blocks, each with the header of the next, in one call.
pub(crate) struct Blocks {
    file: Rc<File>,
    segment: Segment,
    /// The offset of the block that `header` begins.
    next: u64,
    header: [u8; HEADER],
}

impl Blocks {
    /// Fills the front of `buffer` with the next block's records and returns their length, or 0 at the end.
    pub fn read(&mut self, buffer: &mut Vec<u8>) -> Result<usize> {
        let left = (self.segment.range.offset + self.segment.range.length - self.next) as usize;
        if left == 0 {
            return Ok(0);
        }
        let length = block_length(&self.header);
        if length == 0
            || length > self.segment.range.largest_block as usize
            || length + HEADER > left
        {
            return Err(self.segment.damaged("a block has an impossible length"));
        }
        let wanted = (length + HEADER).min(left - HEADER);
        if buffer.len() < length + 16 {
            buffer.reserve_exact(
                (self.segment.range.largest_block as usize).min(left) + 16 - buffer.len(),
            );
            buffer.resize(length + 16, 0);
        }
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
        let fault =
            |errno: Errno| crate::error::classify(&segment.unreadable(errno.into())).fault();
        for errno in [Errno::MFILE, Errno::NFILE, Errno::NOMEM] {
            assert_eq!(fault(errno), Fault::Transient);
        }
        for errno in [Errno::NOENT, Errno::IO] {
            assert_eq!(fault(errno), Fault::BadShuffle);
        }
    }
}
