//! The files of one folder: each takes rows until it reaches `partSize`.

use anyhow::ensure;
use arrow_array::RecordBatch;
use std::io::Write;
use std::sync::Arc;

use super::layout::{Encoding, Layout, public_schema};
use super::parquet::{Audience, ParquetFile};
use super::rebatch::Rebatcher;
use super::{csv, json};
use crate::column;
use crate::error::Result;
use crate::flow::BATCH_BYTES;

/// A file of `partSize` takes at least about this many batches, so it overshoots only a little.
const BATCHES_IN_FILE: u64 = 16;

/// Where a task's files go. Only one is open at a time.
pub trait Files {
    /// A file that is being written.
    type File: Write + Send;

    /// Starts the next file of a folder. Its name ends in a slash, unless it is the output itself.
    fn begin(&mut self, folder: &str) -> Result<Self::File>;

    /// How many bytes have been stored so far, after compression.
    fn size(file: &Self::File) -> u64;

    /// Ends a file.
    fn end(&mut self, file: Self::File) -> Result<()>;
}

pub struct Series<F: Files> {
    rebatcher: Rebatcher,
    current: Current<F>,
}

impl<F: Files> Series<F> {
    pub fn new(layout: &Layout, folder: String) -> Self {
        let share = layout.part_size.unwrap_or(u64::MAX) / BATCHES_IN_FILE;
        Self {
            rebatcher: Rebatcher::new(share.min(BATCH_BYTES as u64) as usize),
            current: Current {
                folder,
                encoding: layout.encoding,
                limit: layout.part_size,
                open: None,
                text: Vec::new(),
            },
        }
    }

    pub fn push(&mut self, batch: &RecordBatch, files: &mut F) -> Result<()> {
        let write = &mut |batch| self.current.write(&batch, files);
        self.rebatcher.push(batch, write)
    }

    /// Ends the last file. There is none if there were no rows.
    pub fn finish(mut self, files: &mut F) -> Result<()> {
        let write = &mut |batch| self.current.write(&batch, files);
        self.rebatcher.flush(write)?;
        self.current.end(files)
    }

    /// Writes a file with the output's columns and no rows.
    pub fn write_empty(layout: &Layout, files: &mut F) -> Result<()> {
        let mut current = Self::new(layout, String::new()).current;
        let mut schema = layout.schema().clone();
        if schema.fields().is_empty() && matches!(layout.encoding, Encoding::Parquet(_)) {
            schema = Arc::new(arrow_schema::Schema::new(vec![column::unknown()]));
        }
        let no_rows = RecordBatch::new_empty(schema);
        current.open = Some(current.begin(&no_rows, files)?);
        current.end(files)
    }
}

/// The file that takes the next rows. It is begun only when they come.
struct Current<F: Files> {
    folder: String,
    encoding: Encoding,
    limit: Option<u64>,
    open: Option<Open<F::File>>,
    /// Room for the text of a batch.
    text: Vec<u8>,
}

enum Open<W: Write + Send> {
    Text(W),
    Parquet(Box<ParquetFile<W>>),
}

impl<F: Files> Current<F> {
    fn write(&mut self, batch: &RecordBatch, files: &mut F) -> Result<()> {
        ensure!(
            batch.num_columns() > 0 || self.encoding == Encoding::JsonLines,
            "the rows have no column to write to a file; those of output.partitionBy name folders"
        );
        let open = match self.open.take() {
            Some(open) => open,
            None => self.begin(batch, files)?,
        };
        let is_full = match self.open.insert(open) {
            Open::Parquet(file) => file.write(batch, self.limit)?,
            Open::Text(file) => {
                self.text.clear();
                if self.encoding == Encoding::Csv {
                    csv::write_rows(batch, &mut self.text)?;
                } else {
                    json::write_lines(batch, &mut self.text)?;
                }
                file.write_all(&self.text)?;
                self.limit.is_some_and(|limit| F::size(file) >= limit)
            }
        };
        if is_full {
            self.end(files)?;
        }
        Ok(())
    }

    fn begin(&self, first: &RecordBatch, files: &mut F) -> Result<Open<F::File>> {
        let mut file = files.begin(&self.folder)?;
        match self.encoding {
            Encoding::JsonLines => Ok(Open::Text(file)),
            Encoding::Csv => {
                let mut header = Vec::new();
                csv::write_header(first.schema_ref(), &mut header);
                file.write_all(&header)?;
                Ok(Open::Text(file))
            }
            Encoding::Parquet(audience) => {
                let schema = match audience {
                    Audience::NextStage => first.schema(),
                    Audience::Users => Arc::new(public_schema(first.schema_ref())),
                };
                let file = ParquetFile::new(file, schema, first, audience)?;
                Ok(Open::Parquet(Box::new(file)))
            }
        }
    }

    fn end(&mut self, files: &mut F) -> Result<()> {
        match self.open.take() {
            None => Ok(()),
            Some(Open::Text(file)) => files.end(file),
            Some(Open::Parquet(file)) => files.end(file.finish()?),
        }
    }
}
