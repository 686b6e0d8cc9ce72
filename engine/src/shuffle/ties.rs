//! Orders entries whose prefixes tie, by loading their keys' next bytes and sorting again.

use mapreduce_memory::prefetch;

use super::entry::{self, Entry, MAX_WIDTH};
use super::radix;
use crate::record::Record;

/// Up to this many tied entries are compared by their keys, with no new prefixes.
const COMPARE_DIRECTLY: usize = 2;
/// Bounds on how many records after a tie are prefetched while the tie is resolved.
const MIN_PREFETCH: usize = 8;
const MAX_PREFETCH: usize = 32;
/// How many entries ahead a record is prefetched while prefixes are reloaded.
const RELOAD_LOOKAHEAD: usize = 8;

/// Entries that are sorted by their prefixes, and are still to be searched for ties.
struct Pending {
    start: usize,
    end: usize,
    /// How many bytes of the keys are accounted for, up to the prefixes' end.
    depth: usize,
    /// The prefixes' width.
    width: usize,
}

/// Completes the sort of `entries`, which are in the order of their prefixes of `width` bytes.
///
/// It overwrites the prefixes and the parts' numbers of tied entries.
pub(super) fn resolve(entries: &mut [Entry], spare: &mut [Entry], arena: &[u8], width: usize) {
    // A stack and no recursion, because keys may tie for megabytes.
    let mut stack = vec![Pending {
        start: 0,
        end: entries.len(),
        depth: width,
        width,
    }];
    while let Some(range) = stack.pop() {
        let Pending { end, depth, .. } = range;
        let mut start = range.start;
        while start + 1 < end {
            let rank = entry::rank(entries[start]);
            let count = entries[start..end]
                .iter()
                .take_while(|other| entry::rank(**other) == rank)
                .count();
            let tied = start..start + count;
            start = tied.end;
            // Keys that end within the prefix are equal, and so already in input order.
            if tied.len() == 1 || !entry::is_truncated(rank, range.width) {
                continue;
            }

            let lookahead = tied.len().clamp(MIN_PREFETCH, MAX_PREFETCH);
            for next in entries[start..end].iter().take(lookahead) {
                prefetch(arena, entry::offset(*next) + depth);
            }
            if tied.len() <= COMPARE_DIRECTLY {
                entries[tied].sort_by(|a, b| {
                    entry::key(arena, *a)[depth..].cmp(&entry::key(arena, *b)[depth..])
                });
                continue;
            }

            let from = depth + shared_length(&entries[tied.clone()], arena, depth);
            reload_prefixes(&mut entries[tied.clone()], arena, from);
            radix::sort(&mut entries[tied.clone()], spare);
            // The tied entries come next, while their records are in the cache.
            stack.push(Pending { start, ..range });
            stack.push(Pending {
                start: tied.start,
                end: tied.end,
                depth: from + MAX_WIDTH,
                width: MAX_WIDTH,
            });
            break;
        }
    }
}

/// How many bytes after `depth` all keys share, or 0 if that is too little to be worth finding out.
#[inline]
fn shared_length(entries: &[Entry], arena: &[u8], depth: usize) -> usize {
    let first = &entry::key(arena, entries[0])[depth..];
    let mut shared = first.len();
    for other in entries.iter().rev() {
        let other = &entry::key(arena, *other)[depth..];
        if other.get(..shared) != Some(&first[..shared]) {
            shared = first.iter().zip(other).take_while(|(a, b)| a == b).count();
        }
        if shared < MAX_WIDTH / 2 {
            return 0;
        }
    }
    shared
}

/// Gives each entry the prefix that begins at byte `from` of its key.
#[inline]
fn reload_prefixes(entries: &mut [Entry], arena: &[u8], from: usize) {
    for index in 0..entries.len() {
        prefetch(
            arena,
            entry::offset_ahead(entries, index + RELOAD_LOOKAHEAD),
        );
        let offset = entry::offset(entries[index]);
        let (record, _) = Record::decode(&arena[offset..]);
        let rest = &record.data[from..];
        entries[index] = entry::new(0, rest, record.key_len - from, MAX_WIDTH, offset as u32);
    }
}
