//! Where a function puts its records.

use anyhow::anyhow;
use serde::Serialize;

use crate::error::{Result, quote};
use crate::record::datum::Datum;
use crate::record::text::Text;
use crate::record::{Record, RecordSlices, Shape};
use crate::sink::Sink;

/// Takes a function's output. If writing fails, the attempt ends soon after the function returns.
pub struct Emitter<'a> {
    sink: &'a mut Sink,
    /// The input in hand. A key inside it can be loaded in one go, whatever its length.
    block: &'a [u8],
    /// Where `block` begins in its file.
    offset: u64,
}

impl<'a> Emitter<'a> {
    pub(crate) fn new(sink: &'a mut Sink) -> Self {
        Self::over(sink, &[], 0)
    }

    /// An emitter for the map of `block`, which begins at `offset` in its file.
    pub(crate) fn over(sink: &'a mut Sink, block: &'a [u8], offset: u64) -> Self {
        Self {
            sink,
            block,
            offset,
        }
    }

    /// Emits a key and a value.
    #[inline(always)]
    pub fn emit(&mut self, key: impl Datum, value: impl Datum) {
        // For every type but `Sortable` the compiler drops this test.
        if key.is_tab_separated() && self.sink.cutter.has_fields_without_tabs() {
            return self.sink.fail(anyhow!(
                "a Sortable key has tabs between its fields, so key.separator must be a tab"
            ));
        }
        key.with_bytes(
            #[inline(always)]
            |key| {
                // The key `()` is empty.
                let key = key.unwrap_or_default();
                match value.as_int() {
                    Some(number) if self.sink.folds_any_key => {
                        self.sink.fold_int(key, self.block, number)
                    }
                    Some(_) => self.pair_out_of_line(key, value),
                    None => self.pair(key, value),
                }
            },
        );
    }

    /// Keeps the loop around a counting map small.
    #[inline(never)]
    fn pair_out_of_line(&mut self, key: &[u8], value: impl Datum) {
        self.pair(key, value);
    }

    #[inline(always)]
    fn pair(&mut self, key: &[u8], value: impl Datum) {
        match value.as_int() {
            _ if self.sink.cutter.lacks_fields(key) => {
                value.with_bytes(|value| self.recut(key, value))
            }
            Some(number) if self.sink.folds() => self.sink.fold_int(key, self.block, number),
            _ => {
                value.with_bytes(|value| self.sink.push(RecordSlices::pair(key, value), self.block))
            }
        }
    }

    /// Emits a line with no ending, cut into key and value as a command's line would be.
    #[inline]
    pub fn line(&mut self, line: impl Datum) {
        line.with_bytes(|line| {
            let line = line.unwrap_or_default();
            if memchr::memchr(b'\n', line).is_some() {
                let error = anyhow!("the line {} holds a line break", quote(line));
                self.sink.fail(error);
            } else {
                let record = self.sink.cutter.cut(line);
                self.sink.push(record.slices(), self.block);
            }
        });
    }

    /// Emits a record as it is.
    #[inline(always)]
    pub fn record(&mut self, record: Record) {
        if record.shape == Shape::PAIR && self.sink.cutter.lacks_fields(record.key()) {
            return self.recut(record.key(), Some(record.value()));
        }
        self.sink.push(record.slices(), self.block);
    }

    /// Emits a key that has fewer fields than `key.fields`. It takes the others from the value,
    /// as it would if both were one line.
    #[inline(never)]
    fn recut(&mut self, key: &[u8], value: Option<&[u8]>) {
        let joined = match value {
            Some(value) => [key, value].join(self.sink.cutter.separator()),
            None => key.to_vec(),
        };
        let record = self.sink.cutter.cut(&joined);
        let value = (record.shape != Shape::BARE).then(|| record.value());
        self.sink.push(RecordSlices::pair(record.key(), value), &[]);
    }

    /// Emits a row as a line of JSON. It must be a struct or a map, whose members are the columns.
    pub fn row(&mut self, row: &impl Serialize) {
        match serde_json::to_vec(row) {
            Ok(text) if text.starts_with(b"{") => self.line(text.as_slice()),
            Ok(text) => {
                let error = anyhow!("a row must be a struct or a map, not {}", quote(&text));
                self.sink.fail(error);
            }
            Err(error) => self.sink.fail(error.into()),
        }
    }

    /// Emits a batch of rows.
    #[cfg(feature = "rows")]
    pub fn rows(&mut self, rows: &arrow_array::RecordBatch) {
        if let Err(error) = self.write_rows(rows) {
            self.sink.fail(error);
        }
    }

    /// A part takes rows as they are. For any other target each becomes a line of JSON.
    #[cfg(feature = "rows")]
    pub(crate) fn write_rows(&mut self, rows: &arrow_array::RecordBatch) -> Result<()> {
        self.sink.progress.tick();
        if let crate::sink::Target::Part(part) = &mut self.sink.target
            && part.takes_rows()
        {
            self.sink.emitted += rows.num_rows() as u64;
            return part.push_rows(rows);
        }
        let mut text = Vec::new();
        mapreduce_rows::json::write_lines(rows, &mut text)?;
        self.whole_lines(&text);
        self.check()
    }

    /// Where the record that is being mapped begins in its file, if that is known.
    #[cfg(feature = "rows")]
    pub(crate) fn position(&self) -> Option<u64> {
        Some(self.sink.progress.position()).filter(|at| *at != crate::progress::NOWHERE)
    }

    /// Maps text that lies in no file, and so has no offsets.
    #[cfg(feature = "rows")]
    pub(crate) fn over_made_text(
        &mut self,
        text: &[u8],
        map: impl FnOnce(&mut Emitter) -> Result<()>,
    ) -> Result<()> {
        let mapped = map(&mut Emitter::over(self.sink, text, 0)).and_then(|()| self.check());
        self.sink.progress.set_position(crate::progress::NOWHERE);
        mapped
    }

    /// Adds to the counter `name`, by convention `group.name`.
    /// Only the attempt that wins is counted.
    pub fn count(&mut self, name: &str, amount: i64) {
        self.sink.count(name, amount);
    }

    /// Shows a message on the status page, and tells the task timeout that the task is alive.
    pub fn status(&mut self, message: &str) {
        self.sink.progress.set_status(message);
    }

    /// Emits each line of a command's output.
    pub(crate) fn whole_lines(&mut self, text: &[u8]) {
        for line in Text(text).lines() {
            let record = self.sink.cutter.cut(line);
            self.sink.push(record.slices(), text);
        }
    }

    /// Hands over the first error in writing since the last call.
    pub(crate) fn check(&mut self) -> Result<()> {
        self.sink.check()
    }

    /// Whether writing has failed, so that a long loop may stop.
    #[doc(hidden)]
    #[inline]
    pub fn has_failed(&self) -> bool {
        self.sink.has_failed()
    }

    /// Whether an integer value reaches a [`Fold`](crate::Fold) without becoming text.
    #[doc(hidden)]
    #[inline]
    pub fn folds(&self) -> bool {
        self.sink.folds()
    }

    /// Tells the task timeout that the task is alive.
    #[doc(hidden)]
    #[inline]
    pub fn tick(&self) {
        self.sink.progress.tick();
    }

    /// Emits one stored record that stands for so many of the program's.
    #[doc(hidden)]
    pub fn bundle(&mut self, bytes: &[u8], records: u64) {
        let before = self.sink.emitted;
        self.emit(bytes, ());
        self.sink.emitted = before + records;
    }

    /// One search of a whole block is much cheaper than one of each line.
    pub(crate) fn lacks_separator(&self, text: Text) -> bool {
        self.sink.cutter.find(text.bytes()).is_none()
    }

    /// Notes that a line of the block is being mapped, and cuts it into key and value.
    /// A `bare` line is known to have no separator.
    #[doc(hidden)]
    #[inline]
    pub fn enter_line<'r>(&mut self, line: &'r [u8], bare: bool) -> Record<'r> {
        let within_block = line.as_ptr().addr() - self.block.as_ptr().addr();
        let position = self.offset + within_block as u64;
        self.sink.progress.set_position(position);
        if bare {
            Record::bare(line)
        } else {
            self.sink.cutter.cut(line)
        }
    }

    /// Cuts a line that was made from the one that is being mapped.
    #[doc(hidden)]
    #[inline]
    pub fn cut_line<'r>(&self, line: &'r [u8]) -> Record<'r> {
        self.sink.cutter.cut(line)
    }

    /// Notes that a record is being mapped. Text is cut anew, by this step's settings.
    #[doc(hidden)]
    #[inline(always)]
    pub fn enter_record<'r>(&mut self, record: Record<'r>, offset: u64) -> Record<'r> {
        self.sink.progress.set_position(offset);
        if record.shape.is_text() {
            self.sink.cutter.cut(record.data)
        } else {
            record
        }
    }
}
