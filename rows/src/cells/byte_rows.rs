//! A string of bytes for each row, and how columns are written into them.

use mapreduce_memory::prefetch;

use super::layout::{Cells, Values};

/// Rows are written and read this many at a time, one column after the other. So many stay in the
/// processor's fastest cache.
pub(super) const TILE_ROWS: usize = 128;
/// The widest load or store of one number. It may reach past the cell's end.
pub(crate) const WORD: usize = 16;
/// A string up to this length is copied together with what follows it. A copy of a fixed size needs
/// no call, and no branch on the length.
pub(crate) const SHORT_STRING: usize = 64;

#[derive(Clone, Copy)]
struct Span {
    start: usize,
    end: usize,
}

/// A string of bytes for each row. Clearing it keeps its memory.
#[derive(Clone, Default)]
pub struct ByteRows {
    /// It only grows, so that it need not be zeroed again. There may be gaps between rows.
    bytes: Vec<u8>,
    spans: Vec<Span>,
}

impl ByteRows {
    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// One row.
    #[inline(always)]
    pub fn get(&self, row: usize) -> &[u8] {
        let span = self.spans[row];
        &self.bytes[span.start..span.end]
    }

    /// Starts loading what [`Self::get`] reads.
    #[inline(always)]
    pub(crate) fn prefetch_place(&self, row: usize) {
        prefetch(&self.spans, row);
    }

    /// All rows.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.spans
            .iter()
            .map(|span| &self.bytes[span.start..span.end])
    }

    /// Adds a row.
    #[inline]
    pub fn push(&mut self, row: &[u8]) {
        let start = self.end();
        self.bytes.truncate(start);
        self.bytes.extend_from_slice(row);
        let end = self.bytes.len();
        self.spans.push(Span { start, end });
    }

    /// Drops all rows.
    pub fn clear(&mut self) {
        self.spans.clear();
    }

    /// The bytes that its rows take up. It may have reserved as many again.
    pub fn used_bytes(&self) -> usize {
        self.end() + size_of_val(self.spans.as_slice())
    }

    #[inline]
    fn end(&self) -> usize {
        self.spans.last().map_or(0, |span| span.end)
    }

    /// Replaces the rows by `count` new ones. `write` appends a column's cells to some of them.
    pub(crate) fn fill(
        &mut self,
        columns: &[(Cells, Room)],
        count: usize,
        write: impl Fn(usize, Tile),
    ) {
        self.make_room(columns, count);
        for (number, spans) in self.spans.chunks_mut(TILE_ROWS).enumerate() {
            for (column, (cells, _)) in columns.iter().enumerate() {
                let tile = Tile {
                    cells,
                    first_row: number * TILE_ROWS,
                    bytes: &mut self.bytes,
                    spans,
                };
                write(column, tile);
            }
        }
    }

    /// Gives each row the most that it could need, which saves measuring each cell.
    fn make_room(&mut self, columns: &[(Cells, Room)], count: usize) {
        let fixed = SHORT_STRING + columns.iter().map(|(_, room)| room.fixed).sum::<usize>();
        self.spans.clear();
        self.spans.extend((0..count).map(|row| Span {
            start: row * fixed,
            end: row * fixed,
        }));
        let mut total = count * fixed;
        for (cells, room) in columns {
            let Values::Bytes(strings) = &cells.values else {
                continue;
            };
            let first = strings.offsets[0];
            let before = |offset: i32| (offset - first) as usize * room.per_byte;
            for (span, offset) in self.spans.iter_mut().zip(strings.offsets.iter()) {
                span.start += before(*offset);
                span.end = span.start;
            }
            total += before(strings.offsets[count]);
        }
        if self.bytes.len() < total {
            self.bytes.resize(total, 0);
        }
    }
}

/// The most bytes that a cell can take.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    pub fixed: usize,
    /// For each byte of a string.
    pub per_byte: usize,
}

impl Room {
    pub const fn fixed(fixed: usize) -> Self {
        Self { fixed, per_byte: 0 }
    }
}

/// Some neighbouring rows, and the column to append to them.
///
/// Its methods take a function that writes one cell and returns its length. That function may
/// scribble on [`SHORT_STRING`] more bytes.
pub(crate) struct Tile<'a> {
    cells: &'a Cells,
    first_row: usize,
    bytes: &'a mut [u8],
    spans: &'a mut [Span],
}

impl Tile<'_> {
    #[inline(always)]
    pub fn append_integers(self, null: &[u8], put: impl Fn(i128, &mut [u8]) -> usize) {
        let cells = self.cells;
        match &cells.values {
            Values::Narrow(values) => self.append(null, |row, to| put(values[row].into(), to)),
            Values::Wide(values) => self.append(null, |row, to| put(values[row], to)),
            Values::Bytes(_) => unreachable!("the column holds integers"),
        }
    }

    #[inline(always)]
    pub fn append_strings(self, null: &[u8], put: impl Fn(&[u8], &mut [u8]) -> usize) {
        let strings = self.cells.strings();
        self.append(null, |row, to| put(strings.get(row), to));
    }

    /// As [`Self::append_strings`], but `put` gets all bytes from the string on, and its length.
    #[inline(always)]
    pub fn append_prefixes(self, null: &[u8], put: impl Fn(&[u8], usize, &mut [u8]) -> usize) {
        let strings = self.cells.strings();
        self.append(
            null,
            #[inline(always)]
            |row, to| {
                let (from, length) = strings.get_with_rest(row);
                put(from, length, to)
            },
        );
    }

    #[inline(always)]
    fn append(self, null: &[u8], put: impl Fn(usize, &mut [u8]) -> usize) {
        let rows = self.spans.iter_mut().zip(self.first_row..);
        let Some(nulls) = &self.cells.nulls else {
            for (span, row) in rows {
                span.end += put(row, &mut self.bytes[span.end..]);
            }
            return;
        };
        for (span, row) in rows {
            let to = &mut self.bytes[span.end..];
            if nulls.is_valid(row) {
                span.end += put(row, to);
            } else {
                to[..null.len()].copy_from_slice(null);
                span.end += null.len();
            }
        }
    }
}
