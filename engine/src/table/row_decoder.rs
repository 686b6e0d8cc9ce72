//! What differs between the kinds of records that are read as rows.

use arrow_array::RecordBatch;

use crate::error::Result;
use crate::record::Record;

/// Gathers records into batches of their input's `file_schema`.
pub trait RowDecoder {
    /// Reads the next record.
    fn push(&mut self, record: Record) -> Result<Pushed>;

    /// The rows that were gathered since the last call. There may be none.
    fn take(&mut self) -> Result<RecordBatch>;
}

/// What a [`RowDecoder`] says after a record.
pub enum Pushed {
    /// Its batch has room for more.
    HasRoom,
    /// It is time to take its batch.
    Full,
    /// The record was a whole batch, which comes after the rows gathered so far.
    Batch(RecordBatch),
}
