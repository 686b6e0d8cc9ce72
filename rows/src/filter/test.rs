//! Tests the cells of one column.

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{Array, ArrayRef, Scalar, StringArray};
use arrow_buffer::{BooleanBuffer, ScalarBuffer};
use arrow_schema::DataType;
use mapreduce_job::table::Comparison;
use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::ordering::{holds, order_floats};
use super::reading::{Reading, compare_cells, compare_json, json_string};
use super::truth::Truth;
use crate::cast::cast_strictly;
use crate::error::Result;

/// What is asked of each cell. Unless it says otherwise, a null cell gives null.
pub enum Test {
    /// Null, whatever the cell.
    Null,
    /// True or false, and never null.
    IsNull,
    Not(Box<Test>),
    Any(Vec<Test>),
    /// For integers, decimals, dates and times, in the column's own unit.
    Within(RangeInclusive<i128>),
    /// The same, with a sorted list.
    Among(Vec<i128>),
    Float(Comparison, f64),
    Boolean(Comparison, bool),
    Bytes(Comparison, Vec<u8>),
    AmongBytes(HashSet<Vec<u8>, foldhash::fast::RandomState>),
    /// The pattern, as an array of one.
    Like(ArrayRef),
    /// Text that must read as the constant's type, unless it is empty.
    Cells(Comparison, Reading),
    /// JSON values. One of another type than the constant is unequal, and neither less nor greater.
    Json(Comparison, Reading),
    JsonLike(ArrayRef),
}

impl Test {
    /// `name` is the column's, for errors.
    pub fn evaluate(&self, name: &str, array: &ArrayRef) -> Result<Truth> {
        let rows = array.len();
        let holds = match self {
            Self::Null => return Ok(Truth::repeat(None, rows)),
            Self::IsNull => {
                return Ok(match array.logical_nulls() {
                    Some(nulls) => Truth::new(!nulls.inner(), None),
                    None => Truth::repeat(Some(false), rows),
                });
            }
            Self::Not(test) => return Ok(test.evaluate(name, array)?.not()),
            Self::Any(tests) => {
                let none = Truth::repeat(Some(false), rows);
                return tests.iter().try_fold(none, |truth, test| {
                    Ok(truth.or(test.evaluate(name, array)?))
                });
            }
            Self::Cells(comparison, reading) => {
                return compare_cells(name, array, *comparison, reading);
            }
            Self::Json(comparison, reading) => return compare_json(array, *comparison, reading),
            Self::JsonLike(pattern) => {
                let strings = array
                    .as_string::<i32>()
                    .iter()
                    .map(|json| json_string(json?));
                like(&strings.collect::<StringArray>(), pattern)?
            }
            Self::Like(pattern) => like(array.as_string(), pattern)?,
            Self::Within(range) => test_whole_numbers(array, range),
            Self::Among(numbers) => test_whole_numbers(array, numbers),
            Self::Float(comparison, constant) => compare_floats(array, *comparison, *constant)?,
            Self::Boolean(comparison, constant) => {
                let values = array.as_boolean().values();
                let order = |row| values.value(row).cmp(constant);
                BooleanBuffer::collect_bool(rows, |row| holds(*comparison, order(row)))
            }
            Self::Bytes(Comparison::Equal, text) => test_bytes(array, |cell| cell == text)?,
            Self::Bytes(comparison, text) => {
                test_bytes(array, |cell| holds(*comparison, cell.cmp(text)))?
            }
            Self::AmongBytes(texts) => test_bytes(array, |cell| texts.contains(cell))?,
        };
        Ok(Truth::new(holds, array.nulls()))
    }
}

/// A set of whole numbers.
trait NumberSet {
    /// Which values are in it. `limits` are the least and the greatest of their type.
    fn test<T>(&self, values: &[T], limits: RangeInclusive<T>) -> BooleanBuffer
    where
        T: Copy + Ord + Into<i128> + TryFrom<i128>;
}

impl NumberSet for RangeInclusive<i128> {
    fn test<T>(&self, values: &[T], limits: RangeInclusive<T>) -> BooleanBuffer
    where
        T: Copy + Ord + Into<i128> + TryFrom<i128>,
    {
        // In the column's own type, the processor compares several values at once.
        let low = T::try_from((*self.start()).max((*limits.start()).into()));
        let high = T::try_from((*self.end()).min((*limits.end()).into()));
        match (low, high) {
            (Ok(low), Ok(high)) => test_each(values, |value| (low <= value) & (value <= high)),
            _ => BooleanBuffer::new_unset(values.len()),
        }
    }
}

impl NumberSet for Vec<i128> {
    fn test<T: Copy + Into<i128>>(&self, values: &[T], _: RangeInclusive<T>) -> BooleanBuffer {
        test_each(values, |value| self.binary_search(&value.into()).is_ok())
    }
}

fn test_whole_numbers(array: &ArrayRef, set: &impl NumberSet) -> BooleanBuffer {
    let data = array.to_data();
    macro_rules! test_as {
        ($native:ty) => {{
            let buffer = data.buffers()[0].clone();
            let values = ScalarBuffer::<$native>::new(buffer, data.offset(), data.len());
            set.test(&values, <$native>::MIN..=<$native>::MAX)
        }};
    }
    match array.data_type() {
        DataType::Int8 => test_as!(i8),
        DataType::Int16 => test_as!(i16),
        DataType::Int32 | DataType::Date32 | DataType::Time32(_) => test_as!(i32),
        DataType::Int64 | DataType::Timestamp(..) | DataType::Time64(_) => test_as!(i64),
        DataType::UInt8 => test_as!(u8),
        DataType::UInt16 => test_as!(u16),
        DataType::UInt32 => test_as!(u32),
        DataType::UInt64 => test_as!(u64),
        DataType::Decimal128(..) => test_as!(i128),
        other => unreachable!("{other} is not stored as whole numbers"),
    }
}

/// Fills one word of bits at a time, in a loop without bounds checks.
#[inline]
fn test_each<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> BooleanBuffer {
    let word_of = |values: &[T]| {
        let add = |word, (bit, value): (usize, &T)| word | u64::from(test(*value)) << bit;
        values.iter().enumerate().fold(0, add).to_le()
    };
    let (full, rest) = values.as_chunks::<64>();
    let mut words: Vec<u64> = full.iter().map(|values| word_of(values)).collect();
    words.push(word_of(rest));
    BooleanBuffer::new(words.into(), 0, values.len())
}

fn compare_floats(
    array: &ArrayRef,
    comparison: Comparison,
    constant: f64,
) -> Result<BooleanBuffer> {
    let floats = cast_strictly(array, &DataType::Float64)?;
    let values = floats.as_primitive::<Float64Type>().values();
    Ok(match comparison {
        _ if constant.is_nan() => test_each(values, |value| {
            holds(comparison, order_floats(value, constant))
        }),
        Comparison::Equal => test_each(values, |value| value == constant),
        Comparison::NotEqual => test_each(values, |value| value != constant),
        Comparison::Less => test_each(values, |value| value < constant),
        Comparison::LessOrEqual => test_each(values, |value| value <= constant),
        Comparison::Greater => !&test_each(values, |value| value <= constant),
        Comparison::GreaterOrEqual => !&test_each(values, |value| value < constant),
    })
}

fn test_bytes(array: &ArrayRef, test: impl Fn(&[u8]) -> bool) -> Result<BooleanBuffer> {
    let bytes = cast_strictly(array, &DataType::Binary)?;
    let cells = bytes.as_binary::<i32>();
    Ok(BooleanBuffer::collect_bool(cells.len(), |row| {
        test(cells.value(row))
    }))
}

/// False where a cell is null.
fn like(cells: &StringArray, pattern: &ArrayRef) -> Result<BooleanBuffer> {
    let matches = arrow_string::like::like(cells, &Scalar::new(pattern))?;
    Ok(Truth::new(matches.values().clone(), matches.nulls()).is_true)
}
