//! A part under a temporary name, written by a second thread while the task goes on.

use mapreduce_protocol::Staged;
use rustix::fs::{OFlags, fcntl_setfl};
use std::fs::File;
use std::io::{self, Write};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;

use crate::{Error, Result, Staging, Upload};

const BUFFER: usize = 4 << 20;
const BUFFERS: usize = 3;
const ALIGNMENT: usize = 4096;

/// Bytes from an aligned address on, as direct I/O needs them.
struct Buffer {
    bytes: Vec<u8>,
    start: usize,
}

impl Buffer {
    fn new() -> Self {
        let mut bytes = Vec::<u8>::with_capacity(BUFFER + ALIGNMENT);
        let start = bytes.as_ptr().align_offset(ALIGNMENT);
        bytes.resize(start, 0);
        Self { bytes, start }
    }

    fn data(&self) -> &[u8] {
        &self.bytes[self.start..]
    }
}

struct Background {
    full: SyncSender<Buffer>,
    empty: Receiver<Buffer>,
    thread: JoinHandle<io::Result<()>>,
}

pub(super) struct TemporaryFile {
    file: File,
    staged: Staged,
    direct: bool,
    buffer: Buffer,
    background: Option<Background>,
}

impl TemporaryFile {
    pub(super) fn create(path: &str, staging: &Staging) -> Result<Self> {
        let upload = format!("{}/{:x}-{:x}", staging.temporary, staging.attempt, fastrand::u64(..));
        let file = File::create_new(&upload).map_err(Error::at(&upload))?;
        let staged = Staged { url: format!("file://{path}"), upload, attempt: staging.attempt, ..Staged::default() };
        Ok(Self { file, staged, direct: !staging.reread, buffer: Buffer::new(), background: None })
    }

    fn start(&self) -> io::Result<Background> {
        // The bytes must reach the disk anyway, and filling the page cache on the way costs about
        // as much CPU as a sort. A file system with no direct I/O refuses the flag.
        if self.direct {
            let _ = fcntl_setfl(&self.file, OFlags::DIRECT);
        }
        let mut file = self.file.try_clone()?;
        let ((full, to_write), (written, empty)) = (sync_channel::<Buffer>(BUFFERS), sync_channel(BUFFERS));
        (1..BUFFERS).for_each(|_| written.send(Buffer::new()).expect("the receiver is here"));
        let thread = std::thread::spawn(move || {
            for mut buffer in to_write {
                file.write_all(buffer.data())?;
                buffer.bytes.truncate(buffer.start);
                let _ = written.send(buffer);
            }
            Ok(fcntl_setfl(&file, OFlags::empty())?)
        });
        Ok(Background { full, empty, thread })
    }

    fn hand_over(&mut self) -> io::Result<()> {
        let background = match &self.background {
            Some(background) => background,
            None => self.background.insert(self.start()?),
        };
        let handed = background
            .empty
            .recv()
            .is_ok_and(|empty| background.full.send(std::mem::replace(&mut self.buffer, empty)).is_ok());
        // The thread ends early only on an error.
        if handed { Ok(()) } else { self.join() }
    }

    fn join(&mut self) -> io::Result<()> {
        let Some(Background { full, thread, .. }) = self.background.take() else { return Ok(()) };
        drop(full);
        thread.join().expect("the writer does not panic")
    }
}

impl Write for TemporaryFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = bytes.len().min(BUFFER - self.buffer.data().len());
        self.buffer.bytes.extend_from_slice(&bytes[..count]);
        self.staged.size += count as u64;
        if self.buffer.data().len() == BUFFER {
            self.hand_over().map_err(Error::at(&self.staged.url))?;
        }
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Upload for TemporaryFile {
    fn finish(mut self: Box<Self>) -> Result<Staged> {
        self.join().and_then(|()| self.file.write_all(self.buffer.data())).map_err(Error::at(&self.staged.url))?;
        Ok(std::mem::take(&mut self.staged))
    }
}

/// An attempt that fails gives its room back, which a retry on a full disk needs.
impl Drop for TemporaryFile {
    fn drop(&mut self) {
        if !self.staged.upload.is_empty() {
            let _ = std::fs::remove_file(&self.staged.upload);
        }
    }
}
