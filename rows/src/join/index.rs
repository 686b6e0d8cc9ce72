//! Finds the rows of the build side that have a key.

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, ArrayAccessor, ArrayRef, BinaryArray, Int64Array};
use foldhash::fast::RandomState;
use mapreduce_memory::prefetch;
use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use crate::groups::slots::{Slots, chunks, prefetch_key, short_hash};

/// Stands for a row that there is not.
pub(super) const NO_ROW: u32 = u32::MAX;
/// Integer keys index a plain vector if that needs no more slots than this for each row.
const DENSE_SLOTS_PER_ROW: usize = 5;
/// The most that an index takes for each row, beside the keys.
pub(super) const INDEX_BYTES_PER_ROW: usize = (DENSE_SLOTS_PER_ROW + 1) * size_of::<u32>();

pub(super) struct Index {
    first_rows: FirstRows,
    /// For each row, the next one with the same key. Empty if no key comes twice.
    next_rows: Vec<u32>,
}

/// The first row of each key.
enum FirstRows {
    Dense(Dense),
    Integers(Int64Array, Hashed),
    Bytes(BinaryArray, Hashed),
}

impl Index {
    /// `keys` is a column of `Int64` or `Binary` with no nulls.
    pub fn new(keys: &ArrayRef) -> Self {
        let mut next_rows = Vec::new();
        let link = |row: usize, next: u32| {
            next_rows.resize(keys.len(), NO_ROW);
            next_rows[row] = next;
        };
        let first_rows = match keys.as_primitive_opt::<Int64Type>() {
            Some(keys) => match Dense::sized_for(keys.values()) {
                Some(dense) => FirstRows::Dense(dense.filled(keys.values(), link)),
                None => FirstRows::Integers(keys.clone(), Hashed::new(keys, link)),
            },
            None => {
                let keys = keys.as_binary::<i32>();
                FirstRows::Bytes(keys.clone(), Hashed::new(keys, link))
            }
        };
        Self {
            first_rows,
            next_rows,
        }
    }

    /// The first row that has each of these keys, or [`NO_ROW`].
    pub fn find(&self, wanted: &ArrayRef) -> Vec<u32> {
        let integers = || wanted.as_primitive::<Int64Type>();
        let mut found = match &self.first_rows {
            FirstRows::Dense(dense) => dense.find(integers().values()),
            FirstRows::Integers(keys, hashed) => hashed.find(keys, integers()),
            FirstRows::Bytes(keys, hashed) => hashed.find(keys, wanted.as_binary::<i32>()),
        };
        if let Some(nulls) = wanted.nulls() {
            for row in (!nulls.inner()).set_indices() {
                found[row] = NO_ROW;
            }
        }
        found
    }

    /// The next row with the same key, or [`NO_ROW`].
    #[inline(always)]
    pub fn next(&self, row: u32) -> u32 {
        self.next_rows.get(row as usize).copied().unwrap_or(NO_ROW)
    }

    pub fn has_repeated_keys(&self) -> bool {
        !self.next_rows.is_empty()
    }
}

// Both kinds are filled from the last row to the first. Each row then goes before those with its
// key, and `link` is told which one it displaced.

/// A slot for every integer from the least key to the greatest.
struct Dense {
    least: i64,
    slots: Vec<u32>,
}

impl Dense {
    /// None if the keys lie too far apart.
    fn sized_for(keys: &[i64]) -> Option<Self> {
        let least = *keys.iter().min()?;
        let span = keys.iter().max()?.abs_diff(least);
        if span >= (keys.len() * DENSE_SLOTS_PER_ROW) as u64 {
            return None;
        }
        let slots = vec![NO_ROW; span as usize + 1];
        Some(Self { least, slots })
    }

    fn filled(mut self, keys: &[i64], mut link: impl FnMut(usize, u32)) -> Self {
        for (row, key) in keys.iter().enumerate().rev() {
            let slot = &mut self.slots[(key - self.least) as usize];
            if *slot != NO_ROW {
                link(row, *slot);
            }
            *slot = row as u32;
        }
        self
    }

    fn find(&self, wanted: &[i64]) -> Vec<u32> {
        // A key below the least wraps around to far past the last slot.
        let slot_of = |key: &i64| self.slots.get(key.wrapping_sub(self.least) as usize);
        let first_row = |key| slot_of(key).copied().unwrap_or(NO_ROW);
        wanted.iter().map(first_row).collect()
    }
}

/// A column of keys.
trait Keys: ArrayAccessor<Item: Hash + Eq> + Copy {
    /// Starts loading where a row's key lies.
    fn load_place(self, row: usize);
    /// Starts loading the key, if that is not in its place.
    fn load_key(self, _row: usize) {}
}

impl Keys for &Int64Array {
    fn load_place(self, row: usize) {
        prefetch(self.values(), row);
    }
}

impl Keys for &BinaryArray {
    fn load_place(self, row: usize) {
        prefetch(self.value_offsets(), row);
    }

    fn load_key(self, row: usize) {
        prefetch_key(self.value(row));
    }
}

/// Row numbers, by the hash of their keys.
struct Hashed {
    slots: Slots,
    hasher: RandomState,
}

impl Hashed {
    fn new<K: Keys>(keys: K, mut link: impl FnMut(usize, u32)) -> Self {
        let mut hashed = Self {
            slots: Slots::with_capacity(keys.len()),
            hasher: RandomState::default(),
        };
        for rows in chunks(keys.len()).rev() {
            let hashes = hashed.prepare(keys, keys, rows.clone());
            for (row, hash) in rows.zip(hashes).rev() {
                let has_key = |other| keys.value(other) == keys.value(row);
                if let Some(first) = hashed.slots.get_or_insert(hash, has_key, row as u32) {
                    link(row, *first);
                    *first = row as u32;
                }
            }
        }
        hashed
    }

    fn find<K: Keys>(&self, keys: K, wanted: K) -> Vec<u32> {
        let mut found = Vec::with_capacity(wanted.len());
        for positions in chunks(wanted.len()) {
            let hashes = self.prepare(keys, wanted, positions.clone());
            for (position, hash) in positions.zip(hashes) {
                let has_key = |row| keys.value(row) == wanted.value(position);
                found.push(self.slots.get(hash, has_key).unwrap_or(NO_ROW));
            }
        }
        found
    }

    /// Prepares the searches for some of the wanted keys, and returns their hashes.
    fn prepare<K: Keys>(&self, keys: K, wanted: K, positions: Range<usize>) -> Vec<u32> {
        let hash = |position| short_hash(self.hasher.hash_one(wanted.value(position)));
        let hashes: Vec<_> = positions.map(hash).collect();
        self.slots.prepare(
            &hashes,
            |row| keys.load_place(row),
            |row| keys.load_key(row),
        );
        hashes
    }
}
