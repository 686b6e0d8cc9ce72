//! The kinds of function. Closures serve for most; a struct serves where there is state to finish.

use anyhow::{Context, bail};

use crate::api::emitter::Emitter;
use crate::api::values::Values;
use crate::error::{Result, quote};
use crate::record::text::Text;
use crate::record::{Batch, Record};

/// The piece of input that a map reads next.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// The file's URL, or a custom reader's split.
    pub url: &'a str,
    /// Where the piece begins in the file.
    pub start: u64,
    /// Its bytes.
    pub length: u64,
}

/// Turns input records into keys and values. Each task has one of its own.
pub trait Map {
    /// Maps one record.
    fn map(&mut self, record: Record, out: &mut Emitter) -> Result<()>;

    /// Maps many lines.
    ///
    /// Override it only to be faster, because any input may also come through [`Self::map`].
    fn map_text(&mut self, text: Text, out: &mut Emitter) -> Result<()> {
        let bare = out.lacks_separator(text);
        for line in text.lines() {
            let record = out.enter_line(line, bare);
            self.map(record, out)?;
        }
        Ok(())
    }

    /// Maps many records. It is here so that the loop is compiled together with [`Self::map`].
    fn map_batch(&mut self, batch: Batch, out: &mut Emitter) -> Result<()> {
        for (record, offset) in batch.records() {
            let record = out.enter_record(record, offset);
            self.map(record, out)?;
        }
        Ok(())
    }

    /// Maps a batch of rows. By default each row goes to [`Self::map_text`] as a line of JSON.
    ///
    /// Rows come this way from `Parquet`, from an earlier step that works on rows, and from an
    /// input with `columns`, `where` or `types`. Where a batch ends is of no meaning.
    #[cfg(feature = "rows")]
    fn map_rows(&mut self, rows: &arrow_array::RecordBatch, out: &mut Emitter) -> Result<()> {
        let mut text = Vec::new();
        mapreduce_rows::json::write_lines(rows, &mut text)?;
        out.over_made_text(&text, |out| self.map_text(Text(&text), out))
    }

    /// Called before each file's records.
    fn begin_file(&mut self, _source: Source, _out: &mut Emitter) -> Result<()> {
        Ok(())
    }

    /// Called after each file's records.
    fn end_file(&mut self, _out: &mut Emitter) -> Result<()> {
        Ok(())
    }

    /// Called after the task's last record.
    fn finish(&mut self, _out: &mut Emitter) -> Result<()> {
        Ok(())
    }

    /// Whether what it emits for a record depends on that record alone. If so, the number of map
    /// tasks may suit the machine. A closure that captures nothing counts as stateless.
    fn is_stateless(&self) -> bool {
        false
    }

    /// The only columns of `Csv` input that this map looks at, at most eight, by name or by number
    /// from 1. Rows may then come through [`Self::map_columns`], and need not become JSON.
    fn columns(&self) -> Option<Vec<String>> {
        None
    }

    /// Maps a row's [`Self::columns`], in that order.
    fn map_columns(&mut self, _columns: &[&[u8]], _out: &mut Emitter) -> Result<()> {
        bail!("a map that names its columns must implement map_columns")
    }
}

impl<F: FnMut(Record, &mut Emitter) -> Result<()>> Map for F {
    #[inline]
    fn map(&mut self, record: Record, out: &mut Emitter) -> Result<()> {
        self(record, out)
    }

    fn is_stateless(&self) -> bool {
        size_of::<F>() == 0
    }
}

/// Gets each key's values, keys in order. It may also serve as a step's `combine`.
pub trait Reduce {
    /// Reduces one group. Values that it leaves unread are dropped.
    fn reduce(&mut self, key: &[u8], values: &mut Values, out: &mut Emitter) -> Result<()>;

    /// Reduces all groups. It is here so that the loop is compiled together with [`Self::reduce`].
    fn reduce_all(&mut self, values: &mut Values, out: &mut Emitter) -> Result<()> {
        let mut key = Vec::new();
        while !out.has_failed() && values.next_group(&mut key) {
            self.reduce(&key, values, out)
                .with_context(|| format!("at the key {}", quote(&key)))?;
        }
        Ok(())
    }

    /// Called after the task's last group.
    fn finish(&mut self, _out: &mut Emitter) -> Result<()> {
        Ok(())
    }

    /// Whether running it on each map's output first leaves the result the same.
    /// If so, the engine uses it as the step's combiner.
    fn combines(&self) -> bool {
        false
    }

    /// Whether it must see the whole step, so that there can be only one part.
    fn needs_single_part(&self) -> bool {
        false
    }

    /// Whether it treats each record alone, so that `Range` may spread one key over several parts.
    fn is_ungrouped(&self) -> bool {
        false
    }
}

impl<F: FnMut(&[u8], &mut Values, &mut Emitter) -> Result<()>> Reduce for F {
    #[inline]
    fn reduce(&mut self, key: &[u8], values: &mut Values, out: &mut Emitter) -> Result<()> {
        self(key, values, out)
    }
}

/// A reducer that keeps one small state for each key. The map then aggregates in a hash table, and
/// only states are sorted and shuffled.
///
/// States are merged in input order. Where one ends and the next begins depends on memory, so
/// merging must be associative.
pub trait Fold: Clone + 'static {
    /// What is known of a key; the default stands for no values.
    type State: Default;

    /// Whether a saved state is also a valid value. If so, the fold can be another reducer's
    /// `combine`.
    const SAVES_VALUES: bool;

    /// Whether merging is associative to the last bit, as a sum of floats is not. If so, the number
    /// of map tasks may suit the machine.
    const IS_EXACT: bool = false;

    /// Adds a value.
    fn add(&self, state: &mut Self::State, value: &[u8]) -> Result<()>;

    /// Adds a value that was emitted as an integer.
    fn add_int(&self, state: &mut Self::State, value: i64) -> Result<()> {
        self.add(state, itoa::Buffer::new().format(value).as_bytes())
    }

    /// Appends the state, with nothing lost.
    fn save(&self, state: &Self::State, out: &mut Vec<u8>);

    /// Adds a saved state.
    fn merge(&self, state: &mut Self::State, saved: &[u8]) -> Result<()> {
        self.add(state, saved)
    }

    /// Emits a key's result.
    fn finish(&self, key: &[u8], state: Self::State, out: &mut Emitter) -> Result<()>;

    /// A key as an error shows it.
    #[doc(hidden)]
    fn quote_key(&self, key: &[u8]) -> String {
        quote(key)
    }

    /// The bytes that a state holds on the heap, which count against the memory limit.
    fn heap_bytes(&self, _state: &Self::State) -> usize {
        0
    }
}
