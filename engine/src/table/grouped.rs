//! The map of a step whose `reduce` gets groups of rows.

use arrow_array::RecordBatch;
use mapreduce_rows::grouped::GroupedRows;

use crate::api::emitter::Emitter;
use crate::api::programs::Map;
use crate::error::{Result, permanent};
use crate::keys::wrap_row;
use crate::record::Record;

/// Emits each row under its sort key, wrapped as the record that the reducer will get.
pub(crate) struct GroupedMap(pub GroupedRows);

impl Map for GroupedMap {
    fn map(&mut self, _: Record, _: &mut Emitter) -> Result<()> {
        unreachable!("records are decoded into rows before they get here")
    }

    fn map_rows(&mut self, rows: &RecordBatch, out: &mut Emitter) -> Result<()> {
        let mut wrapped = Vec::new();
        let mapped = self.0.map(rows, |row| {
            wrapped.clear();
            wrap_row(row.group_name, row.json, row.group_length, &mut wrapped);
            out.emit(row.sort_key, wrapped.as_slice());
        });
        mapped.map_err(permanent)
    }
}
