//! Numbers the groups of a few small integers and short texts, which fit in 128 bits together.
//! Only a new group's key then needs to be encoded.

use arrow_buffer::NullBuffer;
use mapreduce_memory::prefetch;
use std::ops::Range;

use super::slots::{Slots, chunks};
use crate::cells::ByteRows;
use crate::cells::byte_rows::WORD;
use crate::cells::layout::{Cells, Strings, Values};
use crate::packed::{LOW_BYTES, zigzag};

/// Digits of pi, which any numbers with well-mixed bits could replace.
const SEEDS: [u64; 3] = [
    0x243f_6a88_85a3_08d3,
    0x1319_8a2e_0370_7344,
    0xa409_3822_299f_31d1,
];
/// A text's length takes this many bits, below its bytes.
const LENGTH_BITS: u32 = 5;

pub(super) struct ShortIndex {
    /// Each group's key, as the shuffle needs it.
    pub keys: ByteRows,
    /// Each group's columns, packed into a word.
    words: Vec<u128>,
    slots: Slots,
    /// The words of the batch in hand.
    batch: Vec<u128>,
}

impl ShortIndex {
    pub fn new() -> Self {
        Self {
            keys: ByteRows::default(),
            words: Vec::new(),
            slots: Slots::default(),
            batch: Vec::new(),
        }
    }

    /// Packs a batch's columns, and says whether they all fit.
    pub fn pack(&mut self, columns: &[Cells], rows: usize) -> bool {
        self.batch.clear();
        self.batch.resize(rows, 0);
        let bits = u128::BITS / columns.len().max(1) as u32;
        let words = &mut self.batch;
        columns.iter().all(|cells| match bits {
            // The usual widths get loops of their own, in which the shift is a plain move.
            128 => append_column(words, cells, 128),
            64 => append_column(words, cells, 64),
            _ => append_column(words, cells, bits),
        })
    }

    /// Appends the group of each packed row to `groups`, and returns the rows that began one.
    pub fn assign(&mut self, groups: &mut Vec<u32>) -> Vec<u32> {
        let mut first_rows = Vec::new();
        let mut hashes = Vec::new();
        for rows in chunks(self.batch.len()) {
            let words = &self.batch[rows.clone()];
            hashes.clear();
            hashes.extend(words.iter().map(|word| hash(*word)));
            self.slots
                .prepare(&hashes, |group| prefetch(&self.words, group), |_| {});
            let searches = words.iter().zip(&hashes).zip(rows);
            groups.extend(searches.map(|((word, hash), row)| {
                let next = self.words.len() as u32;
                let is_word = |group| self.words[group] == *word;
                if let Some(group) = self.slots.get_or_insert(*hash, is_word, next) {
                    return *group;
                }
                first_rows.push(row as u32);
                self.words.push(*word);
                next
            }));
        }
        first_rows
    }

    pub fn clear(&mut self) {
        self.keys.clear();
        self.words.clear();
        self.slots.clear();
    }

    pub fn used_bytes(&self) -> usize {
        let per_group = size_of::<u128>() + Slots::BYTES_PER_KEY;
        self.keys.used_bytes() + self.words.len() * per_group
    }
}

/// Shifts a code of this many bits into each word, and says whether all codes fit. A null's code is
/// 0, and the top bit marks a value that has none.
#[inline(always)]
fn append_column(words: &mut [u128], cells: &Cells, bits: u32) -> bool {
    let nulls = cells.nulls.as_ref();
    match &cells.values {
        Values::Narrow(values) => {
            let codes = values.iter().map(|value| zigzag((*value).into()) + 1);
            append(words, codes, nulls, bits)
        }
        Values::Wide(values) => {
            let codes = values.iter().map(|value| zigzag(*value).saturating_add(1));
            append(words, codes, nulls, bits)
        }
        Values::Bytes(Strings { offsets, data }) => {
            let data: &[u8] = data;
            let ends = offsets.array_windows();
            let codes = ends.map(|[start, end]| code_of(data, *start as usize..*end as usize));
            append(words, codes, nulls, bits)
        }
    }
}

#[inline(always)]
fn append(
    words: &mut [u128],
    codes: impl Iterator<Item = u128>,
    nulls: Option<&NullBuffer>,
    bits: u32,
) -> bool {
    let mut all_codes = 0;
    let mut shift_in = |word: &mut u128, code| {
        all_codes |= code;
        *word = word.unbounded_shl(bits) | code;
    };
    let rows = words.iter_mut().zip(codes);
    match nulls {
        None => {
            for (word, code) in rows {
                shift_in(word, code);
            }
        }
        Some(nulls) => {
            for ((word, code), is_valid) in rows.zip(nulls) {
                shift_in(word, if is_valid { code } else { 0 });
            }
        }
    }
    all_codes >> bits.min(u128::BITS - 1) == 0
}

#[inline(always)]
fn code_of(data: &[u8], text: Range<usize>) -> u128 {
    let length = text.end - text.start;
    if length >= WORD {
        return u128::MAX;
    }
    let bytes = match data[text.start..].first_chunk() {
        Some(word) => u128::from_le_bytes(*word) & LOW_BYTES[length],
        None => padded(&data[text]),
    };
    bytes << LENGTH_BITS | (length as u128 + 1)
}

#[cold]
fn padded(bytes: &[u8]) -> u128 {
    let mut word = [0; WORD];
    word[..bytes.len()].copy_from_slice(bytes);
    u128::from_le_bytes(word)
}

#[inline(always)]
fn hash(word: u128) -> u32 {
    let mixed = fold(word as u64 ^ SEEDS[0], (word >> 64) as u64 ^ SEEDS[1]);
    fold(mixed, SEEDS[2]) as u32
}

/// Both halves of the product, so that every bit of the factors reaches the low bits.
#[inline(always)]
fn fold(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    product as u64 ^ (product >> 64) as u64
}
