//! The map of a stage whose Python reducer gets groups of rows.

use anyhow::Result;
use arrow_array::RecordBatch;
use mapreduce::embedding::wrap_row;
use mapreduce::{Emitter, Map, Record};
use mapreduce_rows::grouped::GroupedRows;

use super::cells::{Cells, Members};
use super::equal::in_one_form;
use crate::packed::value::Container;

/// Emits each row under its sort key. The reducer gets the packed group as key, and the packed row
/// as value.
pub struct GroupMap(pub GroupedRows);

impl Map for GroupMap {
    fn map(&mut self, _: Record, _: &mut Emitter) -> Result<()> {
        unreachable!("records are decoded into rows before they get here")
    }

    fn map_rows(&mut self, rows: &RecordBatch, out: &mut Emitter) -> Result<()> {
        let keys = self.0.keys(rows, in_one_form)?;
        let group_columns = keys.group.iter();
        let group_columns = group_columns.map(|(field, column)| Cells::new(field, column));
        let group_columns: Vec<_> = group_columns.collect::<Result<_>>()?;
        let members = Members::of(rows)?;
        let mut group = Vec::new();
        let mut packed = Vec::new();
        let mut wrapped = Vec::new();
        for (row, sort_key) in keys.sort_keys.iter().enumerate() {
            group.clear();
            pack_group(&group_columns, row, &mut group)?;
            packed.clear();
            members.pack(row, &mut packed)?;
            wrapped.clear();
            wrap_row(&group, &packed, keys.group_length(sort_key), &mut wrapped);
            out.emit(sort_key, wrapped.as_slice());
        }
        Ok(())
    }
}

/// One column gives a plain key, and any other number a tuple.
fn pack_group(columns: &[Cells], row: usize, out: &mut Vec<u8>) -> Result<()> {
    if let [only] = columns {
        return only.pack(row, out);
    }
    Container::Tuple.write(out, |out| {
        for column in columns {
            column.pack(row, out)?;
        }
        Ok(())
    })
}
