//! Gathers a map's records in an arena, and spills them as a sorted run whenever it is full.
//!
//! Only the records' [`entry`]s move while sorting.

use mapreduce_memory::{CACHE_LINE, huge_vec, prefetch};
use std::{cell::Cell, sync::Arc};

use super::entry::{self, Entry};
use super::partition::Partitioning;
use super::run::{MapFile, RunWriter};
use super::{radix, ties};
use crate::error::Result;
use crate::keys::KeyFormat;
use crate::progress::Progress;
use crate::record::{Record, RecordSlices};

/// Small runs stay in the processor's cache. But each part's segment of a run must be worth a read,
/// so the arena grows with the number of parts, between these bounds.
const MEMORY_PER_PART: usize = 512 << 10;
const MIN_MEMORY: usize = 48 << 20;
const MAX_MEMORY: usize = 768 << 20;
/// Room for the lengths and the shape that go before a record's bytes.
const MAX_RECORD_HEADER: usize = 16;
/// How many entries ahead a record is prefetched while a run is written.
const SPILL_LOOKAHEAD: usize = 32;

#[derive(Default)]
struct Arena {
    /// The encoded records, in input order.
    bytes: Vec<u8>,
    entries: Vec<Entry>,
    /// The radix sort's second buffer.
    spare: Vec<Entry>,
}

thread_local! {
    /// The next task reuses this one's memory, since fresh pages cost more than the sort.
    static IDLE: Cell<Arena> = Cell::default();
}

impl Arena {
    /// The idle arena if it has this size, or else a new one.
    fn take(max_bytes: usize, max_entries: usize) -> Self {
        let idle = IDLE.take();
        if idle.bytes.capacity() == max_bytes && idle.entries.capacity() == max_entries {
            return idle;
        }
        // Freed first, so that two arenas never take memory at once.
        drop(idle);
        Self {
            bytes: huge_vec(max_bytes),
            entries: huge_vec(max_entries),
            spare: huge_vec(max_entries),
        }
    }
}

/// Frees the idle arena if it is larger than `allowed`, before work that needs the memory.
pub(crate) fn release_memory(allowed: usize) {
    let idle = IDLE.take();
    // The records' bytes are half of an arena.
    if 2 * idle.bytes.capacity() <= allowed {
        IDLE.set(idle);
    }
}

pub(crate) struct Sorter {
    arena: Arena,
    max_bytes: usize,
    max_entries: usize,
    partitioning: Partitioning,
    /// The key bytes in an entry.
    width: usize,
    writer: RunWriter,
    progress: Arc<Progress>,
    /// A buffer for [`Self::push_wrapped`].
    wrapped: Vec<u8>,
}

impl Sorter {
    pub fn new(
        partitioning: Partitioning,
        writer: RunWriter,
        memory: usize,
        progress: Arc<Progress>,
    ) -> Self {
        let useful = (partitioning.count() * MEMORY_PER_PART).clamp(MIN_MEMORY, MAX_MEMORY);
        let memory = memory.min(useful);
        // Half is for the records, and half for the two buffers of entries.
        let max_bytes = memory / 2;
        let max_entries = memory / 2 / (2 * size_of::<Entry>()) + 1;
        let numbered_parts = match partitioning {
            Partitioning::Ranges(_) => 1,
            _ => partitioning.count(),
        };
        Self {
            arena: Arena::take(max_bytes, max_entries),
            max_bytes,
            max_entries,
            partitioning,
            width: entry::width_for(numbered_parts),
            writer,
            progress,
            wrapped: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn push(&mut self, record: RecordSlices, keys: &KeyFormat) -> Result<()> {
        let part = self.partitioning.part(keys.partition_key(record.key()))?;
        if keys.wraps() {
            self.push_wrapped(record, keys, part)
        } else {
            self.store(record, part)
        }
    }

    /// For a custom key order: stores a record whose key is bytes that sort in that order, and
    /// whose value is the whole of the given record.
    #[inline(never)]
    fn push_wrapped(&mut self, record: RecordSlices, keys: &KeyFormat, part: u32) -> Result<()> {
        let mut wrapped = std::mem::take(&mut self.wrapped);
        wrapped.clear();
        keys.sort_key(record.key(), &mut wrapped)?;
        let key_len = wrapped.len();
        record.encode(&mut wrapped);
        let wrapper = RecordSlices {
            key_len,
            ..RecordSlices::pair(&wrapped, Some(&[]))
        };
        self.store(wrapper, part)?;
        self.wrapped = wrapped;
        Ok(())
    }

    #[inline(always)]
    fn store(&mut self, record: RecordSlices, part: u32) -> Result<()> {
        if self.arena.bytes.len() + record.len() + MAX_RECORD_HEADER > self.max_bytes
            || self.arena.entries.len() == self.max_entries
        {
            self.spill()?;
        }
        let offset = self.arena.bytes.len() as u32;
        let entry = entry::new(part, record.head, record.key_len, self.width, offset);
        self.arena.entries.push(entry);
        record.encode(&mut self.arena.bytes);
        Ok(())
    }

    /// Writes the arena's records as one run, and empties it.
    #[inline(never)]
    fn spill(&mut self) -> Result<()> {
        if self.arena.entries.is_empty() {
            return Ok(());
        }
        self.progress.clone().waiting(|| {
            let part_ends = self.sort();
            self.write_run(part_ends)
        })
    }

    /// Sorts the entries and returns where each part ends.
    fn sort(&mut self) -> Vec<usize> {
        let Arena {
            bytes,
            entries,
            spare,
        } = &mut self.arena;
        spare.resize(spare.len().max(entries.len()), 0);
        radix::sort(entries, spare);

        if let Partitioning::Ranges(cuts) = &self.partitioning {
            ties::resolve(entries, spare, bytes, self.width);
            let position = |(cut, after): &(Vec<u8>, bool)| {
                // A key that equals the cut goes before it only if the cut lies just after it.
                entries.partition_point(|entry| (entry::key(bytes, *entry), false) < (cut, *after))
            };
            return cuts.iter().map(position).chain([entries.len()]).collect();
        }
        // The ends are found first, because resolving ties overwrites the parts' numbers.
        let end = |part| entries.partition_point(|entry| entry::part(*entry, self.width) <= part);
        let ends = (0..self.partitioning.count()).map(end).collect();
        ties::resolve(entries, spare, bytes, self.width);
        ends
    }

    #[inline(always)]
    fn write_run(&mut self, part_ends: Vec<usize>) -> Result<()> {
        let Arena { bytes, entries, .. } = &mut self.arena;
        self.writer.announce(bytes.len());
        // A record of average length may reach into a second cache line.
        let reach = (bytes.len() / entries.len()).min(CACHE_LINE);
        let mut start = 0;
        for end in part_ends {
            for index in start..end {
                let ahead = entry::offset_ahead(entries, index + SPILL_LOOKAHEAD);
                prefetch(bytes, ahead);
                prefetch(bytes, ahead + reach);
                let encoded = &bytes[entry::offset(entries[index])..];
                let (_, length) = Record::decode(encoded);
                self.writer.push(&encoded[..length])?;
            }
            self.writer.end_part()?;
            start = end;
        }
        bytes.clear();
        entries.clear();
        self.writer.end_run();
        Ok(())
    }

    pub fn finish(mut self) -> Result<MapFile> {
        self.spill()?;
        IDLE.set(self.arena);
        self.writer.finish()
    }
}
