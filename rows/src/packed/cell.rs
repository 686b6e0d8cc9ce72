//! One packed cell.
//!
//! It begins with a byte that is 0 for a null, and otherwise one more than the number of bytes that
//! follow. A number keeps only the bytes that it needs.

use crate::cells::byte_rows::{Room, SHORT_STRING, WORD};
use crate::cells::decoder::{Cell, Decoder, ReadColumn, word_at};
use crate::cells::layout::{Kind, Layout};

pub(super) const NULL: u8 = 0;
/// Begins a string whose length follows in four bytes.
const LONG: u8 = u8::MAX;
const LONG_HEADER: usize = 1 + size_of::<u32>();
/// An integer with its header takes at most this.
pub(super) const INTEGER_BYTES: usize = 1 + size_of::<i128>();

/// `LOW_BYTES[n]` is a mask that keeps the lowest `n` bytes.
pub(crate) static LOW_BYTES: [u128; WORD + 1] = {
    let mut masks = [u128::MAX; WORD + 1];
    let mut bytes = 0;
    while bytes < WORD {
        masks[bytes] = (1 << (8 * bytes)) - 1;
        bytes += 1;
    }
    masks
};

/// The most that a cell of this kind takes.
pub(super) fn room_for(kind: Kind) -> Room {
    match kind {
        Kind::Narrow | Kind::Float => Room::fixed(1 + size_of::<i64>()),
        Kind::Wide => Room::fixed(INTEGER_BYTES),
        Kind::Text | Kind::Binary => Room {
            fixed: LONG_HEADER,
            per_byte: 1,
        },
    }
}

/// Turns rows of packed cells back into columns.
pub(super) fn decoder_for(layouts: &[Layout]) -> Decoder {
    Decoder::new(layouts.iter().map(|layout| {
        let read: ReadColumn = match layout.kind {
            Kind::Text | Kind::Binary => {
                Box::new(|builder, rows| builder.read_strings(rows, get_string))
            }
            _ => Box::new(|builder, rows| builder.read_integers(rows, get_integer)),
        };
        (layout.clone(), read)
    }))
}

/// The length of the cell that `from` begins with.
#[inline(always)]
pub(super) fn cell_length(from: &[u8]) -> usize {
    match *from {
        [NULL, ..] => 1,
        [LONG, a, b, c, d, ..] => LONG_HEADER + u32::from_le_bytes([a, b, c, d]) as usize,
        _ => usize::from(from[0]),
    }
}

/// Moves the sign to the lowest bit, so that small negative numbers are short too.
#[inline(always)]
pub(crate) fn zigzag(value: i128) -> u128 {
    ((value << 1) ^ (value >> 127)) as u128
}

#[inline(always)]
pub(super) fn unzigzag(bits: u128) -> i128 {
    (bits >> 1) as i128 ^ -((bits & 1) as i128)
}

#[inline(always)]
pub(super) fn put_integer(value: i128, to: &mut [u8]) -> usize {
    let bits = zigzag(value);
    let length = INTEGER_BYTES - (bits.leading_zeros() / u8::BITS) as usize;
    let to = &mut to[..INTEGER_BYTES];
    to[0] = length as u8;
    to[1..].copy_from_slice(&bits.to_le_bytes());
    length
}

#[inline(always)]
fn get_integer(from: &[u8]) -> Cell<i128> {
    if from[0] == NULL {
        return Cell::null(1);
    }
    let length = usize::from(from[0]);
    let bits = u128::from_le_bytes(word_at(&from[1..])) & LOW_BYTES[length - 1];
    Cell::of(unzigzag(bits), length)
}

#[inline(always)]
pub(super) fn put_string(from: &[u8], length: usize, to: &mut [u8]) -> usize {
    let mut header = 1;
    if 1 + length < usize::from(LONG) {
        to[0] = 1 + length as u8;
    } else {
        header = LONG_HEADER;
        to[0] = LONG;
        to[1..header].copy_from_slice(&(length as u32).to_le_bytes());
    }
    let to = &mut to[header..];
    match from.first_chunk::<SHORT_STRING>() {
        Some(chunk) if length <= SHORT_STRING => to[..SHORT_STRING].copy_from_slice(chunk),
        _ => to[..length].copy_from_slice(&from[..length]),
    }
    header + length
}

#[inline(always)]
fn get_string(from: &[u8], out: &mut Vec<u8>) -> Cell<()> {
    match *from {
        [NULL, ..] => Cell::null(1),
        [LONG, ..] => {
            let end = cell_length(from);
            out.extend_from_slice(&from[LONG_HEADER..end]);
            Cell::of((), end)
        }
        _ => {
            let end = usize::from(from[0]);
            if end <= 1 + SHORT_STRING {
                let kept = out.len() + end - 1;
                out.extend_from_slice(&from[1..=SHORT_STRING]);
                out.truncate(kept);
            } else {
                out.extend_from_slice(&from[1..end]);
            }
            Cell::of((), end)
        }
    }
}
