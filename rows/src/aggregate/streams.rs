//! `count(distinct)`, `quantile` and `collect`, which see all of a group's values in order.

use anyhow::ensure;
use arrow_array::builder::{ArrayBuilder, Int64Builder};
use arrow_array::{ArrayRef, Float64Array, ListArray, RecordBatch};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::FieldRef;
use mapreduce_job::limits::RECORD_BYTES;
use mapreduce_number::Number;
use std::sync::Arc;

use super::exact::{Exact, Fraction, Numeric, number_texts};
use crate::cells::layout::{Cells, Layout, Values};
use crate::cells::{ByteRows, Decoder};
use crate::column;
use crate::error::Result;
use crate::groups::Column;
use crate::key::KeyCodec;
use crate::packed::{Packer, read_integer};

/// A column whose values the map sends one by one.
pub(super) struct Feed {
    column: Column,
    /// The column as it is sent.
    field: FieldRef,
    form: Form,
}

enum Form {
    /// In the keys, so that they arrive sorted.
    Sorted(KeyCodec),
    /// Packed, so that they arrive in the order of the rows.
    InOrder(Packer),
}

impl Feed {
    pub fn sorted(column: Column) -> Result<Self> {
        let field = column.field.clone();
        Self::sorted_as(column, field)
    }

    /// For text that must sort as numbers.
    pub fn sorted_numbers(column: Column) -> Result<Self> {
        let field = Arc::new(column::number(column.name()));
        Self::sorted_as(column, field)
    }

    fn sorted_as(column: Column, field: FieldRef) -> Result<Self> {
        let form = Form::Sorted(KeyCodec::new(std::slice::from_ref(&field))?);
        Ok(Self {
            column,
            field,
            form,
        })
    }

    pub fn in_order(column: Column) -> Result<Self> {
        let field = column.field.clone();
        let form = Form::InOrder(Packer::new(std::slice::from_ref(&field))?);
        Ok(Self {
            column,
            field,
            form,
        })
    }

    pub fn is_sorted(&self) -> bool {
        matches!(self.form, Form::Sorted(_))
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.field == other.field && self.is_sorted() == other.is_sorted()
    }

    /// Encodes a batch's values, and returns which of them are null.
    pub fn encode(&self, batch: &RecordBatch, out: &mut ByteRows) -> Result<Option<NullBuffer>> {
        let mut values = self.column.read(batch)?;
        if column::is_number(&self.field) {
            values = Arc::new(number_texts(&values)?);
        }
        let nulls = values.logical_nulls();
        match &self.form {
            Form::Sorted(codec) => codec.encode(&[values], batch.num_rows(), out)?,
            Form::InOrder(packer) => packer.encode(&[values], batch.num_rows(), out)?,
        }
        Ok(nulls)
    }
}

/// The reduce side of a function with a [`Feed`].
pub(super) trait Stream {
    /// The same function, with no values. One group's result may take `memory`.
    fn fresh(&self, memory: usize) -> Box<dyn Stream>;

    /// Whether it must be told the number of a group's values before the first of them.
    fn needs_count(&self) -> bool {
        false
    }

    /// Adds to that number.
    fn expect(&mut self, _values: u64) {}

    /// Takes a record: what follows the tag in its key, and its value.
    fn add(&mut self, key: &[u8], value: &[u8]) -> Result<()>;

    /// Returns the size of the group's result, if that can be large.
    fn end_group(&mut self) -> usize;

    /// The results of the groups that have ended since the last call.
    fn finish(&mut self) -> Result<ArrayRef>;
}

#[derive(Default)]
pub(super) struct CountDistinct {
    /// No value's key is empty, so an empty one stands for none.
    latest: Vec<u8>,
    count: i64,
    results: Int64Builder,
}

impl Stream for CountDistinct {
    fn fresh(&self, _: usize) -> Box<dyn Stream> {
        Box::<Self>::default()
    }

    fn add(&mut self, key: &[u8], _: &[u8]) -> Result<()> {
        if key != self.latest {
            key.clone_into(&mut self.latest);
            self.count += 1;
        }
        Ok(())
    }

    fn end_group(&mut self) -> usize {
        self.results.append_value(std::mem::take(&mut self.count));
        self.latest.clear();
        0
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        Ok(ArrayBuilder::finish(&mut self.results))
    }
}

/// Keeps only the two values on either side of the quantile, as they pass by.
pub(super) struct Quantile {
    name: String,
    codec: KeyCodec,
    layout: Layout,
    numeric: Numeric,
    fraction: Fraction,
    /// Of the current group's values.
    count: u64,
    passed: u64,
    /// Where the quantile lies among them, once the first has come.
    place: Option<Place>,
    /// Two values for each group that has any.
    neighbours: Decoder,
    /// For each group: how far the quantile lies from its lower neighbour to the upper one.
    weights: Vec<Option<Fraction>>,
}

#[derive(Clone, Copy)]
struct Place {
    /// The two neighbours' positions, which are the same if the quantile is one of the values.
    neighbours: [u64; 2],
    weight: Fraction,
}

impl Quantile {
    pub fn new(feed: &Feed, numeric: Numeric, fraction: Fraction) -> Result<Self> {
        let codec = KeyCodec::new(std::slice::from_ref(&feed.field))?;
        Ok(Self {
            name: feed.column.name().into(),
            layout: Layout::of(&feed.field)?,
            numeric,
            fraction,
            count: 0,
            passed: 0,
            place: None,
            neighbours: codec.decoder(),
            weights: Vec::new(),
            codec,
        })
    }

    /// `at` is where the lower neighbour lies in `cells`.
    fn interpolate(&self, cells: &Cells, at: usize, weight: Fraction) -> Result<f64> {
        let neighbours = [at, at + 1];
        let [low, high] = match (&cells.values, self.numeric) {
            (Values::Narrow(values), Numeric::Scaled(scale)) => {
                neighbours.map(|at| Exact::new(values[at].into(), 0, -i32::from(scale)))
            }
            (Values::Wide(values), Numeric::Scaled(scale)) => {
                neighbours.map(|at| Exact::new(values[at], 0, -i32::from(scale)))
            }
            (Values::Narrow(bits), _) => {
                let [low, high] = neighbours.map(|at| f64::from_bits(bits[at] as u64));
                if !low.is_finite() || !high.is_finite() {
                    let sum = low + high;
                    return Ok(if sum.is_nan() { f64::NAN } else { sum });
                }
                [low, high].map(Exact::of_float)
            }
            _ => {
                let [low, high] = neighbours.map(|at| Number::parse(cells.strings().get(at)));
                [Exact::of_number(&low?), Exact::of_number(&high?)]
            }
        };
        let quantile = weight.between(low, high);
        ensure!(
            quantile.is_finite(),
            "a quantile of the column {:?} overflows its type, Float",
            self.name
        );
        Ok(quantile)
    }
}

impl Stream for Quantile {
    fn fresh(&self, _: usize) -> Box<dyn Stream> {
        Box::new(Self {
            name: self.name.clone(),
            codec: self.codec.clone(),
            layout: self.layout.clone(),
            neighbours: self.codec.decoder(),
            weights: Vec::new(),
            ..*self
        })
    }

    fn needs_count(&self) -> bool {
        true
    }

    fn expect(&mut self, values: u64) {
        self.count += values;
    }

    fn add(&mut self, key: &[u8], mut repeats: &[u8]) -> Result<()> {
        let place = self.place.get_or_insert_with(|| {
            let (low, weight) = self.fraction.of(self.count - 1);
            let neighbours = [low, low + u64::from(!weight.is_zero())];
            Place { neighbours, weight }
        });
        let positions = self.passed..self.passed + read_integer(&mut repeats) as u64;
        for neighbour in place.neighbours {
            if positions.contains(&neighbour) {
                self.neighbours.push(key);
            }
        }
        self.passed = positions.end;
        Ok(())
    }

    fn end_group(&mut self) -> usize {
        self.weights
            .push(self.place.take().map(|place| place.weight));
        self.count = 0;
        self.passed = 0;
        0
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        let cells = self.layout.cells(&self.neighbours.take()?[0])?;
        let mut results = Float64Array::builder(self.weights.len());
        let mut at = 0;
        for weight in std::mem::take(&mut self.weights) {
            let Some(weight) = weight else {
                results.append_null();
                continue;
            };
            results.append_value(self.interpolate(&cells, at, weight)?);
            at += 2;
        }
        Ok(Arc::new(results.finish()))
    }
}

/// Gathers a list. A group with no values gives null, as in SQL.
pub(super) struct Collect {
    name: String,
    item: FieldRef,
    packer: Packer,
    values: Decoder,
    lengths: Vec<usize>,
    /// Of the current group's list.
    length: usize,
    bytes: usize,
    max_bytes: usize,
}

impl Collect {
    pub fn new(column: &Column, item: FieldRef) -> Result<Self> {
        let packer = Packer::new(std::slice::from_ref(&column.field))?;
        Ok(Self {
            name: column.name().into(),
            item,
            values: packer.decoder(),
            packer,
            lengths: Vec::new(),
            length: 0,
            bytes: 0,
            max_bytes: RECORD_BYTES,
        })
    }
}

impl Stream for Collect {
    fn fresh(&self, memory: usize) -> Box<dyn Stream> {
        Box::new(Self {
            name: self.name.clone(),
            item: self.item.clone(),
            packer: self.packer.clone(),
            values: self.packer.decoder(),
            lengths: Vec::new(),
            max_bytes: memory.min(RECORD_BYTES),
            ..*self
        })
    }

    fn add(&mut self, _: &[u8], value: &[u8]) -> Result<()> {
        self.length += 1;
        self.bytes += self.values.size_of(value);
        ensure!(
            self.bytes <= self.max_bytes,
            "collect gathers more than {} bytes of the column {:?} for one group; a row's lists \
             share the limit on a record, which is an eighth of a slot's memory; give the job \
             more, or use groupBy alone, which brings a group's rows together",
            self.max_bytes,
            self.name
        );
        self.values.push(value);
        Ok(())
    }

    fn end_group(&mut self) -> usize {
        self.lengths.push(std::mem::take(&mut self.length));
        std::mem::take(&mut self.bytes)
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        let nulls: NullBuffer = self.lengths.iter().map(|length| *length > 0).collect();
        let offsets = OffsetBuffer::from_lengths(self.lengths.drain(..));
        let values = self.values.take()?.remove(0);
        let lists = ListArray::try_new(self.item.clone(), offsets, values, Some(nulls))?;
        Ok(Arc::new(lists))
    }
}
