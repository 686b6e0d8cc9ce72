//! The files of one task's part: each is compressed and uploaded, and stays invisible.

use mapreduce_job::Compression;
use mapreduce_protocol::Staged;
use mapreduce_storage::Upload;
use std::collections::VecDeque;
use std::io::{self, Write};
use std::thread::JoinHandle;

use crate::error::Result;

/// Ending a small file is mostly waiting for the store, so this many are ended side by side.
const ENDING_AT_ONCE: usize = 16;
const SMALL_BYTES: u64 = 512 << 10;

/// Starts the upload of a folder's file of some number, from 0.
pub(crate) type BeginUpload = Box<dyn Fn(&str, u32) -> Result<Box<dyn Upload>>>;

/// For a probe, whose output goes nowhere.
pub(crate) fn discard() -> BeginUpload {
    Box::new(|_, _| Ok(Box::new(Discard)))
}

pub(crate) struct PartFiles {
    begin_upload: BeginUpload,
    compression: Option<Compression>,
    /// The folder of the last file, and how many files it has.
    folder: String,
    files_in_folder: u32,
    /// All of these come before those that are still ending.
    staged: Vec<Staged>,
    ending: VecDeque<JoinHandle<mapreduce_storage::Result<Staged>>>,
}

impl PartFiles {
    pub fn new(begin_upload: BeginUpload, compression: Option<Compression>) -> Self {
        Self {
            begin_upload,
            compression,
            folder: String::new(),
            files_in_folder: 0,
            staged: Vec::new(),
            ending: VecDeque::new(),
        }
    }

    /// All files of one folder must follow each other.
    pub fn begin(&mut self, folder: &str) -> Result<OutputFile> {
        if self.folder != folder {
            self.folder = folder.into();
            self.files_in_folder = 0;
        }
        let upload = (self.begin_upload)(folder, self.files_in_folder)?;
        self.files_in_folder += 1;
        let counted = Counted { upload, size: 0 };
        Ok(OutputFile::new(self.compression, counted)?)
    }

    pub fn end(&mut self, file: OutputFile) -> Result<()> {
        let Counted { upload, size } = file.finish()?;
        if size <= SMALL_BYTES {
            self.wait_until_ending(ENDING_AT_ONCE - 1)?;
            let thread = std::thread::Builder::new().spawn(|| upload.finish())?;
            self.ending.push_back(thread);
        } else {
            self.wait_until_ending(0)?;
            self.staged.push(upload.finish()?);
        }
        Ok(())
    }

    /// The files, in the order in which they were written.
    pub fn finish(mut self) -> Result<Vec<Staged>> {
        self.wait_until_ending(0)?;
        Ok(std::mem::take(&mut self.staged))
    }

    fn wait_until_ending(&mut self, most: usize) -> Result<()> {
        while self.ending.len() > most
            && let Some(thread) = self.ending.pop_front()
        {
            let staged = thread.join().expect("an upload does not panic")?;
            self.staged.push(staged);
        }
        Ok(())
    }
}

impl Drop for PartFiles {
    /// An attempt that has failed must not go on writing, or the master's sweep could miss a file.
    fn drop(&mut self) {
        for thread in self.ending.drain(..) {
            let _ = thread.join();
        }
    }
}

#[cfg(feature = "rows")]
impl mapreduce_rows::write::Files for PartFiles {
    type File = OutputFile;

    fn begin(&mut self, folder: &str) -> Result<OutputFile> {
        PartFiles::begin(self, folder)
    }

    fn size(file: &OutputFile) -> u64 {
        file.size()
    }

    fn end(&mut self, file: OutputFile) -> Result<()> {
        PartFiles::end(self, file)
    }
}

pub(crate) enum OutputFile {
    Plain(Counted),
    Gzip(flate2::write::GzEncoder<Counted>),
    Zstd(zstd::Encoder<'static, Counted>),
}

impl OutputFile {
    fn new(compression: Option<Compression>, upload: Counted) -> io::Result<Self> {
        match compression {
            None => Ok(Self::Plain(upload)),
            Some(Compression::Gzip) => {
                let level = flate2::Compression::default();
                Ok(Self::Gzip(flate2::write::GzEncoder::new(upload, level)))
            }
            Some(Compression::Zstd) => {
                let mut encoder = zstd::Encoder::new(upload, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true)?;
                Ok(Self::Zstd(encoder))
            }
        }
    }

    /// The bytes so far, without those that a compressor still holds.
    pub fn size(&self) -> u64 {
        match self {
            Self::Plain(upload) => upload.size,
            Self::Gzip(encoder) => encoder.get_ref().size,
            Self::Zstd(encoder) => encoder.get_ref().size,
        }
    }

    fn finish(self) -> io::Result<Counted> {
        match self {
            Self::Plain(upload) => Ok(upload),
            Self::Gzip(encoder) => encoder.finish(),
            Self::Zstd(encoder) => encoder.finish(),
        }
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Plain(upload) => upload.write(bytes),
            Self::Gzip(encoder) => encoder.write(bytes),
            Self::Zstd(encoder) => encoder.write(bytes),
        }
    }

    /// Nobody can read the file before it ends.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// An upload, and how many bytes it has taken.
pub(crate) struct Counted {
    upload: Box<dyn Upload>,
    size: u64,
}

impl Write for Counted {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.upload.write(bytes)?;
        self.size += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.upload.flush()
    }
}

struct Discard;

impl Write for Discard {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Upload for Discard {
    fn finish(self: Box<Self>) -> mapreduce_storage::Result<Staged> {
        Ok(Staged::default())
    }
}
