//! The groups that a map has met since it last passed them on.

use arrow_array::{ArrayRef, RecordBatch, UInt32Array};
use arrow_select::take::take_arrays;

use super::byte_index::ByteIndex;
use super::keys::{Keys, Position};
use super::short_index::ShortIndex;
use crate::cells::ByteRows;
use crate::cells::layout::Layout;
use crate::error::Result;
use crate::key::KeyCodec;

/// A table of this many groups still fits in the processor's cache.
const CACHED_GROUPS: usize = 8192;
/// Keeps the numbers of groups within 32 bits.
const MAX_MEMORY: usize = 4 << 30;

/// Numbers groups from 0.
pub(crate) struct GroupTable {
    keys: Keys,
    layouts: Vec<Layout>,
    /// Used until a key does not fit it.
    short: Option<ShortIndex>,
    long: ByteIndex,
    /// The group of each row of the last batch.
    groups: Vec<u32>,
    /// How many groups there were before that batch.
    earlier_groups: usize,
    encoded: ByteRows,
    memory: usize,
}

impl GroupTable {
    /// `memory` is for the table and for what its user keeps beside it.
    pub fn new(keys: &Keys, memory: usize) -> Result<Self> {
        let layouts = keys.fields.iter().map(|field| Layout::of(field));
        let layouts: Vec<_> = layouts.collect::<Result<_>>()?;
        // Equal floats may differ in their bits, and equal JSON in its text.
        let is_plain = keys.fields.iter().all(|field| KeyCodec::keeps(field));
        Ok(Self {
            keys: keys.clone(),
            layouts,
            short: is_plain.then(ShortIndex::new),
            long: ByteIndex::default(),
            groups: Vec::new(),
            earlier_groups: 0,
            encoded: ByteRows::default(),
            memory: memory.min(MAX_MEMORY),
        })
    }

    /// Finds the [`Self::groups`] of a batch.
    pub fn assign(&mut self, batch: &RecordBatch, position: Position) -> Result<()> {
        let columns = self.keys.columns(batch, position)?;
        let rows = batch.num_rows();
        self.earlier_groups = self.len();
        self.groups.clear();
        if self.assign_short(&columns, rows)? {
            return Ok(());
        }
        if let Some(short) = self.short.take() {
            for key in short.keys.iter() {
                self.long.number(key);
            }
        }
        self.keys.codec.encode(&columns, rows, &mut self.encoded)?;
        self.long.number_all(&self.encoded, &mut self.groups);
        Ok(())
    }

    /// False if the keys are not short.
    fn assign_short(&mut self, columns: &[ArrayRef], rows: usize) -> Result<bool> {
        let Some(short) = &mut self.short else {
            return Ok(false);
        };
        if columns.is_empty() && !short.keys.is_empty() {
            self.groups.resize(rows, 0);
            return Ok(true);
        }
        let cells = self.layouts.iter().zip(columns);
        let cells = cells.map(|(layout, column)| layout.cells(column));
        if !short.pack(&cells.collect::<Result<Vec<_>>>()?, rows) {
            return Ok(false);
        }
        let first_rows = UInt32Array::from(short.assign(&mut self.groups));
        let new = take_arrays(columns, &first_rows, None)?;
        self.keys
            .codec
            .encode(&new, first_rows.len(), &mut self.encoded)?;
        for key in self.encoded.iter() {
            short.keys.push(key);
        }
        Ok(true)
    }

    /// The group of each row of the last batch.
    pub fn groups(&self) -> &[u32] {
        &self.groups
    }

    /// Each group's key.
    #[inline]
    pub fn keys(&self) -> &ByteRows {
        match &self.short {
            Some(short) => &short.keys,
            None => self.long.keys(),
        }
    }

    pub fn len(&self) -> usize {
        self.keys().len()
    }

    /// Whether the memory is used up, if the table's user keeps this many bytes beside it.
    pub fn is_full(&self, beside: usize) -> bool {
        let short = self.short.as_ref().map_or(0, ShortIndex::used_bytes);
        // A vector may have reserved twice what it uses.
        2 * (short + self.long.used_bytes() + beside) > self.memory
    }

    /// Whether the table has outgrown the cache to no purpose. That is so if the last batch came
    /// back to no earlier group but the latest, as when keys are sorted or nearly all distinct.
    pub fn is_idle(&self) -> bool {
        let is_recent = |group: &u32| *group as usize + 1 >= self.earlier_groups;
        self.earlier_groups >= CACHED_GROUPS && self.groups.iter().all(is_recent)
    }

    pub fn clear(&mut self) {
        if let Some(short) = &mut self.short {
            short.clear();
        }
        self.long.clear();
        self.earlier_groups = 0;
    }
}
