//! Rows as a Parquet file.

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::schema::types::ColumnPath;
use std::io::Write;

use super::encoding::{Encoded, with_dictionaries};
use crate::error::Result;

/// A row group ends at this many rows or encoded bytes. It is held in memory until then.
const GROUP_ROWS: usize = 128 << 10;
const GROUP_BYTES: usize = 16 << 20;
const PAGE_ROWS: usize = 16 << 10;
const ZSTD_LEVEL: i32 = 1;
/// A file is full once it has this share of its limit. More would take a very small row group.
const FULL_SHARE: f64 = 0.9;

/// Who will read a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// The next stage reads it once and whole, so it has no compression and no statistics.
    NextStage,
    Users,
}

pub struct ParquetFile<W: Write + Send> {
    writer: ArrowWriter<W>,
    encodings: Vec<Encoded>,
    /// The last row group's bytes, over what the writer had estimated before it compressed them.
    shrinkage: f64,
}

impl<W: Write + Send> ParquetFile<W> {
    /// The file's first rows decide each column's encoding.
    pub fn new(
        file: W,
        schema: SchemaRef,
        first: &RecordBatch,
        audience: Audience,
    ) -> Result<Self> {
        // The writer takes values in steps of one of these two sizes, by whether an array has a
        // buffer of nulls. They are equal, since the bytes must not depend on that.
        let mut properties = WriterProperties::builder()
            .set_write_batch_size(PAGE_ROWS)
            .set_data_page_row_count_limit(PAGE_ROWS)
            .set_max_row_group_row_count(None);
        properties = match audience {
            Audience::NextStage => properties
                .set_statistics_enabled(EnabledStatistics::None)
                .set_offset_index_disabled(true),
            Audience::Users => properties
                .set_statistics_enabled(EnabledStatistics::Chunk)
                .set_compression(Compression::ZSTD(ZstdLevel::try_new(ZSTD_LEVEL)?)),
        };
        let mut encodings = Vec::new();
        for (field, column) in schema.fields().iter().zip(first.columns()) {
            // With no compression to follow, plain numbers are the quickest to write and to read.
            let encoded = if audience == Audience::NextStage && field.data_type().is_primitive() {
                Encoded::Plain
            } else {
                Encoded::best_for(column)
            };
            let path = ColumnPath::new(vec![field.name().clone()]);
            if encoded == Encoded::Deltas {
                properties =
                    properties.set_column_encoding(path.clone(), Encoding::DELTA_BINARY_PACKED);
            }
            properties =
                properties.set_column_dictionary_enabled(path, encoded == Encoded::Dictionary);
            encodings.push(encoded);
        }
        Ok(Self {
            writer: ArrowWriter::try_new(file, schema, Some(properties.build()))?,
            encodings,
            shrinkage: 1.0,
        })
    }

    /// Returns whether the file has reached `limit` bytes.
    pub fn write(&mut self, batch: &RecordBatch, limit: Option<u64>) -> Result<bool> {
        self.writer
            .write(&with_dictionaries(batch, &self.encodings)?)?;
        let limit = limit.map_or(f64::INFINITY, |bytes| bytes as f64);
        let written = self.writer.bytes_written();
        let estimate = self.writer.in_progress_size();
        if self.writer.in_progress_rows() >= GROUP_ROWS
            || estimate >= GROUP_BYTES
            || written as f64 + estimate as f64 * self.shrinkage >= limit
        {
            self.writer.flush()?;
            let group = self.writer.bytes_written() - written;
            self.shrinkage = group as f64 / estimate.max(1) as f64;
        }
        Ok(self.writer.bytes_written() as f64 >= limit * FULL_SHARE)
    }

    pub fn finish(self) -> Result<W> {
        Ok(self.writer.into_inner()?)
    }
}
