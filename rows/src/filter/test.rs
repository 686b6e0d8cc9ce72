//! Tests the cells of one column.

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{Array, ArrayRef, Scalar, StringArray};
use arrow_buffer::{BooleanBuffer, ScalarBuffer};
use arrow_schema::DataType;
use chrono::{DateTime, Utc};
use mapreduce_job::table::Comparison;
use mapreduce_number::Digits;
use std::collections::HashSet;
use std::{borrow::Cow, cmp::Ordering, ops::RangeInclusive};

use super::truth::Truth;
use crate::cast::{bad_value, cast_strictly, text};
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

/// A constant, by whose type the text beside it is read.
pub enum Reading {
    Text(String),
    Number(String),
    Boolean(bool),
    Time(DateTime<Utc>),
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

/// Whether a comparison is true of a cell that is so ordered beside the constant.
#[inline]
pub fn holds(comparison: Comparison, ordering: Ordering) -> bool {
    match comparison {
        Comparison::Equal => ordering.is_eq(),
        Comparison::NotEqual => ordering.is_ne(),
        Comparison::Less => ordering.is_lt(),
        Comparison::LessOrEqual => ordering.is_le(),
        Comparison::Greater => ordering.is_gt(),
        Comparison::GreaterOrEqual => ordering.is_ge(),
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

/// NaN equals itself and is greater than any number, as in DuckDB and PostgreSQL.
#[inline]
fn order_floats(cell: f64, constant: f64) -> Ordering {
    cell.partial_cmp(&constant)
        .unwrap_or_else(|| cell.is_nan().cmp(&constant.is_nan()))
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

impl Reading {
    /// A function that orders a cell beside the constant. It gives none for text of another type.
    fn orderer(&self) -> impl Fn(&[u8]) -> Option<Ordering> {
        let number = match self {
            Self::Number(digits) => Digits::parse(digits.as_bytes()).ok(),
            _ => None,
        };
        move |cell| match self {
            Self::Text(constant) => Some(cell.cmp(constant.as_bytes())),
            Self::Boolean(constant) => Some(text::boolean(cell)?.cmp(constant)),
            Self::Time(constant) => Some(text::instant(cell)?.cmp(constant)),
            Self::Number(_) => match Digits::parse(cell) {
                Ok(cell) => Some(cell.compare(number.as_ref()?)),
                // What is left is NaN or an infinity, which lies beyond every constant.
                Err(_) => Some(order_floats(text::float(cell)?, 0.0)),
            },
        }
    }

    fn type_name(&self) -> &'static str {
        match self {
            Self::Text(_) => "text",
            Self::Number(_) => "a number",
            Self::Boolean(_) => "true or false",
            Self::Time(_) => "a date or time",
        }
    }
}

fn compare_cells(
    name: &str,
    array: &ArrayRef,
    comparison: Comparison,
    reading: &Reading,
) -> Result<Truth> {
    let texts = cast_strictly(array, &DataType::Utf8)?;
    let cells = texts.as_string::<i32>();
    let order = reading.orderer();
    Truth::try_collect(cells.len(), |row| {
        let cell = cells.value(row).as_bytes();
        if cells.is_null(row) || cell.is_empty() {
            return Ok(None);
        }
        let ordering = order(cell).ok_or_else(|| bad_value(name, cell, reading.type_name()))?;
        Ok(Some(holds(comparison, ordering)))
    })
}

fn compare_json(array: &ArrayRef, comparison: Comparison, reading: &Reading) -> Result<Truth> {
    let cells = array.as_string::<i32>();
    let order = reading.orderer();
    Truth::try_collect(cells.len(), |row| {
        if cells.is_null(row) {
            return Ok(None);
        }
        let json = cells.value(row);
        let ordering = match reading {
            Reading::Text(_) | Reading::Time(_) => {
                json_string(json).and_then(|text| order(text.as_bytes()))
            }
            Reading::Boolean(_) if json != "true" && json != "false" => None,
            Reading::Boolean(_) | Reading::Number(_) => order(json.as_bytes()),
        };
        Ok(match (ordering, comparison) {
            (Some(ordering), _) => Some(holds(comparison, ordering)),
            (None, Comparison::Equal) => Some(false),
            (None, Comparison::NotEqual) => Some(true),
            (None, _) => None,
        })
    })
}

fn json_string(json: &str) -> Option<Cow<'_, str>> {
    let inner = json.strip_prefix('"')?.strip_suffix('"')?;
    if inner.contains('\\') {
        return serde_json::from_str(json).ok().map(Cow::Owned);
    }
    Some(Cow::Borrowed(inner))
}
