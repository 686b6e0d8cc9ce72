//! Gathers a map's records in an arena and writes them out as sorted, partitioned runs.
//!
//! Only 16-byte entries move while sorting: from the top, the part's number, a key prefix, four bits
//! for the key's length and 32 for the record's offset in the arena.

use std::{cell::Cell, sync::Arc};

use super::partition::Partitioning;
use super::run::{MapFile, RunWriter};
use super::{prefix, radix};
use crate::api::record::RecordSlices;
use crate::memory::{huge_vec, prefetch};
use crate::{Record, Result, keys::KeyFormat, progress::Progress};

/// Key bytes in an entry with up to 16 parts. Each further byte of a part's number takes one.
const WIDTH: usize = 11;
/// Up to this many entries with one prefix are compared by their keys.
const FEW: usize = 2;

/// How many bits lie above a prefix of `width` bytes.
const fn part_bits(width: usize) -> usize {
    92 - 8 * width
}

#[inline(always)]
fn entry(part: u32, bytes: &[u8], key_len: usize, width: usize, offset: u32) -> u128 {
    let (key, length) = prefix(bytes, key_len, width);
    // The remainder tells the compiler that the shifts stay within a word.
    let bits = part_bits(width) % 32;
    u128::from(u64::from(part).rotate_right(bits as u32)) << 64
        | key >> bits
        | length << 32
        | u128::from(offset)
}

#[derive(Default)]
struct Arena {
    bytes: Vec<u8>,
    entries: Vec<u128>,
    spare: Vec<u128>,
}

thread_local! {
    /// The next task reuses this one's memory, since fresh pages cost more than the sort.
    static IDLE: Cell<Arena> = Cell::default();
}

/// Gives the idle arena's memory back if it is more than `spare`, before work that has other uses for it.
pub(crate) fn release_memory(spare: usize) {
    IDLE.set(
        Some(IDLE.take())
            .filter(|arena| 2 * arena.bytes.capacity() <= spare)
            .unwrap_or_default(),
    );
}

pub(crate) struct Sorter {
    arena: Arena,
    most_bytes: usize,
    most_entries: usize,
    partitioning: Partitioning,
    width: usize,
    file: RunWriter,
    progress: Arc<Progress>,
    wrapped: Vec<u8>,
}

impl Sorter {
    pub fn new(
        partitioning: Partitioning,
        file: RunWriter,
        memory: usize,
        progress: Arc<Progress>,
    ) -> Self {
        // Small runs stay in the processor's cache, but many parts need large ones to have segments worth a read.
        let memory = memory.min((partitioning.count() << 19).clamp(48 << 20, 768 << 20));
        let (most_bytes, most_entries) = (memory / 2, memory / 2 / 32 + 1);
        let mut arena = IDLE.take();
        if (arena.bytes.capacity(), arena.entries.capacity()) != (most_bytes, most_entries) {
            drop(arena);
            arena = Arena {
                bytes: huge_vec(most_bytes),
                entries: huge_vec(most_entries),
                spare: huge_vec(most_entries),
            };
        }
        let numbered = if matches!(partitioning, Partitioning::Ranges(_)) {
            1
        } else {
            partitioning.count()
        };
        let width = (0..=WIDTH)
            .rfind(|width| numbered <= 1 << part_bits(*width))
            .expect("parts are limited");
        Self {
            arena,
            most_bytes,
            most_entries,
            partitioning,
            width,
            file,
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

    #[inline(never)]
    fn push_wrapped(&mut self, record: RecordSlices, keys: &KeyFormat, part: u32) -> Result<()> {
        let mut wrapped = std::mem::take(&mut self.wrapped);
        wrapped.clear();
        keys.sort_key(record.key(), &mut wrapped)?;
        let key_len = wrapped.len();
        record.encode(&mut wrapped);
        self.store(
            RecordSlices {
                key_len,
                ..RecordSlices::pair(&wrapped, Some(&[]))
            },
            part,
        )?;
        self.wrapped = wrapped;
        Ok(())
    }

    #[inline(always)]
    fn store(&mut self, record: RecordSlices, part: u32) -> Result<()> {
        if self.arena.bytes.len() + record.len() + 16 > self.most_bytes
            || self.arena.entries.len() == self.most_entries
        {
            self.spill()?;
        }
        self.arena.entries.push(entry(
            part,
            record.head,
            record.key_len,
            self.width,
            self.arena.bytes.len() as u32,
        ));
        record.encode(&mut self.arena.bytes);
        Ok(())
    }

    #[inline(never)]
    fn spill(&mut self) -> Result<()> {
        if self.arena.entries.is_empty() {
            return Ok(());
        }
        self.progress.clone().waiting(|| {
            let ends = self.sort();
            let Arena { bytes, entries, .. } = &mut self.arena;
            let (mut start, reach) = (0, (bytes.len() / entries.len()).min(64));
            for end in ends {
                for index in start..end {
                    let ahead = entries
                        .get(index + 32)
                        .map_or(0, |entry| *entry as u32 as usize);
                    prefetch(bytes, ahead);
                    prefetch(bytes, ahead + reach);
                    let record = &bytes[entries[index] as u32 as usize..];
                    self.file.push(&record[..Record::decode(record).1])?;
                }
                self.file.end_part()?;
                start = end;
            }
            bytes.clear();
            entries.clear();
            self.file.end_run();
            Ok(())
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
            refine(entries, spare, bytes, WIDTH);
            let before = |(cut, after): &(Vec<u8>, bool)| {
                entries.partition_point(|entry| (key(bytes, *entry), false) < (cut, *after))
            };
            return cuts.iter().map(before).chain([entries.len()]).collect();
        }
        // Before refining, which overwrites the parts' numbers.
        let ends = (0..self.partitioning.count())
            .map(|part| {
                entries.partition_point(|entry| {
                    (entry >> (128 - part_bits(self.width))) as usize <= part
                })
            })
            .collect();
        refine(entries, spare, bytes, self.width);
        ends
    }

    pub fn finish(mut self) -> Result<MapFile> {
        self.spill()?;
        IDLE.set(self.arena);
        self.file.finish()
    }
}

#[inline(always)]
fn key(bytes: &[u8], entry: u128) -> &[u8] {
    Record::decode(&bytes[entry as u32 as usize..]).0.key()
}

/// Orders entries whose prefixes tie, by loading the keys' next bytes and sorting again.
fn refine(entries: &mut [u128], spare: &mut [u128], bytes: &[u8], width: usize) {
    // Sorted ranges that are still to be searched for ties: start, end, key bytes seen, the prefixes' width.
    let mut open = vec![(0, entries.len(), width, width)];
    while let Some((mut start, end, depth, width)) = open.pop() {
        while start + 1 < end {
            let first = entries[start] >> 32;
            let stop = start
                + entries[start..end]
                    .iter()
                    .take_while(|entry| **entry >> 32 == first)
                    .count();
            let tied = std::mem::replace(&mut start, stop)..stop;
            if tied.len() == 1 || first as usize % 16 <= width {
                continue;
            }
            entries[stop..end]
                .iter()
                .take(tied.len().clamp(8, 32))
                .for_each(|entry| prefetch(bytes, *entry as u32 as usize + depth));
            if tied.len() <= FEW {
                entries[tied].sort_by(|a, b| key(bytes, *a)[depth..].cmp(&key(bytes, *b)[depth..]));
                continue;
            }
            let from = reload(&mut entries[tied.clone()], bytes, depth);
            radix::sort(&mut entries[tied.clone()], spare);
            open.push((stop, end, depth, width));
            open.push((tied.start, stop, from + WIDTH, WIDTH));
            break;
        }
    }
}

/// Gives entries the prefixes that follow `depth`, skipping what all of their keys share.
/// Returns the depth at which the prefixes were taken.
fn reload(entries: &mut [u128], bytes: &[u8], depth: usize) -> usize {
    let first = &key(bytes, entries[0])[depth..];
    let mut shared = first.len();
    for entry in entries.iter().rev() {
        let other = &key(bytes, *entry)[depth..];
        if other.get(..shared) != Some(&first[..shared]) {
            shared = first.iter().zip(other).take_while(|(a, b)| a == b).count();
        }
        // Too little to be worth a pass of its own.
        if shared < WIDTH / 2 {
            shared = 0;
            break;
        }
    }
    let from = depth + shared;
    for index in 0..entries.len() {
        prefetch(
            bytes,
            entries
                .get(index + 8)
                .map_or(0, |entry| *entry as u32 as usize),
        );
        let offset = entries[index] as u32;
        let record = Record::decode(&bytes[offset as usize..]).0;
        entries[index] = entry(
            0,
            &record.data[from..],
            record.key_len - from,
            WIDTH,
            offset,
        );
    }
    from
}
