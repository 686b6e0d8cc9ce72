//! Sorts entries by their upper 96 bits. The lower 32 are a record's place, and ascend on entry.

const SMALL: usize = 48;
const MOST_BITS: u32 = 11;

/// Most significant digit first, starting at the first bit in which the entries differ.
pub(super) fn sort(entries: &mut [u128], spare: &mut [u128]) {
    if entries.len() <= SMALL {
        return entries.sort_unstable();
    }
    let first = entries[0];
    let differing = entries.iter().fold(0, |bits, entry| bits | (entry ^ first)) >> 32 << 32;
    if differing == 0 {
        // Every pass is stable, so equal keys are still in input order.
        return;
    }
    let bits = entries.len().ilog2().min(MOST_BITS);
    let shift = (128 - differing.leading_zeros())
        .saturating_sub(bits)
        .max(32);
    let mask = (1 << bits) - 1;
    if shift >= 64 {
        scatter(entries, spare, mask, |entry| {
            ((entry >> 64) as u64 >> (shift - 64)) as usize & mask
        });
    } else {
        scatter(entries, spare, mask, |entry| {
            ((entry >> 32) as u64 >> (shift - 32)) as usize & mask
        });
    }
}

#[inline(always)]
fn scatter(entries: &mut [u128], spare: &mut [u128], mask: usize, digit: impl Fn(u128) -> usize) {
    let mut ends = [0u32; 1 << MOST_BITS];
    entries
        .iter()
        .for_each(|entry| ends[digit(*entry) % (1 << MOST_BITS)] += 1);
    let mut total = 0;
    for end in &mut ends[..=mask] {
        total += std::mem::replace(end, total);
    }
    for entry in entries.iter() {
        let end = &mut ends[digit(*entry) % (1 << MOST_BITS)];
        spare[*end as usize] = *entry;
        *end += 1;
    }
    entries.copy_from_slice(&spare[..entries.len()]);
    let mut start = 0;
    for end in ends[..=mask].iter().map(|end| *end as usize) {
        match &mut entries[start..end] {
            [] | [_] => {}
            [a, b] => (*a, *b) = ((*a).min(*b), (*a).max(*b)),
            bucket => sort(bucket, spare),
        }
        start = end;
    }
}
