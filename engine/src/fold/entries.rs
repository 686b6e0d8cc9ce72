//! The hash table of a fold.
//!
//! Entries lie side by side in the order that their keys first came, so the common keys share cache
//! lines and pages. A small index finds them.

use mapreduce_memory::{huge_vec, prefetch};

use super::index::Index;
use crate::api::programs::Fold;
use crate::error::{Error, Result};
use crate::shuffle::table::key::Key;
use crate::shuffle::table::pending::{CAPACITY, Pending};
use crate::shuffle::table::{Drain, Table};

/// Past this a table is slower than a sort.
const MAX_BYTES: usize = 256 << 20;
const INITIAL_SLOTS: usize = 64 * CAPACITY;

/// Aligned, so that one prefetch brings both the key and a small state.
#[derive(Default)]
#[repr(align(32))]
struct Entry<S> {
    key: Key,
    state: S,
}

pub(super) struct Entries<F: Fold> {
    fold: F,
    index: Index,
    /// The first has no key. It is what a free slot of the index points at.
    entries: Vec<Entry<F::State>>,
    long_keys: Vec<u8>,
    /// What the states hold on the heap.
    heap_bytes: usize,
    memory: usize,
}

impl<F: Fold> Entries<F> {
    pub fn new(fold: F, memory: usize) -> Self {
        let affordable = memory.min(MAX_BYTES) / size_of::<Entry<F::State>>();
        let mut entries = huge_vec(affordable + 2 * CAPACITY);
        entries.push(Entry::default());
        Self {
            fold,
            index: Index::new(INITIAL_SLOTS),
            entries,
            long_keys: Vec::new(),
            heap_bytes: 0,
            memory,
        }
    }

    /// The number of the key's entry. `buffer` holds the key's bytes, if it is long.
    #[inline(never)]
    fn find_or_add(&mut self, key: &Key, buffer: &[u8]) -> usize {
        let is_same = |number: usize| {
            let known = self.entries[number].key;
            known.equals(&self.long_keys, *key, buffer)
        };
        let new = self.entries.len();
        let number = self.index.find_or_add(key.hash(), new, is_same);
        if number == new {
            self.entries.push(Entry {
                key: key.copy(buffer, &mut self.long_keys),
                state: F::State::default(),
            });
        }
        number
    }

    /// Fills `numbers` with the number of each pending key's entry.
    ///
    /// Each step is a short loop over all keys, so that many loads are under way at once.
    #[inline(never)]
    fn find_all(&mut self, pending: &Pending, numbers: &mut [u32; CAPACITY]) {
        let keys = pending.keys();
        // `numbers` first holds the hashes.
        for (key, hash) in keys.iter().zip(&mut *numbers) {
            *hash = key.hash();
            self.index.prefetch(*hash);
        }
        for number in &mut numbers[..keys.len()] {
            *number = self.index.guess(*number);
            prefetch(&self.entries, *number as usize);
        }

        // Lists the wrong guesses with no branch: the next position overwrites a right one.
        let mut misses = [0u8; CAPACITY];
        let mut count = 0;
        for (position, (key, number)) in keys.iter().zip(&*numbers).enumerate() {
            misses[count % CAPACITY] = position as u8;
            count += usize::from(!self.entries[*number as usize].key.equals_short(*key));
        }
        let misses = &misses[..count];

        // A long key always counts as a miss, though its guess is mostly right.
        for position in misses {
            let guess = numbers[usize::from(*position)] as usize;
            prefetch(&self.long_keys, self.entries[guess].key.offset());
        }
        for position in misses {
            let position = usize::from(*position);
            numbers[position] = self.find_or_add(&keys[position], &pending.bytes) as u32;
        }
    }

    /// Calls `add` with each pending record's state and position. An error comes with the position.
    #[inline(always)]
    fn add_all(
        &mut self,
        numbers: &[u32],
        add: impl Fn(&F, &mut F::State, usize) -> Result<()>,
    ) -> Result<(), (Error, usize)> {
        let entries = &mut self.entries[..];
        let mut heap_bytes = self.heap_bytes;
        for (position, number) in numbers.iter().enumerate() {
            let state = &mut entries[*number as usize].state;
            let before = self.fold.heap_bytes(state);
            // Two copies, so that in the usual one the compiler knows that the state was small.
            if before == 0 {
                add(&self.fold, state, position).map_err(|error| (error, position))?;
                heap_bytes += self.fold.heap_bytes(state);
            } else {
                add(&self.fold, state, position).map_err(|error| (error, position))?;
                heap_bytes = (heap_bytes + self.fold.heap_bytes(state)).saturating_sub(before);
            }
        }
        self.heap_bytes = heap_bytes;
        Ok(())
    }

    /// Makes room for the next pending records, even if all of their keys are new.
    /// Returns false if memory does not allow it.
    fn make_room(&mut self) -> bool {
        let count = self.entries.len() + CAPACITY;
        if count > self.entries.capacity() {
            return false;
        }
        let used = count * size_of::<Entry<F::State>>() + self.long_keys.len() + self.heap_bytes;
        let fits = |slots: usize| used + slots * size_of::<u32>() <= self.memory;

        // The index doubles when it is half full. If it cannot, it may fill to three quarters.
        let slots = self.index.slots();
        if count * 2 > slots && fits(2 * slots) {
            let hashes = self.entries[1..].iter().map(|entry| entry.key.hash());
            self.index.rebuild(2 * slots, hashes);
        }
        let slots = self.index.slots();
        fits(slots) && count * 4 <= slots * 3
    }
}

impl<F: Fold> Table for Entries<F> {
    fn absorb(&mut self, pending: &Pending) -> Result<bool, (Error, Option<u64>)> {
        let mut numbers = [0; CAPACITY];
        self.find_all(pending, &mut numbers);
        let numbers = &numbers[..pending.len()];
        // Counting gets a loop of its own, with no test of each value's kind.
        let added = if pending.has_text() {
            self.add_all(numbers, |fold, state, position| {
                match pending.text(position) {
                    Some((text, _)) => fold.add(state, text),
                    None => fold.add_int(state, pending.integer(position)),
                }
            })
        } else {
            self.add_all(numbers, |fold, state, position| {
                fold.add_int(state, pending.integer(position))
            })
        };
        if let Err((error, position)) = added {
            let key =
                pending.keys()[position].with_bytes(&pending.bytes, |key| self.fold.quote_key(key));
            let offset = pending.text(position).map(|(_, offset)| offset);
            return Err((error.context(format!("at the key {key}")), offset));
        }
        Ok(!self.make_room())
    }

    fn drain(&mut self, take: &mut Drain) -> Result<()> {
        let mut saved = Vec::new();
        // The table is emptied even if `take` fails.
        let taken = self
            .entries
            .drain(1..)
            .try_for_each(|Entry { key, state }| {
                saved.clear();
                self.fold.save(&state, &mut saved);
                key.with_bytes(&self.long_keys, |key| take(key, &saved))
            });
        self.index.clear();
        self.long_keys.clear();
        self.heap_bytes = 0;
        taken
    }
}
