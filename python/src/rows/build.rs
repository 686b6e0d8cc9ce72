//! Builds Arrow's arrays from packed values that are known to fit their schema.

use anyhow::{Context, Result, bail};
use arrow_array::builder::{BinaryBuilder, StringBuilder};
use arrow_array::{
    ArrayRef, BooleanArray, Date32Array, Decimal128Array, DurationMicrosecondArray, Float64Array,
    Int64Array, ListArray, RecordBatch, RecordBatchOptions, StructArray, Time64MicrosecondArray,
    TimestampMicrosecondArray, new_null_array,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, Field, FieldRef, Fields, SchemaRef};
use mapreduce_number::Digits;
use mapreduce_rows::column::is_mixed;
use mapreduce_rows::schema::conform_column;
use std::sync::Arc;

use crate::packed::text::{member_name, write_field, write_json};
use crate::packed::value::Value;

const MICROS_IN_DAY: i64 = 86_400_000_000;

/// The batch of some dicts. It leaves out the members that the schema lacks.
pub fn batch(schema: &SchemaRef, rows: &[Value]) -> Result<RecordBatch> {
    let columns = members(schema.fields(), rows)?;
    let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
    Ok(RecordBatch::try_new_with_options(
        schema.clone(),
        columns,
        &options,
    )?)
}

fn members(fields: &Fields, dicts: &[Value]) -> Result<Vec<ArrayRef>> {
    let mut columns = vec![vec![Value::None; dicts.len()]; fields.len()];
    let mut room = Vec::new();
    for (row, dict) in dicts.iter().enumerate() {
        let Value::Dict(items) = dict else { continue };
        // Most dicts have their keys in the schema's order.
        let mut expected = 0;
        for (key, value) in items.pairs() {
            let name = member_name(key, &mut room)?;
            let position = match fields.get(expected) {
                Some(field) if field.name() == name => Some(expected),
                _ => fields.iter().position(|field| field.name() == name),
            };
            if let Some(position) = position {
                columns[position][row] = value.plain()?;
                expected = position + 1;
            }
        }
    }
    let build = |(field, cells): (&FieldRef, &Vec<Value>)| {
        column(field, cells).with_context(|| format!("the column {:?}", field.name()))
    };
    fields.iter().zip(&columns).map(build).collect()
}

fn column(field: &Field, cells: &[Value]) -> Result<ArrayRef> {
    use DataType as Type;
    if cells.iter().all(is_none) {
        return Ok(new_null_array(field.data_type(), cells.len()));
    }
    let counts = || cells.iter().map(count);
    let array: ArrayRef = match field.data_type() {
        Type::Utf8 => texts(cells, is_mixed(field))?,
        Type::Binary | Type::FixedSizeBinary(_) => binaries(cells)?,
        Type::Boolean => {
            let truths = counts().map(|count| count.map(|count| count != 0));
            Arc::new(BooleanArray::from_iter(truths))
        }
        Type::UInt64 => decimals(cells, 0)?,
        Type::Decimal128(_, scale) => decimals(cells, *scale)?,
        other if other.is_integer() => Arc::new(Int64Array::from_iter(counts())),
        other if other.is_floating() => {
            Arc::new(cells.iter().map(float).collect::<Result<Float64Array>>()?)
        }
        Type::Date32 => {
            let days = counts().map(|days| days.map(|days| days as i32));
            Arc::new(Date32Array::from_iter(days))
        }
        Type::Timestamp(..) => {
            let micros = |cell: &Value| match cell {
                Value::Date(days) => Some(days * MICROS_IN_DAY),
                other => count(other),
            };
            Arc::new(TimestampMicrosecondArray::from_iter(
                cells.iter().map(micros),
            ))
        }
        Type::Time64(_) => Arc::new(Time64MicrosecondArray::from_iter(counts())),
        Type::Duration(_) => Arc::new(DurationMicrosecondArray::from_iter(counts())),
        Type::List(item) => lists(item, cells)?,
        Type::Struct(fields) => {
            let members = members(fields, cells)?;
            Arc::new(StructArray::try_new(fields.clone(), members, nulls(cells))?)
        }
        other => bail!("Python's values cannot be given the type {other}"),
    };
    conform_column(&array, field)
}

fn is_none(cell: &Value) -> bool {
    matches!(cell, Value::None)
}

fn nulls(cells: &[Value]) -> Option<NullBuffer> {
    Some(cells.iter().map(|cell| !is_none(cell)).collect())
}

/// The integer that a cell holds, in whatever unit its type has.
fn count(cell: &Value) -> Option<i64> {
    match *cell {
        Value::Bool(truth) => Some(truth.into()),
        Value::Int(count) | Value::Date(count) => Some(count),
        Value::Timestamp { micros, .. } | Value::Time(micros) | Value::Duration(micros) => {
            Some(micros)
        }
        _ => None,
    }
}

fn float(cell: &Value) -> Result<Option<f64>> {
    Ok(match *cell {
        Value::Float(float) => Some(float),
        Value::Int(number) => Some(number as f64),
        Value::BigInt(digits) | Value::Decimal(digits) => Some(digits.parse()?),
        _ => None,
    })
}

fn decimals(cells: &[Value], scale: i8) -> Result<ArrayRef> {
    let mut buffer = itoa::Buffer::new();
    let mut all_units = Vec::with_capacity(cells.len());
    for cell in cells {
        let digits = match *cell {
            Value::Int(number) => buffer.format(number),
            Value::BigInt(digits) | Value::Decimal(digits) => digits,
            _ => {
                all_units.push(None);
                continue;
            }
        };
        let units = Digits::parse(digits.as_bytes())?
            .units(scale.into())
            .exact();
        all_units.push(Some(units.with_context(|| {
            format!("{digits} has too many digits beside others with {scale} places; round them")
        })?));
    }
    let precision = arrow_schema::DECIMAL128_MAX_PRECISION;
    let array = Decimal128Array::from(all_units).with_precision_and_scale(precision, scale)?;
    array.validate_decimal_precision(precision)?;
    Ok(Arc::new(array))
}

fn texts(cells: &[Value], are_json: bool) -> Result<ArrayRef> {
    let mut texts = StringBuilder::new();
    let mut json = Vec::new();
    for cell in cells {
        if is_none(cell) {
            texts.append_null();
        } else if are_json {
            json.clear();
            write_json(*cell, &mut json)?;
            texts.append_value(str::from_utf8(&json)?);
        } else {
            texts.append_value(cell.as_str()?);
        }
    }
    Ok(Arc::new(texts.finish()))
}

fn binaries(cells: &[Value]) -> Result<ArrayRef> {
    let mut binaries = BinaryBuilder::new();
    let mut bytes = Vec::new();
    for cell in cells {
        if is_none(cell) {
            binaries.append_null();
            continue;
        }
        bytes.clear();
        write_field(*cell, b"", &mut bytes)?;
        binaries.append_value(&bytes);
    }
    Ok(Arc::new(binaries.finish()))
}

fn lists(item: &FieldRef, cells: &[Value]) -> Result<ArrayRef> {
    let mut all_items = Vec::new();
    let mut offsets = vec![0];
    for cell in cells {
        if let Value::List(items) | Value::Tuple(items) = *cell {
            for value in items {
                all_items.push(value.plain()?);
            }
        }
        offsets.push(i32::try_from(all_items.len())?);
    }
    let offsets = OffsetBuffer::new(offsets.into());
    let items = column(item, &all_items)?;
    Ok(Arc::new(ListArray::try_new(
        item.clone(),
        offsets,
        items,
        nulls(cells),
    )?))
}
