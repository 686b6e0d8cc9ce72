//! The 16 bytes that stand for a record while it is sorted. The record itself stays in the arena.
//!
//! ```text
//! | part: 4, 12 or 20 bits | key prefix: 11, 10 or 9 bytes | length: 4 bits | offset: 32 bits |
//! ```
//!
//! Entries compare as numbers. Offsets rise in input order, which makes the sort stable.

use super::prefix::Prefix;
use crate::record::Record;

pub(super) type Entry = u128;

pub(super) const OFFSET_BITS: u32 = 32;
const LENGTH_BITS: u32 = 4;
/// The bytes of a prefix beside up to 16 parts. Each further byte of a part's number takes one.
pub(super) const MAX_WIDTH: usize = 11;

/// The bits that a prefix of `width` bytes leaves for the part's number.
#[inline(always)]
const fn part_bits(width: usize) -> usize {
    (Entry::BITS - OFFSET_BITS - LENGTH_BITS) as usize - 8 * width
}

/// The widest prefix that leaves room to number `parts`.
pub(super) fn width_for(parts: usize) -> usize {
    (0..=MAX_WIDTH)
        .rfind(|width| parts <= 1 << part_bits(*width))
        .expect("the number of parts is limited")
}

/// `data` begins with the key.
#[inline(always)]
pub(super) fn new(part: u32, data: &[u8], key_len: usize, width: usize, offset: u32) -> Entry {
    let prefix = Prefix::new(data, key_len, width);
    // The remainder tells the compiler that the shifts stay within a word.
    let part_bits = part_bits(width) % 32;
    let part_at_top = u128::from(u64::from(part).rotate_right(part_bits as u32)) << 64;
    part_at_top | prefix.bytes >> part_bits | prefix.length << OFFSET_BITS | u128::from(offset)
}

#[inline(always)]
pub(super) fn part(entry: Entry, width: usize) -> usize {
    (entry >> (Entry::BITS as usize - part_bits(width))) as usize
}

/// All but the offset. Two entries tie if this is equal.
#[inline(always)]
pub(super) fn rank(entry: Entry) -> u128 {
    entry >> OFFSET_BITS
}

/// Whether the keys of this [`rank`] go on past their prefix.
#[inline(always)]
pub(super) fn is_truncated(rank: u128, width: usize) -> bool {
    rank as usize % (1 << LENGTH_BITS) > width
}

/// Where the record begins in the arena.
#[inline(always)]
pub(super) fn offset(entry: Entry) -> usize {
    entry as u32 as usize
}

/// The offset in `entries[index]`, for a prefetch. Past the end, any offset will do.
#[inline(always)]
pub(super) fn offset_ahead(entries: &[Entry], index: usize) -> usize {
    entries.get(index).map_or(0, |entry| offset(*entry))
}

/// The record's whole key.
#[inline(always)]
pub(super) fn key(arena: &[u8], entry: Entry) -> &[u8] {
    let (record, _) = Record::decode(&arena[offset(entry)..]);
    record.key()
}
