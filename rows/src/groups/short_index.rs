//! Numbers the groups of a few small integers and short texts, which fit in 128 bits together.
//! Only a new group's key then needs to be encoded.

use mapreduce_memory::prefetch;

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
        columns.iter().all(|cells| {
            let words = &mut self.batch;
            match &cells.values {
                Values::Narrow(values) => {
                    append(words, cells, bits, |row| zigzag(values[row].into()) + 1)
                }
                Values::Wide(values) => append(words, cells, bits, |row| {
                    zigzag(values[row]).saturating_add(1)
                }),
                Values::Bytes(strings) => append(words, cells, bits, |row| code_of(strings, row)),
            }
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
fn append(words: &mut [u128], cells: &Cells, bits: u32, code: impl Fn(usize) -> u128) -> bool {
    let mut all_codes = 0;
    for (row, word) in words.iter_mut().enumerate() {
        let code = if cells.is_valid(row) { code(row) } else { 0 };
        all_codes |= code;
        *word = word.wrapping_shl(bits) | code;
    }
    all_codes >> bits.min(u128::BITS - 1) == 0
}

#[inline(always)]
fn code_of(strings: &Strings, row: usize) -> u128 {
    let start = strings.offsets[row] as usize;
    let length = strings.offsets[row + 1] as usize - start;
    if length >= WORD {
        return u128::MAX;
    }
    let bytes = match strings.data[start..].first_chunk() {
        Some(word) => u128::from_le_bytes(*word) & LOW_BYTES[length],
        None => padded(strings.get(row)),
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
