//! Packs a list or an object as one string, which holds the cells of its items or members.
//!
//! Those strings do not sort as their values do. But they are much shorter than the ones of keys,
//! and faster to make.
//!
//! Readers judge by a row's length how much memory it will take once it is decoded. A null object
//! takes one byte here, but room for all of its members there. So each item of a list is padded to
//! its [`Layout::least_bytes`].

use anyhow::Context;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BinaryArray, ListArray, MapArray, StructArray};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType, Field, FieldRef, Fields};
use std::sync::Arc;

use super::cell::{NULL, cell_length, decoder_for, put_integer, put_string, room_for};
use crate::cells::byte_rows::SHORT_STRING;
use crate::cells::layout::{Cells, Converter, Layout, Strings, Values};
use crate::error::Result;

/// How the columns of these fields become cells that are packed.
pub(super) fn layouts_of(fields: &[FieldRef]) -> Result<Vec<Layout>> {
    fields.iter().map(|field| layout_of(field)).collect()
}

fn layout_of(field: &Field) -> Result<Layout> {
    Ok(match field.data_type() {
        DataType::Struct(members) => {
            let objects = Objects {
                members: members.clone(),
                layouts: layouts_of(members)?,
            };
            Layout::converted(field, objects)
        }
        DataType::List(item) | DataType::Map(item, _) => {
            let lists = Lists {
                data_type: field.data_type().clone(),
                item: layout_of(item)?,
            };
            Layout::converted(field, lists)
        }
        _ => Layout::of(field)?,
    })
}

struct Objects {
    members: Fields,
    layouts: Vec<Layout>,
}

impl Converter for Objects {
    fn encode(&self, array: &ArrayRef) -> Result<Strings> {
        pack_rows(&self.layouts, array.as_struct().columns(), array.len(), 0)
    }

    fn decode(&self, packed: &BinaryArray) -> Result<ArrayRef> {
        let null_members = vec![NULL; self.layouts.len()];
        let mut decoder = decoder_for(&self.layouts);
        for object in packed {
            decoder.push(object.unwrap_or(&null_members));
        }
        Ok(Arc::new(StructArray::try_new_with_length(
            self.members.clone(),
            decoder.take()?,
            packed.nulls().cloned(),
            packed.len(),
        )?))
    }
}

/// A map is a list of its entries.
struct Lists {
    data_type: DataType,
    item: Layout,
}

impl Converter for Lists {
    fn encode(&self, array: &ArrayRef) -> Result<Strings> {
        let (offsets, items) = match array.as_map_opt() {
            Some(maps) => (maps.offsets(), maps.entries() as &dyn Array),
            None => {
                let lists = array.as_list::<i32>();
                (lists.offsets(), lists.values().as_ref())
            }
        };
        // A slice of lists keeps the items of the whole.
        let first = offsets[0] as usize;
        let count = offsets[array.len()] as usize - first;
        let layouts = std::slice::from_ref(&self.item);
        let items = [items.slice(first, count)];
        let packed = pack_rows(layouts, &items, count, self.item.least_bytes())?;
        let start_of = |item: &i32| packed.offsets[*item as usize - first];
        Ok(Strings {
            offsets: OffsetBuffer::new(offsets.iter().map(start_of).collect()),
            data: packed.data,
        })
    }

    fn decode(&self, packed: &BinaryArray) -> Result<ArrayRef> {
        let mut decoder = decoder_for(std::slice::from_ref(&self.item));
        let mut offsets = Vec::with_capacity(packed.len() + 1);
        offsets.push(0);
        let least_bytes = self.item.least_bytes();
        for list in packed {
            let mut cells = list.unwrap_or_default();
            while !cells.is_empty() {
                let (cell, rest) = cells.split_at(cell_length(cells).max(least_bytes));
                decoder.push(cell);
                cells = rest;
            }
            offsets.push(decoder.rows() as i32);
        }
        let offsets = OffsetBuffer::new(offsets.into());
        let items = decoder.take()?.remove(0);
        let nulls = packed.nulls().cloned();
        Ok(match &self.data_type {
            DataType::List(item) => {
                Arc::new(ListArray::try_new(item.clone(), offsets, items, nulls)?)
            }
            DataType::Map(entry, is_sorted) => {
                let entries = items.as_struct().clone();
                let maps = MapArray::try_new(entry.clone(), offsets, entries, nulls, *is_sorted)?;
                Arc::new(maps)
            }
            _ => unreachable!("only lists and maps have items"),
        })
    }
}

/// Packs rows back to back. Zeros fill each up to `least_bytes`.
fn pack_rows(
    layouts: &[Layout],
    columns: &[ArrayRef],
    rows: usize,
    least_bytes: usize,
) -> Result<Strings> {
    let mut all = Vec::with_capacity(columns.len());
    let mut most_bytes = SHORT_STRING + rows * least_bytes;
    for (layout, column) in layouts.iter().zip(columns) {
        let cells = layout.cells(column)?;
        most_bytes += rows * room_for(layout.kind).fixed;
        if let Values::Bytes(strings) = &cells.values {
            most_bytes += (strings.offsets[rows] - strings.offsets[0]) as usize;
        }
        all.push(cells);
    }
    let mut data = vec![0; most_bytes];
    let mut offsets = Vec::with_capacity(rows + 1);
    offsets.push(0);
    let mut end = 0;
    for row in 0..rows {
        let least_end = end + least_bytes;
        for cells in &all {
            end += put_cell(cells, row, &mut data[end..]);
        }
        if end < least_end {
            data[end..least_end].fill(0);
            end = least_end;
        }
        offsets.push(end as i32);
    }
    i32::try_from(end).context("a row's lists and objects are too large")?;
    Ok(Strings {
        offsets: OffsetBuffer::new(offsets.into()),
        data: data.into(),
    })
}

#[inline(always)]
fn put_cell(cells: &Cells, row: usize, to: &mut [u8]) -> usize {
    if !cells.is_valid(row) {
        to[0] = NULL;
        return 1;
    }
    match &cells.values {
        Values::Narrow(values) => put_integer(values[row].into(), to),
        Values::Wide(values) => put_integer(values[row], to),
        Values::Bytes(strings) => {
            let (from, length) = strings.get_with_rest(row);
            put_string(from, length, to)
        }
    }
}
