//! `count`, `sum` and `mean`. All are exact, so the order of additions does not matter.

use anyhow::{Context, anyhow, ensure};
use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, Float64Array, Int64Array, StringArray};
use arrow_buffer::NullBuffer;
use arrow_schema::{DECIMAL128_MAX_PRECISION, DataType, Field};
use mapreduce_number::Number;
use std::{hint::select_unpredictable, sync::Arc};

use super::exact::{Exact, float_parts, shifted};
use super::fold::{Accumulate, Rows};
use crate::cells::layout::{Cells, Kind, Layout, Values};
use crate::error::{Error, Result};
use crate::groups::Column;
use crate::packed::{read_integer, read_string, write_integer, write_string};
use crate::schema;

const MAX_DECIMAL: i128 = 10i128.pow(DECIMAL128_MAX_PRECISION as u32) - 1;
/// The most that a sum of floats holds on the heap: it has up to 2,200 bits.
const FLOAT_HEAP_BYTES: usize = 384;
/// A window begins with this many bits below its first float, so that smaller ones seldom move it.
const SPARE_BITS: i32 = 16;

/// What is made of a sum.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Total {
    Sum,
    Mean,
}

fn overflow(column: &Column, type_name: &str) -> Error {
    let name = column.name();
    anyhow!("the sum of the column {name:?} overflows its type, {type_name}")
}

/// Counts a column's values, or all rows.
#[derive(Clone)]
pub(super) struct Count(pub Option<Column>);

impl Accumulate for Count {
    type State = i64;

    fn add(&mut self, counts: &mut [i64], rows: &Rows) -> Result<usize> {
        let nulls = match &self.0 {
            Some(column) => column.read(rows.batch)?.logical_nulls(),
            None => None,
        };
        match (nulls, counts) {
            (None, [only]) => *only += rows.groups.len() as i64,
            (None, counts) => {
                for group in rows.groups {
                    counts[*group as usize] += 1;
                }
            }
            (Some(nulls), counts) => {
                for row in nulls.valid_indices() {
                    counts[rows.groups[row] as usize] += 1;
                }
            }
        }
        Ok(0)
    }

    fn save(&self, count: &i64, out: &mut Vec<u8>) {
        write_integer((*count).into(), out);
    }

    fn merge(&self, count: &mut i64, saved: &mut &[u8]) {
        *count += read_integer(saved) as i64;
    }

    fn finish(&self, counts: &[i64]) -> Result<ArrayRef> {
        Ok(Arc::new(Int64Array::from(counts.to_vec())))
    }
}

/// Of integers and decimals.
#[derive(Clone)]
pub(super) struct IntegerSum {
    pub column: Column,
    pub layout: Layout,
    pub total: Total,
    pub scale: i8,
    pub result: Field,
}

#[derive(Default)]
pub(super) struct IntegerState {
    sum: i128,
    /// How often `sum` has wrapped around, upwards less downwards. Only the final sum must fit.
    wraps: i64,
    count: u64,
}

impl IntegerState {
    #[inline(always)]
    fn add(&mut self, value: i128) {
        match self.sum.checked_add(value) {
            Some(sum) => self.sum = sum,
            None => self.wrap(value),
        }
    }

    #[cold]
    fn wrap(&mut self, value: i128) {
        self.sum = self.sum.wrapping_add(value);
        self.wraps += value.signum() as i64;
    }
}

impl Accumulate for IntegerSum {
    type State = IntegerState;

    fn add(&mut self, states: &mut [IntegerState], rows: &Rows) -> Result<usize> {
        let cells = self.layout.cells(&self.column.read(rows.batch)?)?;
        cells.each_integer(rows.groups, |group, value| {
            let state = &mut states[*group as usize];
            state.add(value);
            state.count += 1;
        });
        Ok(0)
    }

    fn save(&self, state: &IntegerState, out: &mut Vec<u8>) {
        write_integer(state.sum, out);
        write_integer(i128::from(state.wraps) << 64 | i128::from(state.count), out);
    }

    fn merge(&self, state: &mut IntegerState, saved: &mut &[u8]) {
        state.add(read_integer(saved));
        let wraps_and_count = read_integer(saved);
        state.wraps += (wraps_and_count >> 64) as i64;
        state.count += wraps_and_count as u64;
    }

    fn finish(&self, states: &[IntegerState]) -> Result<ArrayRef> {
        match self.total {
            Total::Sum => self.sums(states),
            Total::Mean => {
                let means = states.iter().map(|state| self.mean(state));
                Ok(Arc::new(means.collect::<Float64Array>()))
            }
        }
    }
}

impl IntegerSum {
    fn sums(&self, states: &[IntegerState]) -> Result<ArrayRef> {
        let range = match self.result.data_type() {
            DataType::Null => return Ok(Arc::new(arrow_array::NullArray::new(states.len()))),
            DataType::Int64 => i64::MIN.into()..=i64::MAX.into(),
            DataType::UInt64 => 0..=u64::MAX.into(),
            _ => -MAX_DECIMAL..=MAX_DECIMAL,
        };
        let fits = |state: &IntegerState| state.wraps == 0 && range.contains(&state.sum);
        if !states.iter().all(fits) {
            return Err(overflow(&self.column, &schema::describe(&self.result)));
        }
        let layout = Layout::of(&self.result)?;
        let values = match layout.kind {
            Kind::Wide => Values::Wide(states.iter().map(|state| state.sum).collect()),
            _ => Values::Narrow(states.iter().map(|state| state.sum as i64).collect()),
        };
        let nulls: NullBuffer = states.iter().map(|state| state.count > 0).collect();
        layout.array(Cells::new(values, Some(nulls)))
    }

    fn mean(&self, state: &IntegerState) -> Option<f64> {
        if state.count == 0 {
            return None;
        }
        let tens = -i32::from(self.scale);
        let wrapped = Exact::new(state.wraps.into(), i128::BITS as i32, tens);
        let sum = Exact::new(state.sum, 0, tens).plus(wrapped);
        Some(sum.divided(state.count))
    }
}

/// Of floats.
#[derive(Clone)]
pub(super) struct FloatSum {
    pub column: Column,
    pub layout: Layout,
    pub total: Total,
}

/// The sum is `window` times two to the `twos`, plus `rest`. The window alone holds floats that
/// are within about 2^50 of each other.
#[derive(Default)]
pub(super) struct FloatState {
    window: i128,
    twos: i32,
    rest: Option<Box<Exact>>,
    /// The sum of the infinities and NaNs, or 0.
    not_finite: f32,
    count: u64,
}

impl FloatState {
    /// Adds `integer` times two to the `twos`, and returns the bytes gained on the heap.
    #[inline(always)]
    fn add(&mut self, integer: i128, twos: i32) -> usize {
        if integer == 0 {
            return 0;
        }
        // An empty window may lie anywhere. Among many groups, a branch on that is often wrong.
        self.twos = select_unpredictable(self.window == 0, twos - SPARE_BITS, self.twos);
        if twos >= self.twos
            && let Some(term) = shifted(integer, twos.abs_diff(self.twos))
            && let Some(sum) = self.window.checked_add(term)
        {
            self.window = sum;
            return 0;
        }
        self.move_window(integer, twos)
    }

    #[inline(never)]
    fn move_window(&mut self, integer: i128, twos: i32) -> usize {
        let old = Exact::new(self.window, self.twos, 0);
        let can_widen = twos < self.twos || self.window == 0;
        let widened = shifted(self.window, twos.abs_diff(self.twos)).filter(|_| can_widen);
        self.twos = twos;
        if let Some(sum) = widened.and_then(|window| window.checked_add(integer)) {
            self.window = sum;
            return 0;
        }
        self.window = integer;
        self.add_to_rest(old)
    }

    fn add_to_rest(&mut self, term: Exact) -> usize {
        let Some(rest) = &mut self.rest else {
            self.rest = Some(Box::new(term));
            return FLOAT_HEAP_BYTES;
        };
        let sum = std::mem::replace(&mut **rest, Exact::new(0, 0, 0));
        **rest = sum.plus(term);
        0
    }
}

impl Accumulate for FloatSum {
    type State = FloatState;

    fn add(&mut self, states: &mut [FloatState], rows: &Rows) -> Result<usize> {
        let cells = self.layout.cells(&self.column.read(rows.batch)?)?;
        let mut heap_bytes = 0;
        cells.each_integer(rows.groups, |group, bits| {
            let state = &mut states[*group as usize];
            let float = f64::from_bits(bits as u64);
            state.count += 1;
            if float.is_finite() {
                let (mantissa, twos) = float_parts(float);
                heap_bytes += state.add(mantissa.into(), twos);
            } else {
                state.not_finite += float as f32;
            }
        });
        Ok(heap_bytes)
    }

    fn save(&self, state: &FloatState, out: &mut Vec<u8>) {
        write_integer(state.count.into(), out);
        write_integer(state.not_finite.to_bits().into(), out);
        write_integer(state.window, out);
        write_integer(state.twos.into(), out);
        write_integer(state.rest.is_some().into(), out);
        if let Some(rest) = &state.rest {
            rest.save(out);
        }
    }

    fn merge(&self, state: &mut FloatState, saved: &mut &[u8]) {
        state.count += read_integer(saved) as u64;
        state.not_finite += f32::from_bits(read_integer(saved) as u32);
        let window = read_integer(saved);
        state.add(window, read_integer(saved) as i32);
        let has_rest = read_integer(saved) != 0;
        if has_rest {
            state.add_to_rest(Exact::read(saved));
        }
    }

    fn finish(&self, states: &[FloatState]) -> Result<ArrayRef> {
        let results = states.iter().map(|state| self.result(state));
        Ok(Arc::new(results.collect::<Result<Float64Array>>()?))
    }
}

impl FloatSum {
    fn result(&self, state: &FloatState) -> Result<Option<f64>> {
        if state.count == 0 {
            return Ok(None);
        }
        if state.not_finite.is_nan() {
            // Which of the NaNs it is would depend on the order of the additions.
            return Ok(Some(f64::NAN));
        }
        if state.not_finite.is_infinite() {
            return Ok(Some(state.not_finite.into()));
        }
        let mut sum = Exact::new(state.window, state.twos, 0);
        if let Some(rest) = &state.rest {
            sum = sum.plus(Exact::clone(rest));
        }
        let result = match self.total {
            Total::Sum => sum.divided(1),
            Total::Mean => sum.divided(state.count),
        };
        ensure!(result.is_finite(), overflow(&self.column, "Float"));
        Ok(Some(result))
    }
}

/// Of text that is read as exact numbers. An empty cell is null.
#[derive(Clone)]
pub(super) struct TextSum {
    pub column: Column,
    pub total: Total,
}

#[derive(Default)]
pub(super) struct TextState {
    sum: Number,
    count: u64,
}

impl Accumulate for TextSum {
    type State = TextState;

    fn add(&mut self, states: &mut [TextState], rows: &Rows) -> Result<usize> {
        let texts = arrow_cast::cast(&self.column.read(rows.batch)?, &DataType::Utf8)?;
        let mut heap_bytes = 0;
        for (text, group) in texts.as_string::<i32>().iter().zip(rows.groups) {
            let Some(text) = text.filter(|text| !text.is_empty()) else {
                continue;
            };
            let number = Number::parse(text.as_bytes())
                .with_context(|| format!("in the column {:?}", self.column.name()))?;
            let state = &mut states[*group as usize];
            let heap_before = state.sum.heap_bytes();
            state.sum.add(number);
            state.count += 1;
            heap_bytes += state.sum.heap_bytes().saturating_sub(heap_before);
        }
        Ok(heap_bytes)
    }

    fn save(&self, state: &TextState, out: &mut Vec<u8>) {
        write_integer(state.count.into(), out);
        let fixed = state.sum.fixed();
        write_integer(fixed.is_some().into(), out);
        if let Some((integer, scale)) = fixed {
            write_integer(integer, out);
            write_integer(scale.into(), out);
        } else {
            write_string(state.sum.big().to_string().as_bytes(), out);
        }
    }

    fn merge(&self, state: &mut TextState, saved: &mut &[u8]) {
        state.count += read_integer(saved) as u64;
        let is_fixed = read_integer(saved) != 0;
        state.sum.add(if is_fixed {
            let integer = read_integer(saved);
            Number::from_fixed(integer, read_integer(saved) as u16)
        } else {
            let text = String::from_utf8_lossy(read_string(saved));
            Number::Big(Box::new(text.parse().expect("a number was saved")))
        });
    }

    fn finish(&self, states: &[TextState]) -> Result<ArrayRef> {
        let states = states
            .iter()
            .map(|state| (state.count > 0).then_some(state));
        Ok(match self.total {
            Total::Sum => {
                let sums = states.map(|state| state.map(|state| state.sum.exact_text()));
                Arc::new(sums.collect::<StringArray>())
            }
            Total::Mean => {
                let means = states.map(|state| state.map(|state| self.mean(state)).transpose());
                Arc::new(means.collect::<Result<Float64Array>>()?)
            }
        })
    }
}

impl TextSum {
    fn mean(&self, state: &TextState) -> Result<f64> {
        let mean = Exact::of_number(&state.sum).divided(state.count);
        let name = self.column.name();
        ensure!(
            mean.is_finite(),
            "the mean of the column {name:?} overflows its type, Float"
        );
        Ok(mean)
    }
}
