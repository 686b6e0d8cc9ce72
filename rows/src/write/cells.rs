//! The text of a column's cells: as JSON, and bare, as a CSV file or a folder's name has it.

use arrow_array::cast::AsArray;
use arrow_array::types::{
    ArrowPrimitiveType, Date32Type, Decimal128Type, Float32Type, Float64Type, Int64Type, UInt64Type,
};
use arrow_array::{Array, ArrayRef, BinaryArray, StringArray};
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer, ScalarBuffer};
use arrow_cast::base64::{BASE64_STANDARD, Engine};
use arrow_cast::cast;
use arrow_schema::{DataType, Field, Fields, TimeUnit};
use std::ops::Range;

use super::time::{write_date, write_timestamp};
use crate::error::Result;
use crate::json::text::{Quoted, write_string};
use crate::{column, json};

/// A column of one batch, ready to be written cell by cell.
pub struct Cells {
    nulls: Option<NullBuffer>,
    values: Values,
}

enum Values {
    Null,
    Boolean(BooleanBuffer),
    Signed(ScalarBuffer<i64>),
    Unsigned(ScalarBuffer<u64>),
    Single(ScalarBuffer<f32>),
    Double(ScalarBuffer<f64>),
    Decimal {
        units: ScalarBuffer<i128>,
        scale: usize,
    },
    Date(ScalarBuffer<i32>),
    Timestamp {
        ticks: ScalarBuffer<i64>,
        unit: TimeUnit,
        is_utc: bool,
    },
    Text {
        texts: StringArray,
        may_need_escapes: bool,
    },
    /// Text that is JSON already.
    Json(StringArray),
    Binary(BinaryArray),
    List(OffsetBuffer<i32>, Box<Cells>),
    Struct(Members),
    /// The offsets, the keys and the values.
    Map(OffsetBuffer<i32>, Box<Cells>, Box<Cells>),
}

impl Cells {
    pub fn new(field: &Field, array: &ArrayRef) -> Result<Self> {
        Ok(Self {
            nulls: array.logical_nulls().filter(|nulls| nulls.null_count() > 0),
            values: Values::new(field, array)?,
        })
    }

    #[inline(always)]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    /// The cells, if they are text.
    pub fn texts(&self) -> Option<&StringArray> {
        match &self.values {
            Values::Text { texts, .. } => Some(texts),
            _ => None,
        }
    }

    /// Whether a cell's bare text may be empty or hold punctuation, as no number or date does.
    pub fn is_free_form(&self) -> bool {
        use Values::{Binary, Json, List, Map, Struct, Text};
        matches!(
            self.values,
            Text { .. } | Json(_) | Binary(_) | List(..) | Struct(_) | Map(..)
        )
    }

    /// Writes a cell as a JSON value.
    #[inline(always)]
    pub fn write_json(&self, row: usize, out: &mut Vec<u8>) {
        if self.is_null(row) {
            return out.extend_from_slice(b"null");
        }
        let is_string = match &self.values {
            Values::Text {
                texts,
                may_need_escapes: true,
            } => return write_string(texts.value(row), out),
            Values::Json(texts) => return write_on_one_line(texts.value(row), out),
            Values::Text { .. } | Values::Binary(_) => true,
            Values::Date(_) | Values::Timestamp { .. } => true,
            // JSON has no number for these.
            Values::Single(floats) => !floats[row].is_finite(),
            Values::Double(floats) => !floats[row].is_finite(),
            _ => false,
        };
        if is_string {
            out.push(b'"');
            self.write_bare(row, out);
            out.push(b'"');
        } else {
            self.write_bare(row, out);
        }
    }

    /// Writes a cell that is not null, with no quotes around it. A nested value is JSON.
    #[inline(always)]
    pub fn write_bare(&self, row: usize, out: &mut Vec<u8>) {
        match &self.values {
            Values::Signed(numbers) => write_integer(numbers[row], out),
            Values::Double(floats) => write_float(floats[row], out),
            Values::Text { texts, .. } => out.extend_from_slice(texts.value(row).as_bytes()),
            other => other.write_rarer(row, out),
        }
    }
}

impl Values {
    fn new(field: &Field, array: &ArrayRef) -> Result<Self> {
        use DataType as Type;
        let as_type = |to: Type| Self::new(field, &cast(array, &to)?);
        let texts = || anyhow::Ok(cast(array, &Type::Utf8)?.as_string::<i32>().clone());
        Ok(match array.data_type() {
            Type::Null => Self::Null,
            Type::Boolean => Self::Boolean(array.as_boolean().values().clone()),
            Type::UInt64 => Self::Unsigned(numbers::<UInt64Type>(array)?),
            other if other.is_integer() => Self::Signed(numbers::<Int64Type>(array)?),
            Type::Float16 | Type::Float32 => Self::Single(numbers::<Float32Type>(array)?),
            Type::Float64 => Self::Double(numbers::<Float64Type>(array)?),
            Type::Decimal128(_, scale @ 0..) => Self::Decimal {
                units: array.as_primitive::<Decimal128Type>().values().clone(),
                scale: *scale as usize,
            },
            other if other.is_numeric() => Self::Json(texts()?),
            Type::Date32 | Type::Date64 => Self::Date(numbers::<Date32Type>(array)?),
            Type::Timestamp(unit, zone) => Self::Timestamp {
                ticks: numbers::<Int64Type>(array)?,
                unit: *unit,
                is_utc: zone.is_some(),
            },
            Type::Binary => Self::Binary(array.as_binary().clone()),
            Type::LargeBinary | Type::BinaryView | Type::FixedSizeBinary(_) => {
                as_type(Type::Binary)?
            }
            Type::List(item) => {
                let lists = array.as_list::<i32>();
                let (offsets, used) = from_zero(lists.offsets());
                let items = Cells::new(item, &lists.values().slice(used.start, used.len()))?;
                Self::List(offsets, Box::new(items))
            }
            Type::LargeList(item)
            | Type::FixedSizeList(item, _)
            | Type::ListView(item)
            | Type::LargeListView(item) => as_type(Type::List(item.clone()))?,
            Type::Struct(fields) => {
                Self::Struct(Members::new(fields, array.as_struct().columns())?)
            }
            Type::Map(..) => {
                let maps = array.as_map();
                let (offsets, used) = from_zero(maps.offsets());
                let entries = maps.entries().slice(used.start, used.len());
                let keys = Cells::new(&entries.fields()[0], entries.column(0))?;
                let values = Cells::new(&entries.fields()[1], entries.column(1))?;
                Self::Map(offsets, Box::new(keys), Box::new(values))
            }
            Type::Dictionary(_, values) => as_type(DataType::clone(values))?,
            _ if column::is_mixed(field) => Self::Json(json::strict(array)?.as_string().clone()),
            // Text, and what Arrow itself spells well, such as times of day and durations.
            _ => {
                let texts = texts()?;
                Self::Text {
                    may_need_escapes: needs_escapes(bytes_of(&texts)),
                    texts,
                }
            }
        })
    }

    /// Kept apart, so that the loops over common columns stay small.
    #[inline(never)]
    fn write_rarer(&self, row: usize, out: &mut Vec<u8>) {
        match self {
            Self::Null | Self::Signed(_) | Self::Double(_) | Self::Text { .. } => {
                unreachable!("its caller writes these")
            }
            Self::Boolean(truths) if truths.value(row) => out.extend_from_slice(b"true"),
            Self::Boolean(_) => out.extend_from_slice(b"false"),
            Self::Unsigned(numbers) => write_integer(numbers[row], out),
            Self::Single(floats) => write_float(floats[row], out),
            Self::Decimal { units, scale } => write_decimal(units[row], *scale, out),
            Self::Date(days) => write_date(days[row].into(), out),
            Self::Timestamp {
                ticks,
                unit,
                is_utc,
            } => {
                write_timestamp(ticks[row], *unit, out);
                if *is_utc {
                    out.push(b'Z');
                }
            }
            Self::Json(texts) => {
                let json = texts.value(row);
                match json.as_bytes().strip_prefix(b"\"").and_then(Quoted::scan) {
                    Some(string) => string.decode(out),
                    None => write_on_one_line(json, out),
                }
            }
            Self::Binary(values) => {
                out.extend_from_slice(BASE64_STANDARD.encode(values.value(row)).as_bytes());
            }
            Self::List(offsets, items) => {
                let write_item = |item, out: &mut Vec<u8>| items.write_json(item, out);
                write_sequence(b"[]", range_of(offsets, row), write_item, out);
            }
            Self::Struct(members) => members.write_object(row, out),
            Self::Map(offsets, keys, values) => {
                let mut key = Vec::new();
                let write_entry = |entry, out: &mut Vec<u8>| {
                    key.clear();
                    keys.write_bare(entry, &mut key);
                    write_string(&String::from_utf8_lossy(&key), out);
                    out.push(b':');
                    values.write_json(entry, out);
                };
                write_sequence(b"{}", range_of(offsets, row), write_entry, out);
            }
        }
    }
}

/// In JSON a line break can only be white space, and a row must stay on its line.
fn write_on_one_line(json: &str, out: &mut Vec<u8>) {
    out.extend(json.bytes().filter(|byte| !matches!(byte, b'\n' | b'\r')));
}

/// The columns of a batch or of a struct, each with the JSON that stands before its value.
pub struct Members(Vec<(Vec<u8>, Cells)>);

impl Members {
    pub fn new(fields: &Fields, columns: &[ArrayRef]) -> Result<Self> {
        let mut members = Vec::new();
        for (field, column) in fields.iter().zip(columns) {
            if column::is_unknown(field) {
                continue;
            }
            let mut label = Vec::new();
            if !members.is_empty() {
                label.push(b',');
            }
            write_string(field.name(), &mut label);
            label.push(b':');
            members.push((label, Cells::new(field, column)?));
        }
        Ok(Self(members))
    }

    pub fn write_object(&self, row: usize, out: &mut Vec<u8>) {
        out.push(b'{');
        for (label, cells) in &self.0 {
            out.extend_from_slice(label);
            cells.write_json(row, out);
        }
        out.push(b'}');
    }
}

/// The bytes of all of an array's texts, end to end.
pub fn bytes_of(texts: &StringArray) -> &[u8] {
    let offsets = texts.value_offsets();
    &texts.value_data()[offsets[0] as usize..offsets[texts.len()] as usize]
}

/// Where the items of one list lie.
pub fn range_of(offsets: &[i32], row: usize) -> Range<usize> {
    offsets[row] as usize..offsets[row + 1] as usize
}

/// The offsets of a slice of lists, counted from its first item, and where its items lie.
pub fn from_zero(offsets: &OffsetBuffer<i32>) -> (OffsetBuffer<i32>, Range<usize>) {
    let used = offsets[0] as usize..offsets[offsets.len() - 1] as usize;
    (OffsetBuffer::from_lengths(offsets.lengths()), used)
}

fn numbers<T: ArrowPrimitiveType>(array: &ArrayRef) -> Result<ScalarBuffer<T::Native>> {
    let converted = cast(array, &T::DATA_TYPE)?;
    Ok(converted.as_primitive::<T>().values().clone())
}

/// It has no early exit, so that the compiler can test many bytes at once.
fn needs_escapes(text: &[u8]) -> bool {
    let is_special = |byte: u8| (byte < b' ') | (byte == b'"') | (byte == b'\\');
    text.iter()
        .fold(false, |found, byte| found | is_special(*byte))
}

#[inline(always)]
fn write_integer(number: impl itoa::Integer, out: &mut Vec<u8>) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

/// Writes the shortest text that reads back as the same float.
#[inline]
fn write_float(float: impl zmij::Float, out: &mut Vec<u8>) {
    let mut buffer = zmij::Buffer::new();
    let text = match buffer.format(float) {
        // More readers know these spellings.
        "inf" => "Infinity",
        "-inf" => "-Infinity",
        text => text,
    };
    out.extend_from_slice(text.as_bytes());
}

fn write_decimal(units: i128, scale: usize, out: &mut Vec<u8>) {
    if units < 0 {
        out.push(b'-');
    }
    let mut buffer = itoa::Buffer::new();
    let digits = match u64::try_from(units.unsigned_abs()) {
        Ok(small) => buffer.format(small),
        Err(_) => buffer.format(units.unsigned_abs()),
    };
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
    if whole.is_empty() {
        out.push(b'0');
    }
    out.extend_from_slice(whole.as_bytes());
    if scale > 0 {
        out.push(b'.');
        out.resize(out.len() + scale - fraction.len(), b'0');
        out.extend_from_slice(fraction.as_bytes());
    }
}

fn write_sequence(
    brackets: &[u8; 2],
    items: Range<usize>,
    mut write_item: impl FnMut(usize, &mut Vec<u8>),
    out: &mut Vec<u8>,
) {
    out.push(brackets[0]);
    for item in items.clone() {
        if item > items.start {
            out.push(b',');
        }
        write_item(item, out);
    }
    out.push(brackets[1]);
}
