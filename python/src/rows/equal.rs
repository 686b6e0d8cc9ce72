//! Gives one form to the cells that Python gets as equal keys, so that they make one group.

use anyhow::Result;
use arrow_array::builder::StringBuilder;
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, ArrayRef};
use arrow_cast::cast;
use arrow_schema::{DataType, Field, TimeUnit::Nanosecond};
use mapreduce_rows::column::{is_mixed, is_number};
use mapreduce_rows::leaves;
use std::sync::Arc;

use super::cells::NANOS_IN_MICRO;
use crate::packed::json;
use crate::packed::text::write_json;
use crate::packed::value::{Container, Items, Value};

/// The column with its times in whole microseconds. Among values of several types, `true` and
/// `1.0` become `1`.
pub fn in_one_form(field: &Field, array: &ArrayRef) -> Result<ArrayRef> {
    let array = leaves::rewrite(field, array, has_nanos, whole_micros)?;
    leaves::rewrite(field, &array, has_several_types, with_integers)
}

fn has_nanos(field: &Field) -> bool {
    use DataType::{Duration, Time64, Timestamp};
    matches!(
        field.data_type(),
        Timestamp(Nanosecond, _) | Time64(Nanosecond) | Duration(Nanosecond)
    )
}

fn has_several_types(field: &Field) -> bool {
    is_mixed(field) && !is_number(field)
}

fn whole_micros(array: &ArrayRef) -> Result<ArrayRef> {
    let round_down = |nanos: i64| nanos.saturating_sub(nanos.rem_euclid(NANOS_IN_MICRO));
    let nanos = cast(array, &DataType::Int64)?;
    let nanos = nanos.as_primitive::<Int64Type>();
    let rounded = nanos.unary::<_, Int64Type>(round_down).into_data();
    let retyped = rounded.into_builder().data_type(array.data_type().clone());
    Ok(arrow_array::make_array(retyped.build()?))
}

fn with_integers(array: &ArrayRef) -> Result<ArrayRef> {
    let mut texts = StringBuilder::new();
    let mut packed = Vec::new();
    let mut repacked = Vec::new();
    let mut respelled = Vec::new();
    for cell in array.as_string::<i32>() {
        let Some(text) = cell else {
            texts.append_null();
            continue;
        };
        packed.clear();
        json::pack(text.as_bytes(), &mut packed)?;
        repacked.clear();
        write_with_integers(Value::read(&packed), &mut repacked)?;
        if repacked == packed {
            texts.append_value(text);
            continue;
        }
        respelled.clear();
        write_json(Value::read(&repacked), &mut respelled)?;
        texts.append_value(str::from_utf8(&respelled)?);
    }
    Ok(Arc::new(texts.finish()))
}

fn write_with_integers(value: Value, out: &mut Vec<u8>) -> Result<()> {
    let write_all = |mut items: Items, out: &mut Vec<u8>| {
        items.try_for_each(|item| write_with_integers(item, out))
    };
    match value {
        Value::Bool(truth) => Value::Int(truth.into()).write(out),
        Value::Float(float) if float.fract() == 0.0 => {
            Value::integer(&format!("{float:.0}")).write(out);
        }
        Value::List(items) => Container::List.write(out, |out| write_all(items, out))?,
        Value::Dict(items) => Container::Dict.write(out, |out| write_all(items, out))?,
        other => other.write(out),
    }
    Ok(())
}
