//! Reads one part of a pack. All calls block.

use bytes::Bytes;
use mapreduce_job::S3;
use mapreduce_protocol::{FileRange, InputFile, Pack};
use mapreduce_storage::{Error, Kind, Result, Stores, input};
use std::collections::{HashMap, VecDeque};
use std::{io::Read, ops::Range};

use super::format::{ROW_BYTES, Row, decode_list};
use crate::results::Located;

/// The most that one request reads, but for a longer list of segments.
const PIECE_BYTES: u64 = 1 << 20;

/// A pack, with all that it takes to read it.
#[derive(Clone)]
pub(crate) struct PackFile {
    pub pack: Pack,
    pub parts: u32,
    pub settings: Option<S3>,
}

/// The bytes of some segments of a pack, back to back.
pub(crate) struct StoredPart {
    file: PackFile,
    unread: VecDeque<Range<u64>>,
    /// What was read last, and its offset in the pack.
    piece: Vec<u8>,
    piece_start: u64,
}

impl PackFile {
    /// A part's segments in some of the members, in the pack's order, and then their bytes.
    /// Each segment's `output` is its place among `members`.
    pub fn open_part(&self, part: u32, members: &[u32]) -> Result<(Vec<Located>, StoredPart)> {
        let row = self.read_row(part)?;
        let first_end = (row.start + PIECE_BYTES).clamp(row.list_end, row.end);
        let piece = self.read(row.start..first_end)?;
        let list = &piece[..(row.list_end - row.start) as usize];
        let listed = decode_list(list, &row).ok_or_else(|| self.damaged())?;

        // Two maps with the same input may share one member.
        let mut places = HashMap::<u32, Vec<u32>>::new();
        for (place, member) in (0..).zip(members) {
            places.entry(*member).or_default().push(place);
        }
        let mut segments = Vec::new();
        let mut unread = VecDeque::new();
        for Located { output, segment } in listed {
            for &output in places.get(&output).into_iter().flatten() {
                segments.push(Located { output, segment });
                unread.push_back(segment.offset..segment.offset + segment.length);
            }
        }
        let bytes = StoredPart {
            file: self.clone(),
            unread,
            piece,
            piece_start: row.start,
        };
        Ok((segments, bytes))
    }

    /// The pack's bytes from `range.start` on. The reader ends at `range.end`.
    pub fn reader(&self, range: Range<u64>) -> Result<Box<dyn Read + Send>> {
        // A store reads ahead as far as the size that it is told.
        let file = FileRange::whole(InputFile {
            url: self.pack.url.clone(),
            version: String::new(),
            size: range.end,
            table_folders: None,
        });
        let settings = self.settings.as_ref();
        input::read(Stores::of_process(), &file, range.start, settings)
    }

    fn read_row(&self, part: u32) -> Result<Row> {
        let from_end = u64::from(self.parts - part) * ROW_BYTES;
        let start = self.pack.size.checked_sub(from_end);
        let start = start.ok_or_else(|| self.damaged())?;
        let bytes = self.read(start..start + ROW_BYTES)?;
        Row::decode(&bytes, self.pack.seal, part).ok_or_else(|| self.damaged())
    }

    fn read(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        if !bytes.is_empty() {
            let read = self.reader(range)?.read_exact(&mut bytes);
            read.map_err(Error::at(&self.pack.url))?;
        }
        Ok(bytes)
    }

    fn damaged(&self) -> Error {
        Error::new(Kind::Invalid, format!("{} is damaged", self.pack.url))
    }
}

impl StoredPart {
    pub fn is_done(&self) -> bool {
        self.unread.is_empty()
    }

    pub fn read_chunk(&mut self) -> Result<Bytes> {
        if let (Some(first), Some(last)) = (self.unread.front(), self.unread.back())
            && !self.piece_range().contains(&first.start)
        {
            let end = last.end.min(first.start + PIECE_BYTES);
            self.piece = self.file.read(first.start..end)?;
            self.piece_start = first.start;
        }
        let piece = self.piece_range();
        let mut chunk = Vec::with_capacity(self.piece.len());
        while let Some(range) = self.unread.front_mut()
            && piece.contains(&range.start)
        {
            let end = range.end.min(piece.end);
            let from = (range.start - piece.start) as usize;
            chunk.extend_from_slice(&self.piece[from..(end - piece.start) as usize]);
            range.start = end;
            if range.is_empty() {
                self.unread.pop_front();
            }
        }
        Ok(chunk.into())
    }

    fn piece_range(&self) -> Range<u64> {
        self.piece_start..self.piece_start + self.piece.len() as u64
    }
}
