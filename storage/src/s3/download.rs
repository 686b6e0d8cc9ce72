//! Reads an object in bounded ranges, a few of them ahead of the reader.

use bytes::{Buf, Bytes};
use http::{Method, StatusCode};
use mapreduce_protocol::{FileRange, InputFile};
use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::sync::Arc;
use tokio::task::JoinHandle;

use super::client::Client;
use super::network::RUNTIME;
use super::request::Request;
use crate::error::{Error, Kind, Result};
use crate::folder::locate;

const RANGE: u64 = 4 << 20;
const AHEAD: usize = 3;
/// A split's last record usually ends within this many bytes after the split.
const OVERRUN: u64 = 64 << 10;

/// A pinned object.
struct Source {
    client: Arc<Client>,
    key: String,
    file: InputFile,
}

impl Source {
    async fn fetch_once(&self, range: &Range<u64>) -> Result<Vec<Bytes>> {
        let url = &self.file.url;
        let span = format!("{}-{}", range.start, range.end - 1);
        let mut request = Request::new(Method::GET, &self.key);
        request = request.header("Range", &format!("bytes={span}"));
        if !self.file.version.is_empty() {
            request = request.header("If-Match", &self.file.version);
        }
        let reply = self.client.exchange(&request).await?;
        if let StatusCode::NOT_FOUND
        | StatusCode::PRECONDITION_FAILED
        | StatusCode::RANGE_NOT_SATISFIABLE = reply.status
        {
            return Err(Error::changed(url));
        }
        let reply = reply.success(&request)?;
        match reply.header("Content-Range") {
            Some(sent) if sent.starts_with(&format!("bytes {span}/")) => {}
            Some(_) => return Err(Error::changed(url)),
            None if *range == (0..self.file.size) => {}
            None => {
                return Err(Error::invalid(format!(
                    "{url}: the store cannot read a range"
                )));
            }
        }
        let length: usize = reply.body.iter().map(Bytes::len).sum();
        if length as u64 != range.end - range.start {
            let message = format!("{url}: got {length} bytes for the range {span}");
            return Err(Error::new(Kind::Unavailable, message));
        }
        Ok(reply.body)
    }
}

pub(super) struct Download {
    source: Arc<Source>,
    /// The first byte that has not been asked for.
    next: u64,
    /// How far the reader will probably read.
    expected_end: u64,
    requests: VecDeque<JoinHandle<Result<Vec<Bytes>>>>,
    ready: VecDeque<Bytes>,
}

impl Download {
    pub(super) fn start(client: Arc<Client>, range: &FileRange, from: u64) -> Result<Self> {
        let source = Source {
            client,
            key: locate(&range.file.url)?.path,
            file: range.file.clone(),
        };
        let mut download = Self {
            source: Arc::new(source),
            next: from,
            expected_end: range.file.size.min(range.end + OVERRUN),
            requests: VecDeque::new(),
            ready: VecDeque::new(),
        };
        download.request_ahead();
        Ok(download)
    }

    fn request_ahead(&mut self) {
        while self.requests.len() < AHEAD && self.next < self.expected_end {
            // A small rest is not worth a request of its own.
            if self.expected_end - self.next <= RANGE + 2 * OVERRUN {
                self.request_up_to(self.expected_end);
            } else {
                self.request_up_to(self.next + RANGE);
            }
        }
    }

    fn request_up_to(&mut self, end: u64) {
        let source = self.source.clone();
        let range = self.next..end;
        self.next = end;
        let fetch = async move { source.client.repeat(|| source.fetch_once(&range)).await };
        self.requests.push_back(RUNTIME.spawn(fetch));
    }
}

impl io::Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let size = self.source.file.size;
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
                        self.ready = RUNTIME.block_on(request)??.into();
                        self.request_ahead();
                    }
                    None if self.next < size => self.request_up_to(size.min(self.next + RANGE)),
                    None => return Ok(0),
                },
            }
        }
    }
}

impl Drop for Download {
    fn drop(&mut self) {
        for request in &self.requests {
            request.abort();
        }
    }
}
