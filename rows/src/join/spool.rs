//! Temporary files that are written once and read many times.

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow_ipc::{reader::StreamReader, writer::StreamWriter};
use arrow_schema::{Field, Schema};
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use crate::error::Result;
use crate::flow::Resources;

pub(super) const BUFFER_BYTES: usize = 64 << 10;

/// Some bytes of a file. Its readers do not disturb each other, nor a writer.
struct FileRange<'a> {
    file: &'a File,
    unread: Range<u64>,
}

impl Read for FileRange<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = (self.unread.end - self.unread.start).min(buffer.len() as u64);
        let buffer = &mut buffer[..wanted as usize];
        let length = self.file.read_at(buffer, self.unread.start)?;
        self.unread.start += length as u64;
        Ok(length)
    }
}

/// Strings of bytes, each after its length.
pub(super) struct RowSpool {
    writer: BufWriter<File>,
    length: u64,
}

impl RowSpool {
    pub fn new(resources: &Resources) -> Result<Self> {
        Ok(Self {
            writer: BufWriter::with_capacity(BUFFER_BYTES, (resources.temporary)()?),
            length: 0,
        })
    }

    pub fn push(&mut self, row: &[u8]) -> Result<()> {
        let header = u32::try_from(row.len())?.to_le_bytes();
        self.writer.write_all(&header)?;
        self.writer.write_all(row)?;
        self.length += (header.len() + row.len()) as u64;
        Ok(())
    }

    /// Makes the rows so far readable, and returns where they end.
    pub fn flush(&mut self) -> Result<u64> {
        self.writer.flush()?;
        Ok(self.length)
    }

    /// Reads the rows between two results of [`Self::flush`].
    pub fn read(&self, unread: Range<u64>, buffer_bytes: usize) -> RowReader<'_> {
        let file = self.writer.get_ref();
        RowReader {
            bytes: BufReader::with_capacity(buffer_bytes, FileRange { file, unread }),
            current: Vec::new(),
        }
    }

    pub fn read_all(&mut self) -> Result<RowReader<'_>> {
        let end = self.flush()?;
        Ok(self.read(0..end, BUFFER_BYTES))
    }
}

pub(super) struct RowReader<'a> {
    bytes: BufReader<FileRange<'a>>,
    current: Vec<u8>,
}

impl RowReader<'_> {
    /// Moves to the next row. False if there is none.
    pub fn advance(&mut self) -> Result<bool> {
        if self.bytes.fill_buf()?.is_empty() {
            return Ok(false);
        }
        let mut header = [0; size_of::<u32>()];
        self.bytes.read_exact(&mut header)?;
        self.current.resize(u32::from_le_bytes(header) as usize, 0);
        self.bytes.read_exact(&mut self.current)?;
        Ok(true)
    }

    pub fn current(&self) -> &[u8] {
        &self.current
    }
}

/// A batch of columns whose names do not matter.
pub(super) fn unnamed(columns: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    let field_of = |column: &ArrayRef| Field::new("", column.data_type().clone(), true);
    let schema = Schema::new(columns.iter().map(field_of).collect::<Vec<_>>());
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    let batch = RecordBatch::try_new_with_options(Arc::new(schema), columns, &options)?;
    Ok(batch)
}

/// Batches of one schema, on their way to a [`BatchFile`].
#[derive(Default)]
pub(super) struct BatchSpool {
    /// Made for the first batch.
    writer: Option<StreamWriter<BufWriter<File>>>,
}

impl BatchSpool {
    pub fn is_empty(&self) -> bool {
        self.writer.is_none()
    }

    pub fn push(&mut self, batch: &RecordBatch, resources: &Resources) -> Result<()> {
        let writer = match &mut self.writer {
            Some(writer) => writer,
            None => {
                let file = BufWriter::with_capacity(BUFFER_BYTES, (resources.temporary)()?);
                let writer = StreamWriter::try_new(file, batch.schema_ref())?;
                self.writer.insert(writer)
            }
        };
        Ok(writer.write(batch)?)
    }

    /// None if there was no batch.
    pub fn finish(self) -> Result<Option<BatchFile>> {
        let Some(writer) = self.writer else {
            return Ok(None);
        };
        let file = writer.into_inner()?.into_inner()?;
        Ok(Some(BatchFile(file)))
    }
}

pub(super) struct BatchFile(File);

impl BatchFile {
    pub fn read(&self) -> Result<impl Iterator<Item = Result<RecordBatch>>> {
        let whole = FileRange {
            file: &self.0,
            unread: 0..u64::MAX,
        };
        let reader = StreamReader::try_new(BufReader::with_capacity(BUFFER_BYTES, whole), None)?;
        Ok(reader.map(|batch| Ok(batch?)))
    }
}
