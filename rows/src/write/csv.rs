//! Rows as CSV. A null is an empty cell, and an empty text is `""`.
//!
//! Readers drop blank lines, so in a file of one column a null is `""` too.

use arrow_array::RecordBatch;
use arrow_schema::Schema;

use super::cells::{Cells, bytes_of};
use crate::error::Result;

/// Appends the line that names the columns.
pub fn write_header(schema: &Schema, out: &mut Vec<u8>) {
    for (position, field) in schema.fields().iter().enumerate() {
        if position > 0 {
            out.push(b',');
        }
        // In a header with no comma, a reader would take one of these for the delimiter.
        if schema.fields().len() == 1 && field.name().contains([';', '\t', '|']) {
            write_quoted(field.name().as_bytes(), out);
        } else {
            write_cell(field.name().as_bytes(), out);
        }
    }
    out.push(b'\n');
}

/// Appends a line for each row.
pub fn write_rows(batch: &RecordBatch, out: &mut Vec<u8>) -> Result<()> {
    let mut columns = Vec::new();
    for (field, array) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        let cells = Cells::new(field, array)?;
        columns.push((may_need_quotes(&cells), cells));
    }
    if let [(_, only)] = &columns[..] {
        write_only_column(only, batch.num_rows(), out);
        return Ok(());
    }
    let mut cell = Vec::new();
    for row in 0..batch.num_rows() {
        for (position, (may_need_quotes, cells)) in columns.iter().enumerate() {
            if position > 0 {
                out.push(b',');
            }
            if cells.is_null(row) {
                continue;
            }
            if *may_need_quotes {
                cell.clear();
                cells.write_bare(row, &mut cell);
                write_cell(&cell, out);
            } else {
                cells.write_bare(row, out);
            }
        }
        out.push(b'\n');
    }
    Ok(())
}

fn write_only_column(cells: &Cells, rows: usize, out: &mut Vec<u8>) {
    let mut cell = Vec::new();
    for row in 0..rows {
        cell.clear();
        if !cells.is_null(row) {
            cells.write_bare(row, &mut cell);
        }
        let is_blank = cell.iter().all(|byte| *byte <= b' ');
        if is_blank {
            write_quoted(&cell, out);
        } else {
            write_cell(&cell, out);
        }
        out.push(b'\n');
    }
}

fn may_need_quotes(cells: &Cells) -> bool {
    match cells.texts() {
        Some(texts) => {
            has_punctuation(bytes_of(texts)) || texts.offsets().lengths().any(|length| length == 0)
        }
        None => cells.is_free_form(),
    }
}

/// It has no early exit, so that the compiler can test many bytes at once.
fn has_punctuation(text: &[u8]) -> bool {
    let is_special = |byte| (byte == b',') | (byte == b'"') | (byte == b'\n') | (byte == b'\r');
    text.iter()
        .fold(false, |found, byte| found | is_special(*byte))
}

/// Appends a text, in quotes if it needs them.
pub fn write_cell(text: &[u8], out: &mut Vec<u8>) {
    if !text.is_empty() && !has_punctuation(text) {
        return out.extend_from_slice(text);
    }
    write_quoted(text, out);
}

fn write_quoted(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    let mut start = 0;
    for quote in memchr::memchr_iter(b'"', text) {
        // The next piece starts with the same quote, which doubles it.
        out.extend_from_slice(&text[start..=quote]);
        start = quote;
    }
    out.extend_from_slice(&text[start..]);
    out.push(b'"');
}
