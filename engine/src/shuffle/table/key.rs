//! A key in two words.

use crate::shuffle::{LOW_BYTES, load};

/// The second word's top byte is a short key's length plus one, or this.
const LONG: u64 = 0x80 << 56;

/// Up to 15 bytes stand here themselves. A longer key lies in a buffer beside: its hash and length are then the
/// first word, and its offset is in the second. The default equals no key.
#[derive(Clone, Copy, Default)]
pub(super) struct Key([u64; 2]);

impl Key {
    /// A key within `block` has bytes after it, so it is loaded with no branch on its length.
    #[inline(always)]
    pub fn short_within(key: &[u8], block: &[u8]) -> Option<Self> {
        let at = key.as_ptr().addr().wrapping_sub(block.as_ptr().addr());
        let bytes = block.get(at..)?.first_chunk()?;
        Some(Self::short(
            u128::from_le_bytes(*bytes) & LOW_BYTES.get(key.len())?,
            key.len(),
        ))
    }

    #[inline(always)]
    fn short(word: u128, length: usize) -> Self {
        Self([word as u64, (word >> 64) as u64 | (length as u64 + 1) << 56])
    }

    #[inline]
    pub fn new(key: &[u8], buffer: &mut Vec<u8>) -> Self {
        if key.len() < LOW_BYTES.len() {
            return Self::short(load(key), key.len());
        }
        Self([
            twox_hash::XxHash3_64::oneshot(key) << 32 | key.len() as u64,
            Self::keep(key, buffer),
        ])
    }

    /// Where a long key lies in its buffer.
    #[inline(always)]
    pub fn offset(self) -> usize {
        if self.is_long() {
            (self.0[1] & !LONG) as usize
        } else {
            0
        }
    }

    #[inline]
    fn keep(key: &[u8], buffer: &mut Vec<u8>) -> u64 {
        buffer.extend_from_slice(key);
        LONG | (buffer.len() - key.len()) as u64
    }

    #[inline(always)]
    fn is_long(self) -> bool {
        self.0[1] & LONG != 0
    }

    #[inline(always)]
    fn in_buffer(self, buffer: &[u8]) -> &[u8] {
        &buffer[self.offset()..][..self.0[0] as u32 as usize]
    }

    /// The same key beside another buffer.
    #[inline]
    pub fn moved(self, from: &[u8], to: &mut Vec<u8>) -> Self {
        if self.is_long() {
            Self([self.0[0], Self::keep(self.in_buffer(from), to)])
        } else {
            self
        }
    }

    #[inline(always)]
    pub fn hash(self) -> u32 {
        let second = if self.is_long() { 0 } else { self.0[1] };
        let product = u128::from(self.0[0] ^ 0x243f_6a88_85a3_08d3)
            * u128::from(second ^ 0x9e37_79b9_7f4a_7c15);
        ((product as u64 ^ (product >> 64) as u64) >> 32) as u32
    }

    #[inline(always)]
    pub fn is_short_and(self, other: Self) -> bool {
        (self.0[0] ^ other.0[0]) | (self.0[1] ^ other.0[1]) | (other.0[1] & LONG) == 0
    }

    #[inline(always)]
    pub fn is(self, buffer: &[u8], other: Self, others: &[u8]) -> bool {
        if self.is_long() && other.is_long() {
            self.0[0] == other.0[0] && self.in_buffer(buffer) == other.in_buffer(others)
        } else {
            self.0 == other.0
        }
    }

    #[inline]
    pub fn with_bytes<T>(self, buffer: &[u8], then: impl FnOnce(&[u8]) -> T) -> T {
        let bytes = (u128::from(self.0[0]) | u128::from(self.0[1]) << 64).to_le_bytes();
        then(if self.is_long() {
            self.in_buffer(buffer)
        } else {
            &bytes[..usize::from(bytes[15]) - 1]
        })
    }
}
