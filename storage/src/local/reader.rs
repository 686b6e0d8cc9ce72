//! Reads a pinned local file.

use mapreduce_protocol::{FileRange, InputFile};
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;

use super::files::if_present;
use super::version::is_unchanged;
use crate::error::{Error, Result};
use crate::folder::locate;

/// Reads a local file up to its planned size, and fails if it is no longer the planned file.
pub struct LocalReader {
    file: File,
    pinned: InputFile,
    position: u64,
}

impl LocalReader {
    /// Opens a range's file at the offset `from`.
    pub fn open(range: &FileRange, from: u64) -> Result<Self> {
        let pinned = range.file.clone();
        let path = locate(&pinned.url)?.path;
        let Some(file) = if_present(File::open(&path), &path)? else {
            return Err(Error::changed(&pinned.url));
        };
        Ok(Self {
            file,
            pinned,
            position: from,
        })
    }
}

impl Read for LocalReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.pinned.size.saturating_sub(self.position);
        let wanted = (buffer.len() as u64).min(left) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let count = self
            .file
            .read_at(&mut buffer[..wanted], self.position)
            .map_err(Error::at(&self.pinned.url))?;
        // Checked after the read, so that no changed byte is ever handed on.
        if count == 0 || !is_unchanged(&self.pinned.version, &self.file.metadata()?) {
            return Err(Error::changed(&self.pinned.url).into());
        }
        self.position += count as u64;
        Ok(count)
    }
}
