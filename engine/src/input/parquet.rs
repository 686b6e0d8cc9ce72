//! Reads a Parquet file by ranges, so that only the needed columns and row groups are fetched.

use bytes::Bytes;
use mapreduce_protocol::FileRange;
use mapreduce_rows::flow::RangeRead;
use mapreduce_rows::parquet::{self, Extent, Scan};
use mapreduce_rows::{error::BadFile, select::needed_columns};
use std::{cell::Cell, ops::Range};

use super::feed::Feed;
use super::open::{Fetched, Opener};
use super::table::Wanted;
use crate::error::{self, Result};

struct File<'a> {
    range: &'a FileRange,
    opener: &'a Opener<'a>,
    fetched: Cell<u64>,
    /// Those of the fetched bytes that came from this node's cache.
    cached: Cell<u64>,
}

impl RangeRead for File<'_> {
    fn size(&self) -> u64 {
        self.range.file.size
    }

    fn read(&self, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        let Fetched { ranges, cached } = self.opener.read_exactly(self.range, ranges)?;
        let count: usize = ranges.iter().map(Vec::len).sum();
        self.fetched.set(self.fetched.get() + count as u64);
        self.cached.set(self.cached.get() + cached);
        Ok(ranges.into_iter().map(Bytes::from).collect())
    }
}

/// Feeds the row groups that begin in `range`.
pub(super) fn read(range: &FileRange, opener: &mut Opener, feed: &mut Feed) -> Result<()> {
    let file = File {
        range,
        opener,
        fetched: Cell::new(0),
        cached: Cell::new(0),
    };
    let read = read_file(&file, feed);
    let fetched = file.fetched.get();
    let cached = file.cached.get();
    opener.count_read(range, fetched - cached);
    opener.bytes_read.local += cached;
    if let (Some(cache), Wanted::Rows(_)) = (&opener.cache, &feed.table.wanted) {
        cache.mark(range);
    }
    read.map_err(|error| match error.downcast::<BadFile>() {
        Ok(bad) => error::bad_file(&range.file.url, bad),
        Err(error) => error,
    })
}

fn read_file(file: &File, feed: &mut Feed) -> Result<()> {
    // A row has no offset of its own.
    feed.forget_position();
    match feed.table.wanted.clone() {
        Wanted::Schema(selection) => {
            let schema = parquet::schema_of(file, needed_columns(&selection).as_deref())?;
            feed.state_schema(schema);
            Ok(())
        }
        Wanted::Rows(input) => {
            let extent = if feed.is_sampling() {
                Extent::Sample
            } else {
                Extent::All
            };
            let scan = Scan {
                bytes: file.range.start..file.range.end,
                file_schema: &input.file_schema,
                selection: &input.selection,
                folders: &feed.table.folders.clone(),
                extent,
            };
            scan.read(file, &mut |rows| feed.rows(rows))
        }
        Wanted::Records => unreachable!("Parquet is always read as rows"),
    }
}
