//! Emits Python's records in the form that their readers need.

use anyhow::{Result, bail};
use arrow_array::RecordBatch;
use mapreduce::Emitter;
use mapreduce::embedding::{Audience, Emitting};
use mapreduce_rows::write::Rebatcher;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::objects::pack::{Use, pack, pair, small_int, utf8};
use crate::packed::value::{Container, Value};
use crate::packed::{key, record, text};

/// Rows are stored in bundles of about this size. It must not follow the memory, as the size of a
/// part decides how the next stage is cut.
const BUNDLE_BYTES: usize = 256 << 10;

pub struct Writer {
    audience: Audience,
    separator: Box<[u8]>,
    may_skip_records: bool,
    packed: Vec<u8>,
    key: Vec<u8>,
    value: Vec<u8>,
    has_stored_schema: bool,
}

impl Writer {
    pub fn new(emitting: Emitting) -> Self {
        Self {
            audience: emitting.audience,
            separator: emitting.separator.into_bytes().into(),
            may_skip_records: emitting.may_skip_records,
            packed: Vec::new(),
            key: Vec::new(),
            value: Vec::new(),
            has_stored_schema: false,
        }
    }

    /// Emits a record.
    #[inline(always)]
    pub fn write(&mut self, record: &Bound<PyAny>, out: &mut Emitter) -> Result<()> {
        out.tick();
        // A str with a number goes straight into the fold's table, with no copy on the way.
        if out.folds()
            && let Some([key, value]) = pair(record)
            && let Some(number) = small_int(&value)
            && let Some(key) = utf8(&key)
        {
            out.emit(key, number);
            return Ok(());
        }
        self.write_any(record, out)
    }

    #[inline(never)]
    fn write_any(&mut self, record: &Bound<PyAny>, out: &mut Emitter) -> Result<()> {
        match self.audience {
            Audience::Shuffle => self.shuffle(record, out),
            Audience::LaterStages => {
                self.packed.clear();
                pack(record, Use::Exact, &mut self.packed)?;
                out.emit(&self.packed, ());
                Ok(())
            }
            Audience::Text => {
                if let Some(line) = utf8(record) {
                    out.line(line);
                    return Ok(());
                }
                let mut packed = std::mem::take(&mut self.packed);
                packed.clear();
                pack(record, Use::Plain, &mut packed)?;
                self.write_text(Value::read(&packed), out)?;
                self.packed = packed;
                Ok(())
            }
        }
    }

    /// Emits a record that is packed already. It cannot go to a Python reducer.
    pub fn write_packed(&mut self, packed: &[u8], out: &mut Emitter) -> Result<()> {
        if self.audience == Audience::Text {
            return self.write_text(Value::read(packed), out);
        }
        out.emit(packed, ());
        Ok(())
    }

    /// Whether [`Self::write_json`] may be called.
    pub fn takes_rows(&self) -> bool {
        self.audience != Audience::Shuffle
    }

    /// Whether [`Self::write_rows`] may be called. A bundle could be skipped only as a whole.
    pub fn takes_batches(&self) -> bool {
        match self.audience {
            Audience::Text => true,
            Audience::LaterStages => !self.may_skip_records,
            Audience::Shuffle => false,
        }
    }

    /// Emits a row as its input has spelled it.
    pub fn write_json(&mut self, json: &[u8], out: &mut Emitter) {
        if self.audience == Audience::Text {
            return out.line(json);
        }
        self.packed.clear();
        record::write_json(json, &mut self.packed);
        out.emit(&self.packed, ());
    }

    /// Emits rows with the types that they have.
    pub fn write_rows(&mut self, rows: &RecordBatch, out: &mut Emitter) -> Result<()> {
        if self.audience == Audience::Text {
            out.rows(rows);
            return Ok(());
        }
        // A result with no rows keeps its columns.
        let must_store_schema = !std::mem::replace(&mut self.has_stored_schema, true);
        let mut store = |bundle: RecordBatch| {
            self.packed.clear();
            record::write_rows(&bundle, &mut self.packed)?;
            out.bundle(&self.packed, bundle.num_rows() as u64);
            Ok(())
        };
        if rows.num_rows() == 0 && must_store_schema {
            return store(rows.clone());
        }
        let mut bundles = Rebatcher::new(BUNDLE_BYTES);
        bundles.push(rows, &mut store)?;
        bundles.flush(&mut store)
    }

    fn write_text(&mut self, record: Value, out: &mut Emitter) -> Result<()> {
        self.key.clear();
        let Value::Tuple(mut items) = record.plain()? else {
            text::write_field(record, &self.separator, &mut self.key)?;
            out.line(&self.key);
            return Ok(());
        };
        let Some(key) = items.next() else {
            bail!(EMPTY_TUPLE)
        };
        text::write_field(key, &self.separator, &mut self.key)?;
        let mut values = items;
        match (values.next(), values.next()) {
            (None, _) => out.emit(&self.key, ()),
            (Some(Value::Int(number)), None) => out.emit(&self.key, number),
            _ => {
                self.value.clear();
                text::write_fields(items, &self.separator, &mut self.value)?;
                out.emit(&self.key, &self.value);
            }
        }
        Ok(())
    }

    fn shuffle(&mut self, record: &Bound<PyAny>, out: &mut Emitter) -> Result<()> {
        let Ok(tuple) = record.cast::<PyTuple>() else {
            return self.shuffle_line(record, out);
        };
        let mut items = tuple.iter_borrowed();
        let Some(key) = items.next() else {
            bail!(EMPTY_TUPLE)
        };
        let key = match utf8(&key) {
            Some(text) => text.as_bytes(),
            None => {
                self.packed.clear();
                pack(&key, Use::Key, &mut self.packed)?;
                self.key.clear();
                key::encode(Value::read(&self.packed), &mut self.key)?;
                &self.key
            }
        };
        self.value.clear();
        match items.len() {
            0 => Value::None.write(&mut self.value),
            1 => pack(&*tuple.get_borrowed_item(1)?, Use::Exact, &mut self.value)?,
            _ => Container::Tuple.write(&mut self.value, |value| {
                items.try_for_each(|item| pack(&item, Use::Exact, value))
            })?,
        }
        out.emit(key, &self.value);
        Ok(())
    }

    /// A line's key ends at its first tab, as a command's does.
    fn shuffle_line(&mut self, record: &Bound<PyAny>, out: &mut Emitter) -> Result<()> {
        if record.is_instance_of::<PyDict>() {
            bail!(
                "a dict has no key for reduce; \
                 use group_by before reduce, or give a tuple (key, value)"
            );
        }
        self.packed.clear();
        pack(record, Use::Plain, &mut self.packed)?;
        let (key, value) = match Value::read(&self.packed) {
            Value::Text(line) => {
                let (key, value) = cut_at_tab(line);
                (Value::Text(key), Value::Text(value))
            }
            Value::Bytes(line) => {
                let (key, value) = cut_at_tab(line);
                (Value::Bytes(key), Value::Bytes(value))
            }
            _ => bail!("a number has no key for reduce; give a tuple (key, value)"),
        };
        self.key.clear();
        key::encode(key, &mut self.key)?;
        self.value.clear();
        value.write(&mut self.value);
        out.emit(&self.key, &self.value);
        Ok(())
    }
}

const EMPTY_TUPLE: &str = "an empty tuple has no key; to give nothing, return None";

fn cut_at_tab(line: &[u8]) -> (&[u8], &[u8]) {
    match memchr::memchr(b'\t', line) {
        Some(tab) => (&line[..tab], &line[tab + 1..]),
        None => (line, &[]),
    }
}
