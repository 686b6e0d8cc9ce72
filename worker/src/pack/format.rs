//! The bytes of a pack. All numbers have their lowest byte first.
//!
//! ```text
//! for each part, a region:   a list of its segments, and then their bytes
//! for each part, a row:      where its region lies, and the checksum of its list
//! ```
//!
//! A segment's blocks carry their own checksums, which the merge checks. A row's checksum also
//! covers its part's number and the pack's seal, so a row of another part or pack fails it.

use bytes::{Buf, BufMut};
use mapreduce_protocol::Segment;

use crate::results::Located;

pub(super) const ROW_BYTES: u64 = 32;
const LISTED_BYTES: usize = 16;

/// Where a part's region lies.
pub(super) struct Row {
    pub start: u64,
    /// Where its list ends, and its segments begin.
    pub list_end: u64,
    pub end: u64,
    pub list_checksum: u32,
}

impl Row {
    pub fn encode(&self, seal: u64, part: u32) -> Vec<u8> {
        let mut bytes = Vec::new();
        bytes.put_u64_le(self.start);
        bytes.put_u64_le(self.list_end);
        bytes.put_u64_le(self.end);
        bytes.put_u32_le(self.list_checksum);

        let mut checksum = crc32fast::Hasher::new();
        checksum.update(&seal.to_le_bytes());
        checksum.update(&part.to_le_bytes());
        checksum.update(&bytes);
        bytes.put_u32_le(checksum.finalize());
        bytes
    }

    /// None if the row is damaged. There must be [`ROW_BYTES`].
    pub fn decode(bytes: &[u8], seal: u64, part: u32) -> Option<Self> {
        let mut fields = bytes;
        let row = Self {
            start: fields.get_u64_le(),
            list_end: fields.get_u64_le(),
            end: fields.get_u64_le(),
            list_checksum: fields.get_u32_le(),
        };
        if row.encode(seal, part) != bytes {
            return None;
        }
        Some(row)
    }
}

/// Each segment's `output` is its member.
pub(super) fn encode_list(segments: &[Located]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(segments.len() * LISTED_BYTES);
    for Located { output, segment } in segments {
        bytes.put_u32_le(*output);
        bytes.put_u64_le(segment.length);
        bytes.put_u32_le(segment.largest_block);
    }
    bytes
}

/// The segments of a row's list, with their offsets in the pack. None if the list is damaged.
pub(super) fn decode_list(bytes: &[u8], row: &Row) -> Option<Vec<Located>> {
    if crc32fast::hash(bytes) != row.list_checksum {
        return None;
    }
    let mut segments = Vec::new();
    let mut offset = row.list_end;
    for mut listed in bytes.chunks_exact(LISTED_BYTES) {
        let output = listed.get_u32_le();
        let segment = Segment {
            offset,
            length: listed.get_u64_le(),
            largest_block: listed.get_u32_le(),
        };
        offset += segment.length;
        segments.push(Located { output, segment });
    }
    Some(segments)
}
