//! Reads an object in bounded ranges, a few of them ahead of the reader.

use bytes::{Buf, Bytes};
use futures::TryStreamExt;
use mapreduce_protocol::FileRange;
use object_store::{GetOptions, ObjectStore, path::Path};
use std::{collections::VecDeque, io};
use tokio::task::JoinHandle;

use super::client::{Bucket, RUNTIME, key};
use crate::{Error, Kind, Result};

const RANGE: u64 = 4 << 20;
const AHEAD: usize = 3;
/// A split's last record usually ends within this many bytes after the split.
const OVERRUN: u64 = 64 << 10;

pub(super) struct Download {
    bucket: Bucket,
    key: Path,
    piece: FileRange,
    next: u64,
    requests: VecDeque<JoinHandle<Result<VecDeque<Bytes>>>>,
    ready: VecDeque<Bytes>,
}

impl Download {
    pub(super) fn start(bucket: Bucket, piece: &FileRange, from: u64) -> Result<Self> {
        let key = key(&crate::locate(&piece.file.url)?.path)?;
        let mut download = Self {
            bucket,
            key,
            piece: piece.clone(),
            next: from,
            requests: VecDeque::new(),
            ready: VecDeque::new(),
        };
        download.request_ahead();
        Ok(download)
    }

    fn request_ahead(&mut self) {
        let expected = self.piece.file.size.min(self.piece.end + OVERRUN);
        while self.requests.len() < AHEAD && self.next < expected {
            self.request(if expected - self.next <= RANGE + 2 * OVERRUN {
                expected
            } else {
                self.next + RANGE
            });
        }
    }

    fn request(&mut self, end: u64) {
        let (client, key, url, at) = (
            self.bucket.client.clone(),
            self.key.clone(),
            self.piece.file.url.clone(),
            self.bucket.at(self.key.as_ref()),
        );
        let pin = Some(self.piece.file.version.clone()).filter(|version| !version.is_empty());
        let options = GetOptions::new()
            .with_range(Some(self.next..end))
            .with_if_match(pin);
        self.next = end;
        self.requests.push_back(RUNTIME.spawn(async move {
            let body = async {
                client
                    .get_opts(&key, options)
                    .await?
                    .into_stream()
                    .try_collect()
                    .await
            };
            body.await.map_err(at).map_err(|error| {
                if matches!(error.kind, Kind::Conflict | Kind::NotFound) {
                    Error::changed(&url)
                } else {
                    error
                }
            })
        }));
    }
}

impl io::Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.ready.front_mut() {
                Some(bytes) if bytes.is_empty() => drop(self.ready.pop_front()),
                Some(bytes) => {
                    let count = bytes.len().min(buffer.len());
                    bytes.copy_to_slice(&mut buffer[..count]);
                    return Ok(count);
                }
                None => match self.requests.pop_front() {
                    Some(request) => {
                        self.ready = RUNTIME.block_on(request)??;
                        self.request_ahead();
                    }
                    None if self.next < self.piece.file.size => {
                        self.request(self.piece.file.size.min(self.next + RANGE))
                    }
                    None => return Ok(0),
                },
            }
        }
    }
}

impl Drop for Download {
    fn drop(&mut self) {
        self.requests.iter().for_each(JoinHandle::abort);
    }
}
