//! A part under a temporary name, written by a second thread while the task goes on.

use mapreduce_protocol::Staged;
use memmap2::{Advice, MmapMut};
use rustix::fs::{OFlags, fcntl_setfl};
use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;

use crate::error::{Error, Result};
use crate::store::{Staging, Upload};

const BUFFER: usize = 4 << 20;
const BUFFERS: usize = 3;
/// The first buffer, which is all that a small part needs.
const FIRST_BUFFER: usize = 512 << 10;

/// A local file is one chunk. Its id is the inode, by which the file is known after its rename.
pub(super) fn chunk_id(metadata: &Metadata) -> String {
    format!("{:x}", metadata.ino())
}

/// The next part reuses these, since clearing fresh pages is most of what a small part costs.
static IDLE: Mutex<Vec<MmapMut>> = Mutex::new(Vec::new());

/// Memory that is aligned, as direct I/O needs it.
struct Buffer {
    pages: MmapMut,
    filled: usize,
}

impl Buffer {
    fn new(size: usize) -> io::Result<Self> {
        let pages = MmapMut::map_anon(size)?;
        // A write from huge pages is a few segments and not a thousand.
        // That halves the time that a virtual disk takes.
        let _ = pages.advise(Advice::HugePage);
        Ok(Self { pages, filled: 0 })
    }

    fn large() -> io::Result<Self> {
        match IDLE.lock().expect("no holder panics").pop() {
            Some(pages) => Ok(Self { pages, filled: 0 }),
            None => Self::new(BUFFER),
        }
    }

    fn keep_for_next_part(self) {
        let mut idle = IDLE.lock().expect("no holder panics");
        if self.pages.len() == BUFFER && idle.len() < BUFFERS {
            idle.push(self.pages);
        }
    }

    fn data(&self) -> &[u8] {
        &self.pages[..self.filled]
    }
}

struct Background {
    full: SyncSender<Buffer>,
    empty: Receiver<Buffer>,
    thread: JoinHandle<io::Result<()>>,
}

pub(super) struct TemporaryFile {
    file: File,
    staged: RemovedOnDrop,
    direct: bool,
    buffer: Buffer,
    background: Option<Background>,
}

impl TemporaryFile {
    pub(super) fn create(path: &str, staging: &Staging) -> Result<Self> {
        let upload = format!(
            "{}/{:x}-{:x}",
            staging.temporary,
            staging.attempt,
            fastrand::u64(..)
        );
        let file = File::create_new(&upload).map_err(Error::at(&upload))?;
        let metadata = file.metadata().map_err(Error::at(&upload))?;
        let staged = Staged {
            url: format!("file://{path}"),
            upload,
            chunks: vec![chunk_id(&metadata)],
            size: 0,
            attempt: staging.attempt,
        };
        Ok(Self {
            file,
            staged: RemovedOnDrop(staged),
            direct: !staging.reread,
            buffer: Buffer::new(FIRST_BUFFER).map_err(Error::at(path))?,
            background: None,
        })
    }

    fn start(&self) -> io::Result<Background> {
        // The bytes must reach the disk anyway, and filling the page cache on the way costs about
        // as much CPU as a sort. A file system with no direct I/O refuses the flag.
        let _ = fcntl_setfl(&self.file, OFlags::DIRECT);
        let mut file = self.file.try_clone()?;
        let (full, to_write) = sync_channel::<Buffer>(BUFFERS);
        let (written, empty) = sync_channel(BUFFERS);
        for _ in 0..BUFFERS {
            written
                .send(Buffer::large()?)
                .expect("the receiver is here");
        }
        let thread = std::thread::spawn(move || {
            for mut buffer in to_write {
                file.write_all(buffer.data())?;
                buffer.filled = 0;
                if buffer.pages.len() == BUFFER {
                    let _ = written.send(buffer);
                }
            }
            Ok(fcntl_setfl(&file, OFlags::empty())?)
        });
        Ok(Background {
            full,
            empty,
            thread,
        })
    }

    fn hand_over(&mut self) -> io::Result<()> {
        if !self.direct {
            // A copy into the page cache waits for nothing.
            // It is cheapest now, while the bytes are in the processor's cache.
            self.file.write_all(self.buffer.data())?;
            self.buffer.filled = 0;
            return Ok(());
        }
        let background = match &self.background {
            Some(background) => background,
            None => self.background.insert(self.start()?),
        };
        let handed = background.empty.recv().is_ok_and(|empty| {
            background
                .full
                .send(std::mem::replace(&mut self.buffer, empty))
                .is_ok()
        });
        // The thread ends early only on an error.
        if handed { Ok(()) } else { self.join() }
    }

    fn join(&mut self) -> io::Result<()> {
        let Some(Background {
            full,
            empty,
            thread,
        }) = self.background.take()
        else {
            return Ok(());
        };
        drop(full);
        let written = thread.join().expect("the writer does not panic");
        for buffer in empty {
            buffer.keep_for_next_part();
        }
        written
    }
}

impl Write for TemporaryFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = (&mut self.buffer.pages[self.buffer.filled..]).write(bytes)?;
        self.buffer.filled += count;
        self.staged.0.size += count as u64;
        if self.buffer.filled == self.buffer.pages.len() {
            self.hand_over().map_err(Error::at(&self.staged.0.url))?;
        }
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Upload for TemporaryFile {
    fn finish(mut self: Box<Self>) -> Result<Staged> {
        self.join()
            .and_then(|()| self.file.write_all(self.buffer.data()))
            .map_err(Error::at(&self.staged.0.url))?;
        self.buffer.keep_for_next_part();
        Ok(std::mem::take(&mut self.staged.0))
    }
}

/// An attempt that fails gives its room back, which a retry on a full disk needs.
struct RemovedOnDrop(Staged);

impl Drop for RemovedOnDrop {
    fn drop(&mut self) {
        if !self.0.upload.is_empty() {
            let _ = std::fs::remove_file(&self.0.upload);
        }
    }
}
