//! A key's first bytes as one number, so that most comparisons need not look at the key itself.

/// The first 16 bytes, the first of them lowest, with zeros past the end.
///
/// From 4 bytes on, two loads that overlap cover any length with no loop.
#[inline(always)]
pub(super) fn load(bytes: &[u8]) -> u128 {
    let length = bytes.len();
    if let Some(all) = bytes.first_chunk::<16>() {
        u128::from_le_bytes(*all)
    } else if let (Some(first), Some(last)) = (bytes.first_chunk::<8>(), bytes.last_chunk::<8>()) {
        let first = u128::from(u64::from_le_bytes(*first));
        let last = u128::from(u64::from_le_bytes(*last));
        first | last << (8 * (length - 8))
    } else if let (Some(first), Some(last)) = (bytes.first_chunk::<4>(), bytes.last_chunk::<4>()) {
        let first = u64::from(u32::from_le_bytes(*first));
        let last = u64::from(u32::from_le_bytes(*last));
        u128::from(first | last << (8 * (length - 4)))
    } else {
        let push_byte = |word: u32, byte: &u8| word << 8 | u32::from(*byte);
        u128::from(bytes.iter().rev().fold(0, push_byte))
    }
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
