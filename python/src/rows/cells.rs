//! Packs the cells of Arrow's arrays.

use anyhow::{Result, bail};
use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, BinaryArray, BooleanArray, RecordBatch, StringArray};
use arrow_buffer::{NullBuffer, OffsetBuffer, ScalarBuffer};
use arrow_schema::{DataType, Field, Fields, TimeUnit};
use mapreduce_rows::cast::cast_strictly;
use mapreduce_rows::column::{is_huge_integer, is_mixed};

use crate::packed::json;
use crate::packed::value::{Container, Value};

pub const NANOS_IN_MICRO: i64 = 1000;

/// A column of one batch, ready to be packed cell by cell.
pub struct Cells {
    nulls: Option<NullBuffer>,
    values: Values,
}

enum Values {
    Null,
    Boolean(BooleanArray),
    /// Integers, and the kind of value that each stands for.
    Counts(ScalarBuffer<i64>, fn(i64) -> Value<'static>),
    Float(ScalarBuffer<f64>),
    Text(StringArray),
    Digits(StringArray),
    Decimal(StringArray),
    Json(StringArray),
    Binary(BinaryArray),
    List(OffsetBuffer<i32>, Box<Cells>),
    Struct(Members),
    /// The offsets, the keys and the values.
    Map(OffsetBuffer<i32>, Box<[Cells; 2]>),
}

impl Cells {
    pub fn new(field: &Field, array: &ArrayRef) -> Result<Self> {
        Ok(Self {
            nulls: array.logical_nulls(),
            values: Values::new(field, array)?,
        })
    }

    /// Appends a cell.
    #[inline]
    pub fn pack(&self, row: usize, out: &mut Vec<u8>) -> Result<()> {
        if self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            Value::None.write(out);
            return Ok(());
        }
        match &self.values {
            Values::Null => Value::None.write(out),
            Values::Boolean(truths) => Value::Bool(truths.value(row)).write(out),
            Values::Counts(counts, kind) => kind(counts[row]).write(out),
            Values::Float(floats) => Value::Float(floats[row]).write(out),
            Values::Text(texts) => Value::Text(texts.value(row).as_bytes()).write(out),
            Values::Digits(texts) => Value::integer(texts.value(row)).write(out),
            Values::Decimal(texts) => Value::Decimal(texts.value(row)).write(out),
            Values::Json(texts) => json::pack(texts.value(row).as_bytes(), out)?,
            Values::Binary(values) => Value::Bytes(values.value(row)).write(out),
            Values::Struct(members) => members.pack(row, out)?,
            Values::List(offsets, items) => {
                let items = std::slice::from_ref(&**items);
                Container::List.write(out, |out| pack_range(offsets, row, items, out))?;
            }
            Values::Map(offsets, entries) => {
                Container::Dict.write(out, |out| pack_range(offsets, row, &entries[..], out))?;
            }
        }
        Ok(())
    }
}

fn pack_range(offsets: &[i32], row: usize, columns: &[Cells], out: &mut Vec<u8>) -> Result<()> {
    for item in offsets[row]..offsets[row + 1] {
        for column in columns {
            column.pack(item as usize, out)?;
        }
    }
    Ok(())
}

impl Values {
    fn new(field: &Field, array: &ArrayRef) -> Result<Self> {
        use DataType as Type;
        let texts = || anyhow::Ok(cast_strictly(array, &Type::Utf8)?.as_string().clone());
        Ok(match array.data_type() {
            Type::Null => Self::Null,
            Type::Boolean => Self::Boolean(array.as_boolean().clone()),
            Type::UInt64 => Self::Digits(texts()?),
            _ if is_huge_integer(field) => Self::Digits(texts()?),
            other if other.is_integer() => Self::Counts(integers(array)?, Value::Int),
            other if other.is_floating() => {
                let floats = cast_strictly(array, &Type::Float64)?;
                Self::Float(floats.as_primitive::<Float64Type>().values().clone())
            }
            other if other.is_numeric() => Self::Decimal(texts()?),
            Type::Utf8 if is_mixed(field) => Self::Json(texts()?),
            Type::Utf8 => Self::Text(texts()?),
            Type::Binary | Type::FixedSizeBinary(_) => {
                Self::Binary(cast_strictly(array, &Type::Binary)?.as_binary().clone())
            }
            Type::Date32 => {
                let days = array.as_primitive::<Date32Type>().values().iter();
                Self::Counts(days.map(|day| i64::from(*day)).collect(), Value::Date)
            }
            Type::Timestamp(unit, None) => Self::Counts(micros(array, *unit)?, timestamp::<false>),
            Type::Timestamp(unit, _) => Self::Counts(micros(array, *unit)?, timestamp::<true>),
            Type::Time32(_) | Type::Time64(_) => {
                let times = cast_strictly(array, &Type::Time64(TimeUnit::Microsecond))?;
                Self::Counts(integers(&times)?, Value::Time)
            }
            Type::Duration(unit) => Self::Counts(micros(array, *unit)?, Value::Duration),
            Type::List(item) => {
                let lists = array.as_list::<i32>();
                let items = Cells::new(item, lists.values())?;
                Self::List(lists.offsets().clone(), Box::new(items))
            }
            Type::Struct(fields) => {
                Self::Struct(Members::new(fields, array.as_struct().columns())?)
            }
            Type::Map(..) => {
                let maps = array.as_map();
                let fields = maps.entries().fields();
                let keys = Cells::new(&fields[0], maps.keys())?;
                let values = Cells::new(&fields[1], maps.values())?;
                Self::Map(maps.offsets().clone(), Box::new([keys, values]))
            }
            other => bail!(
                "the column {:?} has the type {other}, which Python lacks; \
                 leave it out with `columns`, or use map_batches",
                field.name()
            ),
        })
    }
}

fn timestamp<const IS_UTC: bool>(micros: i64) -> Value<'static> {
    Value::Timestamp {
        micros,
        is_utc: IS_UTC,
    }
}

fn integers(array: &ArrayRef) -> Result<ScalarBuffer<i64>> {
    let integers = cast_strictly(array, &DataType::Int64)?;
    Ok(integers.as_primitive::<Int64Type>().values().clone())
}

/// Python's times have no finer digits.
fn micros(array: &ArrayRef, unit: TimeUnit) -> Result<ScalarBuffer<i64>> {
    let ticks = integers(array)?;
    let convert = |tick: &i64| match unit {
        TimeUnit::Second => tick.saturating_mul(1_000_000),
        TimeUnit::Millisecond => tick.saturating_mul(1000),
        TimeUnit::Microsecond => *tick,
        TimeUnit::Nanosecond => tick.div_euclid(NANOS_IN_MICRO),
    };
    Ok(ticks.iter().map(convert).collect())
}

/// The columns of a batch or of a struct, each with its packed name.
pub struct Members(Vec<(Vec<u8>, Cells)>);

impl Members {
    pub fn of(rows: &RecordBatch) -> Result<Self> {
        Self::new(rows.schema_ref().fields(), rows.columns())
    }

    fn new(fields: &Fields, columns: &[ArrayRef]) -> Result<Self> {
        let mut members = Vec::new();
        for (field, column) in fields.iter().zip(columns) {
            let mut name = Vec::new();
            Value::Text(field.name().as_bytes()).write(&mut name);
            members.push((name, Cells::new(field, column)?));
        }
        Ok(Self(members))
    }

    /// Appends a row as a dict.
    pub fn pack(&self, row: usize, out: &mut Vec<u8>) -> Result<()> {
        Container::Dict.write(out, |out| {
            for (name, cells) in &self.0 {
                out.extend_from_slice(name);
                cells.pack(row, out)?;
            }
            Ok(())
        })
    }
}
