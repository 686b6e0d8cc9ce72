//! Turns rows of bytes back into columns.

use arrow_array::ArrayRef;
use arrow_buffer::{NullBufferBuilder, OffsetBuffer};

use super::byte_rows::{SHORT_STRING, TILE_ROWS, WORD};
use super::layout::{Cells, Kind, Layout, Strings, Values};
use crate::error::Result;
use crate::flow::{BATCH_BYTES, BATCH_ROWS};

/// Reads one column's cells from the waiting rows.
pub(crate) type ReadColumn = Box<dyn Fn(&mut Builder, &mut Waiting)>;

/// Gathers rows of bytes into columns. It panics on bytes that its encoder did not make.
pub struct Decoder {
    columns: Vec<(Builder, ReadColumn)>,
    waiting: Waiting,
    rows: usize,
    bytes: usize,
    /// What a row of nulls takes once it is decoded.
    least_row_bytes: usize,
}

/// Rows that are not yet decoded.
#[derive(Default)]
pub(crate) struct Waiting {
    bytes: Vec<u8>,
    /// Where each row's next cell begins.
    cursors: Vec<usize>,
}

impl Decoder {
    pub(crate) fn new(columns: impl Iterator<Item = (Layout, ReadColumn)>) -> Self {
        let columns: Vec<_> = columns
            .map(|(layout, read)| (Builder::new(layout), read))
            .collect();
        let layouts = columns.iter().map(|(builder, _)| &builder.layout);
        Self {
            least_row_bytes: layouts.map(Layout::least_bytes).sum(),
            columns,
            waiting: Waiting::default(),
            rows: 0,
            bytes: 0,
        }
    }

    /// Adds a row. Any bytes after its last column are ignored.
    #[inline]
    pub fn push(&mut self, row: &[u8]) {
        self.waiting.cursors.push(self.waiting.bytes.len());
        self.waiting.bytes.extend_from_slice(row);
        self.rows += 1;
        self.bytes += self.size_of(row);
        if self.waiting.cursors.len() == TILE_ROWS {
            self.decode_waiting();
        }
    }

    /// About what a row takes once it is decoded. Nulls and small numbers grow then.
    #[inline]
    pub fn size_of(&self, row: &[u8]) -> usize {
        row.len().max(self.least_row_bytes)
    }

    /// The number of rows since the last [`Self::take`].
    #[inline]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The sum of their sizes.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Whether they make a batch.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.rows >= BATCH_ROWS || self.bytes >= BATCH_BYTES
    }

    /// The columns of those rows.
    pub fn take(&mut self) -> Result<Vec<ArrayRef>> {
        self.decode_waiting();
        self.rows = 0;
        self.bytes = 0;
        let builders = self.columns.iter_mut();
        builders.map(|(builder, _)| builder.take()).collect()
    }

    fn decode_waiting(&mut self) {
        self.waiting.bytes.extend([0; SHORT_STRING]);
        for (builder, read) in &mut self.columns {
            read(builder, &mut self.waiting);
        }
        self.waiting.bytes.clear();
        self.waiting.cursors.clear();
    }
}

/// One column's cells so far. Only the vectors of its kind are used.
///
/// Its methods take a function that reads one cell. That function may load [`SHORT_STRING`] bytes
/// past the end.
pub(crate) struct Builder {
    layout: Layout,
    narrow: Vec<i64>,
    wide: Vec<i128>,
    offsets: Vec<i32>,
    data: Vec<u8>,
    nulls: NullBufferBuilder,
}

/// What reading a cell found.
pub(crate) struct Cell<T> {
    /// None for a null.
    pub value: Option<T>,
    /// Its encoded length.
    pub length: usize,
}

impl<T> Cell<T> {
    #[inline(always)]
    pub fn of(value: T, length: usize) -> Self {
        let value = Some(value);
        Self { value, length }
    }

    #[inline(always)]
    pub fn null(length: usize) -> Self {
        let value = None;
        Self { value, length }
    }
}

impl Builder {
    fn new(layout: Layout) -> Self {
        Self {
            layout,
            narrow: Vec::new(),
            wide: Vec::new(),
            offsets: vec![0],
            data: Vec::new(),
            nulls: NullBufferBuilder::new(0),
        }
    }

    #[inline(always)]
    pub fn read_integers(&mut self, waiting: &mut Waiting, get: impl Fn(&[u8]) -> Cell<i128>) {
        let mut valid = u128::MAX;
        let cursors = waiting.cursors.iter_mut().enumerate();
        let values = cursors.map(|(row, cursor)| {
            let cell = get(&waiting.bytes[*cursor..]);
            *cursor += cell.length;
            cell.value.unwrap_or_else(|| {
                valid &= !(1 << row);
                0
            })
        });
        if self.layout.kind == Kind::Wide {
            self.wide.extend(values);
        } else {
            self.narrow.extend(values.map(|value| value as i64));
        }
        self.append_nulls(valid, waiting.cursors.len());
    }

    /// `get` appends the string to the vector.
    #[inline(always)]
    pub fn read_strings(
        &mut self,
        waiting: &mut Waiting,
        get: impl Fn(&[u8], &mut Vec<u8>) -> Cell<()>,
    ) {
        let mut valid = u128::MAX;
        let cursors = waiting.cursors.iter_mut().enumerate();
        self.offsets.extend(cursors.map(|(row, cursor)| {
            let cell = get(&waiting.bytes[*cursor..], &mut self.data);
            *cursor += cell.length;
            if cell.value.is_none() {
                valid &= !(1 << row);
            }
            self.data.len() as i32
        }));
        self.append_nulls(valid, waiting.cursors.len());
    }

    /// `valid` has a bit for each row of a tile.
    fn append_nulls(&mut self, valid: u128, rows: usize) {
        const { assert!(TILE_ROWS <= u128::BITS as usize) };
        if valid == u128::MAX {
            return self.nulls.append_n_non_nulls(rows);
        }
        for row in 0..rows {
            self.nulls.append(valid >> row & 1 == 1);
        }
    }

    fn take(&mut self) -> Result<ArrayRef> {
        let values = match self.layout.kind {
            Kind::Narrow | Kind::Float => Values::Narrow(take_vec(&mut self.narrow).into()),
            Kind::Wide => Values::Wide(take_vec(&mut self.wide).into()),
            Kind::Text | Kind::Binary => {
                let offsets = OffsetBuffer::new(take_vec(&mut self.offsets).into());
                self.offsets.push(0);
                let data = take_vec(&mut self.data).into();
                Values::Bytes(Strings { offsets, data })
            }
        };
        let nulls = self.nulls.finish();
        self.layout.array(Cells { values, nulls })
    }
}

/// Leaves room for a few more than as many, since the next batch is likely as large.
fn take_vec<T>(vector: &mut Vec<T>) -> Vec<T> {
    let next = Vec::with_capacity(vector.len() + vector.len() / 8 + SHORT_STRING);
    std::mem::replace(vector, next)
}

/// The first [`WORD`] of bytes.
#[inline(always)]
pub(crate) fn word_at(bytes: &[u8]) -> [u8; WORD] {
    *bytes.first_chunk().expect("waiting rows are padded")
}
