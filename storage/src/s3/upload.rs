//! A part as a multipart upload that is left open.

use bytes::{Bytes, BytesMut};
use mapreduce_protocol::Staged;
use object_store::multipart::{MultipartStore, PartId};
use object_store::{Attribute, AttributeValue, Attributes, path::Path};
use std::{collections::VecDeque, io};
use tokio::task::JoinHandle;

use super::client::{Bucket, RUNTIME, key};
use crate::{Error, Kind, Result, Upload};

const IN_FLIGHT: usize = 2;

/// The metadata by which the master knows whose bytes a published object has.
pub(super) fn attempt_mark(attempt: u64) -> (Attribute, AttributeValue) {
    (
        Attribute::Metadata("mapreduce-attempt".into()),
        format!("{attempt:x}").into(),
    )
}

pub(super) struct Multipart {
    bucket: Bucket,
    key: Path,
    staged: Staged,
    buffer: BytesMut,
    sending: VecDeque<(Bytes, JoinHandle<Result<PartId>>)>,
}

impl Multipart {
    pub(super) fn new(bucket: Bucket, path: &str, attempt: u64) -> Result<Self> {
        let staged = Staged {
            url: format!("s3://{}/{path}", bucket.name),
            attempt,
            ..Staged::default()
        };
        Ok(Self {
            key: key(path)?,
            bucket,
            staged,
            buffer: BytesMut::new(),
            sending: VecDeque::new(),
        })
    }

    fn chunks(&self) -> usize {
        self.staged.chunks.len() + self.sending.len()
    }

    /// S3 allows 10,000 chunks, so they grow with the part: to about 900 GiB in all.
    fn chunk_bytes(&self) -> usize {
        match self.chunks() {
            0..2000 => 6 << 20,
            2000..3000 => 32 << 20,
            _ => 128 << 20,
        }
    }

    fn create(&mut self) -> Result<()> {
        let attributes = Attributes::from_iter([attempt_mark(self.staged.attempt)]);
        let created = RUNTIME.block_on(
            self.bucket
                .client
                .create_multipart_opts(&self.key, attributes.into()),
        );
        self.staged.upload = created.map_err(self.bucket.at(self.key.as_ref()))?;
        Ok(())
    }

    fn send(&mut self) -> Result<()> {
        if self.chunks() == 0 {
            self.create()?;
        }
        let (index, bytes) = (self.chunks(), std::mem::take(&mut self.buffer).freeze());
        let (client, key, id, at) = (
            self.bucket.client.clone(),
            self.key.clone(),
            self.staged.upload.clone(),
            self.bucket.at(self.key.as_ref()),
        );
        let payload = bytes.clone().into();
        self.sending.push_back((
            bytes,
            RUNTIME
                .spawn(async move { client.put_part(&key, &id, index, payload).await.map_err(at) }),
        ));
        Ok(())
    }

    fn settle(&mut self, leave: usize) -> Result<()> {
        while self.sending.len() > leave
            && let Some((bytes, request)) = self.sending.pop_front()
        {
            // An upload is gone when a master has swept it, which is no fault of the task.
            let sent = RUNTIME.block_on(request).expect("an upload does not panic");
            let sent = sent.map_err(|error| {
                if error.kind == Kind::NotFound {
                    Error::new(Kind::Unavailable, error)
                } else {
                    error
                }
            })?;
            self.staged.chunks.push(sent.content_id);
            self.buffer = bytes.try_into_mut().unwrap_or_default();
            self.buffer.clear();
        }
        Ok(())
    }
}

impl io::Write for Multipart {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let room = self.chunk_bytes() - self.buffer.len();
        let count = bytes.len().min(room);
        self.buffer.reserve(room);
        self.buffer.extend_from_slice(&bytes[..count]);
        self.staged.size += count as u64;
        if count == room {
            self.send()?;
            self.settle(IN_FLIGHT)?;
        }
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Upload for Multipart {
    fn finish(mut self: Box<Self>) -> Result<Staged> {
        if !self.buffer.is_empty() || self.chunks() == 0 {
            self.send()?;
        }
        self.settle(0)?;
        Ok(self.staged)
    }
}
