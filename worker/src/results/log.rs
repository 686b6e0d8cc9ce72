//! The file that carries results across a restart of the worker.
//!
//! Each record is its length in four bytes, and then a [`Record`].

use mapreduce_protocol::{Outcome, Segment, wire};
use serde::{Deserialize, Serialize};
use std::io::{self, BufReader, Read};
use std::{fs::File, os::unix::fs::FileExt, path::Path};

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    pub outcome: Outcome,
    /// The segments in a map's output file, each with its part.
    pub segments: Vec<(u32, Segment)>,
}

pub(super) struct ResultLog {
    file: File,
    /// Where the last whole record ends.
    length: u64,
}

impl ResultLog {
    /// Hands each record that is there to `replay`.
    pub fn open(path: &Path, mut replay: impl FnMut(Record)) -> io::Result<Self> {
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(false);
        let file = options.open(path)?;
        let mut reader = BufReader::new(&file);
        let mut length = 0;
        while let Some((record, bytes)) = read_record(&mut reader) {
            replay(record);
            length += bytes;
        }
        file.set_len(length)?;
        Ok(Self { file, length })
    }

    /// If this fails, a restart only costs running the task again.
    pub fn append(&mut self, record: &Record) {
        let encoded = wire::encode_compact(record);
        let framed = [&(encoded.len() as u32).to_le_bytes(), &encoded[..]].concat();
        if self.file.write_all_at(&framed, self.length).is_ok() {
            self.length += framed.len() as u64;
        }
    }

    pub fn clear(&mut self) {
        if self.file.set_len(0).is_ok() {
            self.length = 0;
        }
    }
}

/// The next record and its size in the file. One that was cut short ends the log.
fn read_record(reader: &mut impl Read) -> Option<(Record, u64)> {
    let mut header = [0; size_of::<u32>()];
    reader.read_exact(&mut header).ok()?;
    let mut encoded = Vec::new();
    let mut body = reader.take(u32::from_le_bytes(header).into());
    body.read_to_end(&mut encoded).ok()?;
    let record = wire::decode(&encoded).ok()?;
    Some((record, (header.len() + encoded.len()) as u64))
}
