//! Gathers JSON rows into batches.

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::SchemaRef;
use mapreduce_job::table::{ColumnType, Selection};

use super::columns::{Columns, Shared};
use super::cursor::{Cursor, check_row};
use super::needs::Needs;
use super::pairs::{VALUE, has_text_values};
use crate::error::{Error, Result};
use crate::flow::{BATCH_BYTES, BATCH_ROWS};

/// About what a cell takes, also a null one.
const CELL_BYTES: usize = 8;

/// Gathers JSON rows into batches of a schema.
pub struct Decoder {
    schema: SchemaRef,
    columns: Columns,
    shared: Shared,
    /// The cells of a row, outside lists.
    width: usize,
    rows: usize,
    /// The bytes of those rows' text.
    bytes: usize,
}

impl Decoder {
    /// `file_schema` must have been inferred for the same selection.
    pub fn new(file_schema: SchemaRef, selection: &Selection) -> Result<Self> {
        let needs = Needs::new(selection);
        let columns = Columns::new(String::new(), file_schema.fields(), needs.row, &needs)?;
        Ok(Self {
            schema: file_schema,
            width: columns.width(),
            columns,
            shared: Shared {
                needs,
                cells: 0,
                text: Vec::new(),
            },
            rows: 0,
            bytes: 0,
        })
    }

    /// For the rows of [`pair_as_object`](super::pair_as_object). Where their values are text, one
    /// that looks like a number is text too.
    pub fn for_pairs(file_schema: SchemaRef, selection: &Selection) -> Result<Self> {
        let mut selection = selection.clone();
        if has_text_values(&file_schema) {
            selection.types.insert(VALUE.to_owned(), ColumnType::Text);
        }
        Self::new(file_schema, &selection)
    }

    /// Adds a row. One that fails leaves no trace, and a blank line is no row.
    ///
    /// The error is [`SchemaOutgrown`](crate::error::SchemaOutgrown) if inference would have given
    /// another schema, had it seen this row.
    #[inline]
    pub fn push(&mut self, object: &[u8]) -> Result<()> {
        if object.trim_ascii_start().is_empty() {
            return Ok(());
        }
        if let Err(error) = self.read(object) {
            return Err(self.reject(object, error));
        }
        self.rows += 1;
        self.bytes += object.len();
        self.shared.cells += self.width;
        Ok(())
    }

    /// Whether it is time for [`Self::take`].
    #[inline]
    pub fn is_full(&self) -> bool {
        self.rows >= BATCH_ROWS || self.bytes.max(self.shared.cells * CELL_BYTES) >= BATCH_BYTES
    }

    /// The rows since the last call.
    pub fn take(&mut self) -> Result<RecordBatch> {
        let rows = std::mem::take(&mut self.rows);
        self.bytes = 0;
        self.shared.cells = 0;
        let columns = self.columns.finish(rows)?;
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        Ok(RecordBatch::try_new_with_options(
            self.schema.clone(),
            columns,
            &options,
        )?)
    }

    #[inline]
    fn read(&mut self, object: &[u8]) -> Result<()> {
        let mut cursor = Cursor::inside(object)?;
        self.columns
            .read(self.rows, &mut cursor, &mut self.shared)?;
        cursor.finish()
    }

    /// Inference ignores text that is no JSON, so such text must not count as a new type here.
    #[cold]
    fn reject(&mut self, object: &[u8], error: Error) -> Error {
        self.columns.truncate(self.rows);
        check_row(object).err().unwrap_or(error)
    }
}
