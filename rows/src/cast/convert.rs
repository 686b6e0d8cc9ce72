//! Gives a column the type that `types` names.

use anyhow::bail;
use arrow_array::builder::BinaryBuilder;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, TimestampMicrosecondType, TimestampNanosecondType};
use arrow_array::{Array, ArrayRef};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{DataType, Field, TimeUnit};
use mapreduce_job::table::ColumnType;
use std::{fmt::Write, sync::Arc};

use super::builder::{Builder, arrow_type};
use crate::column::{is_mixed, is_untyped};
use crate::error::Result;
use crate::json::text::Quoted;

/// Arrow knows zones only by their offsets.
const UTC: &str = "+00:00";

/// Converts each value exactly, or fails with the column and the first value that does not fit.
/// Only a Float is rounded, and only a Timestamp drops digits.
pub fn to_type(field: &Field, array: &ArrayRef, to: ColumnType) -> Result<ArrayRef> {
    let from = array.data_type();
    if is_mixed(field) {
        return from_json(field, array, to);
    }
    if *from == arrow_type(to) && !is_untyped(field) {
        return Ok(array.clone());
    }
    if from.is_nested() {
        bail!(
            "the column {:?} holds lists or objects, which `types` cannot convert",
            field.name()
        );
    }
    if let Some(converted) = convert_directly(array, to) {
        return Ok(converted);
    }
    let mut builder = Builder::new(field.name(), to);
    match from {
        DataType::Utf8 | DataType::Binary | DataType::FixedSizeBinary(_) => {
            push_texts(array, &mut builder)?;
        }
        DataType::Timestamp(unit, Some(_)) => {
            let in_utc = DataType::Timestamp(*unit, Some(UTC.into()));
            push_as_text(&cast_strictly(array, &in_utc)?, to, &mut builder)?;
        }
        _ => push_as_text(array, to, &mut builder)?,
    }
    Ok(builder.finish())
}

fn push_texts(array: &ArrayRef, builder: &mut Builder) -> Result<()> {
    for cell in cast_strictly(array, &DataType::Binary)?.as_binary::<i32>() {
        builder.push_text(cell.unwrap_or(b""))?;
    }
    Ok(())
}

/// Writes each value as text, for the builder to read.
fn push_as_text(array: &ArrayRef, to: ColumnType, builder: &mut Builder) -> Result<()> {
    let formatter = ArrayFormatter::try_new(array, &FormatOptions::new().with_null(""))?;
    let is_exact = matches!(to, ColumnType::Integer | ColumnType::Decimal { .. });
    let mut floats = None;
    if array.data_type().is_floating() && is_exact {
        floats = Some(cast_strictly(array, &DataType::Float64)?);
    }
    let mut text = String::new();
    for row in 0..array.len() {
        text.clear();
        match floats.as_ref().and_then(|floats| whole_float(floats, row)) {
            // A large float's shortest text has zeros in place of its last digits.
            Some(whole) => write!(text, "{whole:.0}")?,
            None => formatter.value(row).write(&mut text)?,
        }
        builder.push_text(text.as_bytes())?;
    }
    Ok(())
}

fn whole_float(floats: &ArrayRef, row: usize) -> Option<f64> {
    let value = floats.as_primitive::<Float64Type>().value(row);
    (floats.is_valid(row) && value.fract() == 0.0).then_some(value)
}

/// Arrow's cast, where a value out of range is an error and not a null.
pub fn cast_strictly(array: &dyn Array, to: &DataType) -> Result<ArrayRef> {
    let options = CastOptions {
        safe: false,
        ..CastOptions::default()
    };
    Ok(cast_with_options(array, to, &options)?)
}

/// The conversions that need no text between the two types. None also if a value does not fit.
fn convert_directly(array: &ArrayRef, to: ColumnType) -> Option<ArrayRef> {
    let keeps_values = match (array.data_type(), to) {
        (DataType::Null, _) | (DataType::Binary, ColumnType::Text) => true,
        (DataType::Timestamp(TimeUnit::Nanosecond, _), ColumnType::Timestamp) => {
            let nanos = array.as_primitive::<TimestampNanosecondType>();
            let micros = nanos.unary::<_, TimestampMicrosecondType>(|time| time.div_euclid(1000));
            return Some(Arc::new(micros));
        }
        (DataType::Timestamp(..), ColumnType::Timestamp) => true,
        (DataType::Decimal128(_, from), ColumnType::Decimal { scale, .. }) => *from <= scale as i8,
        (from, ColumnType::Integer | ColumnType::Decimal { .. }) => from.is_integer(),
        (from, ColumnType::Float) => from.is_integer() || from.is_floating(),
        _ => false,
    };
    if !keeps_values {
        return None;
    }
    cast_strictly(array, &arrow_type(to)).ok()
}

/// A string counts as its text, and any other value as its JSON.
fn from_json(field: &Field, array: &ArrayRef, to: ColumnType) -> Result<ArrayRef> {
    let mut texts = BinaryBuilder::new();
    let mut decoded = Vec::new();
    for json in array.as_string::<i32>() {
        let Some(json) = json else {
            texts.append_null();
            continue;
        };
        match json.as_bytes().strip_prefix(b"\"").and_then(Quoted::scan) {
            Some(string) => {
                decoded.clear();
                string.decode(&mut decoded);
                texts.append_value(&decoded);
            }
            None => texts.append_value(json),
        }
    }
    let texts: ArrayRef = Arc::new(texts.finish());
    let field = Field::new(field.name(), DataType::Binary, true);
    to_type(&field, &texts, to)
}
