//! Reads and checks the metadata at the end of a file.

use bytes::Bytes;
use parquet::file::FOOTER_SIZE;
use parquet::file::metadata::{
    ColumnChunkMetaData, FooterTail, ParquetMetaData, ParquetMetaDataOptions,
    ParquetMetaDataReader, ParquetStatisticsPolicy, RowGroupMetaData,
};
use std::ops::Range;

use super::damage::{damaged, guarded};
use crate::error::{BadFile, Result};
use crate::flow::RangeRead;

const MAGIC: &[u8] = b"PAR1";
/// The first request takes this much of a file's end, in the hope that it holds all the metadata.
const TAIL_BYTES: u64 = 32 << 10;
/// No writer's metadata is longer. A greater length is not worth fetching.
const MAX_METADATA_BYTES: u64 = 256 << 20;

pub struct Footer {
    pub metadata: ParquetMetaData,
    /// The end of the file, which in a small file includes rows.
    pub tail: Bytes,
    /// The offset at which the rows end.
    data_end: u64,
}

impl Footer {
    pub fn read(file: &dyn RangeRead, needs_statistics: bool) -> Result<Self> {
        let size = file.size();
        if size < (MAGIC.len() + FOOTER_SIZE) as u64 {
            return Err(BadFile(format!(
                "is cut short: {size} bytes are too few for Parquet"
            ))
            .into());
        }
        let tail_start = size.saturating_sub(TAIL_BYTES);
        let tail = read_one(file, tail_start..size)?;
        let end = size - FOOTER_SIZE as u64;
        let length = metadata_length(file, &tail)?;
        if length > end.min(MAX_METADATA_BYTES) {
            return Err(damaged(format!(
                "its footer claims a length of {length} bytes"
            )));
        }
        let start = end - length;
        let encoded = match start.checked_sub(tail_start) {
            Some(offset) => tail.slice(offset as usize..),
            None => [read_one(file, start..tail_start)?, tail.clone()]
                .concat()
                .into(),
        };
        let mut options = ParquetMetaDataOptions::new()
            .with_encoding_stats_policy(ParquetStatisticsPolicy::SkipAll);
        if !needs_statistics {
            options.set_column_stats_policy(ParquetStatisticsPolicy::SkipAll);
        }
        let metadata = guarded(|| {
            let encoded = &encoded[..length as usize];
            ParquetMetaDataReader::decode_metadata_with_options(encoded, Some(&options))
        })?;
        Ok(Self {
            metadata,
            tail,
            data_end: start,
        })
    }

    /// Where a column chunk lies.
    pub fn range_of(&self, chunk: &ColumnChunkMetaData) -> Result<Range<u64>> {
        if let Some(path) = chunk.file_path().filter(|path| !path.is_empty()) {
            return Err(BadFile(format!("only points to rows in another file, {path:?}")).into());
        }
        let start = first_byte(chunk);
        let length = chunk.compressed_size();
        if start < 0 || length < 0 || start as u64 + length as u64 > self.data_end {
            return Err(damaged(format!(
                "the column {} lies outside it",
                chunk.column_path()
            )));
        }
        Ok(start as u64..start as u64 + length as u64)
    }

    /// The row groups that have rows, and whose first byte lies in `bytes`.
    pub fn groups_in(&self, bytes: &Range<u64>) -> Result<Vec<&RowGroupMetaData>> {
        let mut groups = Vec::new();
        for group in self
            .metadata
            .row_groups()
            .iter()
            .filter(|group| group.num_rows() != 0)
        {
            let has_rows = |chunk: &ColumnChunkMetaData| chunk.num_values() >= group.num_rows();
            if group.num_rows() < 0 || !group.columns().iter().all(has_rows) {
                return Err(damaged(format!(
                    "a row group claims {} rows",
                    group.num_rows()
                )));
            }
            // Some range must get the group, even if its offset is wrong, to report that.
            let start = group.columns().iter().map(first_byte).min().unwrap_or(0);
            if bytes.contains(&(start as u64).min(self.data_end)) {
                groups.push(group);
            }
        }
        Ok(groups)
    }
}

/// Some writers give the offset 0 for a dictionary that they have not written.
fn first_byte(chunk: &ColumnChunkMetaData) -> i64 {
    match chunk.dictionary_page_offset() {
        Some(offset) if offset > 0 => offset,
        _ => chunk.data_page_offset(),
    }
}

fn metadata_length(file: &dyn RangeRead, tail: &[u8]) -> Result<u64> {
    let problem = match FooterTail::try_from(&tail[tail.len() - FOOTER_SIZE..]) {
        Ok(footer) if footer.is_encrypted_footer() => "is encrypted",
        Ok(footer) => return Ok(footer.metadata_length() as u64),
        Err(_) if read_one(file, 0..MAGIC.len() as u64)? == MAGIC => {
            "is cut short: it has no Parquet footer"
        }
        Err(_) => "is not a Parquet file",
    };
    Err(BadFile(problem.into()).into())
}

pub fn read_one(file: &dyn RangeRead, range: Range<u64>) -> Result<Bytes> {
    Ok(file.read(&[range])?.remove(0))
}
