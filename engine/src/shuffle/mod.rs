//! From a map's output to a reducer's input: aggregate, sort into runs, merge.

pub(crate) mod merge;
pub(crate) mod partition;
mod radix;
pub(crate) mod run;
pub(crate) mod sort;
pub(crate) mod table;
#[cfg(test)]
mod tests;

/// The first 16 bytes, the first of them lowest, with zeros past the end.
#[inline(always)]
fn load(bytes: &[u8]) -> u128 {
    let length = bytes.len();
    if let Some(all) = bytes.first_chunk() {
        u128::from_le_bytes(*all)
    } else if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u128::from(u64::from_le_bytes(*first))
            | u128::from(u64::from_le_bytes(*last)) << (8 * (length - 8))
    } else if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        (u64::from(u32::from_le_bytes(*first))
            | u64::from(u32::from_le_bytes(*last)) << (8 * (length - 4)))
            .into()
    } else {
        bytes
            .iter()
            .rev()
            .fold(0u32, |word, byte| word << 8 | u32::from(*byte))
            .into()
    }
}

/// `LOW_BYTES[n]` keeps the lowest `n` bytes.
static LOW_BYTES: [u128; 16] = {
    let (mut masks, mut bytes) = ([0; 16], 0);
    while bytes < 16 {
        masks[bytes] = (1 << (8 * bytes)) - 1;
        bytes += 1;
    }
    masks
};

/// A number that sorts as a key's first `width` bytes do, which are at its top; and what breaks ties:
/// the key's length, which is `width + 1` if the key goes on. `bytes` begins with the key.
#[inline(always)]
fn prefix(bytes: &[u8], key_len: usize, width: usize) -> (u128, u128) {
    (
        (load(bytes) & LOW_BYTES[key_len.min(width) % 16]).swap_bytes(),
        key_len.min(width + 1) as u128,
    )
}
