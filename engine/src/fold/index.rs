//! From a hash to an entry's number, by open addressing in buckets that one vector compare covers.

use mapreduce_memory::{huge_vec, prefetch};
use wide::u32x4;

/// A slot holds an entry's number in its low bits, and the hash's low byte above them as a tag.
/// A free slot is 0.
const NUMBER_BITS: u32 = 24;
const NUMBER_MASK: u32 = (1 << NUMBER_BITS) - 1;
const TAG_MASK: u32 = 0xff;
const BUCKET_SLOTS: usize = 4;
/// In a set of slots with one bit for each, the bit of a bucket's last slot.
const LAST_SLOT: u32 = 1 << (BUCKET_SLOTS - 1);
/// How many entries ahead a bucket is prefetched while the index is rebuilt.
const REBUILD_LOOKAHEAD: usize = 16;

type Bucket = u32x4;

pub(super) struct Index {
    buckets: Vec<Bucket>,
}

/// The set of slots that have the hash's tag.
#[inline(always)]
fn tagged(bucket: Bucket, hash: u32) -> u32 {
    let tags = bucket >> NUMBER_BITS;
    tags.simd_eq(Bucket::splat(hash & TAG_MASK)).to_bitmask()
}

/// The first slot of a set that is not empty. The remainder spares a bounds check.
#[inline(always)]
fn first(slots: u32) -> usize {
    slots.trailing_zeros() as usize % BUCKET_SLOTS
}

impl Index {
    /// `slots` must be a power of two.
    pub fn new(slots: usize) -> Self {
        Self {
            buckets: vec![Bucket::ZERO; slots / BUCKET_SLOTS],
        }
    }

    pub fn slots(&self) -> usize {
        self.buckets.len() * BUCKET_SLOTS
    }

    /// The bucket at which the search for a hash begins. The hash's high bits choose it.
    #[inline(always)]
    fn home(&self, hash: u32) -> usize {
        (hash as usize * self.buckets.len()) >> u32::BITS
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: u32) {
        prefetch(&self.buckets, self.home(hash));
    }

    pub fn clear(&mut self) {
        self.buckets.fill(Bucket::ZERO);
    }

    /// The entry that most likely has this hash, found with no branch. It may be any other, or 0.
    #[inline(always)]
    pub fn guess(&self, hash: u32) -> u32 {
        let bucket = &self.buckets[self.home(hash)];
        bucket.as_array()[first(tagged(*bucket, hash) | LAST_SLOT)] & NUMBER_MASK
    }

    /// The entry with this hash that `is_same`. If there is none, it adds and returns `new`.
    /// A slot must be free.
    #[inline(always)]
    pub fn find_or_add(&mut self, hash: u32, new: usize, is_same: impl Fn(usize) -> bool) -> usize {
        let mut position = self.home(hash);
        loop {
            let bucket = &mut self.buckets[position];
            let free = bucket.simd_eq(Bucket::ZERO).to_bitmask();
            let mut candidates = tagged(*bucket, hash) & !free;
            while candidates != 0 {
                let number = (bucket.as_array()[first(candidates)] & NUMBER_MASK) as usize;
                if is_same(number) {
                    return number;
                }
                // Clears the lowest bit.
                candidates &= candidates - 1;
            }
            if free != 0 {
                bucket.as_mut_array()[first(free)] = hash << NUMBER_BITS | new as u32;
                return new;
            }
            position = (position + 1) & (self.buckets.len() - 1);
        }
    }

    /// Starts again with `slots`, a power of two. `hashes` are those of the entries from 1 on.
    pub fn rebuild(&mut self, slots: usize, hashes: impl Iterator<Item = u32> + Clone) {
        // The old buckets are freed before the new ones are touched, so only one set takes memory.
        self.buckets = huge_vec(slots / BUCKET_SLOTS);
        self.buckets.resize(slots / BUCKET_SLOTS, Bucket::ZERO);
        let mut ahead = hashes.clone().skip(REBUILD_LOOKAHEAD);
        for (hash, number) in hashes.zip(1..) {
            self.prefetch(ahead.next().unwrap_or(0));
            self.find_or_add(hash, number, |_| false);
        }
    }
}
