//! A hash table of numbers that stand for keys. The keys themselves lie elsewhere.
//!
//! A search in a large table misses the cache three times: at the slot, at the key's place, and at
//! the key. A general table waits for each miss in turn. This one lets the misses of many searches
//! overlap, which is several times as fast.

use mapreduce_memory::{huge_vec, prefetch};
use std::ops::Range;

/// So many searches are prepared at a time. What they load still fits in the cache.
const CHUNK_ROWS: usize = 128;
/// A table of this many keys stays in the cache by itself.
const CACHED_KEYS: usize = 4096;
const SLOTS_PER_KEY: usize = 2;
/// With this many slots, a few keys seldom need a second look.
const MIN_SLOTS: usize = 1024;
const EMPTY: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Slot {
    /// With the hash at hand, growing and most mismatches need not read a key.
    hash: u32,
    number: u32,
}

/// Numbers by their keys' hashes, with linear probing.
pub(crate) struct Slots {
    slots: Vec<Slot>,
    keys: usize,
}

impl Default for Slots {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl Slots {
    /// The most that it takes for each key that it was made for.
    pub const BYTES_PER_KEY: usize = SLOTS_PER_KEY * size_of::<Slot>();

    pub fn with_capacity(keys: usize) -> Self {
        let count = MIN_SLOTS.max(keys * SLOTS_PER_KEY);
        let mut slots = huge_vec(count);
        slots.resize(
            count,
            Slot {
                hash: 0,
                number: EMPTY,
            },
        );
        Self { slots, keys: 0 }
    }

    /// Starts loading what the searches for these hashes will read. Given a number, `load_place`
    /// starts loading where its key lies, and `load_key` the key.
    #[inline(always)]
    pub fn prepare(&self, hashes: &[u32], load_place: impl Fn(usize), load_key: impl Fn(usize)) {
        if self.keys <= CACHED_KEYS {
            return;
        }
        for hash in hashes {
            prefetch(&self.slots, self.home_of(*hash));
        }
        let mut numbers = [0; CHUNK_ROWS];
        let mut found = 0;
        for hash in hashes {
            if let Some(number) = self.get(*hash, |_| true) {
                load_place(number as usize);
                numbers[found] = number;
                found += 1;
            }
        }
        for number in &numbers[..found] {
            load_key(*number as usize);
        }
    }

    /// The number of the key with this hash for which `is_key` holds.
    #[inline(always)]
    pub fn get(&self, hash: u32, is_key: impl Fn(usize) -> bool) -> Option<u32> {
        match self.slots[self.position_of(hash, is_key)].number {
            EMPTY => None,
            number => Some(number),
        }
    }

    /// The key's number, which may be changed. For a new key it stores `number`, and returns None.
    #[inline(always)]
    pub fn get_or_insert(
        &mut self,
        hash: u32,
        is_key: impl Fn(usize) -> bool,
        number: u32,
    ) -> Option<&mut u32> {
        let position = self.position_of(hash, is_key);
        if self.slots[position].number != EMPTY {
            return Some(&mut self.slots[position].number);
        }
        self.slots[position] = Slot { hash, number };
        self.keys += 1;
        if self.keys * SLOTS_PER_KEY > self.slots.len() {
            self.grow();
        }
        None
    }

    pub fn clear(&mut self) {
        for slot in &mut self.slots {
            slot.number = EMPTY;
        }
        self.keys = 0;
    }

    /// Greater hashes have later homes, so growing goes through both tables in order.
    #[inline(always)]
    fn home_of(&self, hash: u32) -> usize {
        ((u64::from(hash) * self.slots.len() as u64) >> u32::BITS) as usize
    }

    /// The slot that has the key, or else the empty one that it belongs in.
    #[inline(always)]
    fn position_of(&self, hash: u32, is_key: impl Fn(usize) -> bool) -> usize {
        let mut position = self.home_of(hash);
        loop {
            let slot = self.slots[position];
            if slot.number == EMPTY || (slot.hash == hash && is_key(slot.number as usize)) {
                return position;
            }
            position += 1;
            if position == self.slots.len() {
                position = 0;
            }
        }
    }

    #[cold]
    fn grow(&mut self) {
        let mut grown = Self::with_capacity(2 * self.keys);
        for slot in self.slots.iter().filter(|slot| slot.number != EMPTY) {
            let position = grown.position_of(slot.hash, |_| false);
            grown.slots[position] = *slot;
        }
        self.slots = grown.slots;
    }
}

/// A hasher's result as [`Slots`] takes it. Both halves count, since either alone may be weak.
#[inline(always)]
pub(crate) fn short_hash(hash: u64) -> u32 {
    /// Two to the 64, over the golden ratio.
    const SPREADER: u64 = 0x9e37_79b9_7f4a_7c15;
    (hash.wrapping_mul(SPREADER) >> u32::BITS) as u32
}

/// Starts loading both ends of a key, which is all of most keys.
#[inline(always)]
pub(crate) fn prefetch_key(key: &[u8]) {
    prefetch(key, 0);
    prefetch(key, key.len().saturating_sub(1));
}

/// Cuts rows into as many as [`Slots::prepare`] takes.
pub(crate) fn chunks(rows: usize) -> impl DoubleEndedIterator<Item = Range<usize>> {
    let chunk_from = move |start: usize| start..rows.min(start + CHUNK_ROWS);
    (0..rows).step_by(CHUNK_ROWS).map(chunk_from)
}
