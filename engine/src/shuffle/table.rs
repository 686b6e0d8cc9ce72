//! Aggregates a fold inside the map, in an open hash table whose slots hold short keys themselves.
//!
//! Records wait in a small batch, while the slots that they need are prefetched.

use std::mem::take;

use super::{LOW_BYTES, load};
use crate::memory::{huge_vec, prefetch_address};
use crate::{Emitter, Error, Fold, Record, Reduce, Result, Values, api::record::Parts, error::quote};

const BATCH: usize = 128;
const BATCH_BYTES: usize = 64 << 10;

/// The top byte of a key's second word: its length plus one, or `LONG`. 0 is an empty slot.
const TAG: u32 = 56;
/// The key lies elsewhere: the first word is its hash, and the second its offset.
const LONG: u64 = 0x20 << TAG;
/// In a batch: the value is no integer, but the offset of its bytes.
const BYTES: u64 = 0x40 << TAG;

#[derive(Clone, Copy, Default)]
struct Item {
    key: [u64; 2],
    value: i64,
    /// The first slot to look at.
    home: usize,
}

/// Where a table's slots lie.
#[derive(Clone, Copy, Default)]
pub(crate) struct Layout {
    address: usize,
    slots: usize,
    slot_bytes: usize,
}

/// Records on their way into the table.
pub(crate) struct Pending {
    items: [Item; BATCH],
    count: usize,
    layout: Layout,
    /// Long keys and text values, as encoded records.
    bytes: Vec<u8>,
}

impl Default for Pending {
    fn default() -> Self {
        Self { items: [Item::default(); BATCH], count: 0, layout: Layout::default(), bytes: Vec::new() }
    }
}

fn keep(bytes: &mut Vec<u8>, key: &[u8], value: &[u8]) -> u64 {
    let offset = bytes.len() as u64;
    Parts::pair(key, Some(value)).encode(bytes);
    offset
}

#[inline]
fn kept(bytes: &[u8], word: u64) -> Record<'_> {
    Record::decode(&bytes[(word & ((1 << TAG) - 1)) as usize..]).0
}

impl Pending {
    /// Returns whether the batch is now full.
    #[inline(always)]
    pub fn push_int(&mut self, key: &[u8], block: &[u8], value: i64) -> bool {
        self.push(key, block, value, 0)
    }

    #[inline]
    pub fn push_bytes(&mut self, key: &[u8], block: &[u8], value: &[u8], position: u64) -> bool {
        let offset = keep(&mut self.bytes, &position.to_le_bytes(), value);
        self.push(key, block, offset as i64, BYTES) || self.bytes.len() > BATCH_BYTES
    }

    #[inline(always)]
    fn push(&mut self, key: &[u8], block: &[u8], value: i64, flag: u64) -> bool {
        if key.len() > 15 {
            return self.push_long(key, value, flag);
        }
        // A key within the input block has bytes after it, so it is loaded with no branch on its length.
        let within = block.get(key.as_ptr().addr().wrapping_sub(block.as_ptr().addr())..).and_then(<[u8]>::first_chunk);
        let word = within.map_or_else(|| load(key), |bytes| u128::from_le_bytes(*bytes) & LOW_BYTES[key.len()]);
        self.add([word as u64, (word >> 64) as u64 | (key.len() as u64 + 1) << TAG], flag, value)
    }

    #[inline(never)]
    fn push_long(&mut self, key: &[u8], value: i64, flag: u64) -> bool {
        let key = [twox_hash::XxHash3_64::oneshot(key), LONG | keep(&mut self.bytes, key, &[])];
        self.add(key, flag, value) || self.bytes.len() > BATCH_BYTES
    }

    #[inline(always)]
    fn add(&mut self, key: [u64; 2], flag: u64, value: i64) -> bool {
        let home = home(key, self.layout.slots);
        prefetch_address(self.layout.address + home * self.layout.slot_bytes);
        self.items[self.count % BATCH] = Item { key: [key[0], key[1] | flag], value, home };
        self.count += 1;
        self.count == BATCH
    }

    pub fn len(&self) -> usize {
        self.count
    }

    /// Starts a batch for a table as it now is.
    pub fn reset(&mut self, table: &dyn Table) {
        (self.count, self.layout) = (0, table.layout());
        self.bytes.clear();
    }
}

type Drain<'a> = dyn FnMut(&[u8], &[u8]) -> Result<()> + 'a;

pub(crate) trait Table {
    fn layout(&self) -> Layout;
    /// Returns whether the table must be drained now. An error comes with its record's offset, if known.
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
        Box::new(Slots {
            fold: self.0.clone(),
            slots: empty_slots(4 * BATCH),
            used: 0,
            long_keys: Vec::new(),
            heap: 0,
            memory,
        })
    }

    fn reducer(&self, merges: bool) -> Box<dyn Reduce> {
        let fold = self.0.clone();
        Box::new(move |key: &[u8], values: &mut Values, out: &mut Emitter| {
            let mut state = F::State::default();
            while let Some(record) = values.next() {
                if merges { fold.merge(&mut state, record.value()) } else { fold.add(&mut state, record.value()) }?;
            }
            fold.finish(key, state, out)
        })
    }

    fn saves_values(&self) -> bool {
        F::SAVES_VALUES
    }
}

fn at_key(key: &[u8]) -> String {
    format!("at the key {}", quote(key))
}

#[derive(Default)]
#[repr(align(32))]
struct Slot<S> {
    key: [u64; 2],
    state: S,
}

fn empty_slots<S: Default>(count: usize) -> Vec<Slot<S>> {
    let mut slots = huge_vec(count);
    slots.resize_with(count, Slot::default);
    slots
}

#[inline(always)]
fn home(key: [u64; 2], slots: usize) -> usize {
    let second = if key[1] & LONG == 0 { key[1] } else { 0 };
    let product = u128::from(key[0] ^ 0x243f_6a88_85a3_08d3) * u128::from(second ^ 0x9e37_79b9_7f4a_7c15);
    let hash = product as u64 ^ (product >> 64) as u64;
    ((u128::from(hash) * slots as u128) >> 64) as usize
}

fn with_key<T>(key: [u64; 2], long_keys: &[u8], then: impl FnOnce(&[u8]) -> T) -> T {
    if key[1] & LONG != 0 {
        return then(kept(long_keys, key[1]).key());
    }
    then(&(u128::from(key[0]) | u128::from(key[1]) << 64).to_le_bytes()[..((key[1] & !BYTES) >> TAG) as usize - 1])
}

struct Slots<F: Fold> {
    fold: F,
    slots: Vec<Slot<F::State>>,
    used: usize,
    long_keys: Vec<u8>,
    heap: usize,
    memory: usize,
}

impl<F: Fold> Slots<F> {
    /// Finds or adds the key, from the slot at `index` on.
    #[inline(never)]
    fn probe(&mut self, mut index: usize, key: [u64; 2], pending: &Pending) -> usize {
        loop {
            let found = &mut self.slots[index].key;
            if found[1] == 0 {
                *found = key;
                if key[1] & LONG != 0 {
                    found[1] = LONG | keep(&mut self.long_keys, kept(&pending.bytes, key[1]).key(), &[]);
                }
                self.used += 1;
                return index;
            }
            let both_long = found[1] & key[1] & LONG != 0;
            if found[0] == key[0]
                && if both_long {
                    kept(&self.long_keys, found[1]).key() == kept(&pending.bytes, key[1]).key()
                } else {
                    found[1] == key[1]
                }
            {
                return index;
            }
            index = if index + 1 == self.slots.len() { 0 } else { index + 1 };
        }
    }

    /// Makes room for another batch, if memory allows.
    fn make_room(&mut self) -> bool {
        let (count, slot) = (self.slots.len(), size_of::<Slot<F::State>>());
        let free = self.memory.saturating_sub(count * slot + self.long_keys.len() + self.heap);
        if (self.used + BATCH) * 2 <= count {
            return free > 0;
        }
        // The old and the new table exist together for a moment. Past 256 MiB a table is slower than a sort.
        let grown = (count * 4).min(free / slot).min((256 << 20) / slot);
        if grown < count * 3 / 2 {
            return free > 0 && (self.used + BATCH) * 4 <= count * 3;
        }
        for old in std::mem::replace(&mut self.slots, empty_slots(grown)).into_iter().filter(|slot| slot.key[1] != 0) {
            let mut index = home(old.key, grown);
            while self.slots[index].key[1] != 0 {
                index = if index + 1 == grown { 0 } else { index + 1 };
            }
            self.slots[index] = old;
        }
        true
    }
}

impl<F: Fold> Table for Slots<F> {
    fn layout(&self) -> Layout {
        Layout { address: self.slots.as_ptr().addr(), slots: self.slots.len(), slot_bytes: size_of::<Slot<F::State>>() }
    }

    fn absorb(&mut self, pending: &Pending) -> Result<bool, (Error, Option<u64>)> {
        for item in &pending.items[..pending.count] {
            let mut index = item.home;
            let (key, found) = ([item.key[0], item.key[1] & !BYTES], self.slots[index].key);
            if (found[0] ^ key[0]) | (found[1] ^ key[1]) | (key[1] & LONG) != 0 {
                index = self.probe(index, key, pending);
            }
            let state = &mut self.slots[index].state;
            let before = self.fold.heap_bytes(state);
            let text = (item.key[1] & BYTES != 0).then(|| kept(&pending.bytes, item.value as u64));
            let added = match text {
                Some(text) => self.fold.add(state, text.value()),
                None => self.fold.add_int(state, item.value),
            };
            if let Err(error) = added {
                return Err((
                    error.context(with_key(key, &pending.bytes, at_key)),
                    text.map(|text| load(text.key()) as u64),
                ));
            }
            let after = self.fold.heap_bytes(state);
            if after != before {
                self.heap = (self.heap + after).saturating_sub(before);
            }
        }
        Ok(!self.make_room())
    }

    fn drain(&mut self, give: &mut Drain) -> Result<()> {
        let (mut saved, mut result) = (Vec::new(), Ok(()));
        for slot in self.slots.iter_mut().filter(|slot| slot.key[1] != 0).map(take) {
            saved.clear();
            self.fold.save(&slot.state, &mut saved);
            // Even after an error the table must end up empty, or the next probe might never stop.
            result = result.and_then(|()| with_key(slot.key, &self.long_keys, |key| give(key, &saved)));
        }
        (self.used, self.heap) = (0, 0);
        self.long_keys.clear();
        result
    }
}
