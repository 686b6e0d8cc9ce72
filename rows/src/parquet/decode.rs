//! Fetches and decodes the needed columns of row groups.

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::{Fields, Schema};
use bytes::Bytes;
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use parquet::arrow::{FieldLevels, ProjectionMask, parquet_to_arrow_field_levels};
use parquet::file::metadata::RowGroupMetaData;
use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};
use std::{ops::Range, sync::Arc, thread};

use super::chunk::{Chunk, Refill};
use super::damage::{damaged, guarded};
use super::fetch::fetch;
use super::footer::{Footer, read_one};
use super::pages::FetchedGroup;
use crate::error::Result;
use crate::flow::{BATCH_BYTES, BATCH_ROWS, RangeRead, RowSink};

/// Small row groups are fetched together, up to this size.
const FETCH_BYTES: u64 = 4 << 20;
/// About this much of a row group is held at a time. A larger one is read through windows.
const HELD_BYTES: u64 = 16 << 20;
/// The smallest window on a column chunk.
const MIN_WINDOW_BYTES: u64 = 256 << 10;
/// How many rows a sample takes from the start of a row group.
const SAMPLE_ROWS: usize = 512;

/// A row group, and where its needed chunks lie.
struct Group<'a> {
    metadata: &'a RowGroupMetaData,
    ranges: Vec<Range<u64>>,
}

impl Group<'_> {
    fn size(&self) -> u64 {
        self.ranges
            .iter()
            .map(|range| range.end - range.start)
            .sum()
    }

    fn rows(&self) -> usize {
        self.metadata.num_rows() as usize
    }
}

/// What a decoding thread sends to the one that can read the file.
enum Message {
    Fetch(Range<u64>, Sender<Bytes>),
    Rows(RecordBatch),
}

pub struct Decoder<'a> {
    footer: &'a Footer,
    leaves: Vec<usize>,
    levels: FieldLevels,
    is_sampling: bool,
}

impl<'a> Decoder<'a> {
    /// `leaves` are the numbers of the needed leaf columns of `fields`.
    pub fn new(
        footer: &'a Footer,
        fields: &Fields,
        leaves: Vec<usize>,
        is_sampling: bool,
    ) -> Result<Self> {
        let schema = footer.metadata.file_metadata().schema_descr();
        let levels = guarded(|| {
            let mask = ProjectionMask::leaves(schema, leaves.iter().copied());
            parquet_to_arrow_field_levels(schema, mask, Some(fields))
        })?;
        Ok(Self {
            footer,
            leaves,
            levels,
            is_sampling,
        })
    }

    pub fn read(
        &self,
        file: &dyn RangeRead,
        groups: &[&RowGroupMetaData],
        out: &mut RowSink,
    ) -> Result<()> {
        let held_bytes = if self.is_sampling {
            MIN_WINDOW_BYTES
        } else {
            HELD_BYTES
        };
        let mut waiting = Vec::new();
        let mut waiting_bytes = 0;
        for metadata in groups {
            let range_of = |leaf: &usize| self.footer.range_of(metadata.column(*leaf));
            let ranges = self.leaves.iter().map(range_of).collect::<Result<_>>()?;
            let group = Group { metadata, ranges };
            let is_large = group.size() > held_bytes;
            if is_large || waiting_bytes + group.size() > FETCH_BYTES {
                self.read_whole(file, &waiting, out)?;
                waiting.clear();
                waiting_bytes = 0;
            }
            if is_large {
                self.read_through_windows(file, &group, held_bytes, out)?;
            } else {
                waiting_bytes += group.size();
                waiting.push(group);
            }
        }
        self.read_whole(file, &waiting, out)
    }

    fn read_whole(&self, file: &dyn RangeRead, groups: &[Group], out: &mut RowSink) -> Result<()> {
        let ranges: Vec<_> = groups
            .iter()
            .flat_map(|group| group.ranges.clone())
            .collect();
        let mut fetched = fetch(file, &self.footer.tail, &ranges)?.into_iter();
        for group in groups {
            let chunks = fetched.by_ref().take(self.leaves.len()).collect();
            self.decode(group, chunks, None, out)?;
        }
        Ok(())
    }

    /// The library asks for bytes in the midst of decoding, through a reader that must be `Send`
    /// and own its source. So it runs on another thread, and this one serves it.
    fn read_through_windows(
        &self,
        file: &dyn RangeRead,
        group: &Group,
        held_bytes: u64,
        out: &mut RowSink,
    ) -> Result<()> {
        let windows_per_chunk = group.size().div_ceil(held_bytes);
        let first_window = |range: &Range<u64>| {
            let length = MIN_WINDOW_BYTES.max((range.end - range.start) / windows_per_chunk);
            range.start..range.end.min(range.start + length)
        };
        let windows: Vec<_> = group.ranges.iter().map(first_window).collect();
        let chunks = fetch(file, &self.footer.tail, &windows)?;
        let (sender, messages) = sync_channel(1);
        thread::scope(|scope| {
            let decoding = scope.spawn(move || {
                let refill = refill_through(sender.clone());
                let mut send = |rows| {
                    sender
                        .send(Message::Rows(rows))
                        .map_err(|_| anyhow::anyhow!("nobody listens"))
                };
                self.decode(group, chunks, Some(refill), &mut send)
            });
            serve(messages, file, out)?;
            decoding.join().expect("panics are caught")
        })
    }

    fn decode(
        &self,
        group: &Group,
        fetched: Vec<Bytes>,
        refill: Option<Refill>,
        out: &mut RowSink,
    ) -> Result<()> {
        let mut batch_rows = self.batch_rows(group);
        let mut wanted = group.rows();
        if self.is_sampling {
            wanted = wanted.min(SAMPLE_ROWS);
            batch_rows = batch_rows.min(wanted);
        }
        if self.leaves.is_empty() {
            return give_counts(wanted, out);
        }
        let mut batches = guarded(|| self.reader(group, fetched, refill, batch_rows))?;
        let mut rows = 0;
        while let Some(batch) = guarded(|| batches.next().transpose())? {
            rows += batch.num_rows();
            if rows > group.rows() {
                break;
            }
            out(batch)?;
            if self.is_sampling && rows >= wanted {
                return Ok(());
            }
        }
        if rows != group.rows() {
            return Err(damaged(format!(
                "a row group does not have its {} rows",
                group.rows()
            )));
        }
        Ok(())
    }

    fn reader(
        &self,
        group: &Group,
        fetched: Vec<Bytes>,
        refill: Option<Refill>,
        batch_rows: usize,
    ) -> parquet::errors::Result<ParquetRecordBatchReader> {
        let mut chunks = BTreeMap::new();
        for ((leaf, range), bytes) in self.leaves.iter().zip(&group.ranges).zip(fetched) {
            let chunk = Chunk::new(
                group.metadata.column(*leaf),
                range.clone(),
                bytes,
                refill.clone(),
            )?;
            chunks.insert(*leaf, Arc::new(chunk));
        }
        let pages = FetchedGroup {
            file: &self.footer.metadata,
            group: group.metadata,
            chunks,
        };
        ParquetRecordBatchReader::try_new_with_row_groups(&self.levels, &pages, batch_rows, None)
    }

    /// How many of the group's rows make a batch of about [`BATCH_BYTES`].
    fn batch_rows(&self, group: &Group) -> usize {
        /// What a value takes beside any text: about the mean of numbers and offsets.
        const VALUE_BYTES: f64 = 8.0;
        let size_of = |leaf: &usize| {
            let chunk = group.metadata.column(*leaf);
            let width = f64::from(chunk.column_descr().type_length()).max(VALUE_BYTES);
            let text = chunk.unencoded_byte_array_data_bytes().unwrap_or(0) as f64;
            (text + width * chunk.num_values() as f64).max(chunk.uncompressed_size() as f64)
        };
        let row_bytes = self.leaves.iter().map(size_of).sum::<f64>() / group.rows() as f64;
        ((BATCH_BYTES as f64 / row_bytes) as usize).clamp(1, BATCH_ROWS)
    }
}

fn refill_through(sender: SyncSender<Message>) -> Refill {
    Arc::new(move |range| {
        let (reply, answer) = channel();
        sender.send(Message::Fetch(range, reply)).ok()?;
        answer.recv().ok()
    })
}

/// Returning drops `messages`, which ends the decoding thread.
fn serve(messages: Receiver<Message>, file: &dyn RangeRead, out: &mut RowSink) -> Result<()> {
    for message in messages {
        match message {
            Message::Rows(rows) => out(rows)?,
            Message::Fetch(range, reply) => reply.send(read_one(file, range)?)?,
        }
    }
    Ok(())
}

/// Gives rows without columns.
fn give_counts(rows: usize, out: &mut RowSink) -> Result<()> {
    let schema = Arc::new(Schema::empty());
    for start in (0..rows).step_by(BATCH_ROWS) {
        let options = RecordBatchOptions::new().with_row_count(Some(BATCH_ROWS.min(rows - start)));
        out(RecordBatch::try_new_with_options(
            schema.clone(),
            Vec::new(),
            &options,
        )?)?;
    }
    Ok(())
}
