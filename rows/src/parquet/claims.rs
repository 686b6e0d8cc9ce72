//! Checks the sizes that a page claims. The Parquet library allocates them before it reads on,
//! so one wrong byte could end the process.

use parquet::basic::{Compression, Encoding};
use parquet::column::page::Page;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;

/// Snappy and LZ4 cannot expand their input by more than this factor.
const MAX_FAST_CODEC_RATIO: u64 = 256;
/// A page may claim this size even if its chunk claims less, as some writers miscount that.
const PLAUSIBLE_PAGE_BYTES: u64 = 16 << 20;

/// Checks the size that a page claims to have once it is decompressed.
pub fn check_header(header: &[u8], chunk: &ColumnChunkMetaData) -> Result<()> {
    let Some((expanded, stored)) = page_sizes(Cursor(header)) else {
        return Err(ParquetError::General("a page has no header".into()));
    };
    let mut limit = PLAUSIBLE_PAGE_BYTES.max(chunk.uncompressed_size().max(0) as u64);
    if let Compression::SNAPPY | Compression::LZ4 | Compression::LZ4_RAW = chunk.compression() {
        limit = limit.min(
            stored
                .saturating_add(1)
                .saturating_mul(MAX_FAST_CODEC_RATIO),
        );
    }
    if expanded > limit {
        return Err(ParquetError::General(format!(
            "a page claims {expanded} bytes"
        )));
    }
    Ok(())
}

/// A header begins with three fields in Thrift's compact form: the page's type, its size,
/// and its size when compressed.
fn page_sizes(mut header: Cursor) -> Option<(u64, u64)> {
    header.next_field()?;
    Some((header.next_field()?, header.next_field()?))
}

/// Checks how many values a page claims to have.
pub fn check_page(page: &Page, chunk: &ColumnChunkMetaData) -> Result<()> {
    let count = u64::from(page.num_values());
    let is_plausible = match page {
        Page::DictionaryPage { buf, .. } => count <= buf.len() as u64 * 8,
        _ => count <= chunk.num_values() as u64 && check_lengths(page, chunk).is_some(),
    };
    if !is_plausible {
        return Err(ParquetError::General(
            "a page claims more values than it has".into(),
        ));
    }
    Ok(())
}

/// The delta encodings of text begin with lists of lengths, each with a count of its own.
fn check_lengths(page: &Page, chunk: &ColumnChunkMetaData) -> Option<()> {
    let lists = match page.encoding() {
        Encoding::DELTA_LENGTH_BYTE_ARRAY => 1,
        Encoding::DELTA_BYTE_ARRAY => 2,
        _ => return Some(()),
    };
    let mut values = after_levels(page, chunk)?;
    for _ in 0..lists {
        if !values.0.is_empty() {
            values.skip_deltas(page.num_values().into())?;
        }
    }
    Some(())
}

fn after_levels<'a>(page: &'a Page, chunk: &ColumnChunkMetaData) -> Option<Cursor<'a>> {
    let mut bytes = Cursor(page.buffer());
    if let Page::DataPageV2 {
        rep_levels_byte_len,
        def_levels_byte_len,
        ..
    } = page
    {
        bytes.take(u64::from(*rep_levels_byte_len) + u64::from(*def_levels_byte_len))?;
        return Some(bytes);
    }
    let column = chunk.column_descr();
    for max_level in [column.max_rep_level(), column.max_def_level()] {
        if max_level > 0 {
            let length = u32::from_le_bytes(bytes.take(4)?.try_into().ok()?);
            bytes.take(length.into())?;
        }
    }
    Some(bytes)
}

/// The bytes that are left. Each method gives none if they are not what it expects.
struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn take(&mut self, count: u64) -> Option<&'a [u8]> {
        self.0.split_off(..usize::try_from(count).ok()?)
    }

    fn varint(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.take(1)?[0];
            value |= u64::from(byte & 0x7f) << shift;
            if byte & 0x80 == 0 {
                return Some(value);
            }
        }
        None
    }

    /// The size of a Thrift struct's next field, which is a 32-bit integer.
    fn next_field(&mut self) -> Option<u64> {
        const NEXT_FIELD_OF_32_BITS: u8 = 0x15;
        if self.take(1)? != [NEXT_FIELD_OF_32_BITS] {
            return None;
        }
        // The lowest bit is the sign.
        Some(self.varint()? >> 1)
    }

    /// Skips a list in the encoding `DELTA_BINARY_PACKED`, which may have `most` values.
    fn skip_deltas(&mut self, most: u64) -> Option<()> {
        let block_values = self.varint()?;
        let miniblocks = self.varint()?;
        let miniblock_values = block_values.checked_div(miniblocks)?;
        let count = self.varint().filter(|count| *count <= most)?;
        let _first_value = self.varint()?;
        let mut left = count.saturating_sub(1);
        while left > 0 {
            let _least_delta = self.varint()?;
            for bit_width in self.take(miniblocks)? {
                if left > 0 {
                    let length = miniblock_values.checked_mul((*bit_width).into())? / 8;
                    // Some writers do not pad their last miniblock.
                    self.take(length.min(self.0.len() as u64))?;
                }
                left = left.saturating_sub(miniblock_values);
            }
        }
        Some(())
    }
}
