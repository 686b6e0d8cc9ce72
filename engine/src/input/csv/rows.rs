//! The rows of a piece of a CSV file.

use csv::{ByteRecord, ReaderBuilder};
use mapreduce_job::Input;
use mapreduce_protocol::Fault;

use super::source::{END_ROW, Source};
use crate::error::{self, Error, Result, bad_file};
use crate::input::lines::LineBlocks;
use crate::input::stream::Stream;

const PARSER_BUFFER_BYTES: usize = 32 << 10;
/// Old DOS programs end a file with this byte.
const DOS_END_OF_FILE: &[u8] = b"\x1a";

pub(super) struct Rows<'a> {
    reader: csv::Reader<Source<'a>>,
    /// The current row.
    pub row: ByteRecord,
    url: &'a str,
    skipped_lines: u32,
    /// Only a task that has all of a file can blame the file. Any other may have a bad cut.
    is_whole_file: bool,
}

impl<'a> Rows<'a> {
    pub fn new(
        input: &Input,
        stream: Stream<'a>,
        is_whole_file: bool,
        buffer: &'a mut Vec<u8>,
        limit: usize,
    ) -> Self {
        let url = stream.url;
        let skipped_lines = match input.skip_rows {
            Some(lines) if stream.owned.start == 0 => lines,
            _ => 0,
        };
        let delimiter = match &input.delimiter {
            Some(delimiter) => delimiter.as_bytes()[0],
            None => b',',
        };
        let blocks = LineBlocks::new(stream, buffer, limit);
        let reader = ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(delimiter)
            .buffer_capacity(PARSER_BUFFER_BYTES)
            .from_reader(Source::new(blocks, delimiter, skipped_lines, limit));
        Self {
            reader,
            row: ByteRecord::new(),
            url,
            skipped_lines,
            is_whole_file,
        }
    }

    /// Moves to the next row that holds anything. Spreadsheets write empty rows as bare delimiters.
    #[inline]
    pub fn advance(&mut self) -> Result<bool> {
        loop {
            let position = self.reader.position().clone();
            self.reader.get_mut().begin_row(position);
            if let Err(error) = self.reader.read_byte_record(&mut self.row) {
                return Err(self.explain(error));
            }
            let bytes = self.row.as_slice();
            if self.reader.get_ref().ended {
                if bytes.ends_with(END_ROW) {
                    return Err(self.bad("a quote is opened and never closed"));
                }
                if self.reader.is_done() || bytes == END_ROW.trim_ascii_start() {
                    return Ok(false);
                }
            }
            if !bytes.trim_ascii().is_empty() && bytes != DOS_END_OF_FILE {
                return Ok(true);
            }
        }
    }

    /// The current row's offset in the file.
    #[inline]
    pub fn offset(&self) -> u64 {
        self.reader.get_ref().row_offset()
    }

    /// A column of the current row.
    #[inline]
    pub fn text(&self, column: usize) -> Result<&str> {
        let bytes = &self.row[column];
        str::from_utf8(bytes).map_err(|_| {
            let cure = "save the file as CSV UTF-8, or convert it with iconv";
            self.bad(&format!("{} is not UTF-8; {cure}", error::quote(bytes)))
        })
    }

    /// Whether the current row is valid UTF-8.
    #[inline]
    pub fn is_text(&self) -> bool {
        let is_utf8 = |bytes: &[u8]| str::from_utf8(bytes).is_ok();
        self.row.as_slice().is_ascii() || self.row.iter().all(is_utf8)
    }

    /// Given that no row was found: whether the file has none, with no skipped line to blame.
    pub fn is_empty_file(&self) -> bool {
        self.is_whole_file && (self.skipped_lines == 0 || self.reader.get_ref().has_read_nothing())
    }

    /// An error at the current row.
    pub fn bad(&self, why: &str) -> Error {
        if !self.is_whole_file {
            return error::fault(Fault::BadCut, format!("{}: {why}", self.url));
        }
        let line = self.reader.get_ref().row_line() + u64::from(self.skipped_lines);
        bad_file(self.url, format!("line {line}: {why}"))
    }

    /// The cause of the parser's failure.
    #[cold]
    fn explain(&mut self, failure: csv::Error) -> Error {
        let Some(error) = self.reader.get_mut().error.take() else {
            return failure.into();
        };
        if !self.is_whole_file && error::classify(&error).fault == Fault::BadFile {
            return self.bad(&error.to_string());
        }
        error
    }
}
