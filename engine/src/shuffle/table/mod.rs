//! Aggregates a fold inside the map.
//!
//! Entries lie side by side in the order that their keys first came, so the common keys share cache lines and pages.
//! A small index finds them.

mod index;
mod key;
mod pending;

use crate::memory::{huge_vec, prefetch};
use crate::{Emitter, Error, Fold, Reduce, Result, Values, error::quote};
use index::Index;
use key::Key;
use pending::BATCH;
pub(crate) use pending::Pending;

/// Past this a table is slower than a sort.
const MOST_BYTES: usize = 256 << 20;

type Drain<'a> = dyn FnMut(&[u8], &[u8]) -> Result<()> + 'a;

pub(crate) trait Table {
    /// Returns whether the table must be drained now.
    /// An error comes with its record's offset, if known.
    fn absorb(&mut self, pending: &Pending) -> Result<bool, (Error, Option<u64>)>;
    /// Hands over each key and its saved state, and empties the table.
    fn drain(&mut self, take: &mut Drain) -> Result<()>;
}

/// A [`Fold`] of any type.
pub(crate) trait AnyFold {
    fn table(&self, memory: usize) -> Box<dyn Table>;
    /// The reduce side, whose values are saved states if `merges`.
    fn reducer(&self, merges: bool) -> Box<dyn Reduce>;
    fn saves_values(&self) -> bool;
}

pub(crate) struct Folding<F>(pub F);

impl<F: Fold> AnyFold for Folding<F> {
    fn table(&self, memory: usize) -> Box<dyn Table> {
        Box::new(Entries::new(self.0.clone(), memory))
    }

    fn reducer(&self, merges: bool) -> Box<dyn Reduce> {
        let fold = self.0.clone();
        Box::new(move |key: &[u8], values: &mut Values, out: &mut Emitter| {
            let mut state = F::State::default();
            while let Some(record) = values.next() {
                if merges {
                    fold.merge(&mut state, record.value())
                } else {
                    fold.add(&mut state, record.value())
                }?;
            }
            fold.finish(key, state, out)
        })
    }

    fn saves_values(&self) -> bool {
        F::SAVES_VALUES
    }
}

/// Aligned, so that one prefetch brings both the key and a small state.
#[derive(Default)]
#[repr(align(32))]
struct Entry<S> {
    key: Key,
    state: S,
}

struct Entries<F: Fold> {
    fold: F,
    index: Index,
    /// The first has no key: it is what the index gives for none.
    entries: Vec<Entry<F::State>>,
    long_keys: Vec<u8>,
    heap: usize,
    memory: usize,
}

impl<F: Fold> Entries<F> {
    fn new(fold: F, memory: usize) -> Self {
        let mut entries =
            huge_vec(memory.min(MOST_BYTES) / size_of::<Entry<F::State>>() + 2 * BATCH);
        entries.push(Entry::default());
        Self {
            fold,
            index: Index::new(64 * BATCH),
            entries,
            long_keys: Vec::new(),
            heap: 0,
            memory,
        }
    }

    #[inline(never)]
    fn find_or_add(&mut self, key: &Key, bytes: &[u8]) -> usize {
        let is_same = |number: usize| self.entries[number].key.is(&self.long_keys, *key, bytes);
        let number = self
            .index
            .find_or_add(key.hash(), self.entries.len(), is_same);
        if number == self.entries.len() {
            self.entries.push(Entry {
                key: key.moved(bytes, &mut self.long_keys),
                state: F::State::default(),
            });
        }
        number
    }

    /// Each key's entry. The loops are short, so that many loads from memory are under way at once.
    #[inline(never)]
    fn find_all(&mut self, pending: &Pending, numbers: &mut [u32; BATCH]) {
        let keys = pending.keys();
        for (key, hash) in keys.iter().zip(&mut *numbers) {
            *hash = key.hash();
            self.index.prefetch(*hash);
        }
        for number in &mut numbers[..keys.len()] {
            *number = self.index.guess(*number);
            prefetch(&self.entries, *number as usize);
        }
        let (mut misses, mut count) = ([0u8; BATCH], 0);
        for (at, (key, number)) in keys.iter().zip(&*numbers).enumerate() {
            misses[count % BATCH] = at as u8;
            count += usize::from(!self.entries[*number as usize].key.is_short_and(*key));
        }
        let misses = misses[..count].iter().map(|at| usize::from(*at));
        misses.clone().for_each(|at| {
            prefetch(
                &self.long_keys,
                self.entries[numbers[at] as usize].key.offset(),
            )
        });
        misses.for_each(|at| numbers[at] = self.find_or_add(&keys[at], &pending.bytes) as u32);
    }

    /// Fails with the place in the batch.
    #[inline(always)]
    fn add_all(
        &mut self,
        numbers: &[u32],
        add: impl Fn(&F, &mut F::State, usize) -> Result<()>,
    ) -> Result<(), (Error, usize)> {
        let (entries, mut heap) = (&mut self.entries[..], self.heap);
        for (at, number) in numbers.iter().enumerate() {
            let state = &mut entries[*number as usize].state;
            let before = self.fold.heap_bytes(state);
            // Two copies, so that in the usual one the compiler knows that the state was small.
            if before == 0 {
                add(&self.fold, state, at).map_err(|error| (error, at))?;
                heap += self.fold.heap_bytes(state);
            } else {
                add(&self.fold, state, at).map_err(|error| (error, at))?;
                heap = (heap + self.fold.heap_bytes(state)).saturating_sub(before);
            }
        }
        self.heap = heap;
        Ok(())
    }

    /// Makes room for another batch, if memory allows.
    fn make_room(&mut self) -> bool {
        let (count, slots) = (self.entries.len() + BATCH, self.index.slots());
        let used = count * size_of::<Entry<F::State>>() + self.long_keys.len() + self.heap;
        let fits = |slots: usize| used + slots * size_of::<u32>() <= self.memory;
        if count > self.entries.capacity() {
            return false;
        } else if count * 2 > slots && fits(2 * slots) {
            self.index.rebuild(
                2 * slots,
                self.entries[1..].iter().map(|entry| entry.key.hash()),
            );
        }
        fits(self.index.slots()) && count * 4 <= self.index.slots() * 3
    }
}

impl<F: Fold> Table for Entries<F> {
    fn absorb(&mut self, pending: &Pending) -> Result<bool, (Error, Option<u64>)> {
        let mut numbers = [0; BATCH];
        self.find_all(pending, &mut numbers);
        let numbers = &numbers[..pending.len()];
        let added = match pending.has_text() {
            false => self.add_all(numbers, |fold, state, at| {
                fold.add_int(state, pending.integer(at))
            }),
            true => self.add_all(numbers, |fold, state, at| match pending.text(at) {
                Some((text, _)) => fold.add(state, text),
                None => fold.add_int(state, pending.integer(at)),
            }),
        };
        added.map(|()| !self.make_room()).map_err(|(error, at)| {
            let place = pending.keys()[at]
                .with_bytes(&pending.bytes, |key| format!("at the key {}", quote(key)));
            (
                error.context(place),
                pending.text(at).map(|(_, position)| position),
            )
        })
    }

    fn drain(&mut self, give: &mut Drain) -> Result<()> {
        let mut saved = Vec::new();
        let given = self.entries.drain(1..).try_for_each(|entry| {
            saved.clear();
            self.fold.save(&entry.state, &mut saved);
            entry
                .key
                .with_bytes(&self.long_keys, |key| give(key, &saved))
        });
        self.index.clear();
        self.long_keys.clear();
        self.heap = 0;
        given
    }
}
