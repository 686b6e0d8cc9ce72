//! Keys as bytes that sort as Python sorts them.
//!
//! Keys that Python calls equal have the same bytes. So a number comes back in one form: as an
//! `int` if it is whole, else as a `float` if one holds it exactly, and else as a `Decimal`.
//!
//! A `str` is its own UTF-8, which needs no copy. Any other key begins with [`OTHER`].

use anyhow::{Context, Result, bail};
use mapreduce_number::{Digits, read_sortable};

use super::value::{Container, Value};

/// No UTF-8 has this byte.
const OTHER: u8 = 0xff;

/// Ends a tuple or a string. It sorts before whatever could follow instead.
const END: u8 = 0;
/// Follows each zero within a string. It is no tag, so it tells that zero from [`END`].
const ESCAPE: u8 = 0xff;

const NONE: u8 = 1;
const MINUS_INFINITY: u8 = 2;
const NUMBER: u8 = 3;
const INFINITY: u8 = 4;
const TEXT: u8 = 5;
const BYTES: u8 = 6;
const DATE: u8 = 7;
const TIMESTAMP: u8 = 8;
const UTC_TIMESTAMP: u8 = 9;
const TIME: u8 = 10;
const DURATION: u8 = 11;
const TUPLE: u8 = 12;

/// Flipping it makes signed integers sort as unsigned ones do.
const SIGN_BIT: u64 = 1 << 63;
/// No float has more digits than this after its point.
const FLOAT_PLACES: i32 = 1074;

/// Appends the key's bytes.
pub fn encode(key: Value, out: &mut Vec<u8>) -> Result<()> {
    if let Value::Text(text) = key {
        out.extend_from_slice(text);
        return Ok(());
    }
    out.push(OTHER);
    encode_item(key, out)
}

/// Appends bytes that are the start of no other value's.
pub fn encode_item(value: Value, out: &mut Vec<u8>) -> Result<()> {
    match value {
        Value::None => out.push(NONE),
        Value::Bool(truth) => return encode_item(Value::Int(truth.into()), out),
        Value::Int(number) => encode_number(itoa::Buffer::new().format(number), out)?,
        Value::BigInt(digits) | Value::Decimal(digits) => encode_number(digits, out)?,
        Value::Float(float) if float.is_nan() => {
            bail!("NaN cannot be sorted, since it equals nothing; use None in its place")
        }
        Value::Float(f64::INFINITY) => out.push(INFINITY),
        Value::Float(f64::NEG_INFINITY) => out.push(MINUS_INFINITY),
        Value::Float(float) => encode_number(&all_digits(float), out)?,
        Value::Text(text) => encode_string(TEXT, text, out),
        Value::Bytes(bytes) => encode_string(BYTES, bytes, out),
        Value::Date(days) => encode_count(DATE, days, out),
        Value::Timestamp { micros, is_utc } => {
            encode_count(if is_utc { UTC_TIMESTAMP } else { TIMESTAMP }, micros, out);
        }
        Value::Time(micros) => encode_count(TIME, micros, out),
        Value::Duration(micros) => encode_count(DURATION, micros, out),
        Value::Tuple(items) => {
            out.push(TUPLE);
            for item in items {
                encode_item(item, out)?;
            }
            out.push(END);
        }
        Value::List(_) | Value::Dict(_) | Value::Pickled(_) => bail!(unsortable(value.type_name())),
    }
    Ok(())
}

pub fn unsortable(type_name: &str) -> String {
    format!(
        "a key of the type {type_name} cannot be sorted; \
         use a str, bytes, a number, None, a date, or a tuple of those"
    )
}

fn encode_number(digits: &str, out: &mut Vec<u8>) -> Result<()> {
    out.push(NUMBER);
    let digits = Digits::parse(digits.as_bytes()).context("a key has too many digits")?;
    digits.write_sortable(out);
    Ok(())
}

/// A finite float in decimal, with nothing rounded. Each binary place takes one decimal place.
fn all_digits(float: f64) -> String {
    if float.fract() == 0.0 {
        return format!("{float:.0}");
    }
    let exponent = (float.abs().to_bits() >> (f64::MANTISSA_DIGITS - 1)) as i32;
    let places = (FLOAT_PLACES + 1 - exponent).min(FLOAT_PLACES) as usize;
    let mut digits = format!("{float:.places$}");
    digits.truncate(digits.trim_end_matches('0').len());
    digits
}

fn encode_string(tag: u8, mut bytes: &[u8], out: &mut Vec<u8>) {
    out.push(tag);
    while let Some(zero) = memchr::memchr(0, bytes) {
        out.extend_from_slice(&bytes[..=zero]);
        out.push(ESCAPE);
        bytes = &bytes[zero + 1..];
    }
    out.extend_from_slice(bytes);
    out.push(END);
}

fn encode_count(tag: u8, count: i64, out: &mut Vec<u8>) {
    out.push(tag);
    out.extend_from_slice(&(count as u64 ^ SIGN_BIT).to_be_bytes());
}

/// Turns keys back into packed values.
#[derive(Default)]
pub struct KeyDecoder {
    string: Vec<u8>,
    digits: String,
}

impl KeyDecoder {
    /// Appends the packed value.
    pub fn decode(&mut self, key: &[u8], out: &mut Vec<u8>) {
        match key {
            [OTHER, item @ ..] => self.item(&mut &*item, out),
            text => Value::Text(text).write(out),
        }
    }

    fn item(&mut self, rest: &mut &[u8], out: &mut Vec<u8>) {
        let tag = *rest.split_off_first().expect("a key is whole");
        let value = match tag {
            NONE => Value::None,
            MINUS_INFINITY => Value::Float(f64::NEG_INFINITY),
            INFINITY => Value::Float(f64::INFINITY),
            NUMBER => self.number(rest),
            TEXT => Value::Text(self.string(rest)),
            BYTES => Value::Bytes(self.string(rest)),
            DATE => Value::Date(take_count(rest)),
            TIMESTAMP | UTC_TIMESTAMP => Value::Timestamp {
                micros: take_count(rest),
                is_utc: tag == UTC_TIMESTAMP,
            },
            TIME => Value::Time(take_count(rest)),
            DURATION => Value::Duration(take_count(rest)),
            TUPLE => return Container::Tuple.write(out, |out| self.items(rest, out)),
            _ => panic!("no key has the tag {tag}"),
        };
        value.write(out);
    }

    fn items(&mut self, rest: &mut &[u8], out: &mut Vec<u8>) {
        while rest[0] != END {
            self.item(rest, out);
        }
        *rest = &rest[1..];
    }

    fn number(&mut self, rest: &mut &[u8]) -> Value<'_> {
        self.digits.clear();
        read_sortable(rest, &mut self.digits);
        if !self.digits.contains('.') {
            return Value::integer(&self.digits);
        }
        match self.digits.parse::<f64>() {
            Ok(float) if float.is_finite() && all_digits(float) == self.digits => {
                Value::Float(float)
            }
            _ => Value::Decimal(&self.digits),
        }
    }

    fn string(&mut self, rest: &mut &[u8]) -> &[u8] {
        self.string.clear();
        loop {
            let zero = memchr::memchr(0, rest).expect("a string ends");
            self.string.extend_from_slice(&rest[..zero]);
            *rest = &rest[zero + 1..];
            let [ESCAPE, after @ ..] = *rest else {
                return &self.string;
            };
            self.string.push(0);
            *rest = after;
        }
    }
}

fn take_count(rest: &mut &[u8]) -> i64 {
    let (bytes, after) = rest.split_first_chunk().expect("a key is whole");
    *rest = after;
    (u64::from_be_bytes(*bytes) ^ SIGN_BIT) as i64
}
