//! For each part, its segments in all of this worker's map outputs.
//!
//! A map that has no records for a part costs that part nothing. The newest entries lie in memory.
//! When those grow too many, each part's go to a file as one page, which points to the part's page
//! before. So memory does not grow with the maps, and a search reads only its own part's entries.

use bytes::{Buf, BufMut};
use mapreduce_protocol::Segment;
use std::{fs::File, io, os::unix::fs::FileExt, path::Path};

/// Numbers a worker's results in the order in which they came.
pub(super) type Serial = u32;

const ENTRY_BYTES: usize = 24;
/// A page begins with the offset and the length of the page before it.
const LINK_BYTES: usize = 16;
const MOST_BYTES_IN_MEMORY: usize = 1 << 20;

pub(super) struct PartIndex {
    file: File,
    file_length: u64,
    parts: Vec<PartEntries>,
    bytes_in_memory: usize,
}

#[derive(Default)]
struct PartEntries {
    newest: Vec<u8>,
    last_page: Page,
}

/// A length of 0 stands for no page.
#[derive(Clone, Copy, Default)]
struct Page {
    offset: u64,
    length: u64,
}

impl PartIndex {
    pub fn create(path: &Path) -> io::Result<Self> {
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(true);
        Ok(Self {
            file: options.open(path)?,
            file_length: 0,
            parts: Vec::new(),
            bytes_in_memory: 0,
        })
    }

    pub fn clear(&mut self) {
        // This only gives room back. Old pages are never read again.
        let _ = self.file.set_len(0);
        self.file_length = 0;
        self.parts.clear();
        self.bytes_in_memory = 0;
    }

    /// Adds one output's segments, each with its part. `serial` is higher than all before.
    pub fn add(&mut self, serial: Serial, segments: &[(u32, Segment)]) {
        for (part, segment) in segments {
            let part = *part as usize;
            if part >= self.parts.len() {
                self.parts.resize_with(part + 1, PartEntries::default);
            }
            let entries = &mut self.parts[part].newest;
            entries.put_u32_le(serial);
            entries.put_u64_le(segment.offset);
            entries.put_u64_le(segment.length);
            entries.put_u32_le(segment.largest_block);
        }
        self.bytes_in_memory += segments.len() * ENTRY_BYTES;
        if self.bytes_in_memory > MOST_BYTES_IN_MEMORY
            && let Err(error) = self.write_pages()
        {
            tracing::warn!(%error, "the index of map output stays in memory");
        }
    }

    fn write_pages(&mut self) -> io::Result<()> {
        let mut bytes = Vec::with_capacity(self.bytes_in_memory);
        let mut pages = Vec::new();
        for (part, entries) in self.parts.iter().enumerate() {
            if entries.newest.is_empty() {
                continue;
            }
            let page = Page {
                offset: self.file_length + bytes.len() as u64,
                length: (LINK_BYTES + entries.newest.len()) as u64,
            };
            pages.push((part, page));
            bytes.put_u64_le(entries.last_page.offset);
            bytes.put_u64_le(entries.last_page.length);
            bytes.put_slice(&entries.newest);
        }
        self.file.write_all_at(&bytes, self.file_length)?;
        self.file_length += bytes.len() as u64;
        self.bytes_in_memory = 0;
        for (part, last_page) in pages {
            let newest = Vec::new();
            self.parts[part] = PartEntries { newest, last_page };
        }
        Ok(())
    }

    /// A part's segments in the outputs from `oldest` on, in the order in which they were added.
    pub fn find(&self, part: u32, oldest: Serial) -> io::Result<Vec<(Serial, Segment)>> {
        let mut found = Vec::new();
        let Some(entries) = self.parts.get(part as usize) else {
            return Ok(found);
        };
        let mut wants_older = take_newest_first(&entries.newest, oldest, &mut found);
        let mut page = entries.last_page;
        while wants_older && page.length > 0 {
            let mut bytes = vec![0; page.length as usize];
            self.file.read_exact_at(&mut bytes, page.offset)?;
            let mut rest = &bytes[..];
            page = Page {
                offset: rest.get_u64_le(),
                length: rest.get_u64_le(),
            };
            wants_older = take_newest_first(rest, oldest, &mut found);
        }
        found.reverse();
        Ok(found)
    }
}

/// Returns whether it took all entries, so that older ones may be wanted too.
fn take_newest_first(entries: &[u8], oldest: Serial, found: &mut Vec<(Serial, Segment)>) -> bool {
    for mut entry in entries.rchunks(ENTRY_BYTES) {
        let serial = entry.get_u32_le();
        if serial < oldest {
            return false;
        }
        let segment = Segment {
            offset: entry.get_u64_le(),
            length: entry.get_u64_le(),
            largest_block: entry.get_u32_le(),
        };
        found.push((serial, segment));
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn segments_are_found_in_order_on_disk_and_in_memory() {
        const PARTS: u32 = 500;
        const OUTPUTS: u32 = 600;
        let segment = |serial: u32, part: u32| Segment {
            offset: serial.into(),
            length: part.into(),
            largest_block: serial ^ part,
        };
        let has_records = |serial: u32, part: u32| (serial + part).is_multiple_of(3);
        let folder = tempfile::tempdir().unwrap();
        let mut index = PartIndex::create(&folder.path().join("index")).unwrap();
        for serial in 0..OUTPUTS {
            let parts = (0..PARTS).filter(|part| has_records(serial, *part));
            let segments: Vec<_> = parts.map(|part| (part, segment(serial, part))).collect();
            index.add(serial, &segments);
            assert!(index.bytes_in_memory <= MOST_BYTES_IN_MEMORY);
        }
        assert!(index.file_length > 2 * MOST_BYTES_IN_MEMORY as u64);

        for (part, oldest) in [(0, 0), (7, 300), (PARTS - 1, OUTPUTS - 5)] {
            let serials = (oldest..OUTPUTS).filter(|serial| has_records(*serial, part));
            let expected: Vec<_> = serials.map(|it| (it, segment(it, part))).collect();
            assert_eq!(index.find(part, oldest).unwrap(), expected);
        }
        assert_eq!(index.find(PARTS, 0).unwrap(), []);
    }
}
