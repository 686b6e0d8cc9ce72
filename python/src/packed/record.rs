//! What one stored record holds, in a part that a Python program has written for later stages.

use anyhow::Result;
use arrow_array::RecordBatch;
use arrow_ipc::{reader::StreamReader, writer::StreamWriter};

use super::value::Value;

// No packed value begins with these.
const JSON: u8 = 0xf0;
const ROWS: u8 = 0xf1;

pub enum Stored<'a> {
    Value(Value<'a>),
    /// A row that has passed unchanged, as its input spelled it.
    Json(&'a [u8]),
    /// Many rows, with their Arrow types.
    Rows(RecordBatch),
}

impl<'a> Stored<'a> {
    #[inline]
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        Ok(match bytes {
            [JSON, json @ ..] => Self::Json(json),
            [ROWS, stream @ ..] => Self::Rows(read_rows(stream)?),
            _ => Self::Value(Value::read(bytes)),
        })
    }
}

pub fn write_json(json: &[u8], out: &mut Vec<u8>) {
    out.push(JSON);
    out.extend_from_slice(json);
}

pub fn write_rows(rows: &RecordBatch, out: &mut Vec<u8>) -> Result<()> {
    out.push(ROWS);
    let mut writer = StreamWriter::try_new(out, rows.schema_ref())?;
    writer.write(rows)?;
    Ok(writer.finish()?)
}

fn read_rows(stream: &[u8]) -> Result<RecordBatch> {
    let batch = StreamReader::try_new(stream, None)?.next();
    Ok(batch.expect("one batch was written")?)
}
