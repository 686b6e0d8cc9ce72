//! Cuts whole lines of CSV text into cells, without copying those that need no unescaping.
//!
//! A row ends with LF, CRLF or CR. A quote has a meaning only at the start of a cell.

use memchr::{memchr, memchr2, memchr3};
use std::ops::Range;
use wide::u8x16;

use super::dialect::Dialect;
use crate::record::words::matching_bits;

/// The bytes that are scanned in one step.
const WINDOW: usize = 64;

/// Where a cell's value lies in a [`Tokenizer`]'s bytes.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    start: u32,
    end: u32,
}

impl Cell {
    #[inline(always)]
    fn new(range: Range<usize>) -> Self {
        Self {
            start: range.start as u32,
            end: range.end as u32,
        }
    }
}

/// Why text gives no row.
pub(super) enum Flaw {
    /// The text ends inside quotes. More of it may close them.
    OpenQuote,
    /// A quote at this position ends a value of several lines, but stands inside a later cell.
    SwallowedRows(usize),
    /// A value goes on after its closing quote, in a way that shows another dialect.
    TextAfterQuote,
    /// A quoted value has several lines, each of which would be a whole row without quoting.
    RowsInQuotes,
}

pub(super) struct Tokenizer {
    pub dialect: Dialect,
    /// The text, then a window of padding, and then the values that had to be unescaped.
    bytes: Vec<u8>,
    text_length: usize,
    /// The cells of the latest row.
    pub cells: Vec<Cell>,
}

impl Tokenizer {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            bytes: Vec::new(),
            text_length: 0,
            cells: Vec::new(),
        }
    }

    /// Whole lines, each with its ending.
    #[inline(always)]
    pub fn text(&self) -> &[u8] {
        &self.bytes[..self.text_length]
    }

    #[inline(always)]
    pub fn value(&self, cell: Cell) -> &[u8] {
        &self.bytes[cell.start as usize..cell.end as usize]
    }

    /// Forgets the first `length` bytes of the text.
    pub fn drop_front(&mut self, length: usize) {
        self.bytes.drain(..length);
        self.text_length -= length;
    }

    /// Adds whole lines to the text.
    pub fn append(&mut self, lines: &[u8]) {
        self.bytes.truncate(self.text_length);
        self.bytes.extend_from_slice(lines);
        if !matches!(lines.last(), Some(b'\n' | b'\r')) {
            self.bytes.push(b'\n');
        }
        self.text_length = self.bytes.len();
        self.bytes.extend_from_slice(&[0; WINDOW]);
    }

    /// Takes the white space around each of the latest row's values away.
    pub fn trim_cells(&mut self) {
        for cell in &mut self.cells {
            let value = &self.bytes[cell.start as usize..cell.end as usize];
            let trimmed = value.trim_ascii_start();
            cell.start += (value.len() - trimmed.len()) as u32;
            cell.end = cell.start + trimmed.trim_ascii_end().len() as u32;
        }
    }

    /// Finds the cells of the row that begins at `start`, and returns where its line ending is.
    #[inline]
    pub fn read_row(&mut self, start: usize) -> Result<usize, Flaw> {
        self.cells.clear();
        let delimiter = self.dialect.delimiter;
        let quote = self.dialect.quote;
        let mut edges = Edges::new(&self.bytes, start, delimiter);
        let mut has_quotes = false;
        let mut at = start;
        loop {
            let end;
            if Some(self.bytes[at]) == quote {
                has_quotes = true;
                end = self.read_quoted(at)?;
                edges.skip_to(&self.bytes, end + 1);
            } else {
                end = edges.next(&self.bytes);
                self.cells.push(Cell::new(at..end));
            }
            if self.bytes[end] != delimiter {
                if has_quotes && self.dialect.may_be_unquoted() && self.is_several_rows(start..end)
                {
                    return Err(Flaw::RowsInQuotes);
                }
                return Ok(end);
            }
            at = end + 1;
        }
    }

    /// Adds the cell whose opening quote is at `open`, and returns where it ends.
    #[inline]
    fn read_quoted(&mut self, open: usize) -> Result<usize, Flaw> {
        let quote = self.bytes[open];
        let close = self.find_quote_or_escape(quote, open + 1)?;
        if self.bytes[close] == quote && self.is_edge(self.bytes[close + 1]) {
            self.cells.push(Cell::new(open + 1..close));
            return Ok(close + 1);
        }
        self.read_escaped(open)
    }

    /// As [`Self::read_quoted`], for a value that differs from its text.
    fn read_escaped(&mut self, open: usize) -> Result<usize, Flaw> {
        let quote = self.bytes[open];
        let value_start = self.bytes.len();
        let mut from = open + 1;
        let close = loop {
            let at = self.find_quote_or_escape(quote, from)?;
            self.bytes.extend_from_within(from..at);
            let found = self.bytes[at];
            let next = self.bytes[at + 1];
            if next == quote || next == found {
                self.bytes.push(next);
                from = at + 2;
            } else if found == quote {
                break at;
            } else {
                // An escape before any other character stands for itself.
                self.bytes.push(found);
                from = at + 1;
            }
        };
        let rest = &self.text()[close + 1..];
        let length = memchr3(self.dialect.delimiter, b'\n', b'\r', rest);
        let end = close + 1 + length.expect("the text ends with a line ending");
        if end > close + 1 {
            self.check_text_after_quote(open, close, end)?;
            self.bytes.extend_from_within(close + 1..end);
        }
        self.cells.push(Cell::new(value_start..self.bytes.len()));
        Ok(end)
    }

    /// Such text joins the value, unless it shows that the file is being misread.
    fn check_text_after_quote(&self, open: usize, close: usize, end: usize) -> Result<(), Flaw> {
        if memchr(b'\n', &self.bytes[open..close]).is_some() {
            return Err(Flaw::SwallowedRows(close));
        }
        let is_padding = self.bytes[close + 1..end].trim_ascii().is_empty();
        let is_unquoted = self.dialect.may_be_unquoted() && !is_padding;
        if is_unquoted || self.dialect.hints_at_escape(&self.bytes[open..end]) {
            return Err(Flaw::TextAfterQuote);
        }
        Ok(())
    }

    #[inline(always)]
    fn find_quote_or_escape(&self, quote: u8, from: usize) -> Result<usize, Flaw> {
        let escape = self.dialect.escape.unwrap_or(quote);
        match memchr2(quote, escape, &self.text()[from..]) {
            Some(distance) => Ok(from + distance),
            None => Err(Flaw::OpenQuote),
        }
    }

    #[inline(always)]
    fn is_edge(&self, byte: u8) -> bool {
        byte == self.dialect.delimiter || byte == b'\n' || byte == b'\r'
    }

    /// Whether the latest row has several lines, each with as many delimiters as a whole row.
    fn is_several_rows(&self, row: Range<usize>) -> bool {
        let row = &self.bytes[row];
        let delimiters = self.cells.len() - 1;
        if delimiters == 0 || memchr2(b'\n', b'\r', row).is_none() {
            return false;
        }
        row.split(|byte| b"\r\n".contains(byte))
            .filter(|line| !line.is_empty())
            .all(|line| bytecount::count(line, self.dialect.delimiter) == delimiters)
    }
}

/// The positions of delimiters and line endings, found a window at a time.
struct Edges {
    delimiter: u8,
    window_start: usize,
    /// One bit for each edge in the window that is not yet taken.
    bits: u64,
}

impl Edges {
    #[inline(always)]
    fn new(bytes: &[u8], from: usize, delimiter: u8) -> Self {
        let window = bytes[from..]
            .first_chunk()
            .expect("padding follows the text");
        let bits = matching_bits(window, |lane| {
            lane.simd_eq(u8x16::splat(delimiter))
                | lane.simd_eq(u8x16::splat(b'\n'))
                | lane.simd_eq(u8x16::splat(b'\r'))
        });
        Self {
            delimiter,
            window_start: from,
            bits,
        }
    }

    /// There is always one, as the text ends with a line ending.
    #[inline(always)]
    fn next(&mut self, bytes: &[u8]) -> usize {
        while self.bits == 0 {
            *self = Self::new(bytes, self.window_start + WINDOW, self.delimiter);
        }
        let position = self.window_start + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        position
    }

    #[inline(always)]
    fn skip_to(&mut self, bytes: &[u8], position: usize) {
        let distance = position - self.window_start;
        if distance < WINDOW {
            self.bits &= u64::MAX << distance;
        } else {
            *self = Self::new(bytes, position, self.delimiter);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use mapreduce_job::Input;

    /// None if the text is refused.
    fn rows_of(text: &[u8]) -> Option<Vec<Vec<Vec<u8>>>> {
        let mut tokenizer = Tokenizer::new(Dialect::of(&Input::default()));
        tokenizer.append(text);
        let mut rows = Vec::new();
        let mut at = 0;
        while at < tokenizer.text().len() {
            if !b"\r\n".contains(&tokenizer.text()[at]) {
                at = tokenizer.read_row(at).ok()?;
                let cells = tokenizer.cells.iter();
                rows.push(cells.map(|cell| tokenizer.value(*cell).to_vec()).collect());
            }
            at += 1;
        }
        Some(rows)
    }

    #[test]
    fn it_agrees_with_the_csv_crate() {
        let long = "x".repeat(61);
        let pieces = ["a", " ", ",", ",", "\"", "\"\"", "\",", "\n", "\r", &long];
        let mut rng = fastrand::Rng::with_seed(1);
        let mut compared = 0;
        for _ in 0..20_000 {
            let length = rng.usize(1..30);
            let text: String = (0..length).map(|_| rng.choice(pieces).unwrap()).collect();
            let Some(rows) = rows_of(text.as_bytes()) else {
                continue;
            };
            let mut builder = csv::ReaderBuilder::new();
            builder.has_headers(false).flexible(true);
            let mut expected = Vec::<Vec<_>>::new();
            for row in builder.from_reader(text.as_bytes()).byte_records() {
                expected.push(row.unwrap().iter().map(<[u8]>::to_vec).collect());
            }
            assert_eq!(rows, expected, "{text:?}");
            compared += 1;
        }
        assert!(compared > 5000);
    }
}
