//! Writes a part as a multipart upload, and leaves that open.

use bytes::{Bytes, BytesMut};
use mapreduce_protocol::{AttemptId, Staged};
use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use tokio::task::JoinHandle;

use super::client::Client;
use super::multipart;
use super::network::RUNTIME;
use crate::error::{Error, Result};
use crate::store::Upload;

const FIRST_CHUNK_BYTES: usize = 8 << 20;
/// S3 allows no more in one upload.
const MOST_CHUNKS: usize = 10_000;
/// How many chunks are on their way while the next one is filled.
const IN_FLIGHT: usize = 2;

/// The size of the chunk at `index`, unless it is the last.
///
/// Small chunks save memory, and large ones let a file be large. So they grow with the file, where
/// the store allows that.
fn chunk_bytes(index: usize, may_grow: bool) -> usize {
    if !may_grow {
        return FIRST_CHUNK_BYTES;
    }
    match index {
        0..2000 => FIRST_CHUNK_BYTES,
        2000..3000 => 32 << 20,
        _ => 128 << 20,
    }
}

/// A chunk on its way.
struct Sending {
    /// Kept so that its memory can hold a later chunk.
    bytes: Bytes,
    id: JoinHandle<Result<String>>,
}

pub(super) struct ChunkWriter {
    client: Arc<Client>,
    key: String,
    staged: Staged,
    buffer: BytesMut,
    sending: VecDeque<Sending>,
}

impl ChunkWriter {
    pub(super) fn new(client: Arc<Client>, key: &str, attempt: AttemptId) -> Self {
        let staged = Staged {
            url: client.url(key),
            attempt,
            ..Staged::default()
        };
        Self {
            client,
            key: key.into(),
            staged,
            buffer: BytesMut::new(),
            sending: VecDeque::new(),
        }
    }

    fn chunks(&self) -> usize {
        self.staged.chunks.len() + self.sending.len()
    }

    fn send_buffer(&mut self) -> Result<()> {
        if self.chunks() == MOST_CHUNKS {
            return Err(Error::invalid(format!(
                "{} is larger than {} GiB, the limit for one file in S3; use more parts",
                self.staged.url,
                self.staged.size >> 30
            )));
        }
        if self.chunks() == 0 {
            let created = multipart::create(&self.client, &self.key, self.staged.attempt);
            self.staged.upload = RUNTIME.block_on(created)?;
        }
        let bytes = std::mem::take(&mut self.buffer).freeze();
        let number = self.chunks() + 1;
        let chunk = multipart::chunk(&self.key, &self.staged.upload, number, bytes.clone());
        let client = self.client.clone();
        let id = RUNTIME.spawn(async move { multipart::send_chunk(&client, chunk).await });
        self.sending.push_back(Sending { bytes, id });
        Ok(())
    }

    /// Waits until no more than `most` chunks are on their way.
    fn wait_for_chunks(&mut self, most: usize) -> Result<()> {
        while self.sending.len() > most
            && let Some(Sending { bytes, id }) = self.sending.pop_front()
        {
            let id = RUNTIME.block_on(id).expect("an upload does not panic")?;
            self.staged.chunks.push(id);
            if let Ok(unshared) = bytes.try_into_mut() {
                self.buffer = unshared;
                self.buffer.clear();
            }
        }
        Ok(())
    }
}

impl io::Write for ChunkWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let may_grow = !self.client.endpoint.demands_equal_chunks;
        let room = chunk_bytes(self.chunks(), may_grow) - self.buffer.len();
        let count = bytes.len().min(room);
        self.buffer.reserve(room);
        self.buffer.extend_from_slice(&bytes[..count]);
        self.staged.size += count as u64;
        if count == room {
            self.send_buffer()?;
            self.wait_for_chunks(IN_FLIGHT)?;
        }
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Upload for ChunkWriter {
    fn finish(mut self: Box<Self>) -> Result<Staged> {
        if !self.buffer.is_empty() || self.chunks() == 0 {
            self.send_buffer()?;
        }
        self.wait_for_chunks(0)?;
        Ok(self.staged)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_can_be_as_large_as_the_manual_says() {
        let largest_gib = |may_grow| {
            let sizes = (0..MOST_CHUNKS).map(|index| chunk_bytes(index, may_grow));
            sizes.sum::<usize>() >> 30
        };
        assert_eq!(largest_gib(true), 921);
        assert_eq!(largest_gib(false), 78);
    }
}
