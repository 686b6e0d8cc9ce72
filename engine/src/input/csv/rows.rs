//! The rows of a piece of a CSV file.

use mapreduce_protocol::Fault;

use super::dialect::Dialect;
use super::tokenizer::{Cell, Flaw, Tokenizer};
use crate::error::{self, Error, Result, bad_file};
use crate::input::lines::LineBlocks;

/// Old DOS programs end a file with this byte.
const DOS_END_OF_FILE: &[u8] = b"\x1a";
const QUOTE_CURE: &str = r#"if quotes are plain text in this file, set quote: """#;
const ESCAPE_CURE: &str = r"if a backslash escapes a quote in this file, set escape: '\'";

pub(super) struct Rows<'a> {
    blocks: LineBlocks<'a>,
    /// It holds a block of the file, and the cells of the current row.
    pub tokenizer: Tokenizer,
    /// The block's offset in the file.
    block_offset: u64,
    /// How many of the piece's lines come before the block.
    lines_before: u64,
    is_block_utf8: bool,
    /// Where in the block the current row begins.
    start: usize,
    /// Where in the block the search for the next row begins.
    next: usize,
    limit: usize,
    /// Only a task that has all of a file can blame the file. Any other may have a bad cut.
    is_whole_file: bool,
    /// Set for a table, where a row of this many empty cells is a row of nulls.
    pub table_width: Option<usize>,
}

impl<'a> Rows<'a> {
    pub fn new(blocks: LineBlocks<'a>, dialect: Dialect, is_whole_file: bool) -> Self {
        Self {
            limit: blocks.limit,
            blocks,
            tokenizer: Tokenizer::new(dialect),
            block_offset: 0,
            lines_before: 0,
            is_block_utf8: true,
            start: 0,
            next: 0,
            is_whole_file,
            table_width: None,
        }
    }

    /// Moves to the next row that holds anything.
    #[inline]
    pub fn advance(&mut self) -> Result<bool> {
        while !self.advance_in_block()? {
            if !self.read_block()? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// As [`Self::advance`], but false at the block's end. Until then earlier cells stay valid.
    #[inline]
    pub fn advance_in_block(&mut self) -> Result<bool> {
        while self.find_row_in_block() {
            match self.tokenizer.read_row(self.start) {
                Ok(ending) => self.next = ending + 1,
                Err(Flaw::OpenQuote) => return Ok(false),
                Err(flaw) => return Err(self.explain(flaw)),
            }
            if !self.is_blank() || self.is_row_of_nulls() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Passes empty lines and comments.
    #[inline]
    fn find_row_in_block(&mut self) -> bool {
        loop {
            self.start = self.next;
            let rest = &self.tokenizer.text()[self.next..];
            match (rest.first(), &self.tokenizer.dialect.comment) {
                (None, _) => return false,
                (Some(b'\n' | b'\r'), _) => self.next += 1,
                (_, Some(comment)) if rest.starts_with(comment.as_bytes()) => self.pass_line(),
                _ => return true,
            }
        }
    }

    /// Spreadsheets write empty rows as bare delimiters.
    #[inline]
    fn is_blank(&self) -> bool {
        let is_blank = |value: &[u8]| value.trim_ascii().is_empty() || value == DOS_END_OF_FILE;
        self.values().all(is_blank)
    }

    /// Whether a blank row is one of a table's. With one column, only quotes set it apart.
    fn is_row_of_nulls(&self) -> bool {
        let width = self.cells().len();
        self.table_width == Some(width) && (width > 1 || self.raw().starts_with(b"\""))
    }

    /// The text from the next row to the block's end, if there is such a row.
    pub fn peek(&mut self) -> Result<Option<&[u8]>> {
        while !self.find_row_in_block() {
            if !self.read_block()? {
                return Ok(None);
            }
        }
        Ok(Some(&self.tokenizer.text()[self.next..]))
    }

    /// Makes the current row the next one again.
    pub fn step_back(&mut self) {
        self.next = self.start;
    }

    /// Drops the next line, whatever it holds. False if there is none.
    pub fn skip_line(&mut self) -> Result<bool> {
        if self.next == self.tokenizer.text().len() && !self.read_block()? {
            return Ok(false);
        }
        self.pass_line();
        self.start = self.next;
        Ok(true)
    }

    fn pass_line(&mut self) {
        let rest = &self.tokenizer.text()[self.next..];
        let length = memchr::memchr2(b'\n', b'\r', rest).expect("a block is whole lines");
        let is_crlf = rest[length..].starts_with(b"\r\n");
        self.next += length + 1 + usize::from(is_crlf);
    }

    /// Moves on to the next block, which takes over an unfinished row. False at the piece's end.
    pub fn read_block(&mut self) -> Result<bool> {
        self.lines_before += self.lines_in_block_before(self.next);
        self.block_offset += self.next as u64;
        self.tokenizer.drop_front(self.next);
        self.start = 0;
        self.next = 0;
        let unfinished = self.tokenizer.text().len();
        if unfinished > self.limit {
            let limit = self.limit;
            let why = format!("the row has more than {limit} bytes; is a quote left open?");
            return Err(self.bad(&why));
        }
        // An unfinished row is parsed again, so the text doubles to keep that work linear.
        while self.tokenizer.text().len() <= 2 * unfinished {
            match self.blocks.next() {
                Ok(Some((lines, offset))) => {
                    self.block_offset = offset - self.tokenizer.text().len() as u64;
                    self.tokenizer.append(lines);
                }
                Ok(None) => break,
                Err(error) => return Err(self.blame_cut(error)),
            }
        }
        let text = self.tokenizer.text();
        if unfinished > 0 && text.len() == unfinished {
            return Err(self.explain(Flaw::OpenQuote));
        }
        self.is_block_utf8 = text.is_ascii() || str::from_utf8(text).is_ok();
        Ok(!text.is_empty())
    }

    fn lines_in_block_before(&self, position: usize) -> u64 {
        bytecount::count(&self.tokenizer.text()[..position], self.blocks.ending) as u64
    }

    #[inline]
    pub fn cells(&self) -> &[Cell] {
        &self.tokenizer.cells
    }

    /// A column of the current row.
    #[inline]
    pub fn value(&self, column: usize) -> &[u8] {
        self.tokenizer.value(self.cells()[column])
    }

    #[inline]
    pub fn values(&self) -> impl Iterator<Item = &[u8]> {
        self.cells().iter().map(|cell| self.tokenizer.value(*cell))
    }

    /// The current row as the file has it.
    #[inline]
    pub fn raw(&self) -> &[u8] {
        &self.tokenizer.text()[self.start..self.next]
    }

    /// The current row's offset in the file.
    #[inline]
    pub fn offset(&self) -> u64 {
        self.block_offset + self.start as u64
    }

    /// A column of the current row, which must be UTF-8.
    #[inline]
    pub fn text(&self, column: usize) -> Result<&str> {
        let value = self.value(column);
        str::from_utf8(value).map_err(|_| self.not_utf8(value))
    }

    /// Fails unless these columns of the current row are UTF-8.
    #[inline]
    pub fn check_utf8(&self, columns: &[usize]) -> Result<()> {
        if !self.is_block_utf8 {
            for column in columns {
                self.text(*column)?;
            }
        }
        Ok(())
    }

    #[cold]
    pub fn not_utf8(&self, value: &[u8]) -> Error {
        let cure = "set the file's encoding, such as encoding: windows-1252";
        self.bad(&format!("{} is not UTF-8; {cure}", error::quote(value)))
    }

    pub fn is_whole_file(&self) -> bool {
        self.is_whole_file
    }

    pub fn has_read_nothing(&self) -> bool {
        self.blocks.stream.offset == 0
    }

    pub fn url(&self) -> &str {
        self.blocks.stream.url
    }

    /// Names a row of this block for a person. A piece from the middle cannot know its line.
    pub fn place(&self, offset: u64) -> String {
        if self.blocks.stream.owned.start > 0 {
            return format!("offset {offset}");
        }
        let within_block = self.lines_in_block_before((offset - self.block_offset) as usize);
        format!("line {}", self.lines_before + within_block + 1)
    }

    /// An error at the current row.
    #[cold]
    pub fn bad(&self, why: &str) -> Error {
        let why = format!("{}: {why}", self.place(self.offset()));
        self.blame_cut(bad_file(self.url(), why))
    }

    fn blame_cut(&self, error: Error) -> Error {
        if !self.is_whole_file && error::classify(&error).fault == Fault::BadFile {
            return error::fault(Fault::BadCut, error);
        }
        error
    }

    /// The setting that may help if the current row's quotes are being misread.
    pub fn quoting_cure(&self) -> Option<&'static str> {
        let dialect = &self.tokenizer.dialect;
        let rest = &self.tokenizer.text()[self.start..];
        let line = rest.split(|byte| *byte == b'\n').next()?;
        if dialect.hints_at_escape(line) {
            Some(ESCAPE_CURE)
        } else if line.contains(&dialect.quote?) {
            Some(QUOTE_CURE)
        } else {
            None
        }
    }

    #[cold]
    fn explain(&self, flaw: Flaw) -> Error {
        let what = match flaw {
            Flaw::OpenQuote => "a quote is opened and never closed".into(),
            Flaw::SwallowedRows(close) => format!(
                "a quote is left open until offset {}, where it swallows the rows between",
                self.block_offset + close as u64
            ),
            Flaw::TextAfterQuote => "a value goes on after its closing quote".into(),
            Flaw::RowsInQuotes => "a quoted value holds lines that look like rows; \
                                   if it is one value, set quote: '\"'"
                .into(),
        };
        let cure = self.quoting_cure().unwrap_or(QUOTE_CURE);
        self.bad(&format!("{what}; {cure}"))
    }
}
