//! A stable radix sort of entries, with the most significant digit first.

use super::entry::{Entry, OFFSET_BITS};

/// Up to this many entries, a comparison sort is faster.
const SMALL: usize = 48;
const MAX_DIGIT_BITS: u32 = 11;
const MAX_BUCKETS: usize = 1 << MAX_DIGIT_BITS;

/// Sorts `entries`, whose offsets must ascend. `spare` must be at least as long.
pub(super) fn sort(entries: &mut [Entry], spare: &mut [Entry]) {
    if entries.len() <= SMALL {
        entries.sort_unstable();
        return;
    }
    let first = entries[0];
    let differing = entries.iter().fold(0, |bits, entry| bits | (entry ^ first));
    let differing = differing >> OFFSET_BITS << OFFSET_BITS;
    if differing == 0 {
        // Every pass is stable, so equal keys are still in input order.
        return;
    }

    // The digit begins at the first bit in which the entries differ.
    let digit_bits = entries.len().ilog2().min(MAX_DIGIT_BITS);
    let digit_top = Entry::BITS - differing.leading_zeros();
    let shift = digit_top.saturating_sub(digit_bits).max(OFFSET_BITS);
    let mask = (1 << digit_bits) - 1;
    // Each case takes the digit from one 64-bit word, which is faster than a 128-bit shift.
    if shift >= 64 {
        sort_by_digit(entries, spare, mask, |entry| {
            ((entry >> 64) as u64 >> (shift - 64)) as usize & mask
        });
    } else {
        sort_by_digit(entries, spare, mask, |entry| {
            ((entry >> OFFSET_BITS) as u64 >> (shift - OFFSET_BITS)) as usize & mask
        });
    }
}

/// A counting sort into one bucket for each digit up to `mask`, and then a sort of each bucket.
#[inline(always)]
fn sort_by_digit(
    entries: &mut [Entry],
    spare: &mut [Entry],
    mask: usize,
    digit: impl Fn(Entry) -> usize,
) {
    // First each bucket's size, then its start, and at last its end.
    // The remainders spare bounds checks.
    let mut buckets = [0u32; MAX_BUCKETS];
    for entry in entries.iter() {
        buckets[digit(*entry) % MAX_BUCKETS] += 1;
    }
    let mut total = 0;
    for bucket in &mut buckets[..=mask] {
        let size = *bucket;
        *bucket = total;
        total += size;
    }
    for entry in entries.iter() {
        let next = &mut buckets[digit(*entry) % MAX_BUCKETS];
        spare[*next as usize] = *entry;
        *next += 1;
    }
    entries.copy_from_slice(&spare[..entries.len()]);

    let mut start = 0;
    for end in &buckets[..=mask] {
        let end = *end as usize;
        match &mut entries[start..end] {
            [] | [_] => {}
            [a, b] => {
                let smaller = (*a).min(*b);
                let larger = (*a).max(*b);
                *a = smaller;
                *b = larger;
            }
            bucket => sort(bucket, spare),
        }
        start = end;
    }
}
