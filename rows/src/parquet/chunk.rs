//! The bytes of one column in one row group, as the Parquet library asks for them.

use bytes::{Buf, Bytes, buf::Reader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::claims::check_header;
use super::fetch::slice;

/// A page's header is taken to be no longer than this. Its statistics are most of it.
const MAX_HEADER_BYTES: u64 = 64 << 10;

/// Gets a range of the file. None if the read has failed or has been given up.
pub type Refill = Arc<dyn Fn(Range<u64>) -> Option<Bytes> + Send + Sync>;

/// Holds a column chunk whole, or else a window that moves along it.
pub struct Chunk {
    pub metadata: ColumnChunkMetaData,
    range: Range<u64>,
    refill: Option<Refill>,
    state: Mutex<Window>,
}

struct Window {
    start: u64,
    bytes: Bytes,
    /// How much a refill fetches, unless a page is larger.
    capacity: u64,
    next_header: u64,
}

impl Chunk {
    /// `bytes` are the start of `range`. Without `refill` they must be all of it.
    pub fn new(
        metadata: &ColumnChunkMetaData,
        range: Range<u64>,
        bytes: Bytes,
        refill: Option<Refill>,
    ) -> Result<Self> {
        let mut metadata = metadata.clone();
        if metadata
            .dictionary_page_offset()
            .is_some_and(|offset| offset <= 0)
        {
            metadata = metadata
                .into_builder()
                .set_dictionary_page_offset(None)
                .build()?;
        }
        let window = Window {
            start: range.start,
            capacity: bytes.len() as u64,
            bytes,
            next_header: range.start,
        };
        Ok(Self {
            metadata,
            range,
            refill,
            state: Mutex::new(window),
        })
    }

    /// The bytes from `start` to the window's end, which are at least `length`.
    fn bytes_from(&self, window: &mut Window, start: u64, length: u64) -> Result<Bytes> {
        let held_end = window.start + window.bytes.len() as u64;
        if start < window.start || start + length > self.range.end {
            return Err(ParquetError::General(
                "a page lies outside its column".into(),
            ));
        }
        if start + length <= held_end {
            return Ok(slice(&window.bytes, window.start, &(start..held_end)));
        }
        let end = self
            .range
            .end
            .min(start + window.capacity.max(length + MAX_HEADER_BYTES));
        let kept = slice(
            &window.bytes,
            window.start,
            &(start.min(held_end)..held_end),
        );
        let fetched = self
            .refill
            .as_ref()
            .and_then(|refill| refill(start.max(held_end)..end));
        let fetched = fetched.ok_or_else(|| ParquetError::EOF("the read was given up".into()))?;
        window.start = start;
        window.bytes = [kept, fetched].concat().into();
        Ok(window.bytes.clone())
    }
}

impl Length for Chunk {
    fn len(&self) -> u64 {
        self.range.end
    }
}

impl ChunkReader for Chunk {
    type T = Reader<Bytes>;

    /// The library reads only headers in this way.
    fn get_read(&self, start: u64) -> Result<Self::T> {
        let mut window = self.state.lock().expect("a panic ends the read");
        let length = MAX_HEADER_BYTES.min(self.range.end.saturating_sub(start));
        let bytes = self.bytes_from(&mut window, start, length)?;
        if start == window.next_header {
            check_header(&bytes, &self.metadata)?;
        }
        Ok(bytes.reader())
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        let mut window = self.state.lock().expect("a panic ends the read");
        window.next_header = start + length as u64;
        Ok(self
            .bytes_from(&mut window, start, length as u64)?
            .slice(..length))
    }
}
