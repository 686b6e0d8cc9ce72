//! Makes rows of Python's records, and finds their schema. Types are joined as JSON's are.

use anyhow::Result;
use arrow_array::RecordBatch;
use arrow_schema::{DECIMAL128_MAX_PRECISION, DataType, Schema, TimeUnit};
use mapreduce::embedding::Inspect;
use mapreduce::{Emitter, Map, Record};
use mapreduce_job::table::Selection;
use mapreduce_number::Number;
use mapreduce_rows::json::{Members, Purpose, Shape, pair_as_object};
use mapreduce_rows::select::{is_within, needed_columns};

use crate::packed::json;
use crate::packed::record::Stored;
use crate::packed::text::{member_name, write_field};
use crate::packed::value::{Container, Items, Value};

/// A float holds every integer up to this one.
const EXACT_IN_FLOAT: u64 = 1 << f64::MANTISSA_DIGITS;
const MOST_DIGITS: i64 = DECIMAL128_MAX_PRECISION as i64;
const WHOLE_DECIMAL: DataType = DataType::Decimal128(DECIMAL128_MAX_PRECISION, 0);
/// What is nested more deeply is kept as JSON text, as readers of Arrow limit a schema's depth.
const MOST_TYPED_DEPTH: usize = 24;

/// Appends a record as a packed dict. A key and what follows it become `key` and `value`.
pub fn pack_as_row(record: Value, out: &mut Vec<u8>) -> Result<()> {
    match record.plain()? {
        row @ Value::Dict(_) => row.write(out),
        Value::Tuple(items) => Container::Dict.write(out, |out| pack_pair(items, out)),
        line @ (Value::Text(_) | Value::Bytes(_)) => pack_line(line, out)?,
        other => Container::Dict.write(out, |out| {
            Value::Text(b"key").write(out);
            other.write(out);
        }),
    }
    Ok(())
}

fn pack_pair(mut items: Items, out: &mut Vec<u8>) {
    Value::Text(b"key").write(out);
    items.next().expect("a record has a key").write(out);
    let value = match items.count() {
        0 => return,
        1 => Value::read(items.0),
        _ => Value::List(items),
    };
    Value::Text(b"value").write(out);
    value.write(out);
}

/// As a command's line would be read.
fn pack_line(line: Value, out: &mut Vec<u8>) -> Result<()> {
    let mut text = Vec::new();
    write_field(line, b"", &mut text)?;
    let trimmed = text.trim_ascii();
    if trimmed.starts_with(b"{") && trimmed.ends_with(b"}") {
        return json::pack(trimmed, out);
    }
    let mut object = Vec::new();
    match memchr::memchr(b'\t', &text) {
        Some(tab) => pair_as_object(&text[..tab], Some(&text[tab + 1..]), &mut object)?,
        None => pair_as_object(&text, None, &mut object)?,
    }
    json::pack(&object, out)
}

/// Finds the schema of the columns that a stage needs.
pub struct Inference {
    /// None if it needs all.
    needed: Option<Vec<String>>,
    /// None until there is a row.
    columns: Option<Members>,
    row: Vec<u8>,
}

impl Inference {
    pub fn new(selection: &Selection) -> Self {
        Self {
            needed: needed_columns(selection),
            columns: None,
            row: Vec::new(),
        }
    }

    /// Looks at a packed dict.
    pub fn add_row(&mut self, row: Value) -> Result<()> {
        let Value::Dict(items) = row else {
            unreachable!("a row is a dict")
        };
        let columns = self.columns.get_or_insert_default();
        let mut room = Vec::new();
        for (key, value) in items.pairs() {
            let name = member_name(key, &mut room)?;
            if is_needed(self.needed.as_deref(), name) {
                widen(columns.entry(name), value, 1)?;
            }
        }
        Ok(())
    }

    pub fn add_batch(&mut self, rows: &RecordBatch) {
        let fields = rows.schema_ref().fields().iter();
        let needed = fields.filter(|field| is_needed(self.needed.as_deref(), field.name()));
        let found = Members::from_fields(&needed.cloned().collect());
        self.columns.get_or_insert_default().join(found);
    }
}

fn is_needed(needed: Option<&[String]>, column: &str) -> bool {
    needed.is_none_or(|paths| paths.iter().any(|path| is_within(path, column)))
}

impl Map for Inference {
    fn map(&mut self, record: Record, _: &mut Emitter) -> Result<()> {
        let mut row = std::mem::take(&mut self.row);
        row.clear();
        match Stored::read(record.key())? {
            Stored::Value(value) => pack_as_row(value, &mut row)?,
            Stored::Json(text) => json::pack(text, &mut row)?,
            Stored::Rows(rows) => {
                self.add_batch(&rows);
                return Ok(());
            }
        }
        self.add_row(Value::read(&row))?;
        self.row = row;
        Ok(())
    }
}

impl Inspect for Inference {
    fn schema(&self) -> Option<Schema> {
        let fields = self.columns.as_ref()?.to_fields(Purpose::Joining);
        Some(Schema::new(fields))
    }
}

/// Widens a shape so that it holds the value.
fn widen(shape: &mut Shape, value: Value, depth: usize) -> Result<()> {
    let micros = TimeUnit::Microsecond;
    let own = match value.plain()? {
        Value::None => return Ok(()),
        Value::Bool(_) => Shape::Boolean,
        Value::Int(number) if number.unsigned_abs() <= EXACT_IN_FLOAT => Shape::Integer,
        Value::Int(_) => Shape::LongInteger,
        Value::BigInt(digits) => shape_of_digits(digits, Shape::HugeInteger),
        Value::Decimal(digits) => shape_of_digits(digits, Shape::Typed(WHOLE_DECIMAL)),
        Value::Float(_) => Shape::Float,
        Value::Text(_) => Shape::Text,
        Value::Bytes(_) => Shape::Typed(DataType::Binary),
        Value::Date(_) => Shape::Typed(DataType::Date32),
        Value::Timestamp { is_utc, .. } => {
            let zone = if is_utc { Some("UTC".into()) } else { None };
            Shape::Typed(DataType::Timestamp(micros, zone))
        }
        Value::Time(_) => Shape::Typed(DataType::Time64(micros)),
        Value::Duration(_) => Shape::Typed(DataType::Duration(micros)),
        _ if depth > MOST_TYPED_DEPTH => Shape::Mixed,
        Value::Tuple(items) | Value::List(items) => return widen_list(shape, items, depth),
        Value::Dict(Items([])) => Shape::EmptyObject,
        Value::Dict(items) => return widen_object(shape, items, depth),
        Value::Pickled(_) => unreachable!("a stand-in is plain"),
    };
    shape.join(own);
    Ok(())
}

/// A decimal's column gets all the digits that there are, since later rows may need them.
fn shape_of_digits(text: &str, if_whole: Shape) -> Shape {
    let Ok(number) = Number::parse(text.as_bytes()) else {
        return Shape::Mixed;
    };
    let (digits, scale) = match number.fixed() {
        Some((units, scale)) => (
            units.unsigned_abs().max(1).ilog10() as i64 + 1,
            scale.into(),
        ),
        None => {
            let big = number.big();
            (big.digits() as i64, big.fractional_digit_count())
        }
    };
    if digits - scale.min(0) > MOST_DIGITS || scale > MOST_DIGITS {
        Shape::Mixed
    } else if scale <= 0 {
        if_whole
    } else {
        Shape::Typed(DataType::Decimal128(DECIMAL128_MAX_PRECISION, scale as i8))
    }
}

fn widen_list(shape: &mut Shape, items: Items, depth: usize) -> Result<()> {
    if !matches!(shape, Shape::List(_)) {
        shape.join(Shape::List(Box::default()));
    }
    if let Shape::List(item_shape) = shape {
        for item in items {
            widen(item_shape, item, depth + 1)?;
        }
    }
    Ok(())
}

fn widen_object(shape: &mut Shape, items: Items, depth: usize) -> Result<()> {
    if !matches!(shape, Shape::Object(_)) {
        shape.join(Shape::Object(Box::default()));
    }
    if let Shape::Object(members) = shape {
        let mut room = Vec::new();
        for (key, value) in items.pairs() {
            widen(
                members.entry(member_name(key, &mut room)?),
                value,
                depth + 1,
            )?;
        }
    }
    shape.limit_members();
    Ok(())
}
