//! A view of a file that moves forward, and grows only to hold one value.

use memchr::memchr;

use super::extent::{self, Extent};
use crate::error::{self, Error, Result, bad_file};
use crate::input::signature::{self, UTF8_BYTE_ORDER_MARK};
use crate::input::stream::{READ_BYTES, Stream};

/// How far a reader may look past a value of the greatest size.
const LOOKAHEAD_BYTES: usize = 1 << 10;

pub(super) struct Window<'a> {
    stream: Stream<'a>,
    buffer: &'a mut Vec<u8>,
    limit: usize,
    /// `buffer[taken..filled]` is in view.
    taken: usize,
    filled: usize,
    ended: bool,
}

impl<'a> Window<'a> {
    pub fn new(stream: Stream<'a>, buffer: &'a mut Vec<u8>, limit: usize) -> Self {
        buffer.resize(READ_BYTES.min(limit), 0);
        Self {
            stream,
            buffer,
            limit,
            taken: 0,
            filled: 0,
            ended: false,
        }
    }

    /// Refuses a file that is no text, and passes over a byte order mark.
    pub fn begin(&mut self) -> Result<()> {
        self.extend()?;
        signature::check_text(self.stream.url, self.text())?;
        if self.text().starts_with(UTF8_BYTE_ORDER_MARK) {
            self.advance(UTF8_BYTE_ORDER_MARK.len());
        }
        Ok(())
    }

    pub fn text(&self) -> &[u8] {
        &self.buffer[self.taken..self.filled]
    }

    /// The offset in the file of the first byte in view.
    pub fn offset(&self) -> u64 {
        self.stream.offset - self.text().len() as u64
    }

    pub fn advance(&mut self, bytes: usize) {
        self.taken += bytes;
    }

    /// Passes over white space, and returns the byte that follows it.
    pub fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            self.taken = self.filled - self.text().trim_ascii_start().len();
            if !self.text().is_empty() || !self.extend()? {
                return Ok(self.text().first().copied());
            }
        }
    }

    /// The first byte from `start` on that is not to be ignored.
    pub fn look_past(&mut self, start: usize, is_ignored: fn(&u8) -> bool) -> Result<Option<u8>> {
        self.search(|text| text[start..].iter().copied().find(|byte| !is_ignored(byte)))
    }

    /// Brings the next value into view, and returns its length. None if it is cut short.
    pub fn value(&mut self) -> Result<Option<usize>> {
        let is_settled = |extent: &Extent| *extent != Extent::Unfinished;
        match self.search(|text| Some(extent::of_value(text)).filter(is_settled))? {
            Some(Extent::Whole(length)) => Ok(Some(length)),
            _ => Ok(None),
        }
    }

    /// Brings the rest of the line into view, and returns its length.
    pub fn line(&mut self) -> Result<usize> {
        let end = self.search(|text| memchr(b'\n', text))?;
        Ok(end.unwrap_or(self.text().len()))
    }

    /// An error for a file that does not have `what` at the start of the view.
    pub fn expected(&self, what: &str) -> Error {
        let offset = self.offset();
        let why = match self.text() {
            [] => format!("is cut short: it ends where {what} should be"),
            text => {
                let found = error::quote(text);
                format!(
                    "is cut short or damaged: expected {what} at offset {offset}, found {found}"
                )
            }
        };
        self.bad(&why)
    }

    /// `why` goes on from the file's URL.
    pub fn bad(&self, why: &str) -> Error {
        bad_file(self.stream.url, why)
    }

    /// Widens the view until `find` succeeds, or the file ends.
    fn search<T>(&mut self, find: impl Fn(&[u8]) -> Option<T>) -> Result<Option<T>> {
        loop {
            let found = find(self.text());
            if found.is_some() || !self.extend()? {
                return Ok(found);
            }
        }
    }

    /// Reads more. False if the file has ended.
    fn extend(&mut self) -> Result<bool> {
        if self.ended {
            return Ok(false);
        }
        self.buffer.copy_within(self.taken..self.filled, 0);
        self.filled -= self.taken;
        self.taken = 0;
        if self.filled == self.buffer.len() {
            self.grow()?;
        }
        self.filled += self.stream.fill(&mut self.buffer[self.filled..])?;
        self.ended = self.filled < self.buffer.len();
        Ok(true)
    }

    fn grow(&mut self) -> Result<()> {
        let most = self.limit + LOOKAHEAD_BYTES;
        if self.filled >= most {
            let offset = self.offset();
            return Err(error::too_large(self.limit).context(format!(
                "the JSON value at offset {offset} (if it holds an array of rows, set rowsAt)"
            )));
        }
        self.buffer.resize((self.filled * 2).min(most), 0);
        Ok(())
    }
}
