//! A key's first bytes as one number, so that most comparisons need not look at the key itself.

use std::hint::select_unpredictable;

/// The first 16 bytes, the first of them lowest, with zeros past the end.
#[inline(always)]
pub(super) fn load(bytes: &[u8]) -> u128 {
    match bytes.first_chunk() {
        Some(all) => u128::from_le_bytes(*all),
        None if bytes.is_empty() => 0,
        None => load_short(bytes),
    }
}

/// Loads 1 to 15 bytes with no branch on their number, which in text cannot be predicted.
///
/// Loads of one, four and eight bytes overlap. One that would not fit reads zeros in their place.
#[inline(always)]
fn load_short(bytes: &[u8]) -> u128 {
    let or_zeros = |width: usize| select_unpredictable(bytes.len() >= width, bytes, &[0; 8][..]);

    let byte_at = |at: usize| u64::from(bytes[at]) << (8 * at);
    let end = bytes.len().min(3);
    let first_three = byte_at(0) | byte_at(end / 2) | byte_at(end - 1);

    let source = or_zeros(4);
    let four_at = |at: usize| u64::from(u32::from_le_bytes(chunk_at(source, at))) << (8 * at);
    let first_eight = four_at(0) | four_at(source.len().min(8) - 4);

    let source = or_zeros(8);
    let last_eight = u64::from_le_bytes(chunk_at(source, source.len() - 8));
    let rest = last_eight.unbounded_shr(8 * (16 - source.len() as u32));

    u128::from(first_three | first_eight) | u128::from(rest) << 64
}

#[inline(always)]
fn chunk_at<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    *bytes[at..].first_chunk().expect("the load fits")
}

/// `LOW_BYTES[n]` is a mask that keeps the lowest `n` bytes.
pub(super) static LOW_BYTES: [u128; 16] = {
    let mut masks = [0; 16];
    let mut bytes = 0;
    while bytes < 16 {
        masks[bytes] = (1 << (8 * bytes)) - 1;
        bytes += 1;
    }
    masks
};

/// A key's first `width` bytes.
pub(super) struct Prefix {
    /// The bytes, from the top down and padded with zeros, so that the number sorts as they do.
    pub bytes: u128,
    /// The key's length, or `width + 1` if the key is truncated. It tells a zero byte from padding.
    pub length: u128,
}

impl Prefix {
    /// `data` begins with the key. If it goes on past the key, the load is faster.
    #[inline(always)]
    pub fn new(data: &[u8], key_len: usize, width: usize) -> Self {
        // The remainder spares a bounds check.
        let kept = load(data) & LOW_BYTES[key_len.min(width) % 16];
        Self {
            bytes: kept.swap_bytes(),
            length: key_len.min(width + 1) as u128,
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_load_of_any_length_is_padded_with_zeros() {
        let bytes: Vec<u8> = (0xe0..0xf4).collect();
        for length in 0..=bytes.len() {
            let mut expected = bytes[..length].to_vec();
            expected.resize(16, 0);
            assert_eq!(super::load(&bytes[..length]).to_le_bytes(), expected[..]);
        }
    }
}
