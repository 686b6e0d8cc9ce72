//! Chooses how a column is encoded in a Parquet file.

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Int64Type};
use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_schema::{DataType, Schema};
use foldhash::HashSet;
use std::{hash::Hash, sync::Arc};

use crate::error::Result;
use crate::groups::short_texts_as_dictionary;

/// The choice follows from this many first values.
const SAMPLED_VALUES: usize = 4096;
/// Parquet stores decimals of up to this many digits as integers.
const INTEGER_DECIMAL_DIGITS: u8 = 18;
/// Integers get a dictionary only if each comes this often, and if they lie this far apart.
/// Otherwise deltas take about as little room, and a fraction of the time.
const INTEGER_REPEATS: usize = 8;
const INTEGER_GAP: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoded {
    Plain,
    Dictionary,
    /// Each integer's difference from the one before, in as few bits as its neighbours need.
    Deltas,
}

impl Encoded {
    /// The encoding for a column that begins with these values.
    pub fn best_for(column: &ArrayRef) -> Self {
        let sample = column.slice(0, column.len().min(SAMPLED_VALUES));
        if let Some(integers) = stored_integers(&sample) {
            return for_integers(&integers);
        }
        match sample.data_type() {
            DataType::Utf8 => by_repeats(sample.as_string::<i32>().iter().flatten()),
            DataType::Binary => by_repeats(sample.as_binary::<i32>().iter().flatten()),
            other => {
                let Some(width) = other.primitive_width() else {
                    return Self::Dictionary;
                };
                let data = sample.to_data();
                let values = data.buffers()[0].chunks_exact(width).skip(data.offset());
                let rows = values.zip(0..data.len());
                let valid = rows.filter(|(_, row)| data.is_valid(*row));
                by_repeats(valid.map(|(value, _)| value))
            }
        }
    }
}

/// The values that are not null, if Parquet stores the column as signed integers.
fn stored_integers(sample: &ArrayRef) -> Option<Vec<i64>> {
    use DataType::*;
    match sample.data_type() {
        Int32 | Int64 | Date32 | Timestamp(..) => {
            let integers = arrow_cast::cast(sample, &Int64).ok()?;
            let integers = integers.as_primitive::<Int64Type>();
            Some(integers.iter().flatten().collect())
        }
        Decimal128(..=INTEGER_DECIMAL_DIGITS, _) => {
            let units = sample.as_primitive::<Decimal128Type>();
            Some(units.iter().flatten().map(|units| units as i64).collect())
        }
        _ => None,
    }
}

fn for_integers(values: &[i64]) -> Encoded {
    let (Some(least), Some(greatest)) = (values.iter().min(), values.iter().max()) else {
        return Encoded::Dictionary;
    };
    let distinct = count_distinct(values);
    let repeat_often = distinct * INTEGER_REPEATS <= values.len();
    let lie_apart = greatest.abs_diff(*least) > distinct as u64 * INTEGER_GAP;
    if repeat_often && lie_apart {
        Encoded::Dictionary
    } else {
        Encoded::Deltas
    }
}

/// A dictionary, unless over half of the values differ.
fn by_repeats<T: Hash + Eq>(values: impl Iterator<Item = T>) -> Encoded {
    let values: Vec<_> = values.collect();
    if count_distinct(&values) * 2 > values.len() {
        Encoded::Plain
    } else {
        Encoded::Dictionary
    }
}

fn count_distinct<T: Hash + Eq>(values: &[T]) -> usize {
    values.iter().collect::<HashSet<_>>().len()
}

/// Numbers the short texts of the columns that get a dictionary. The writer then hashes and
/// compares each distinct text once, where it would otherwise do so for every row.
pub fn with_dictionaries(batch: &RecordBatch, encodings: &[Encoded]) -> Result<RecordBatch> {
    let mut fields = batch.schema_ref().fields().to_vec();
    let mut columns = batch.columns().to_vec();
    for (position, encoded) in encodings.iter().enumerate() {
        if *encoded == Encoded::Dictionary
            && let Some(texts) = columns[position].as_string_opt()
            && let Some(dictionary) = short_texts_as_dictionary(texts)?
        {
            let field = fields[position].as_ref().clone();
            fields[position] = Arc::new(field.with_data_type(dictionary.data_type().clone()));
            columns[position] = Arc::new(dictionary);
        }
    }
    Ok(RecordBatch::try_new(
        Arc::new(Schema::new(fields)),
        columns,
    )?)
}
