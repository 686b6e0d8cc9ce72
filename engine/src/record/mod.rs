//! A key and a value, and their binary form in map output and `Records` files.

pub(crate) mod datum;
pub(crate) mod sortable;
pub(crate) mod text;
pub(crate) mod words;

use anyhow::{Context, anyhow};
use serde::de::DeserializeOwned;
use std::{borrow::Cow, str::FromStr};

use crate::error::{Result, quote};

/// How a record's bytes divide into its key and its value.
///
/// A line of text keeps its bytes, separator included. Its shape is the separator's length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape(pub u8);

impl Shape {
    /// A line with no separator, which is all key.
    pub const BARE: Self = Self(0);
    /// A binary key with no value.
    pub const KEY: Self = Self(0x80);
    /// A binary key and value, back to back.
    pub const PAIR: Self = Self(0xc0);

    #[inline]
    pub fn is_text(self) -> bool {
        self.0 < Self::KEY.0
    }
}

/// A line of text, or a binary key and value.
///
/// A line is cut into key and value by the step's `key` settings: by default at its first tab.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    pub(crate) data: &'a [u8],
    pub(crate) key_len: usize,
    pub(crate) shape: Shape,
}

impl<'a> Record<'a> {
    /// A line that is all key.
    #[inline]
    pub(crate) fn bare(line: &'a [u8]) -> Self {
        Self {
            data: line,
            key_len: line.len(),
            shape: Shape::BARE,
        }
    }

    /// The key.
    #[inline]
    pub fn key(&self) -> &'a [u8] {
        &self.data[..self.key_len]
    }

    /// The value; empty if there is none.
    #[inline]
    pub fn value(&self) -> &'a [u8] {
        let separator = if self.shape.is_text() {
            usize::from(self.shape.0)
        } else {
            0
        };
        &self.data[self.key_len + separator..]
    }

    /// The whole line, with no ending. A binary key and value are joined by a tab.
    #[inline]
    pub fn line(&self) -> Cow<'a, [u8]> {
        if self.shape == Shape::PAIR {
            [self.key(), self.value()].join(&b'\t').into()
        } else {
            self.data.into()
        }
    }

    /// The value as a number, or as anything else that parses from text.
    pub fn parse<T: FromStr<Err: std::fmt::Display>>(&self) -> Result<T> {
        parse(self.value())
    }

    /// The record as a row, which is one JSON object, read into a type that serde can make.
    pub fn row<T: DeserializeOwned>(&self) -> Result<T> {
        // A row may also be the value of a record with no key.
        let text = if self.key().is_empty() {
            self.value()
        } else {
            self.data
        };
        serde_json::from_slice(text).with_context(|| format!("in the row {}", quote(text)))
    }

    #[inline]
    pub(crate) fn slices(self) -> RecordSlices<'a> {
        RecordSlices {
            head: self.data,
            tail: &[],
            key_len: self.key_len,
            shape: self.shape,
        }
    }

    /// The record at the front of `bytes`, and its encoded length. See [`RecordSlices::encode`].
    ///
    /// It panics on other bytes, so they must come from this process or have passed a checksum.
    #[inline(always)]
    pub(crate) fn decode(bytes: &'a [u8]) -> (Self, usize) {
        let (key_len, rest_len, shape_at) = match *bytes {
            // Most records have two lengths of one byte each.
            [key_len @ 0..MORE, rest_len @ 0..MORE, ..] => (key_len.into(), rest_len.into(), 2),
            _ => {
                let (key_len, first) = read_length(bytes);
                let (rest_len, second) = read_length(&bytes[first..]);
                (key_len, rest_len, first + second)
            }
        };
        let start = shape_at + 1;
        let end = start + key_len + rest_len;
        let record = Self {
            data: &bytes[start..end],
            key_len,
            shape: Shape(bytes[shape_at]),
        };
        (record, end)
    }
}

/// Parses text, with an error that quotes it.
pub(crate) fn parse<T: FromStr<Err: std::fmt::Display>>(bytes: &[u8]) -> Result<T> {
    String::from_utf8_lossy(bytes)
        .parse()
        .map_err(|error| anyhow!("cannot parse {}: {error}", quote(bytes)))
}

/// A length is stored as LEB128: seven bits to a byte, the lowest first. This bit says that another
/// byte follows.
const MORE: u8 = 0x80;

/// The length at the front of `bytes`, and how many bytes it took.
#[inline]
fn read_length(bytes: &[u8]) -> (usize, usize) {
    let mut length = 0;
    let mut used = 0;
    loop {
        let byte = bytes[used];
        length |= usize::from(byte & !MORE) << (7 * used);
        used += 1;
        if byte < MORE {
            return (length, used);
        }
    }
}

#[inline]
fn write_length(mut length: usize, out: &mut Vec<u8>) {
    while length >= usize::from(MORE) {
        out.push(length as u8 | MORE);
        length >>= 7;
    }
    out.push(length as u8);
}

/// A record on its way out. Its bytes are `head` and then `tail`, so that an emitted key and value
/// need not be joined first. The key is within `head`.
#[derive(Clone, Copy)]
pub(crate) struct RecordSlices<'a> {
    pub head: &'a [u8],
    pub tail: &'a [u8],
    pub key_len: usize,
    pub shape: Shape,
}

impl<'a> RecordSlices<'a> {
    #[inline]
    pub fn pair(key: &'a [u8], value: Option<&'a [u8]>) -> Self {
        let (tail, shape) = match value {
            Some(value) => (value, Shape::PAIR),
            None => (&[][..], Shape::KEY),
        };
        Self {
            head: key,
            tail,
            key_len: key.len(),
            shape,
        }
    }

    #[inline]
    pub fn key(&self) -> &'a [u8] {
        &self.head[..self.key_len]
    }

    #[inline]
    pub fn value(&self) -> &'a [u8] {
        if !self.tail.is_empty() {
            return self.tail;
        }
        let whole = Record {
            data: self.head,
            key_len: self.key_len,
            shape: self.shape,
        };
        whole.value()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.head.len() + self.tail.len()
    }

    /// Appends the key's length, the length of the rest, the shape, and then the bytes.
    #[inline(always)]
    pub fn encode(&self, out: &mut Vec<u8>) {
        let rest = self.len() - self.key_len;
        if (self.key_len | rest) < usize::from(MORE) {
            out.extend_from_slice(&[self.key_len as u8, rest as u8, self.shape.0]);
        } else {
            write_length(self.key_len, out);
            write_length(rest, out);
            out.push(self.shape.0);
        }
        self.copy_to(out);
    }

    #[inline(always)]
    pub fn copy_to(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.head);
        if !self.tail.is_empty() {
            out.extend_from_slice(self.tail);
        }
    }
}

/// Where a record lies in a [`Batch`].
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub start: usize,
    pub end: usize,
    pub key_len: usize,
    pub shape: Shape,
    /// Its place in the input file.
    pub offset: u64,
}

/// Some input records, in order.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) spans: &'a [Span],
}

impl<'a> Batch<'a> {
    /// Each record, with its offset in the input file.
    #[doc(hidden)]
    #[inline]
    pub fn records(self) -> impl Iterator<Item = (Record<'a>, u64)> {
        self.spans.iter().map(move |span| {
            let record = Record {
                data: &self.bytes[span.start..span.end],
                key_len: span.key_len,
                shape: span.shape,
            };
            (record, span.offset)
        })
    }
}
