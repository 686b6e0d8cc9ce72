//! The map that runs each record through a chain of Python's maps and filters, in one loop.

use anyhow::Result;
use arrow_array::{RecordBatch, UInt64Array};
use arrow_select::take::take_record_batch;
use mapreduce::embedding::{Emitting, MapInput};
use mapreduce::{Batch, Emitter, InputFormat, Map, Record, Source, Text};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyInt, PyTuple};

use super::calls::{Call, Calls, Kind, RECORD};
use super::writer::Writer;
use crate::attempt::{report_counters, tick};
use crate::objects::pack::{Use, pack};
use crate::objects::unpack::{self, Unpacker};
use crate::packed::json;
use crate::packed::record::Stored;
use crate::packed::value::Value;
use crate::rows::cells::Members;

type Object<'py> = Bound<'py, PyAny>;

pub struct RecordMap {
    calls: Calls,
    input: MapInput,
    writer: Writer,
    unpacker: Unpacker,
    /// The row in hand.
    packed: Vec<u8>,
    /// That row, after the functions have had it.
    repacked: Vec<u8>,
}

/// Runs a record through `calls`, and hands over what comes out at their end.
fn run<'py>(
    calls: &[Call],
    record: &Object<'py>,
    take: &mut impl FnMut(&Object<'py>) -> Result<()>,
) -> Result<()> {
    let subject = (RECORD, record);
    let Some((call, later)) = calls.split_first() else {
        return take(record);
    };
    let returned = call.call(subject, None)?;
    if call.kind == Kind::Restore {
        return run(later, &returned, take);
    }
    if call.kind == Kind::Filter {
        if call.checked(returned.is_truthy(), subject)? {
            return run(later, record, take);
        }
        return Ok(());
    }
    if !later.is_empty() {
        return call.each_record(returned, subject, |made| {
            // A record that a later function drops is a sign of life too.
            tick();
            run(later, made, take)
        });
    }
    call.each_record(
        returned,
        subject,
        #[inline(always)]
        |made| take(made).map_err(|cause| call.blame(made, subject, cause)),
    )
}

fn only_filter(calls: &[Call]) -> bool {
    calls.iter().all(|call| call.kind == Kind::Filter)
}

impl RecordMap {
    pub fn new(calls: Calls, input: MapInput, emitting: Emitting) -> Self {
        Self {
            calls,
            input,
            writer: Writer::new(emitting),
            unpacker: Unpacker::default(),
            packed: Vec::new(),
            repacked: Vec::new(),
        }
    }

    #[inline]
    fn map_object(&mut self, record: &Object, out: &mut Emitter) -> Result<()> {
        let calls = self.calls.load(record.py())?;
        run(calls, record, &mut |made| self.writer.write(made, out))
    }

    #[inline]
    fn map_record(&mut self, py: Python, record: Record, out: &mut Emitter) -> Result<()> {
        use InputFormat::{Csv, Fixed, Json, Parquet, Range, WholeFile};
        let MapInput::Records {
            format,
            with_source,
        } = self.input
        else {
            return self.map_stored(py, record.key(), out);
        };
        let bytes = |bytes| PyBytes::new(py, bytes).into_any();
        let pair = |key, value| PyTuple::new(py, [key, value]).map(Bound::into_any);
        let object = match (format, with_source) {
            (Json | Csv, false) => return self.map_json(py, &record.line(), out),
            (Json | Csv | Parquet, true) => {
                let line = record.line();
                let tab = memchr::memchr(b'\t', &line).expect("a tab follows the source");
                let row = self.parse_json(py, &line[tab + 1..])?;
                pair(unpack::line(py, &line[..tab])?, row)?
            }
            (Range, false) => {
                let number: u64 = str::from_utf8(&record.line())?.parse()?;
                PyInt::new(py, number).into_any()
            }
            (WholeFile, _) => pair(unpack::line(py, record.key())?, bytes(record.value()))?,
            (Fixed, _) => pair(bytes(record.key()), bytes(record.value()))?,
            _ => unpack::line(py, &record.line())?,
        };
        self.map_object(&object, out)
    }

    fn map_stored(&mut self, py: Python, stored: &[u8], out: &mut Emitter) -> Result<()> {
        match Stored::read(stored)? {
            Stored::Json(text) => self.map_json(py, text, out),
            Stored::Rows(rows) => self.map_arrow(py, &rows, out),
            Stored::Value(value) => {
                let object = self.unpacker.unpack(py, value)?;
                self.map_object(&object, out)
            }
        }
    }

    fn parse_json<'py>(&mut self, py: Python<'py>, text: &[u8]) -> Result<Object<'py>> {
        self.packed.clear();
        json::pack(text, &mut self.packed)?;
        Ok(self.unpacker.unpack(py, Value::read(&self.packed))?)
    }

    /// A row that comes out as it went in keeps its text.
    fn map_json(&mut self, py: Python, text: &[u8], out: &mut Emitter) -> Result<()> {
        let row = self.parse_json(py, text)?;
        let calls = self.calls.load(py)?;
        run(calls, &row, &mut |made| {
            if made.is(&row)
                && self.writer.takes_rows()
                && is_unchanged(calls, made, &self.packed, &mut self.repacked)?
            {
                self.writer.write_json(text, out);
                return Ok(());
            }
            self.writer.write(made, out)
        })
    }

    /// A batch in which no row is changed stays in Arrow's format, and so keeps its exact types.
    pub fn map_arrow(&mut self, py: Python, rows: &RecordBatch, out: &mut Emitter) -> Result<()> {
        let calls = self.calls.load(py)?;
        let mut stays_in_arrow = self.writer.takes_batches();
        if stays_in_arrow && calls.is_empty() {
            return self.writer.write_rows(rows, out);
        }
        let members = Members::of(rows)?;
        let mut unchanged = Vec::new();
        for row in 0..rows.num_rows() {
            out.tick();
            self.packed.clear();
            members.pack(row, &mut self.packed)?;
            let object = self.unpacker.unpack(py, Value::read(&self.packed))?;
            run(calls, &object, &mut |made| {
                if stays_in_arrow
                    && made.is(&object)
                    && is_unchanged(calls, made, &self.packed, &mut self.repacked)?
                {
                    unchanged.push(row as u64);
                    return Ok(());
                }
                stays_in_arrow = false;
                for earlier in unchanged.drain(..) {
                    self.repacked.clear();
                    members.pack(earlier as usize, &mut self.repacked)?;
                    self.writer.write_packed(&self.repacked, out)?;
                }
                self.writer.write(made, out)
            })?;
        }
        // A map that has given nothing says nothing of its result's columns.
        if stays_in_arrow && (only_filter(calls) || !unchanged.is_empty()) {
            let kept = take_record_batch(rows, &UInt64Array::from(unchanged))?;
            self.writer.write_rows(&kept, out)?;
        }
        Ok(())
    }
}

/// Whether a row that was made from `packed` still equals it. A filter must not change its row.
fn is_unchanged(calls: &[Call], row: &Object, packed: &[u8], room: &mut Vec<u8>) -> Result<bool> {
    if only_filter(calls) {
        return Ok(true);
    }
    room.clear();
    pack(row, Use::Exact, room)?;
    Ok(room == packed)
}

/// Runs Python, and then passes on what it has counted.
pub fn in_python(
    out: &mut Emitter,
    work: impl FnOnce(Python, &mut Emitter) -> Result<()>,
) -> Result<()> {
    Python::attach(|py| work(py, out))?;
    report_counters(out);
    Ok(())
}

impl Map for RecordMap {
    fn map(&mut self, record: Record, out: &mut Emitter) -> Result<()> {
        in_python(out, |py, out| self.map_record(py, record, out))
    }

    fn map_text(&mut self, text: Text, out: &mut Emitter) -> Result<()> {
        in_python(out, |py, out| {
            for line in text.lines() {
                let record = out.enter_line(line, true);
                self.map_record(py, record, out)?;
            }
            Ok(())
        })
    }

    fn map_batch(&mut self, batch: Batch, out: &mut Emitter) -> Result<()> {
        in_python(out, |py, out| {
            for (record, offset) in batch.records() {
                let record = out.enter_record(record, offset);
                self.map_record(py, record, out)?;
            }
            Ok(())
        })
    }

    fn map_rows(&mut self, rows: &RecordBatch, out: &mut Emitter) -> Result<()> {
        in_python(out, |py, out| self.map_arrow(py, rows, out))
    }

    /// The package's rule is that a result must not depend on earlier calls.
    fn is_stateless(&self) -> bool {
        true
    }

    /// A class that cannot be made fails here, so that no record is blamed for it.
    fn begin_file(&mut self, _: Source, out: &mut Emitter) -> Result<()> {
        in_python(out, |py, _| self.calls.load(py).map(drop))
    }
}
