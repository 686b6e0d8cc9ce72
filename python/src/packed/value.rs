//! A packed value is a tag, and then its content. A container begins with its length in bytes.
//!
//! Readers panic on other bytes, so those must come from this release and have passed a checksum.

use anyhow::{Result, anyhow};

/// Values nest at most this deep, which also stops a list that holds itself.
pub const MOST_DEPTH: usize = 200;

const NONE: u8 = 0;
const FALSE: u8 = 1;
const TRUE: u8 = 2;
const INT: u8 = 3;
const BIG_INT: u8 = 4;
const FLOAT: u8 = 5;
const DECIMAL: u8 = 6;
const TEXT: u8 = 7;
const BYTES: u8 = 8;
const DATE: u8 = 9;
const TIMESTAMP: u8 = 10;
const UTC_TIMESTAMP: u8 = 11;
const TIME: u8 = 12;
const DURATION: u8 = 13;
const TUPLE: u8 = 14;
const LIST: u8 = 15;
const DICT: u8 = 16;
const PICKLED: u8 = 17;

/// In each byte of a variable-length integer, this bit says that another byte follows.
const MORE: u8 = 0x80;
const LENGTH_BYTES: usize = size_of::<u32>();

/// One value, borrowed from its bytes. Times are in microseconds, and count from 1970.
#[derive(Clone, Copy)]
pub enum Value<'a> {
    None,
    Bool(bool),
    Int(i64),
    /// The digits of an integer that 64 bits cannot hold.
    BigInt(&'a str),
    Float(f64),
    /// A finite `Decimal`, as Python spells it.
    Decimal(&'a str),
    /// UTF-8, but for lone surrogates. Those stand for the bytes of a line that was not UTF-8.
    Text(&'a [u8]),
    Bytes(&'a [u8]),
    /// In days.
    Date(i64),
    Timestamp {
        micros: i64,
        is_utc: bool,
    },
    Time(i64),
    Duration(i64),
    Tuple(Items<'a>),
    List(Items<'a>),
    /// Keys and values by turns.
    Dict(Items<'a>),
    /// Any other object: its pickle, its type's name, and a plain stand-in if it has one.
    Pickled(Items<'a>),
}

/// The values that hold others.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Container {
    Tuple = TUPLE,
    List = LIST,
    Dict = DICT,
    Pickled = PICKLED,
}

impl Container {
    /// Appends the container, with the items that `fill` appends.
    #[inline(always)]
    pub fn write<T>(self, out: &mut Vec<u8>, fill: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        out.extend_from_slice(&[self as u8, 0, 0, 0, 0]);
        let start = out.len();
        let filled = fill(out);
        let length = (out.len() - start) as u32;
        out[start - LENGTH_BYTES..start].copy_from_slice(&length.to_le_bytes());
        filled
    }
}

impl<'a> Value<'a> {
    /// The value at the front of `bytes`.
    #[inline(always)]
    pub fn read(mut bytes: &'a [u8]) -> Self {
        Self::take(&mut bytes)
    }

    #[inline(always)]
    fn take(rest: &mut &'a [u8]) -> Self {
        match take_bytes(rest, 1)[0] {
            NONE => Self::None,
            FALSE => Self::Bool(false),
            TRUE => Self::Bool(true),
            INT => Self::Int(take_signed(rest)),
            BIG_INT => Self::BigInt(take_ascii(rest)),
            FLOAT => Self::Float(f64::from_le_bytes(take_array(rest))),
            DECIMAL => Self::Decimal(take_ascii(rest)),
            TEXT => Self::Text(take_string(rest)),
            BYTES => Self::Bytes(take_string(rest)),
            DATE => Self::Date(take_signed(rest)),
            tag @ (TIMESTAMP | UTC_TIMESTAMP) => Self::Timestamp {
                micros: take_signed(rest),
                is_utc: tag == UTC_TIMESTAMP,
            },
            TIME => Self::Time(take_signed(rest)),
            DURATION => Self::Duration(take_signed(rest)),
            TUPLE => Self::Tuple(take_items(rest)),
            LIST => Self::List(take_items(rest)),
            DICT => Self::Dict(take_items(rest)),
            PICKLED => Self::Pickled(take_items(rest)),
            tag => panic!("no packed value has the tag {tag}"),
        }
    }

    /// Appends it.
    #[inline(always)]
    pub fn write(self, out: &mut Vec<u8>) {
        match self {
            Self::None => out.push(NONE),
            Self::Bool(truth) => out.push(if truth { TRUE } else { FALSE }),
            Self::Int(number) => write_signed(INT, number, out),
            Self::BigInt(digits) => write_string(BIG_INT, digits.as_bytes(), out),
            Self::Float(float) => {
                out.push(FLOAT);
                out.extend_from_slice(&float.to_le_bytes());
            }
            Self::Decimal(text) => write_string(DECIMAL, text.as_bytes(), out),
            Self::Text(text) => write_string(TEXT, text, out),
            Self::Bytes(bytes) => write_string(BYTES, bytes, out),
            Self::Date(days) => write_signed(DATE, days, out),
            Self::Timestamp { micros, is_utc } => {
                write_signed(if is_utc { UTC_TIMESTAMP } else { TIMESTAMP }, micros, out);
            }
            Self::Time(micros) => write_signed(TIME, micros, out),
            Self::Duration(micros) => write_signed(DURATION, micros, out),
            Self::Tuple(items) => items.write(Container::Tuple, out),
            Self::List(items) => items.write(Container::List, out),
            Self::Dict(items) => items.write(Container::Dict, out),
            Self::Pickled(items) => items.write(Container::Pickled, out),
        }
    }

    /// The integer with these digits.
    pub fn integer(digits: &'a str) -> Self {
        digits.parse().map_or(Self::BigInt(digits), Self::Int)
    }

    /// The value itself, or the stand-in of a pickled one.
    #[inline]
    pub fn plain(self) -> Result<Self> {
        let Self::Pickled(mut items) = self else {
            return Ok(self);
        };
        items.nth(2).ok_or_else(|| {
            anyhow!(
                "a value of the type {} can go only to another Python function; \
                 make it a str, a number, a list or a dict",
                self.type_name()
            )
        })
    }

    /// What Python calls its type.
    pub fn type_name(self) -> &'a str {
        match self {
            Self::None => "None",
            Self::Bool(_) => "bool",
            Self::Int(_) | Self::BigInt(_) => "int",
            Self::Float(_) => "float",
            Self::Decimal(_) => "Decimal",
            Self::Text(_) => "str",
            Self::Bytes(_) => "bytes",
            Self::Date(_) => "date",
            Self::Timestamp { .. } => "datetime",
            Self::Time(_) => "time",
            Self::Duration(_) => "timedelta",
            Self::Tuple(_) => "tuple",
            Self::List(_) => "list",
            Self::Dict(_) => "dict",
            Self::Pickled(mut items) => match items.nth(1).map(Self::as_str) {
                Some(Ok(name)) => name,
                _ => unreachable!("a pickle comes with its type's name"),
            },
        }
    }

    /// The text of a `str`, which must be Unicode.
    #[inline]
    pub fn as_str(self) -> Result<&'a str> {
        let Self::Text(text) = self else {
            unreachable!("the caller has found text")
        };
        str::from_utf8(text).map_err(|_| {
            anyhow!(
                "the text {} is not UTF-8, as a row's must be; \
                 give the input its encoding, or use bytes",
                mapreduce_number::quote(text)
            )
        })
    }
}

/// Values that lie back to back.
#[derive(Clone, Copy)]
pub struct Items<'a>(pub &'a [u8]);

impl<'a> Items<'a> {
    /// A dict's keys, each with its value.
    #[inline]
    pub fn pairs(mut self) -> impl Iterator<Item = (Value<'a>, Value<'a>)> {
        std::iter::from_fn(move || Some((self.next()?, self.next()?)))
    }

    fn write(self, container: Container, out: &mut Vec<u8>) {
        container.write(out, |out| out.extend_from_slice(self.0));
    }
}

impl<'a> Iterator for Items<'a> {
    type Item = Value<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Value<'a>> {
        if self.0.is_empty() {
            return None;
        }
        Some(Value::take(&mut self.0))
    }
}

#[inline(always)]
fn write_unsigned(tag: u8, mut number: u64, out: &mut Vec<u8>) {
    out.push(tag);
    while number >= u64::from(MORE) {
        out.push(number as u8 | MORE);
        number >>= 7;
    }
    out.push(number as u8);
}

/// The sign moves to the lowest bit, so that small negative numbers are short too.
#[inline(always)]
fn write_signed(tag: u8, number: i64, out: &mut Vec<u8>) {
    write_unsigned(tag, ((number << 1) ^ (number >> 63)) as u64, out);
}

#[inline(always)]
fn write_string(tag: u8, bytes: &[u8], out: &mut Vec<u8>) {
    write_unsigned(tag, bytes.len() as u64, out);
    out.extend_from_slice(bytes);
}

#[inline(always)]
fn take_bytes<'a>(rest: &mut &'a [u8], count: usize) -> &'a [u8] {
    rest.split_off(..count).expect("a packed value is whole")
}

#[inline(always)]
fn take_array<const N: usize>(rest: &mut &[u8]) -> [u8; N] {
    take_bytes(rest, N).try_into().expect("they are so many")
}

#[inline(always)]
fn take_unsigned(rest: &mut &[u8]) -> u64 {
    let mut number = 0;
    let mut shift = 0;
    loop {
        let byte = take_bytes(rest, 1)[0];
        number |= u64::from(byte & !MORE) << shift;
        if byte < MORE {
            return number;
        }
        shift += 7;
    }
}

#[inline(always)]
fn take_signed(rest: &mut &[u8]) -> i64 {
    let bits = take_unsigned(rest);
    (bits >> 1) as i64 ^ -((bits & 1) as i64)
}

#[inline(always)]
fn take_string<'a>(rest: &mut &'a [u8]) -> &'a [u8] {
    let length = take_unsigned(rest);
    take_bytes(rest, length as usize)
}

fn take_ascii<'a>(rest: &mut &'a [u8]) -> &'a str {
    str::from_utf8(take_string(rest)).expect("a number is ASCII")
}

#[inline(always)]
fn take_items<'a>(rest: &mut &'a [u8]) -> Items<'a> {
    let length = u32::from_le_bytes(take_array(rest));
    Items(take_bytes(rest, length as usize))
}
