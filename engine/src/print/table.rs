//! Shows an output that holds rows. The columns that its folders give come last in each row.

use anyhow::Context;
use bytes::Bytes;
use mapreduce_job::table::Selection;
use mapreduce_job::{Location, OutputFormat};
use mapreduce_protocol::FileRange;
use mapreduce_rows::flow::RangeRead;
use mapreduce_rows::folders::{FolderValues, values_of};
use mapreduce_rows::parquet::{self, Extent};
use mapreduce_rows::write::{csv, json};
use mapreduce_storage::output::{ManifestFile, Table};
use mapreduce_storage::{Stores, input};
use serde::de::IgnoredAny;
use std::io::{self, BufWriter, Read, Write};
use std::ops::Range;
use std::sync::Arc;

use super::part::{find, print_part};
use crate::error::Result;

/// Writes the rows of `parts` as JSON lines. CSV stays CSV, with one header.
pub fn print_table(
    output: &Location,
    table: &Table,
    parts: &[ManifestFile],
    out: &mut dyn Write,
) -> Result<()> {
    let mut out = BufWriter::new(out);
    for (position, part) in parts.iter().enumerate() {
        let url = output.join(&part.name).to_string();
        let folders = values_of("", &format!("/{}", part.name));
        let mut rows = if table.format == OutputFormat::Csv {
            Rows::csv(&folders, position == 0, &mut out)
        } else {
            Rows::json(table, &folders, &mut out)?
        };
        if table.format == OutputFormat::Parquet {
            print_parquet(&StoredFile(find(&url, part.size)?), &mut rows)
                .with_context(|| url.clone())?;
        } else {
            print_part(&url, part.size, &mut rows)?;
        }
    }
    Ok(out.flush()?)
}

fn print_parquet(file: &StoredFile, out: &mut dyn Write) -> Result<()> {
    let schema = Arc::new(parquet::schema_of(file, None)?);
    let mut text = Vec::new();
    let mut print = |batch| {
        text.clear();
        json::write_lines(&batch, &mut text)?;
        Ok(out.write_all(&text)?)
    };
    let all = Selection::default();
    parquet::read(file, 0..file.size(), &schema, &all, Extent::All, &mut print)
}

struct StoredFile(FileRange);

impl RangeRead for StoredFile {
    fn size(&self) -> u64 {
        self.0.file.size
    }

    fn read(&self, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        let read = |range: &Range<u64>| {
            // A reader reads ahead up to what it takes for the file's end.
            let mut head = self.0.clone();
            head.end = range.end;
            head.file.size = range.end;
            let mut bytes = vec![0; (range.end - range.start) as usize];
            input::read(Stores::of_process(), &head, range.start, None)?.read_exact(&mut bytes)?;
            Ok(bytes.into())
        };
        ranges.iter().map(read).collect()
    }
}

/// Passes on the text of a part, with its folders' columns added to each row.
struct Rows<'a> {
    out: &'a mut dyn Write,
    is_csv: bool,
    /// The start of a row that has not ended yet.
    row: Vec<u8>,
    /// Whether that row is a header, and how it is to end, if it is shown.
    is_header: bool,
    header_ending: Option<Vec<u8>>,
    /// What takes the place of a row's line break, and in JSON of its last brace too.
    ending: Vec<u8>,
    is_in_quotes: bool,
}

impl<'a> Rows<'a> {
    fn csv(folders: &FolderValues, shows_header: bool, out: &'a mut dyn Write) -> Self {
        let mut names = Vec::new();
        let mut cells = Vec::new();
        for (column, value) in folders {
            names.push(b',');
            csv::write_cell(column.as_bytes(), &mut names);
            cells.push(b',');
            if let Some(value) = value {
                csv::write_cell(value.as_bytes(), &mut cells);
            }
        }
        names.push(b'\n');
        cells.push(b'\n');
        Self {
            is_csv: true,
            is_header: true,
            header_ending: Some(names).filter(|_| shows_header),
            ..Self::with_ending(cells, out)
        }
    }

    fn json(table: &Table, folders: &FolderValues, out: &'a mut dyn Write) -> Result<Self> {
        let mut ending = Vec::new();
        for (column, value) in folders {
            ending.push(b',');
            serde_json::to_writer(&mut ending, column)?;
            ending.push(b':');
            match value {
                Some(text) if is_literal(table, column, text) => ending.extend(text.bytes()),
                _ => serde_json::to_writer(&mut ending, value)?,
            }
        }
        ending.extend(b"}\n");
        Ok(Self::with_ending(ending, out))
    }

    fn with_ending(ending: Vec<u8>, out: &'a mut dyn Write) -> Self {
        Self {
            out,
            is_csv: false,
            row: Vec::new(),
            is_header: false,
            header_ending: None,
            ending,
            is_in_quotes: false,
        }
    }

    fn end_row(&mut self) -> io::Result<()> {
        self.row.pop();
        let mut ending = Some(self.ending.as_slice());
        if std::mem::take(&mut self.is_header) {
            ending = self.header_ending.as_deref();
        }
        if !self.is_csv {
            self.row.pop();
            if self.row == b"{" {
                ending = self.ending.strip_prefix(b",").or(ending);
            }
        }
        if let Some(ending) = ending {
            self.out.write_all(&self.row)?;
            self.out.write_all(ending)?;
        }
        self.row.clear();
        Ok(())
    }
}

impl Write for Rows<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let line_end = memchr::memchr(b'\n', bytes);
        let line = &bytes[..line_end.map_or(bytes.len(), |end| end + 1)];
        self.row.extend_from_slice(line);
        if self.is_csv {
            self.is_in_quotes ^= bytecount::count(line, b'"') % 2 == 1;
        }
        if line_end.is_some() && !self.is_in_quotes {
            self.end_row()?;
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Whether a folder's value is JSON as it stands, as that of a column of numbers is.
fn is_literal(table: &Table, column: &str, value: &str) -> bool {
    let type_name = table.column(column).map(|column| column.type_name.as_str());
    !matches!(type_name, Some("Text" | "Bytes"))
        && serde_json::from_str::<IgnoredAny>(value).is_ok()
}
