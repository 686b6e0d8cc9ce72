//! Hands rows to the feed in their order, be they many lines at once or single objects.

use crate::error::Result;
use crate::input::feed::Feed;
use crate::record::Record;

pub(super) struct Rows<'a, 'f> {
    pub feed: &'a mut Feed<'f>,
    /// Whether the feed may hold objects that it has not mapped yet.
    has_gathered: bool,
    joined: Vec<u8>,
}

impl<'a, 'f> Rows<'a, 'f> {
    pub fn new(feed: &'a mut Feed<'f>) -> Self {
        Self {
            feed,
            has_gathered: false,
            joined: Vec::new(),
        }
    }

    /// Adds lines that are one row each.
    pub fn add_lines(&mut self, text: &[u8], offset: u64) -> Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        if std::mem::take(&mut self.has_gathered) {
            self.feed.flush()?;
        }
        self.feed.text(text, offset)
    }

    /// Adds one row. Each line break in it becomes a space, together with the indentation.
    pub fn add(&mut self, row: &[u8], offset: u64) -> Result<()> {
        let line = if memchr::memchr(b'\n', row).is_some() {
            self.joined.clear();
            for line in row.split(|byte| *byte == b'\n') {
                self.joined.extend_from_slice(line.trim_ascii());
                self.joined.push(b' ');
            }
            &self.joined
        } else {
            row
        };
        self.has_gathered = true;
        self.feed
            .push(Record::bare(line.trim_ascii_end()).slices(), offset)
    }
}
