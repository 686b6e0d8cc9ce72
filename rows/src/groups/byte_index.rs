//! Numbers distinct strings of bytes.

use foldhash::fast::RandomState;
use hashbrown::{HashTable, hash_table::Entry};
use std::hash::BuildHasher;

use crate::cells::ByteRows;

/// Numbers distinct strings of bytes from 0, in the order in which they first come.
#[derive(Default)]
pub(crate) struct ByteIndex {
    keys: ByteRows,
    /// Each key's hash and number. With the hash at hand, growing need not read the keys.
    table: HashTable<(u64, u32)>,
    hasher: RandomState,
}

impl ByteIndex {
    #[inline]
    pub fn number(&mut self, key: &[u8]) -> u32 {
        let hash = self.hasher.hash_one(key);
        let is_key =
            |(other, number): &(u64, u32)| *other == hash && self.keys.get(*number as usize) == key;
        match self.table.entry(hash, is_key, |(hash, _)| *hash) {
            Entry::Occupied(entry) => entry.get().1,
            Entry::Vacant(entry) => {
                let number = self.keys.len() as u32;
                entry.insert((hash, number));
                self.keys.push(key);
                number
            }
        }
    }

    /// By their numbers.
    #[inline]
    pub fn keys(&self) -> &ByteRows {
        &self.keys
    }

    pub fn clear(&mut self) {
        self.keys.clear();
        self.table.clear();
    }

    pub fn used_bytes(&self) -> usize {
        self.keys.used_bytes() + self.table.len() * 2 * size_of::<(u64, u32)>()
    }
}
