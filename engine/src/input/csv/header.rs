//! The start of a CSV file, which shows its delimiter and its columns.

use mapreduce_job::Input;
use std::collections::BTreeSet;

use super::dialect::announced_delimiter;
use super::rows::Rows;
use crate::error::{Error, Result, bad_file};
use crate::input::signature::UTF8_BYTE_ORDER_MARK;

pub(super) struct Header {
    /// Each column's name. A column with none goes by its number.
    pub names: Vec<String>,
    /// How many columns there are up to the last one with a name. Those after it must be empty.
    pub used: usize,
    /// The header's values as the file has them. There are none under `header: false`.
    written: Vec<Vec<u8>>,
    /// A space follows each delimiter, as people type it. It is then no part of the values either.
    padded: bool,
}

impl Header {
    /// Reads from the start of a file up to its first row of data. An empty file has no header.
    pub fn read(rows: &mut Rows, input: &Input) -> Result<Option<Self>> {
        let lines_to_skip = input.skip_rows.unwrap_or(0);
        for _ in 0..lines_to_skip {
            if !rows.skip_line()? {
                break;
            }
        }
        settle_delimiter(rows, input)?;
        let has_header = input.header != Some(false);
        if !rows.advance()? {
            let has_skipped_header = has_header && lines_to_skip > 0 && !rows.has_read_nothing();
            if rows.is_whole_file() && !has_skipped_header {
                return Ok(None);
            }
            return Err(rows.bad("no header follows; is skipRows too large?"));
        }
        if has_header {
            return Self::named(rows).map(Some);
        }
        let columns = rows.cells().len();
        rows.step_back();
        Ok(Some(Self {
            names: (1..=columns).map(|number| number.to_string()).collect(),
            used: columns,
            written: Vec::new(),
            padded: false,
        }))
    }

    /// Takes the current row for the header.
    fn named(rows: &Rows) -> Result<Self> {
        let written: Vec<_> = rows
            .values()
            .map(|name| name.trim_ascii().to_vec())
            .collect();
        let mut seen = BTreeSet::new();
        let mut names = Vec::new();
        let mut used = 0;
        for (bytes, number) in written.iter().zip(1..) {
            // A name that is not UTF-8 does no harm while its column is unused.
            let name = String::from_utf8_lossy(bytes).trim().to_owned();
            if name.is_empty() {
                names.push(number.to_string());
                continue;
            }
            if !seen.insert(name.clone()) {
                let cure = "if this line is not the header, set skipRows or header: false";
                return Err(rows.bad(&format!("the header names {name:?} twice; {cure}")));
            }
            names.push(name);
            used = number;
        }
        let padded = names.len() > 1 && rows.values().skip(1).all(|name| name.starts_with(b" "));
        Ok(Self {
            names,
            used,
            written,
            padded,
        })
    }

    /// The column of this name.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| known == name)
    }

    /// The column that has this number, counted from 1.
    pub fn find_by_number(&self, number: &str) -> Option<usize> {
        let column = number.parse::<usize>().ok()?.checked_sub(1)?;
        Some(column).filter(|column| *column < self.used)
    }

    /// Fails if the name of a column is not UTF-8.
    pub fn check_name(&self, column: usize, rows: &Rows) -> Result<()> {
        match self.written.get(column) {
            Some(name) if str::from_utf8(name).is_err() => Err(rows.not_utf8(name)),
            _ => Ok(()),
        }
    }

    /// Whether a name is a number, as one in a row of data often is.
    pub fn has_number(&self) -> bool {
        self.written.iter().any(|name| {
            let is_number = str::from_utf8(name).is_ok_and(|name| name.parse::<f64>().is_ok());
            is_number && name.iter().any(u8::is_ascii_digit)
        })
    }

    /// The error for a job that asks for columns by number, and does not say what the first row is.
    pub fn may_be_data(&self, url: &str) -> Error {
        let why = format!(
            "begins with the row {:?}, and the job asks for columns by number; \
             set header: false if that row is data, or header: true if it names the columns",
            self.names.join(",")
        );
        bad_file(url, why)
    }

    /// Checks and trims the current row. False if it repeats the header, as joined files do.
    #[inline]
    pub fn admit(&self, rows: &mut Rows) -> Result<bool> {
        if rows.cells().len() != self.names.len() {
            return Err(self.ragged(rows));
        }
        for column in self.used..self.names.len() {
            if !rows.value(column).is_empty() {
                let number = column + 1;
                return Err(rows.bad(&format!(
                    "column {number} has data but no name in the header; \
                     if lines stand above the header, set skipRows"
                )));
            }
        }
        if self.padded {
            rows.tokenizer.trim_cells();
        }
        Ok(!self.is_repeated(rows))
    }

    /// In a file of one column, a value may well equal the column's name.
    #[inline]
    fn is_repeated(&self, rows: &Rows) -> bool {
        let is_name = |(value, name): (&[u8], &Vec<u8>)| {
            let value = value.strip_prefix(UTF8_BYTE_ORDER_MARK).unwrap_or(value);
            value.trim_ascii() == name
        };
        self.used > 1 && !self.written.is_empty() && rows.values().zip(&self.written).all(is_name)
    }

    #[cold]
    fn ragged(&self, rows: &Rows) -> Error {
        if self
            .names
            .first()
            .is_some_and(|name| name.starts_with("{\""))
        {
            return rows.bad("the rows look like JSON; read them with format: Json");
        }
        let found = rows.cells().len();
        let columns = self.names.len();
        let model = if self.written.is_empty() {
            "the first row"
        } else {
            "the header"
        };
        let mut why = format!(
            "the row has {found} columns and {model} {columns}; \
             if lines stand above {model}, set skipRows or comment"
        );
        if self.names.iter().any(|name| name.contains([';', '\t'])) {
            why += "; if another character parts the columns, set delimiter";
        }
        if let Some(cure) = rows.quoting_cure() {
            why = format!("{why}; {cure}");
        }
        rows.bad(&why)
    }
}

/// Takes the delimiter from a `sep=` line, or from the first row if the job names none.
fn settle_delimiter(rows: &mut Rows, input: &Input) -> Result<()> {
    let dialect = rows.tokenizer.dialect.clone();
    let Some(text) = rows.peek()? else {
        return Ok(());
    };
    if let Some(announced) = announced_delimiter(text) {
        if input.delimiter.is_some() && announced != dialect.delimiter {
            return Err(rows.bad("this sep= line names another delimiter than the job does"));
        }
        rows.tokenizer.dialect.delimiter = announced;
        rows.skip_line()?;
    } else if input.delimiter.is_none() {
        match dialect.possible_delimiters(text)[..] {
            [] => {}
            [only] => rows.tokenizer.dialect.delimiter = only,
            [first, second, ..] => {
                let [first, second] = [first, second].map(|byte| char::from(byte).to_string());
                let cure = format!("set delimiter: {first:?} or delimiter: {second:?}");
                return Err(rows.bad(&format!("the first row has no comma; {cure}")));
            }
        }
    }
    Ok(())
}
