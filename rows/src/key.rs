//! Columns as bytes that sort as the rows should, for the keys of the shuffle.
//!
//! Equal values have equal bytes, so keys can be hashed and compared as they are. No key is the
//! start of another, so anything may follow one. Nulls come last in both directions. All NaNs are
//! one greatest value, and -0.0 equals 0.0, also within lists and objects. In JSON text, 1.0
//! equals 1.
//!
//! The sorter is fastest on a key's first ten bytes, so none is spent on a mere flag:
//!
//! | Column | Bytes |
//! |---|---|
//! | Integer, decimal, date, time, boolean | Its sign and length in one, then only those it needs |
//! | Float | Eight |
//! | Text | Each one plus 1, then 0. UTF-8 has no byte above 0xf4, so nothing needs an escape |
//! | Any other | 0, then the value's own sortable bytes with their zeros escaped, then 0, 0 |

use anyhow::Context;
use arrow_array::{ArrayRef, builder::BinaryBuilder, cast::AsArray};
use arrow_schema::{DataType, Field, FieldRef};
use mapreduce_number::{Digits, invert};
use std::sync::Arc;

use crate::cells::byte_rows::{ByteRows, Room, Tile, WORD};
use crate::cells::decoder::{Cell, Decoder, ReadColumn, word_at};
use crate::cells::layout::{Cells, Kind, Layout, flip_negative, float_rank};
use crate::error::Result;
use crate::{canonical, column};

/// No value begins with this, but for floats.
const NULL: u8 = 0xff;
const FLOAT_BYTES: usize = size_of::<f64>();
const NULL_FLOAT: [u8; FLOAT_BYTES] = [NULL; FLOAT_BYTES];
/// The first byte of the integer 0. Longer positive ones count up from it, and negative ones down.
const ZERO: u8 = 0x80;
/// Ends descending text, whose other bytes are counted down from it.
const TEXT_TOP: u8 = NULL - 1;
/// Follows each zero among a value's bytes, so that it sorts after the value's end.
const ZERO_ESCAPE: u8 = 1;

/// Makes the keys of some columns.
#[derive(Clone, Default)]
pub struct KeyCodec {
    parts: Vec<Part>,
}

#[derive(Clone)]
struct Part {
    field: FieldRef,
    layout: Layout,
    encoding: Encoding,
    descending: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Integer,
    Float,
    Text,
    Binary,
    /// A [`column::number`]. It is stored as binary: its sortable bytes, a zero, and its text.
    Number,
}

impl KeyCodec {
    /// All columns ascend. There may be none, and each key is then empty.
    pub fn new(fields: &[FieldRef]) -> Result<Self> {
        let mut codec = Self::default();
        for field in fields {
            codec.push(field, false)?;
        }
        Ok(codec)
    }

    /// Adds a column at the end.
    pub fn push(&mut self, field: &FieldRef, descending: bool) -> Result<()> {
        let layout = Layout::of(field)?;
        let encoding = match layout.kind {
            Kind::Narrow | Kind::Wide => Encoding::Integer,
            Kind::Float => Encoding::Float,
            Kind::Text if column::is_number(field) => Encoding::Number,
            Kind::Text => Encoding::Text,
            Kind::Binary => Encoding::Binary,
        };
        self.parts.push(Part {
            field: field.clone(),
            layout,
            encoding,
            descending,
        });
        Ok(())
    }

    /// Its columns.
    pub fn fields(&self) -> impl Iterator<Item = &FieldRef> {
        self.parts.iter().map(|part| &part.field)
    }

    /// Whether a key gives this column back unchanged. If not, it gives one spelling for all equal
    /// values, such as 0.0 for -0.0, and only keys can tell which values are equal.
    pub fn keeps(field: &Field) -> bool {
        !canonical::has_spellings(field)
    }

    /// Replaces the contents of `out` by the keys of the `rows` rows of `columns`.
    pub fn encode(&self, columns: &[ArrayRef], rows: usize, out: &mut ByteRows) -> Result<()> {
        let mut all = Vec::with_capacity(columns.len());
        for (part, column) in self.parts.iter().zip(columns) {
            all.push((part.cells(column)?, part.room()));
        }
        out.fill(&all, rows, |column, tile| self.parts[column].write(tile));
        Ok(())
    }

    /// The length of the key that `bytes` begins with.
    #[inline]
    pub fn length(&self, bytes: &[u8]) -> usize {
        let mut end = 0;
        for part in &self.parts {
            end += part.length(&bytes[end..]);
        }
        end
    }

    /// Turns keys back into columns.
    pub fn decoder(&self) -> Decoder {
        let parts = self.parts.iter();
        Decoder::new(parts.map(|part| (part.layout.clone(), part.reader())))
    }
}

impl Part {
    fn cells(&self, array: &ArrayRef) -> Result<Cells> {
        if matches!(self.encoding, Encoding::Integer | Encoding::Float) {
            return self.layout.cells(array);
        }
        if self.encoding != Encoding::Number {
            return self.layout.cells(&canonical::respell(&self.field, array)?);
        }
        let sortable = sortable_numbers(array)
            .with_context(|| format!("in the column {:?}", self.field.name()))?;
        Layout::of(&Field::new("", DataType::Binary, true))?.cells(&sortable)
    }

    fn room(&self) -> Room {
        match self.encoding {
            Encoding::Integer if self.layout.kind == Kind::Wide => {
                Room::fixed(1 + size_of::<i128>())
            }
            Encoding::Integer | Encoding::Float => Room::fixed(1 + size_of::<i64>()),
            Encoding::Text => Room {
                fixed: 1,
                per_byte: 1,
            },
            Encoding::Binary | Encoding::Number => Room {
                fixed: 3,
                per_byte: 2,
            },
        }
    }

    fn write(&self, tile: Tile) {
        let descending = self.descending;
        let flip = -i128::from(descending);
        match self.encoding {
            Encoding::Integer => {
                tile.append_integers(&[NULL], |value, to| put_integer(value ^ flip, to))
            }
            Encoding::Float => tile.append_integers(&NULL_FLOAT, |bits, to| {
                let rank = float_rank(bits as i64) ^ flip as i64;
                to[..FLOAT_BYTES].copy_from_slice(&(rank ^ i64::MIN).to_be_bytes());
                FLOAT_BYTES
            }),
            Encoding::Text if descending => tile.append_strings(&[NULL], |text, to| {
                put_text(text, to, TEXT_TOP, |byte| TEXT_TOP - 1 - byte)
            }),
            Encoding::Text => {
                tile.append_strings(&[NULL], |text, to| put_text(text, to, 0, |byte| byte + 1))
            }
            Encoding::Binary | Encoding::Number => {
                tile.append_strings(&[NULL], |bytes, to| put_binary(bytes, descending, to))
            }
        }
    }

    #[inline]
    fn length(&self, from: &[u8]) -> usize {
        match self.encoding {
            Encoding::Float => FLOAT_BYTES,
            _ if from[0] == NULL => 1,
            Encoding::Integer => 1 + integer_width(from[0]),
            Encoding::Text => 1 + text_length(from, self.descending),
            Encoding::Binary | Encoding::Number => binary_length(from, self.descending),
        }
    }

    fn reader(&self) -> ReadColumn {
        let descending = self.descending;
        match self.encoding {
            Encoding::Integer => Box::new(move |builder, rows| {
                builder.read_integers(rows, |from| get_integer(from, descending))
            }),
            Encoding::Float => Box::new(move |builder, rows| {
                builder.read_integers(rows, |from| get_float(from, descending))
            }),
            Encoding::Text => Box::new(move |builder, rows| {
                builder.read_strings(rows, |from, out| get_text(from, descending, out))
            }),
            Encoding::Binary => Box::new(move |builder, rows| {
                builder.read_strings(rows, |from, out| get_binary(from, descending, out))
            }),
            Encoding::Number => Box::new(move |builder, rows| {
                builder.read_strings(rows, |from, out| get_number(from, descending, out))
            }),
        }
    }
}

#[inline(always)]
fn put_integer(value: i128, to: &mut [u8]) -> usize {
    // All ones for a negative number, whose leading ones are dropped as another's zeros are.
    let sign = value >> 127;
    let dropped = (value ^ sign).leading_zeros() / u8::BITS;
    let width = WORD - dropped as usize;
    let to = &mut to[..1 + WORD];
    to[0] = (ZERO + width as u8) ^ sign as u8;
    to[1..].copy_from_slice(&value.wrapping_shl(dropped * u8::BITS).to_be_bytes());
    1 + width
}

/// The number of bytes that follow an integer's first.
#[inline(always)]
fn integer_width(first: u8) -> usize {
    usize::from(first.max(!first) - ZERO)
}

#[inline(always)]
fn get_integer(from: &[u8], descending: bool) -> Cell<i128> {
    if from[0] == NULL {
        return Cell::null(1);
    }
    let width = integer_width(from[0]);
    let sign = -i128::from(from[0] < ZERO);
    let leading = u128::from_be_bytes(word_at(&from[1..])) ^ sign as u128;
    let magnitude = leading.unbounded_shr((WORD - width) as u32 * u8::BITS);
    Cell::of(
        magnitude as i128 ^ sign ^ -i128::from(descending),
        1 + width,
    )
}

#[inline(always)]
fn get_float(from: &[u8], descending: bool) -> Cell<i128> {
    let bytes = *from.first_chunk().expect("a float has eight bytes");
    if bytes == NULL_FLOAT {
        return Cell::null(FLOAT_BYTES);
    }
    let rank = i64::from_be_bytes(bytes) ^ i64::MIN ^ -i64::from(descending);
    Cell::of(flip_negative(rank).into(), FLOAT_BYTES)
}

#[inline(always)]
fn put_text(text: &[u8], to: &mut [u8], end: u8, shift: impl Fn(u8) -> u8) -> usize {
    for (to, byte) in to.iter_mut().zip(text) {
        *to = shift(*byte);
    }
    to[text.len()] = end;
    text.len() + 1
}

#[inline(always)]
fn text_length(from: &[u8], descending: bool) -> usize {
    let end = if descending { TEXT_TOP } else { 0 };
    memchr::memchr(end, from).expect("a key's text has an end")
}

#[inline(always)]
fn get_text(from: &[u8], descending: bool, out: &mut Vec<u8>) -> Cell<()> {
    if from[0] == NULL {
        return Cell::null(1);
    }
    let text = &from[..text_length(from, descending)];
    if descending {
        out.extend(text.iter().map(|byte| TEXT_TOP - 1 - byte));
    } else {
        out.extend(text.iter().map(|byte| byte - 1));
    }
    Cell::of((), text.len() + 1)
}

fn put_binary(bytes: &[u8], descending: bool, to: &mut [u8]) -> usize {
    to[0] = 0;
    let mut end = 1;
    for byte in bytes {
        to[end] = *byte;
        to[end + 1] = ZERO_ESCAPE;
        end += 1 + usize::from(*byte == 0);
    }
    to[end..end + 2].fill(0);
    end += 2;
    if descending {
        invert(&mut to[1..end]);
    }
    end
}

fn binary_length(from: &[u8], descending: bool) -> usize {
    let zero = if descending { u8::MAX } else { 0 };
    let is_end = |pair: &[u8]| pair == [zero, zero];
    let length = from[1..].windows(2).position(is_end);
    1 + length.expect("a key's bytes have an end") + 2
}

fn get_binary(from: &[u8], descending: bool, out: &mut Vec<u8>) -> Cell<()> {
    if from[0] == NULL {
        return Cell::null(1);
    }
    let flip = if descending { u8::MAX } else { 0 };
    let length = binary_length(from, descending);
    let mut at = 1;
    while at < length - 2 {
        let byte = from[at] ^ flip;
        out.push(byte);
        at += 1 + usize::from(byte == 0);
    }
    Cell::of((), length)
}

fn sortable_numbers(array: &ArrayRef) -> Result<ArrayRef> {
    let mut sortable = BinaryBuilder::new();
    let mut bytes = Vec::new();
    for text in array.as_string::<i32>() {
        let Some(text) = text else {
            sortable.append_null();
            continue;
        };
        bytes.clear();
        Digits::parse(text.as_bytes())?.write_sortable(&mut bytes);
        bytes.push(0);
        bytes.extend_from_slice(text.as_bytes());
        sortable.append_value(&bytes);
    }
    Ok(Arc::new(sortable.finish()))
}

fn get_number(from: &[u8], descending: bool, out: &mut Vec<u8>) -> Cell<()> {
    let start = out.len();
    let cell = get_binary(from, descending, out);
    if let Some(zero) = memchr::memrchr(0, &out[start..]) {
        out.drain(start..=start + zero);
    }
    cell
}
