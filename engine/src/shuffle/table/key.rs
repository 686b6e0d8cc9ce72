//! A hash table's key, in two words.

use crate::shuffle::prefix::{LOW_BYTES, load};

/// Where the second word's top byte begins. It holds a short key's length plus one, or [`LONG`].
const TAG_SHIFT: u32 = 56;
const LONG: u64 = 0x80 << TAG_SHIFT;
/// Digits of pi and of the golden ratio. They keep a word of zeros from cancelling the other word.
const HASH_SEEDS: [u64; 2] = [0x243f_6a88_85a3_08d3, 0x9e37_79b9_7f4a_7c15];

/// A short key, of up to 15 bytes, is stored in the words themselves.
///
/// A long key lies in a buffer that its owner keeps. The first word then has its hash and its
/// length, 32 bits each, and the second has its offset.
///
/// The default equals no key.
#[derive(Clone, Copy, Default)]
pub(crate) struct Key([u64; 2]);

impl Key {
    /// A short key that lies within `block` mostly has bytes after it. Then it can be loaded with
    /// no branch on its length. Any other key gives `None`.
    #[inline(always)]
    pub fn short_within(key: &[u8], block: &[u8]) -> Option<Self> {
        let offset = key.as_ptr().addr().wrapping_sub(block.as_ptr().addr());
        let bytes = block.get(offset..)?.first_chunk()?;
        let word = u128::from_le_bytes(*bytes) & LOW_BYTES.get(key.len())?;
        Some(Self::short(word, key.len()))
    }

    #[inline(always)]
    fn short(word: u128, length: usize) -> Self {
        let tag = (length as u64 + 1) << TAG_SHIFT;
        Self([word as u64, (word >> 64) as u64 | tag])
    }

    /// A long key is appended to `buffer`.
    #[inline]
    pub fn new(key: &[u8], buffer: &mut Vec<u8>) -> Self {
        if key.len() < LOW_BYTES.len() {
            return Self::short(load(key), key.len());
        }
        let hash_and_length = twox_hash::XxHash3_64::oneshot(key) << 32 | key.len() as u64;
        Self([hash_and_length, Self::append(key, buffer)])
    }

    /// Stores a long key's bytes and returns its second word.
    #[inline]
    fn append(key: &[u8], buffer: &mut Vec<u8>) -> u64 {
        buffer.extend_from_slice(key);
        LONG | (buffer.len() - key.len()) as u64
    }

    #[inline(always)]
    fn is_long(self) -> bool {
        self.0[1] & LONG != 0
    }

    /// Where a long key lies in its buffer. A short key gives 0, which will do for a prefetch.
    #[inline(always)]
    pub fn offset(self) -> usize {
        if self.is_long() {
            (self.0[1] & !LONG) as usize
        } else {
            0
        }
    }

    #[inline(always)]
    fn long_bytes(self, buffer: &[u8]) -> &[u8] {
        let length = self.0[0] as u32 as usize;
        &buffer[self.offset()..][..length]
    }

    /// The same key, for an owner with another buffer.
    #[inline]
    pub fn copy(self, from: &[u8], to: &mut Vec<u8>) -> Self {
        if self.is_long() {
            Self([self.0[0], Self::append(self.long_bytes(from), to)])
        } else {
            self
        }
    }

    /// A folded multiplication of the two words.
    #[inline(always)]
    pub fn hash(self) -> u32 {
        // A long key's offset differs from one buffer to the next.
        let second = if self.is_long() { 0 } else { self.0[1] };
        let product = u128::from(self.0[0] ^ HASH_SEEDS[0]) * u128::from(second ^ HASH_SEEDS[1]);
        let folded = product as u64 ^ (product >> 64) as u64;
        (folded >> 32) as u32
    }

    /// Whether both are the same short key, found with no branch.
    #[inline(always)]
    pub fn equals_short(self, other: Self) -> bool {
        (self.0[0] ^ other.0[0]) | (self.0[1] ^ other.0[1]) | (other.0[1] & LONG) == 0
    }

    #[inline(always)]
    pub fn equals(self, buffer: &[u8], other: Self, other_buffer: &[u8]) -> bool {
        if self.is_long() && other.is_long() {
            self.0[0] == other.0[0] && self.long_bytes(buffer) == other.long_bytes(other_buffer)
        } else {
            self.0 == other.0
        }
    }

    /// Lends the key's bytes.
    #[inline]
    pub fn with_bytes<T>(self, buffer: &[u8], then: impl FnOnce(&[u8]) -> T) -> T {
        let words = (u128::from(self.0[0]) | u128::from(self.0[1]) << 64).to_le_bytes();
        let bytes = if self.is_long() {
            self.long_bytes(buffer)
        } else {
            let [.., tag] = words;
            &words[..usize::from(tag) - 1]
        };
        then(bytes)
    }
}
