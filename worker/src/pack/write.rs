//! Writes a pack, part by part. All calls block.

use mapreduce_job::S3;
use mapreduce_protocol::{MapOutput, Pack, digest_share};
use mapreduce_storage::{Error, Folder, Result, Staging, Store, Stores, Upload};
use std::{io::Write, sync::Arc};

use super::format::{Row, encode_list};
use crate::results::Located;

pub(crate) struct PackWriter {
    store: Arc<dyn Store>,
    upload: Box<dyn Upload>,
    /// Its size is that of the bytes so far.
    pack: Pack,
    rows: Vec<Row>,
}

impl PackWriter {
    /// There must be `members`. The pack stays invisible until it is finished.
    pub fn create(url: &str, members: &[MapOutput], settings: Option<&S3>) -> Result<Self> {
        let Folder { store, location } = Folder::open(Stores::of_process(), url, settings)?;
        let staging = Staging {
            attempt: members[0].attempt,
            temporary: location
                .path
                .rsplit_once('/')
                .map_or("", |(folder, _)| folder),
            reread: false,
        };
        let mut seal = 0;
        for (member, output) in (0..).zip(members) {
            seal ^= digest_share(member, output.checksum);
        }
        Ok(Self {
            upload: store.stage(&location.path, &staging)?,
            store,
            pack: Pack {
                url: url.into(),
                size: 0,
                members: members.len() as u32,
                seal,
            },
            rows: Vec::new(),
        })
    }

    /// Begins the next part, whose bytes must follow. Each segment's `output` is its member.
    pub fn begin_part(&mut self, segments: &[Located]) -> Result<()> {
        let list = encode_list(segments);
        let list_end = self.pack.size + list.len() as u64;
        let lengths = segments.iter().map(|located| located.segment.length);
        self.rows.push(Row {
            start: self.pack.size,
            list_end,
            end: list_end + lengths.sum::<u64>(),
            list_checksum: crc32fast::hash(&list),
        });
        self.write(&list)
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.pack.size += bytes.len() as u64;
        let written = self.upload.write_all(bytes);
        written.map_err(Error::at(&self.pack.url))
    }

    /// The pack is not synced. If a power cut damages it, its checksums show that.
    pub fn finish(mut self) -> Result<Pack> {
        for (part, row) in (0..).zip(std::mem::take(&mut self.rows)) {
            self.write(&row.encode(self.pack.seal, part))?;
        }
        self.store.publish(&self.upload.finish()?, None)?;
        Ok(self.pack)
    }
}
