//! `min`, `max`, `first` and `last`, which pick one of a group's values.

use arrow_array::ArrayRef;
use arrow_buffer::NullBuffer;

use super::fold::{Accumulate, Rows};
use crate::cells::ByteRows;
use crate::cells::layout::{Cells, Kind, Layout, Values, flip_negative, float_rank};
use crate::error::Result;
use crate::groups::Column;
use crate::key::KeyCodec;
use crate::packed::{Packer, read_integer, read_string, write_integer, write_string};

/// Which end of an order is wanted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum End {
    First,
    Last,
}

/// The least or the greatest value of a column that is held as integers.
#[derive(Clone)]
pub(super) struct Extreme {
    column: Column,
    layout: Layout,
    /// All ones to find the least, which is the greatest once the bits are inverted.
    flip: i128,
}

/// No column's type reaches the default.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Greatest(i128);

impl Default for Greatest {
    fn default() -> Self {
        Self(i128::MIN)
    }
}

impl Extreme {
    pub fn new(column: Column, end: End) -> Result<Self> {
        Ok(Self {
            layout: Layout::of(&column.field)?,
            column,
            flip: -i128::from(end == End::First),
        })
    }
}

impl Accumulate for Extreme {
    type State = Greatest;

    fn add(&mut self, states: &mut [Greatest], rows: &Rows) -> Result<usize> {
        let cells = self.layout.cells(&self.column.read(rows.batch)?)?;
        let flip = self.flip;
        let mut offer = |group: &u32, rank: i128| {
            let Greatest(greatest) = &mut states[*group as usize];
            *greatest = (rank ^ flip).max(*greatest);
        };
        if self.layout.kind == Kind::Float {
            cells.each_integer(rows.groups, |group, bits| {
                offer(group, float_rank(bits as i64).into())
            });
        } else {
            cells.each_integer(rows.groups, offer);
        }
        Ok(0)
    }

    fn save(&self, state: &Greatest, out: &mut Vec<u8>) {
        write_integer(state.0, out);
    }

    fn merge(&self, state: &mut Greatest, saved: &mut &[u8]) {
        state.0 = state.0.max(read_integer(saved));
    }

    fn finish(&self, states: &[Greatest]) -> Result<ArrayRef> {
        let is_found = |state: &Greatest| *state != Greatest::default();
        let ranks = states.iter().map(|state| {
            if is_found(state) {
                state.0 ^ self.flip
            } else {
                0
            }
        });
        let values = match self.layout.kind {
            Kind::Wide => Values::Wide(ranks.collect()),
            Kind::Float => Values::Narrow(ranks.map(|rank| flip_negative(rank as i64)).collect()),
            _ => Values::Narrow(ranks.map(|rank| rank as i64).collect()),
        };
        let nulls: NullBuffer = states.iter().map(is_found).collect();
        self.layout.array(Cells::new(values, Some(nulls)))
    }
}

/// What orders the values of a [`Pick`].
#[derive(Clone, Copy)]
pub(super) enum Rank {
    ByValue,
    /// The step's `orderBy`, and then input order.
    ByOrder,
}

/// The value at one end of an order, for a column of any type.
#[derive(Clone)]
pub(super) struct Pick {
    column: Column,
    packer: Packer,
    /// What a null takes among the results.
    least_bytes: usize,
    /// Only for [`Rank::ByValue`].
    codec: Option<KeyCodec>,
    end: End,
    /// The batch in hand.
    values: ByteRows,
    keys: ByteRows,
}

/// The best value so far.
#[derive(Default)]
pub(super) struct Picked {
    /// Its rank, and then the packed value. Empty if there is none.
    bytes: Vec<u8>,
    rank_length: usize,
}

impl Picked {
    fn rank(&self) -> &[u8] {
        &self.bytes[..self.rank_length]
    }

    fn value(&self) -> &[u8] {
        &self.bytes[self.rank_length..]
    }

    /// Offers a value that came after all those before.
    #[inline]
    fn offer(&mut self, end: End, rank: &[u8], value: &[u8]) {
        let sorts_earlier = rank < self.rank();
        if self.bytes.is_empty() || sorts_earlier == (end == End::First) {
            self.bytes.clear();
            self.bytes.reserve(rank.len() + value.len());
            self.bytes.extend_from_slice(rank);
            self.bytes.extend_from_slice(value);
            self.rank_length = rank.len();
        }
    }
}

impl Pick {
    pub fn new(column: Column, rank: Rank, end: End) -> Result<Self> {
        let fields = std::slice::from_ref(&column.field);
        let codec = match rank {
            Rank::ByValue => Some(KeyCodec::new(fields)?),
            Rank::ByOrder => None,
        };
        Ok(Self {
            packer: Packer::new(fields)?,
            least_bytes: Layout::of(&column.field)?.least_bytes(),
            column,
            codec,
            end,
            values: ByteRows::default(),
            keys: ByteRows::default(),
        })
    }
}

impl Accumulate for Pick {
    type State = Picked;

    fn add(&mut self, states: &mut [Picked], rows: &Rows) -> Result<usize> {
        let columns = [self.column.read(rows.batch)?];
        let nulls = columns[0].logical_nulls();
        let Self { values, keys, .. } = self;
        self.packer.encode(&columns, rows.groups.len(), values)?;
        if let Some(codec) = &self.codec {
            codec.encode(&columns, rows.groups.len(), keys)?;
        }
        let mut heap_bytes = 0;
        for (row, group) in rows.groups.iter().enumerate() {
            if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
                continue;
            }
            let rank = match self.codec {
                Some(_) => keys.get(row),
                None => rows.order(row),
            };
            let state = &mut states[*group as usize];
            let capacity = state.bytes.capacity();
            state.offer(self.end, rank, values.get(row));
            heap_bytes += state.bytes.capacity() - capacity;
        }
        Ok(heap_bytes)
    }

    fn save(&self, state: &Picked, out: &mut Vec<u8>) {
        write_string(state.rank(), out);
        write_string(state.value(), out);
    }

    fn merge(&self, state: &mut Picked, saved: &mut &[u8]) {
        let rank = read_string(saved);
        let value = read_string(saved);
        if !value.is_empty() {
            state.offer(self.end, rank, value);
        }
    }

    fn result_bytes(&self, state: &Picked) -> usize {
        state.bytes.len().max(self.least_bytes)
    }

    fn finish(&self, states: &[Picked]) -> Result<ArrayRef> {
        let null = self.packer.null_row();
        let mut decoder = self.packer.decoder();
        for state in states {
            let is_found = !state.bytes.is_empty();
            decoder.push(if is_found { state.value() } else { &null });
        }
        Ok(decoder.take()?.remove(0))
    }
}
