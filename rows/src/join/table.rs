//! Rows of the build side in memory, with their index.

use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_select::concat::concat;

use super::index::{INDEX_BYTES_PER_ROW, Index, NO_ROW};
use super::pairs::{Pairs, Payload};
use crate::error::Result;

/// Keeps row numbers, and the offsets in a column of text, within 32 bits.
const MOST_BYTES: usize = 1 << 30;

/// The batches that will make a [`Table`]. Each has its rows' keys, and then their payload.
#[derive(Default)]
pub(super) struct Chunk {
    pub batches: Vec<RecordBatch>,
    column_bytes: Vec<usize>,
    rows: usize,
}

impl Chunk {
    pub fn push(&mut self, batch: RecordBatch) -> Result<()> {
        self.column_bytes.resize(batch.num_columns(), 0);
        for (bytes, column) in self.column_bytes.iter_mut().zip(batch.columns()) {
            *bytes += column.to_data().get_slice_memory_size()?;
        }
        self.rows += batch.num_rows();
        self.batches.push(batch);
        Ok(())
    }

    /// Whether making its table would take more than `memory`.
    pub fn exceeds(&self, memory: usize) -> bool {
        // One column at a time is copied, and the index is made after that.
        let index = self.rows * INDEX_BYTES_PER_ROW;
        let beside = self.column_bytes.iter().copied().fold(index, usize::max);
        self.column_bytes.iter().sum::<usize>() + beside > memory.min(MOST_BYTES)
    }

    /// It must have a batch, though that may be empty. With `null_row`, the payload gains a last
    /// row of nulls.
    pub fn into_table(self, null_row: bool) -> Result<Table> {
        let mut pieces = vec![Vec::new(); self.column_bytes.len()];
        for batch in self.batches {
            for (pieces, column) in pieces.iter_mut().zip(batch.columns()) {
                pieces.push(column.clone());
            }
        }
        let keys = concatenated(pieces.remove(0))?;
        let mut columns = Vec::new();
        for mut pieces in pieces {
            if null_row {
                pieces.push(arrow_array::new_null_array(pieces[0].data_type(), 1));
            }
            columns.push(concatenated(pieces)?);
        }
        Ok(Table {
            payload: Payload::measured(columns),
            index: Index::new(&keys),
            null_row: if null_row { keys.len() as u32 } else { NO_ROW },
        })
    }
}

fn concatenated(pieces: Vec<ArrayRef>) -> Result<ArrayRef> {
    let pieces: Vec<&dyn Array> = pieces.iter().map(AsRef::as_ref).collect();
    Ok(concat(&pieces)?)
}

pub(super) struct Table {
    pub index: Index,
    pub payload: Payload,
    /// What a probe row with no match is paired with, or [`NO_ROW`].
    null_row: u32,
}

impl Table {
    /// Pairs each of the probe side's keys with its rows, and passes on a batch of pairs at a time.
    pub fn pair(&self, keys: &ArrayRef, mut out: impl FnMut(Pairs) -> Result<()>) -> Result<()> {
        let first_rows = self.index.find(keys);
        if !self.index.has_repeated_keys() && !first_rows.contains(&NO_ROW) {
            return out(Pairs {
                probe_rows: (0..first_rows.len() as u32).collect(),
                build_rows: first_rows,
            });
        }
        let mut pairs = Pairs::new();
        for (probe_row, first_row) in (0..).zip(first_rows) {
            let mut build_row = match first_row {
                NO_ROW => self.null_row,
                row => row,
            };
            while build_row != NO_ROW {
                if pairs.is_full() {
                    out(std::mem::replace(&mut pairs, Pairs::new()))?;
                }
                pairs.probe_rows.push(probe_row);
                pairs.build_rows.push(build_row);
                build_row = self.index.next(build_row);
            }
        }
        out(pairs)
    }
}
