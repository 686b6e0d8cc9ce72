//! A pipe from a command, read in whole lines.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;

/// A pipe's capacity, and so the most that one read or write can move.
pub(super) const PIPE_BYTES: usize = 64 << 10;

pub(super) struct LineReader {
    /// It is `None` once it has ended or has been closed.
    pipe: Option<File>,
    /// `buffer[..filled]` is the start of a line that has no ending yet.
    buffer: Vec<u8>,
    filled: usize,
}

impl LineReader {
    pub fn new(pipe: impl Into<OwnedFd>) -> Self {
        Self {
            pipe: Some(File::from(pipe.into())),
            buffer: Vec::new(),
            filled: 0,
        }
    }

    /// The pipe, while it is open.
    pub fn pipe(&self) -> Option<&File> {
        self.pipe.as_ref()
    }

    /// The next read then acts as at the pipe's end.
    pub fn close(&mut self) {
        self.pipe = None;
    }

    /// The length of the line that has no ending yet.
    pub fn unfinished(&self) -> usize {
        self.filled
    }

    /// Reads once, and gives `take` the lines that are now whole. At the end it gets the rest.
    pub fn read(&mut self, take: impl FnOnce(&[u8])) -> io::Result<()> {
        let held = self.filled;
        if self.buffer.len() < held + PIPE_BYTES {
            self.buffer.resize(held + PIPE_BYTES, 0);
        }
        let count = match &mut self.pipe {
            Some(pipe) => pipe.read(&mut self.buffer[held..])?,
            None => 0,
        };
        self.filled += count;
        if count == 0 {
            self.close();
            self.flush(take);
        } else if let Some(newline) = memchr::memrchr(b'\n', &self.buffer[held..self.filled]) {
            self.hand_over(held + newline + 1, take);
        }
        Ok(())
    }

    /// Gives `take` the line that has no ending yet.
    pub fn flush(&mut self, take: impl FnOnce(&[u8])) {
        self.hand_over(self.filled, take);
    }

    fn hand_over(&mut self, length: usize, take: impl FnOnce(&[u8])) {
        take(&self.buffer[..length]);
        self.buffer.copy_within(length..self.filled, 0);
        self.filled -= length;
    }
}
