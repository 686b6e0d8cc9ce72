//! Where map output lies, and how reduces prove that they read the same.

use serde::{Deserialize, Serialize};

use crate::id::AttemptId;

/// Where a finished map's output lies.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MapOutput {
    /// The map task.
    pub map: u32,
    /// Names this copy: the attempt that made the output, or the master's number for its pack.
    pub attempt: AttemptId,
    /// The checksum of its bytes.
    pub checksum: u64,
    /// The worker that holds it. It is empty for a copy in a store.
    pub address: String,
    /// Its place in a store, if it is to be read from there.
    pub stored: Option<Box<StoredOutput>>,
}

/// A file in a store that holds the outputs of several maps, which are called its members.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pack {
    /// Where it is.
    pub url: String,
    /// Its bytes.
    pub size: u64,
    /// How many outputs it holds.
    pub members: u32,
    /// The digest of their checksums. No other file passes for this one.
    pub seal: u64,
}

/// A map's output in a store.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredOutput {
    /// The file.
    pub pack: Pack,
    /// Its number among the members, from 0.
    pub member: u32,
}

/// One sorted run's records for one part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Segment {
    /// Where they begin in their file.
    pub offset: u64,
    /// Their bytes.
    pub length: u64,
    /// Tells a merge how much memory the segment needs.
    pub largest_block: u32,
}

/// Where each part of one sorted run lies in a map's output file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunIndex {
    /// Where each part begins, and then where the last one ends.
    pub offsets: Vec<u64>,
    /// The size of the run's largest block.
    pub largest_block: u32,
}

impl RunIndex {
    /// Where a part's records lie, if the run has any.
    pub fn segment(&self, part: u32) -> Option<Segment> {
        let [offset, end] = *self.offsets.get(part as usize..)?.first_chunk()?;
        if end <= offset {
            return None;
        }
        let length = end - offset;
        let largest_block = length.min(self.largest_block.into()) as u32;
        Some(Segment {
            offset,
            length,
            largest_block,
        })
    }
}

/// One map's share in a digest. A digest is the XOR of the shares, so order does not matter.
pub fn digest_share(map: u32, checksum: u64) -> u64 {
    // The SplitMix64 finaliser: without mixing, two maps that swap outputs would cancel out.
    let mut x = checksum.wrapping_add(u64::from(map + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}
