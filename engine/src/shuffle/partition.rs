//! Which part a key belongs to.

use anyhow::ensure;

use crate::error::Result;

/// Chooses a key's part.
pub trait Partitioner {
    /// A number below `parts`, given the key's leading `partition.fields`.
    fn part(&self, key: &[u8], parts: u32) -> u32;
}

impl<F: Fn(&[u8], u32) -> u32> Partitioner for F {
    fn part(&self, key: &[u8], parts: u32) -> u32 {
        self(key, parts)
    }
}

/// How a step's keys are divided among its parts.
pub(crate) enum Partitioning {
    /// Parts are cut from the sorted run. Each cut lies just before its key, or just after it if
    /// the flag is set. With no cuts there is one part.
    Ranges(Vec<(Vec<u8>, bool)>),
    /// By the key's hash, among this many parts.
    Hash(u32),
    /// By the user's function, among this many parts.
    Custom(u32, Box<dyn Partitioner>),
}

impl Partitioning {
    pub fn count(&self) -> usize {
        match self {
            Self::Ranges(cuts) => cuts.len() + 1,
            Self::Hash(count) | Self::Custom(count, _) => *count as usize,
        }
    }

    /// A key's part among `count`. Stored outputs depend on this hash: it must never change.
    #[inline(always)]
    pub fn hash(key: &[u8], count: u32) -> u32 {
        let hash = twox_hash::XxHash3_64::oneshot(key);
        // Scales the hash to the count, which is faster than a division.
        ((u128::from(hash) * u128::from(count)) >> u64::BITS) as u32
    }

    /// The part, or 0 if it follows from the sort order.
    #[inline(always)]
    pub fn part(&self, key: &[u8]) -> Result<u32> {
        Ok(match self {
            Self::Ranges(_) => 0,
            Self::Hash(count) => Self::hash(key, *count),
            Self::Custom(count, partitioner) => {
                let part = partitioner.part(key, *count);
                ensure!(
                    part < *count,
                    "the partitioner chose part {part}, but there are only {count}"
                );
                part
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_is_xxh3() {
        // The top 16 bits of XXH3's published hash of the empty input, 0x2d06800538d394c2.
        assert_eq!(Partitioning::Hash(65_536).part(b"").unwrap(), 0x2d06);
    }
}
