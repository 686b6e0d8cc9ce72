//! Packed values as text: as the fields of a line, and as JSON. Rows from files get the same text.

use anyhow::{Result, bail};
use arrow_array::temporal_conversions::duration_us_to_duration;
use arrow_cast::base64::{BASE64_STANDARD, Engine};
use arrow_schema::TimeUnit;
use mapreduce_number::quote;
use mapreduce_rows::json::write_string;
use mapreduce_rows::write::{write_date, write_timestamp};
use std::io::Write;
use std::ops::Range;

use super::value::{Items, Value};

/// What a timestamp's text has before its time of day.
const DATE_BYTES: usize = "1970-01-01T".len();
/// Python writes floats of these sizes with no exponent.
const PLAIN_FLOATS: Range<f64> = 1e-4..1e16;
/// Begins each surrogate, and some letters.
const SURROGATE_LEAD: u8 = 0xed;

/// Appends a value with no quotes around it. A tuple's items become fields, `None` is empty, and a
/// list or a dict is JSON.
pub fn write_field(value: Value, separator: &[u8], out: &mut Vec<u8>) -> Result<()> {
    match value {
        Value::None => {}
        Value::Bool(truth) => write!(out, "{truth}")?,
        Value::Int(number) => out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes()),
        Value::BigInt(digits) | Value::Decimal(digits) => out.extend_from_slice(digits.as_bytes()),
        Value::Float(float) => write_float(float, out)?,
        Value::Text(text) => write_text(text, out)?,
        Value::Bytes(bytes) => out.extend_from_slice(bytes),
        Value::Date(days) => write_date(days, out),
        Value::Timestamp { micros, is_utc } => {
            write_timestamp(micros, TimeUnit::Microsecond, out);
            if is_utc {
                out.push(b'Z');
            }
        }
        Value::Time(micros) => {
            let start = out.len();
            write_timestamp(micros, TimeUnit::Microsecond, out);
            out.drain(start..start + DATE_BYTES);
        }
        Value::Duration(micros) => write!(out, "{}", duration_us_to_duration(micros))?,
        Value::Tuple(items) => write_fields(items, separator, out)?,
        Value::List(_) | Value::Dict(_) => write_json(value, out)?,
        Value::Pickled(_) => write_field(value.plain()?, separator, out)?,
    }
    Ok(())
}

pub fn write_fields(items: Items, separator: &[u8], out: &mut Vec<u8>) -> Result<()> {
    for (position, item) in items.enumerate() {
        if position > 0 {
            out.extend_from_slice(separator);
        }
        write_field(item, separator, out)?;
    }
    Ok(())
}

pub fn write_json(value: Value, out: &mut Vec<u8>) -> Result<()> {
    let value = value.plain()?;
    match value {
        Value::None => out.extend_from_slice(b"null"),
        Value::Text(_) => write_string(value.as_str()?, out),
        Value::Bytes(bytes) => write_string(&BASE64_STANDARD.encode(bytes), out),
        Value::Tuple(items) | Value::List(items) => write_array(items, out)?,
        Value::Dict(items) => write_object(items, out)?,
        Value::Float(float) if float.is_finite() => write_float(float, out)?,
        Value::Bool(_) | Value::Int(_) | Value::BigInt(_) | Value::Decimal(_) => {
            write_field(value, b"", out)?;
        }
        // JSON has no dates, no times and no NaN.
        _ => {
            out.push(b'"');
            write_field(value, b"", out)?;
            out.push(b'"');
        }
    }
    Ok(())
}

fn write_array(items: Items, out: &mut Vec<u8>) -> Result<()> {
    out.push(b'[');
    for (position, item) in items.enumerate() {
        if position > 0 {
            out.push(b',');
        }
        write_json(item, out)?;
    }
    out.push(b']');
    Ok(())
}

fn write_object(items: Items, out: &mut Vec<u8>) -> Result<()> {
    let mut room = Vec::new();
    out.push(b'{');
    for (position, (key, value)) in items.pairs().enumerate() {
        if position > 0 {
            out.push(b',');
        }
        write_string(member_name(key, &mut room)?, out);
        out.push(b':');
        write_json(value, out)?;
    }
    out.push(b'}');
    Ok(())
}

/// A dict's key as the name of a member or a column. `room` holds it where it has to be made.
#[inline]
pub fn member_name<'a>(key: Value<'a>, room: &'a mut Vec<u8>) -> Result<&'a str> {
    if let Value::Text(_) = key {
        return key.as_str();
    }
    room.clear();
    match key {
        Value::None | Value::Tuple(_) => write_json(key, room)?,
        _ => write_field(key, b"", room)?,
    }
    Value::Text(room).as_str()
}

/// As Python's `repr`, but with JSON's spelling of what is not finite.
fn write_float(float: f64, out: &mut Vec<u8>) -> Result<()> {
    if float.is_infinite() {
        let sign = if float < 0.0 { "-" } else { "" };
        write!(out, "{sign}Infinity")?;
    } else if float.is_nan() || float == 0.0 || PLAIN_FLOATS.contains(&float.abs()) {
        write!(out, "{float:?}")?;
    } else {
        let text = format!("{float:e}");
        let (digits, exponent) = text.split_once('e').expect("it has an exponent");
        write!(out, "{digits}e{:+03}", exponent.parse::<i32>()?)?;
    }
    Ok(())
}

/// Gives back the bytes that lone surrogates stand for, as Python's `surrogateescape` does.
#[inline]
fn write_text(text: &[u8], out: &mut Vec<u8>) -> Result<()> {
    let mut rest = text;
    while let Some(lead) = memchr::memchr(SURROGATE_LEAD, rest) {
        let (head, tail) = rest.split_at(lead + 3);
        match head[lead + 1..] {
            [0x80..0xa0, _] => out.extend_from_slice(head),
            // U+DC80 to U+DCFF.
            [high @ (0xb2 | 0xb3), low] => {
                out.extend_from_slice(&head[..lead]);
                out.push(high << 6 | low & 0x3f);
            }
            _ => bail!("the text {} holds half of a surrogate pair", quote(text)),
        }
        rest = tail;
    }
    out.extend_from_slice(rest);
    Ok(())
}
