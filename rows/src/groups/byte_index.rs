//! Numbers distinct strings of bytes.

use foldhash::fast::RandomState;
use std::hash::BuildHasher;

use super::slots::{Slots, chunks, prefetch_key, short_hash};
use crate::cells::ByteRows;

/// Numbers distinct strings of bytes from 0, in the order in which they first come.
#[derive(Default)]
pub(crate) struct ByteIndex {
    keys: ByteRows,
    slots: Slots,
    hasher: RandomState,
}

impl ByteIndex {
    #[inline]
    pub fn number(&mut self, key: &[u8]) -> u32 {
        self.number_by_hash(key, self.hash(key))
    }

    /// Appends the number of each key. It is much faster than [`Self::number`] in a large index.
    pub fn number_all(&mut self, keys: &ByteRows, numbers: &mut Vec<u32>) {
        let mut hashes = Vec::new();
        for rows in chunks(keys.len()) {
            hashes.clear();
            hashes.extend(rows.clone().map(|row| self.hash(keys.get(row))));
            self.slots.prepare(
                &hashes,
                |number| self.keys.prefetch_place(number),
                |number| prefetch_key(self.keys.get(number)),
            );
            for (row, hash) in rows.zip(&hashes) {
                numbers.push(self.number_by_hash(keys.get(row), *hash));
            }
        }
    }

    #[inline(always)]
    fn hash(&self, key: &[u8]) -> u32 {
        short_hash(self.hasher.hash_one(key))
    }

    #[inline(always)]
    fn number_by_hash(&mut self, key: &[u8], hash: u32) -> u32 {
        let next = self.keys.len() as u32;
        let is_key = |number| self.keys.get(number) == key;
        if let Some(number) = self.slots.get_or_insert(hash, is_key, next) {
            return *number;
        }
        self.keys.push(key);
        next
    }

    /// By their numbers.
    #[inline]
    pub fn keys(&self) -> &ByteRows {
        &self.keys
    }

    pub fn clear(&mut self) {
        self.keys.clear();
        self.slots.clear();
    }

    pub fn used_bytes(&self) -> usize {
        self.keys.used_bytes() + self.keys.len() * Slots::BYTES_PER_KEY
    }
}
