//! From a hash to an entry's number, by open addressing in buckets of four slots.

use wide::u32x4;

use crate::memory::{huge_vec, prefetch};

/// A slot holds an entry's number in these bits, or 0, and the hash's low byte above them.
const NUMBER_BITS: u32 = 24;
const NUMBER: u32 = (1 << NUMBER_BITS) - 1;

pub(super) struct Index {
    buckets: Vec<u32x4>,
}

/// A bit for each slot that has the hash's low byte.
#[inline(always)]
fn matches(bucket: u32x4, hash: u32) -> u32 {
    (bucket >> NUMBER_BITS)
        .simd_eq(u32x4::splat(hash & 0xff))
        .to_bitmask()
}

impl Index {
    pub fn new(slots: usize) -> Self {
        Self {
            buckets: vec![u32x4::ZERO; slots / 4],
        }
    }

    pub fn slots(&self) -> usize {
        self.buckets.len() * 4
    }

    #[inline(always)]
    fn home(&self, hash: u32) -> usize {
        (hash as usize * self.buckets.len()) >> 32
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: u32) {
        prefetch(&self.buckets, self.home(hash));
    }

    pub fn clear(&mut self) {
        self.buckets.fill(u32x4::ZERO);
    }

    /// The entry that most likely has this hash, found with no branch.
    #[inline(always)]
    pub fn guess(&self, hash: u32) -> u32 {
        let bucket = &self.buckets[self.home(hash)];
        bucket.as_array()[(matches(*bucket, hash) | 8).trailing_zeros() as usize % 4] & NUMBER
    }

    /// The entry with this hash that `is_same`, or else `new`. A slot must be free.
    #[inline(always)]
    pub fn find_or_add(&mut self, hash: u32, new: usize, is_same: impl Fn(usize) -> bool) -> usize {
        let mut at = self.home(hash);
        loop {
            let bucket = &mut self.buckets[at];
            let free = bucket.simd_eq(u32x4::ZERO).to_bitmask();
            let mut left = matches(*bucket, hash) & !free;
            while left != 0 {
                let number =
                    (bucket.as_array()[left.trailing_zeros() as usize % 4] & NUMBER) as usize;
                if is_same(number) {
                    return number;
                }
                left &= left - 1;
            }
            if free != 0 {
                bucket.as_mut_array()[free.trailing_zeros() as usize % 4] =
                    hash << NUMBER_BITS | new as u32;
                return new;
            }
            at = (at + 1) & (self.buckets.len() - 1);
        }
    }

    /// Starts again with `slots`, a power of two, for the entries from number 1 on.
    pub fn rebuild(&mut self, slots: usize, hashes: impl Iterator<Item = u32> + Clone) {
        // The old buckets go first, so that both never take memory at once.
        self.buckets = huge_vec(slots / 4);
        self.buckets.resize(slots / 4, u32x4::ZERO);
        let mut ahead = hashes.clone().skip(16);
        for (hash, number) in hashes.zip(1..) {
            self.prefetch(ahead.next().unwrap_or(0));
            self.find_or_add(hash, number, |_| false);
        }
    }
}
