//! Cuts rows into batches anew, at places that depend only on the rows.
//!
//! Pages, row groups, compressed blocks and files all end where a batch does. So this is what keeps
//! a part's bytes the same for any memory.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_buffer::OffsetBuffer;
use arrow_schema::DataType;
use arrow_select::concat::concat_batches;

use super::cells::{from_zero, range_of};
use crate::error::Result;
use crate::flow::{BATCH_ROWS, RowSink};

/// What a cell counts for, beside the bytes of its text and of its items.
const CELL_BYTES: usize = 8;

/// Gathers rows into batches of a given size.
pub struct Rebatcher {
    batch_rows: usize,
    /// A batch ends with the row that brings it to this many bytes.
    batch_bytes: usize,
    held: Vec<RecordBatch>,
    held_rows: usize,
    held_bytes: usize,
}

impl Rebatcher {
    /// For batches with the usual number of rows.
    pub fn new(batch_bytes: usize) -> Self {
        Self::with_rows(BATCH_ROWS, batch_bytes)
    }

    /// For batches that end at either limit.
    pub fn with_rows(batch_rows: usize, batch_bytes: usize) -> Self {
        Self {
            batch_rows,
            batch_bytes,
            held: Vec::new(),
            held_rows: 0,
            held_bytes: 0,
        }
    }

    /// Takes rows, and passes on each batch that they fill.
    pub fn push(&mut self, batch: &RecordBatch, out: &mut RowSink) -> Result<()> {
        let sizes = row_sizes(batch.columns(), batch.num_rows());
        let mut start = 0;
        for (row, size) in sizes.into_iter().enumerate() {
            self.held_rows += 1;
            self.held_bytes += size;
            if self.held_rows == self.batch_rows || self.held_bytes >= self.batch_bytes {
                self.held.push(batch.slice(start, row + 1 - start));
                start = row + 1;
                self.flush(out)?;
            }
        }
        if start < batch.num_rows() {
            self.held.push(batch.slice(start, batch.num_rows() - start));
        }
        Ok(())
    }

    /// Passes on the rows that are held.
    pub fn flush(&mut self, out: &mut RowSink) -> Result<()> {
        let batch = match self.held.as_slice() {
            [] => return Ok(()),
            [only] => only.clone(),
            [first, ..] => concat_batches(first.schema_ref(), &self.held)?,
        };
        *self = Self::with_rows(self.batch_rows, self.batch_bytes);
        out(batch)
    }
}

pub(crate) fn row_sizes(columns: &[ArrayRef], rows: usize) -> Vec<usize> {
    let mut sizes = vec![CELL_BYTES * columns.len(); rows];
    for column in columns {
        add_contents(column, &mut sizes);
    }
    sizes
}

fn add_contents(array: &ArrayRef, sizes: &mut [usize]) {
    match array.data_type() {
        DataType::Utf8 => add(array, array.as_string::<i32>().offsets().lengths(), sizes),
        DataType::Binary => add(array, array.as_binary::<i32>().offsets().lengths(), sizes),
        DataType::FixedSizeBinary(width) => add(array, std::iter::repeat(*width as usize), sizes),
        DataType::Struct(_) => {
            let members = row_sizes(array.as_struct().columns(), array.len());
            add(array, members.into_iter(), sizes);
        }
        DataType::List(_) => {
            let lists = array.as_list::<i32>();
            let items = std::slice::from_ref(lists.values());
            add(array, list_sizes(lists.offsets(), items), sizes);
        }
        DataType::Map(..) => {
            let maps = array.as_map();
            let entries = maps.entries().columns();
            add(array, list_sizes(maps.offsets(), entries), sizes);
        }
        DataType::FixedSizeList(_, items) => {
            let size = CELL_BYTES * *items as usize;
            add(array, std::iter::repeat(size), sizes);
        }
        _ => {}
    }
}

fn list_sizes(offsets: &OffsetBuffer<i32>, items: &[ArrayRef]) -> impl Iterator<Item = usize> {
    let (offsets, used) = from_zero(offsets);
    let slice = |column: &ArrayRef| column.slice(used.start, used.len());
    let items: Vec<_> = items.iter().map(slice).collect();
    let item_sizes = row_sizes(&items, used.len());
    (0..offsets.len() - 1).map(move |row| item_sizes[range_of(&offsets, row)].iter().sum())
}

/// What lies hidden behind a null does not count, as it depends on how the array was made.
fn add(array: &ArrayRef, contents: impl Iterator<Item = usize>, sizes: &mut [usize]) {
    let rows = sizes.iter_mut().zip(contents);
    match array.nulls() {
        None => {
            for (size, content) in rows {
                *size += content;
            }
        }
        Some(nulls) => {
            for ((size, content), is_valid) in rows.zip(nulls) {
                *size += content * usize::from(is_valid);
            }
        }
    }
}
