//! Hands input to a map in batches, leaving out skipped records and adding sources.

use anyhow::ensure;

use crate::api::emitter::Emitter;
use crate::api::programs::{Map, Source};
use crate::error::{self, Result};
use crate::filter::{Filter, Verdict};
use crate::progress::NOWHERE;
use crate::record::datum::Datum;
use crate::record::text::Text;
use crate::record::{Batch, Record, RecordSlices, Span};
use crate::sink::Sink;

const BATCH_BYTES: usize = 64 << 10;
/// How much of each piece a sample looks at, where a piece cannot be cut small.
const SAMPLE_BYTES: usize = 256 << 10;

/// Ends the reading of a piece early, as a sample or a probe has seen all that it needs.
#[derive(Debug, thiserror::Error)]
#[error("enough input was read")]
pub struct Enough;

/// Reads an input of the format `Custom`, such as a database.
pub trait Reader {
    /// Names the pieces of the input, one for each map task.
    fn splits(&mut self) -> Result<Vec<String>>;

    /// Reads one piece. A second attempt must get the same records in the same order.
    fn read(&mut self, split: &str, feed: &mut Feed) -> Result<()>;
}

/// Takes the records of a custom [`Reader`]. Pass its errors on.
pub struct Feed<'a> {
    map: &'a mut dyn Map,
    pub(crate) sink: &'a mut Sink,
    filter: &'a mut Filter,
    /// The piece that is being read.
    url: String,
    /// The source and a tab, under `withSource`.
    prefix: Vec<u8>,
    /// The batch that is being gathered: its records' bytes, and where each lies in them.
    bytes: Vec<u8>,
    spans: Vec<Span>,
    /// How many records the map has been given.
    pub(crate) records: u64,
    /// For a sample: the bytes seen of this piece.
    sampled: Option<usize>,
    /// Under `--sample`: how many more records are read.
    records_left: Option<u64>,
    #[cfg(feature = "rows")]
    pub(crate) table: super::table::TableFeed,
}

impl<'a> Feed<'a> {
    pub(crate) fn new(map: &'a mut dyn Map, sink: &'a mut Sink, filter: &'a mut Filter) -> Self {
        Self {
            map,
            sink,
            filter,
            url: String::new(),
            prefix: Vec::new(),
            bytes: Vec::new(),
            spans: Vec::new(),
            records: 0,
            sampled: None,
            records_left: None,
            #[cfg(feature = "rows")]
            table: Default::default(),
        }
    }

    /// Adds a line with no ending. The map gets it cut into key and value.
    pub fn line(&mut self, line: impl Datum) -> Result<()> {
        line.with_bytes(|line| {
            // The line `()` is empty.
            let line = line.unwrap_or_default();
            ensure!(
                memchr::memchr(b'\n', line).is_none(),
                "the line {} holds a line break",
                error::quote(line)
            );
            self.push(Record::bare(line).slices(), self.next_number())
        })
    }

    /// Adds a binary key and value.
    pub fn pair(&mut self, key: impl Datum, value: impl Datum) -> Result<()> {
        key.with_bytes(|key| {
            let key = key.unwrap_or_default();
            value.with_bytes(|value| self.push(RecordSlices::pair(key, value), self.next_number()))
        })
    }

    /// A record that comes from no file has its number in place of an offset.
    fn next_number(&self) -> u64 {
        self.records + self.spans.len() as u64
    }

    /// From now on only the start of each piece is read.
    pub(crate) fn limit_to_samples(&mut self) {
        self.sampled = Some(0);
    }

    /// From now on only so many records are read, unless only the start of each piece is.
    pub(crate) fn limit_records(&mut self, count: u64) {
        if self.sampled.is_none() {
            self.records_left = Some(count);
        }
    }

    pub(crate) fn record_limit(&self) -> usize {
        self.sink.record_limit
    }

    /// The only CSV columns that the map needs, by name or number.
    pub(crate) fn columns(&self) -> Option<Vec<String>> {
        self.map.columns()
    }

    /// Whether each record is judged before the map gets it.
    pub(crate) fn is_filtering(&self) -> bool {
        self.filter.is_active()
    }

    /// Maps the columns that the map asked for, which `row` holds.
    #[inline]
    pub(crate) fn row(&mut self, row: &[u8], columns: &[&[u8]], offset: u64) -> Result<()> {
        self.records += 1;
        self.sink.progress.set_position(offset);
        self.map
            .map_columns(columns, &mut Emitter::over(self.sink, row, offset))?;
        self.after_map(row.len())
    }

    pub(crate) fn forget_position(&self) {
        self.sink.progress.set_position(NOWHERE);
    }

    /// Starts a piece.
    pub(crate) fn begin(&mut self, source: Source, with_source: bool) -> Result<()> {
        source.url.clone_into(&mut self.url);
        #[cfg(feature = "rows")]
        self.table.begin_file(source.url);
        if with_source {
            self.prefix = format!("{}\t", source.url).into();
        }
        self.restart_sample();
        self.map.begin_file(source, &mut Emitter::new(self.sink))?;
        self.sink.progress.set_position(source.start);
        Ok(())
    }

    fn restart_sample(&mut self) {
        if let Some(seen) = &mut self.sampled {
            *seen = 0;
        }
    }

    /// Whether input can go to the map as it is, with no look at each record.
    pub(crate) fn is_plain(&self) -> bool {
        self.prefix.is_empty() && !self.filter.is_active() && self.records_left.is_none()
    }

    /// Adds whole lines, which begin at `offset` in their file.
    pub(crate) fn text(&mut self, text: &[u8], offset: u64) -> Result<()> {
        if !self.is_plain() {
            for line in Text(text).lines() {
                let within_text = line.as_ptr().addr() - text.as_ptr().addr();
                self.push(Record::bare(line).slices(), offset + within_text as u64)?;
            }
            return Ok(());
        }
        let lacks_ending = text.last().is_some_and(|last| *last != b'\n');
        self.records += bytecount::count(text, b'\n') as u64 + u64::from(lacks_ending);
        self.sink.progress.set_position(offset);
        self.map
            .map_text(Text(text), &mut Emitter::over(self.sink, text, offset))?;
        self.after_map(text.len())
    }

    pub(crate) fn batch(&mut self, batch: Batch) -> Result<()> {
        if self.is_plain() {
            return self.hand_over(batch);
        }
        for (record, offset) in batch.records() {
            self.push(record.slices(), offset)?;
        }
        Ok(())
    }

    /// Adds one record.
    #[inline]
    pub(crate) fn push(&mut self, record: RecordSlices, offset: u64) -> Result<()> {
        let Some(left) = self.records_left else {
            return self.gather(record, offset);
        };
        if left > 0 {
            self.gather(record, offset)?;
        }
        self.leave_records(left.saturating_sub(1))
    }

    /// Notes how many more records are read. With none, the reader stops before the next one.
    fn leave_records(&mut self, left: u64) -> Result<()> {
        self.records_left = Some(left);
        if left == 0 {
            return Err(Enough.into());
        }
        Ok(())
    }

    /// Copies one record into the batch that is being gathered, unless the filter leaves it out.
    #[inline]
    fn gather(&mut self, record: RecordSlices, offset: u64) -> Result<()> {
        if record.len() > self.record_limit() {
            self.sink.progress.set_position(offset);
            return Err(error::too_large(self.record_limit()));
        }
        let start = self.bytes.len();
        self.bytes.extend_from_slice(&self.prefix);
        record.copy_to(&mut self.bytes);
        if self.filter.is_active() {
            let without_source = Record {
                data: &self.bytes[start + self.prefix.len()..],
                key_len: record.key_len,
                shape: record.shape,
            };
            let verdict = self.filter.judge(without_source, &self.url, Some(offset));
            if verdict != Verdict::Keep {
                self.bytes.truncate(start);
                return if verdict == Verdict::Stop {
                    Err(Enough.into())
                } else {
                    Ok(())
                };
            }
        }
        self.spans.push(Span {
            start,
            end: self.bytes.len(),
            key_len: self.prefix.len() + record.key_len,
            shape: record.shape,
            offset,
        });
        if self.bytes.len() + self.spans.len() >= BATCH_BYTES {
            self.flush()
        } else {
            Ok(())
        }
    }

    /// Maps the records that [`Self::push`] has gathered.
    pub(super) fn flush(&mut self) -> Result<()> {
        let mut bytes = std::mem::take(&mut self.bytes);
        let mut spans = std::mem::take(&mut self.spans);
        self.hand_over(Batch {
            bytes: &bytes,
            spans: &spans,
        })?;
        bytes.clear();
        spans.clear();
        self.bytes = bytes;
        self.spans = spans;
        Ok(())
    }

    fn hand_over(&mut self, batch: Batch) -> Result<()> {
        self.records += batch.spans.len() as u64;
        self.map
            .map_batch(batch, &mut Emitter::over(self.sink, batch.bytes, 0))?;
        self.after_map(batch.bytes.len())
    }

    /// Follows each call of the map, which was given this many bytes.
    #[inline]
    fn after_map(&mut self, bytes: usize) -> Result<()> {
        self.sink.progress.tick();
        self.sink.check()?;
        if let Some(seen) = &mut self.sampled {
            *seen += bytes;
            if *seen > SAMPLE_BYTES {
                return Err(Enough.into());
            }
        }
        Ok(())
    }

    /// Maps what is left of a piece.
    pub(crate) fn end(&mut self) -> Result<()> {
        self.restart_sample();
        if let Err(error) = self.flush()
            && !error.is::<Enough>()
        {
            return Err(error);
        }
        self.map.end_file(&mut Emitter::new(self.sink))?;
        self.sink.flush_pending()
    }

    /// Whether a probe, or a run with `--sample`, has had all of its records.
    pub(crate) fn is_finished(&self) -> bool {
        self.filter.has_stopped() || self.records_left == Some(0)
    }

    pub(crate) fn finish(&mut self) -> Result<()> {
        self.map.finish(&mut Emitter::new(self.sink))?;
        self.sink.flush_pending()
    }
}

/// For the readers of formats that have a schema. They look at `self.table.wanted`.
#[cfg(feature = "rows")]
impl Feed<'_> {
    /// Answers `Wanted::Schema`.
    pub(crate) fn state_schema(&mut self, schema: arrow_schema::Schema) {
        self.table.schemas.push((self.url.clone(), schema));
    }

    /// Answers `Wanted::Rows`, with a batch in the input's file schema.
    pub(crate) fn rows(&mut self, rows: arrow_array::RecordBatch) -> Result<()> {
        // The limit is lifted while they are mapped, or their lines would count a second time.
        let Some(left) = self.records_left.take() else {
            return self.select_and_map(rows);
        };
        let count = left.min(rows.num_rows() as u64);
        let mapped = self.select_and_map(rows.slice(0, count as usize));
        let goes_on = self.leave_records(left - count);
        mapped.and(goes_on)
    }

    fn select_and_map(&mut self, mut rows: arrow_array::RecordBatch) -> Result<()> {
        let super::table::Wanted::Rows(input) = &self.table.wanted else {
            unreachable!("rows were not asked for")
        };
        let input = input.clone();
        if self.table.converts_rows {
            if self.is_filtering() {
                rows = self.filter.judge_rows(&rows, &self.url)?;
            }
            // A value that does not fit its type is one row's fault, so it is not permanent.
            let count = rows.num_rows();
            return self.map_rows(&input.select(rows, &self.table.folders)?, count);
        }
        let mut count = rows.num_rows();
        rows = input
            .select(rows, &self.table.folders)
            .map_err(error::permanent)?;
        if self.is_filtering() && self.table.keeps_batches && self.prefix.is_empty() {
            rows = self.filter.judge_rows(&rows, &self.url)?;
            count = rows.num_rows();
        } else if !self.is_plain() {
            // A program's bad records are sought among the lines that it gets.
            let mut text = Vec::new();
            mapreduce_rows::json::write_lines(&rows, &mut text)?;
            return self.text(&text, 0);
        }
        self.map_rows(&rows, count)
    }

    /// `count` is how many rows were read, before `where` dropped any.
    fn map_rows(&mut self, rows: &arrow_array::RecordBatch, count: usize) -> Result<()> {
        self.records += count as u64;
        self.sink.progress.tick();
        self.map.map_rows(rows, &mut Emitter::new(self.sink))?;
        if self.is_finished() {
            return Err(Enough.into());
        }
        self.sink.check()
    }

    /// Whether only the first records are read. A reader must then not fail on a later one.
    pub(crate) fn reads_only_first_records(&self) -> bool {
        self.records_left.is_some()
    }

    pub(crate) fn is_sampling(&self) -> bool {
        self.sampled.is_some()
    }
}
