//! Packs whole rows, as one cell after the other.

use arrow_array::ArrayRef;
use arrow_schema::FieldRef;

use super::cell::{NULL, decoder_for, put_integer, put_string, room_for};
use super::nested::layouts_of;
use crate::cells::layout::{Kind, Layout};
use crate::cells::{ByteRows, Decoder};
use crate::error::Result;

/// Packs the columns of some fields.
#[derive(Clone)]
pub struct Packer {
    layouts: Vec<Layout>,
}

impl Packer {
    /// There may be no fields. Each row is then empty.
    pub fn new(fields: &[FieldRef]) -> Result<Self> {
        Ok(Self {
            layouts: layouts_of(fields)?,
        })
    }

    /// Replaces the contents of `out` by the `rows` rows of `columns`.
    pub fn encode(&self, columns: &[ArrayRef], rows: usize, out: &mut ByteRows) -> Result<()> {
        let mut all = Vec::with_capacity(columns.len());
        for (layout, column) in self.layouts.iter().zip(columns) {
            all.push((layout.cells(column)?, room_for(layout.kind)));
        }
        out.fill(&all, rows, |column, tile| match self.layouts[column].kind {
            Kind::Text | Kind::Binary => tile.append_prefixes(&[NULL], put_string),
            _ => tile.append_integers(&[NULL], put_integer),
        });
        Ok(())
    }

    /// A row in which every column is null.
    pub fn null_row(&self) -> Vec<u8> {
        vec![NULL; self.layouts.len()]
    }

    /// Turns packed rows back into columns.
    pub fn decoder(&self) -> Decoder {
        decoder_for(&self.layouts)
    }
}
