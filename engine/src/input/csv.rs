//! CSV rows as JSON objects.
//!
//! A large file is cut at line ends like any text. That is right unless a cut falls inside a quoted
//! field. The piece before such a cut ends with a quote open, and the master then plans whole files.

use csv::{ByteRecord, ReaderBuilder};
use mapreduce_job::Input;
use mapreduce_protocol::Fault;
use std::io::{self, Read};

use super::lines::LineBlocks;
use super::stream::{READ_BYTES, Stream};
use crate::error::bad_file;
use crate::{Error, Feed, Record, Result, error};

/// Follows the data. The parser takes the end of input for a closing quote, but then swallows this row.
const END: &[u8] = b"\n\0\x01\x02\x03\0";

const MOST_COLUMNS: usize = 8;

/// Follows quotes, since the parser lets a stray one pair up with another many rows later.
struct Quotes {
    delimiter: u8,
    /// Inside a quoted field: whether it has held a line break.
    open: Option<bool>,
}

impl Quotes {
    /// The quote that ends a field of several lines in the middle of a later field.
    fn find_stray(&mut self, lines: &[u8]) -> Option<usize> {
        let is_edge = |byte: Option<&u8>| {
            byte.is_none_or(|byte| [self.delimiter, b'\n', b'\r'].contains(byte))
        };
        let mut from = 0;
        while let Some(at) = memchr::memchr(b'"', &lines[from..]).map(|found| from + found) {
            let broken = self
                .open
                .map(|broken| broken || lines[from..at].contains(&b'\n'));
            from = at + 1;
            self.open = match broken {
                None => is_edge(lines[..at].last()).then_some(false),
                Some(_) if lines.get(from) == Some(&b'"') => {
                    from += 1;
                    broken
                }
                Some(true) if !is_edge(lines.get(from)) => return Some(at),
                Some(_) => None,
            };
        }
        // A block ends with a line.
        self.open = self.open.map(|_| true);
        None
    }
}

/// A piece's lines as one stream, with [`END`] after them.
struct Lines<'a> {
    blocks: LineBlocks<'a>,
    block: io::Cursor<Vec<u8>>,
    /// How many bytes were handed out before `block`.
    before: u64,
    /// Where the latest row begins.
    start: csv::Position,
    skip: u32,
    quotes: Quotes,
    /// The offset in the file of the first byte handed out.
    base: Option<u64>,
    /// Bytes since the last whole row, to bound an open quote's appetite.
    since_row: usize,
    limit: usize,
    ended: bool,
    error: Option<Error>,
}

impl Lines<'_> {
    /// The parser counts blank lines, and the LF of a CRLF, as part of the next row.
    fn move_start_past_line_ends(&mut self) {
        let Some(at) = self.start.byte().checked_sub(self.before) else {
            return;
        };
        for byte in self.block.get_ref()[at as usize..]
            .iter()
            .take_while(|byte| b"\r\n".contains(byte))
        {
            let (offset, line) = (
                self.start.byte() + 1,
                self.start.line() + u64::from(*byte == b'\n'),
            );
            self.start.set_byte(offset).set_line(line);
        }
    }

    fn refill(&mut self) -> Result<()> {
        if self.since_row > self.limit + READ_BYTES {
            return Err(bad_file(
                self.blocks.stream.url,
                format!(
                    "has a row of more than {} bytes; is a quote left open?",
                    self.limit
                ),
            ));
        }
        let (mut text, offset) = self.blocks.next()?.unwrap_or_else(|| {
            self.ended = true;
            (END, 0)
        });
        let end = offset + text.len() as u64;
        while self.skip > 0 && !text.is_empty() && !self.ended {
            let rest = &text[memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())..];
            text = rest
                .strip_prefix(b"\r\n")
                .unwrap_or(rest.get(1..).unwrap_or_default());
            self.skip -= 1;
        }
        if !text.is_empty() {
            self.base.get_or_insert(end - text.len() as u64);
        }
        if let Some(at) = self.quotes.find_stray(text) {
            let why = format!(
                "has a quote that is left open until offset {}, where it swallows the rows between",
                end - (text.len() - at) as u64
            );
            return Err(bad_file(self.blocks.stream.url, why));
        }
        self.before += self.block.position();
        self.block.set_position(0);
        text.clone_into(self.block.get_mut());
        self.move_start_past_line_ends();
        Ok(())
    }
}

impl Read for Lines<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.block.position() == self.block.get_ref().len() as u64 && !self.ended {
            if let Err(error) = self.refill() {
                self.error = Some(error);
                return Err(io::ErrorKind::Other.into());
            }
        }
        self.block
            .read(buffer)
            .inspect(|count| self.since_row += count)
    }
}

#[derive(Default)]
struct Header {
    names: Vec<String>,
    /// A space follows each delimiter, as people type it. It is then no part of the values either.
    padded: bool,
}

struct Rows<'a> {
    reader: csv::Reader<Lines<'a>>,
    row: ByteRecord,
    url: &'a str,
    skipped: u64,
    whole: bool,
}

impl<'a> Rows<'a> {
    fn new(
        input: &Input,
        stream: Stream<'a>,
        whole: bool,
        buffer: &'a mut Vec<u8>,
        limit: usize,
    ) -> Self {
        let (url, skip) = (
            stream.url,
            if stream.owned.start == 0 {
                input.skip_rows.unwrap_or(0)
            } else {
                0
            },
        );
        let delimiter = input
            .delimiter
            .as_ref()
            .map_or(b',', |delimiter| delimiter.as_bytes()[0]);
        let lines = Lines {
            quotes: Quotes {
                delimiter,
                open: None,
            },
            blocks: LineBlocks::new(stream, buffer, limit),
            block: io::Cursor::default(),
            before: 0,
            start: csv::Position::new(),
            skip,
            base: None,
            since_row: 0,
            limit,
            ended: false,
            error: None,
        };
        let reader = ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(delimiter)
            .buffer_capacity(32 << 10)
            .from_reader(lines);
        Self {
            reader,
            row: ByteRecord::new(),
            url,
            skipped: skip.into(),
            whole,
        }
    }

    fn bad(&self, why: &str) -> Error {
        let line = self.reader.get_ref().start.line() + self.skipped;
        if self.whole {
            bad_file(self.url, format!("line {line}: {why}"))
        } else {
            error::fault(Fault::BadCut, format!("{}: {why}", self.url))
        }
    }

    /// Moves to the next row that holds anything. Spreadsheets write empty rows as bare delimiters.
    fn advance(&mut self) -> Result<bool> {
        loop {
            self.reader.get_mut().start = self.reader.position().clone();
            self.reader.get_mut().move_start_past_line_ends();
            if let Err(failed) = self.reader.read_byte_record(&mut self.row) {
                let error = self
                    .reader
                    .get_mut()
                    .error
                    .take()
                    .unwrap_or_else(|| failed.into());
                let miscut = !self.whole
                    && error::known(&error).is_some_and(|known| known.fault == Fault::BadFile);
                return Err(if miscut {
                    self.bad(&error.to_string())
                } else {
                    error
                });
            }
            self.reader.get_mut().since_row = 0;
            let bytes = self.row.as_slice();
            if self.reader.get_ref().ended {
                if bytes.ends_with(END) {
                    return Err(self.bad("a quote is opened and never closed"));
                } else if self.reader.is_done() || bytes == &END[1..] {
                    return Ok(false);
                }
            }
            if !bytes.trim_ascii().is_empty() && bytes != b"\x1a" {
                return Ok(true);
            }
        }
    }

    fn text(&self, column: usize) -> Result<&str> {
        let cure = "is not UTF-8; save the file as CSV UTF-8, or convert it with iconv";
        str::from_utf8(&self.row[column])
            .map_err(|_| self.bad(&format!("{} {cure}", error::quote(&self.row[column]))))
    }

    /// The columns' names. An empty file has none.
    fn header(&mut self, input: &Input) -> Result<Header> {
        if !self.advance()? {
            let empty = self.whole
                && (self.skipped == 0 || self.reader.get_ref().blocks.stream.offset == 0);
            return if empty {
                Ok(Header::default())
            } else {
                Err(self.bad("no header follows; is skipRows too large?"))
            };
        }
        let names = (0..self.row.len())
            .map(|column| Ok(self.text(column)?.trim().to_owned()))
            .collect::<Result<Vec<_>>>()?;
        let mut seen = std::collections::BTreeSet::new();
        if names[0].starts_with("sep=") && self.row.as_slice().len() <= 5 {
            return Err(self.bad("this is a spreadsheet's sep= line; set skipRows: 1 and the delimiter that it names"));
        } else if let Some(twice) = names
            .iter()
            .find(|name| !name.is_empty() && !seen.insert(*name))
        {
            return Err(self.bad(&format!(
                "the header names {twice:?} twice; if this line is not the header, set skipRows"
            )));
        } else if let ([only], None) = (&names[..], &input.delimiter)
            && let Some(other) = only.chars().find(|c| ";\t|".contains(*c))
        {
            return Err(self.bad(&format!(
                "the header has no comma; set delimiter: {:?}",
                other.to_string()
            )));
        }
        Ok(Header {
            padded: names.len() > 1 && self.row.iter().skip(1).all(|name| name.starts_with(b" ")),
            names,
        })
    }
}

/// `head` is the start of the file, for a piece that does not hold the header.
pub(super) fn read(
    input: &Input,
    stream: Stream,
    head: Option<Stream>,
    buffer: &mut Vec<u8>,
    feed: &mut Feed,
) -> Result<()> {
    let (limit, whole) = (feed.record_limit(), stream.is_whole_file());
    let from_head = head
        .map(|head| Rows::new(input, head, false, buffer, limit).header(input))
        .transpose()?;
    let mut rows = Rows::new(input, stream, whole, buffer, limit);
    let Header { names, padded } = from_head.map_or_else(|| rows.header(input), Ok)?;
    // An unnamed column goes by its number, but those after the last named one must be empty.
    let (named, unnamed): (Vec<_>, Vec<_>) =
        (0..names.len()).partition(|column| names[*column..].iter().any(|name| !name.is_empty()));
    let names: Vec<_> = names
        .into_iter()
        .zip(1..)
        .map(|(name, number): (_, u32)| {
            if name.is_empty() {
                number.to_string()
            } else {
                name
            }
        })
        .collect();
    let find = |wanted: Vec<String>| {
        wanted
            .iter()
            .map(|name| names.iter().position(|known| known == name))
            .collect::<Option<Vec<_>>>()
    };
    let wanted = feed
        .columns()
        .filter(|wanted| wanted.len() <= MOST_COLUMNS)
        .and_then(find);
    let labels: Vec<_> = named
        .into_iter()
        .map(|column| Ok((column, serde_json::to_string(&names[column])? + ":")))
        .collect::<Result<_>>()?;
    let mut json = Vec::new();
    while !names.is_empty() && rows.advance()? {
        let cure = "if lines stand above the header, set skipRows";
        if rows.row.len() != names.len() {
            return Err(rows.bad(&format!(
                "the row has {} columns and the header {}; {cure}",
                rows.row.len(),
                names.len()
            )));
        } else if let Some(column) = unnamed.iter().find(|column| !rows.row[**column].is_empty()) {
            return Err(rows.bad(&format!(
                "column {} has data but no name in the header; {cure}",
                column + 1
            )));
        }
        if padded {
            rows.row.trim();
        }
        let offset = rows.reader.get_ref().base.unwrap_or(0) + rows.reader.get_ref().start.byte();
        if let Some(wanted) = wanted.as_ref().filter(|_| {
            rows.row.as_slice().is_ascii()
                || (0..names.len()).all(|column| rows.text(column).is_ok())
        }) {
            let mut columns = [&[][..]; MOST_COLUMNS];
            columns
                .iter_mut()
                .zip(wanted)
                .for_each(|(bytes, column)| *bytes = &rows.row[*column]);
            feed.row(rows.row.as_slice(), &columns[..wanted.len()], offset)?;
            continue;
        }
        json.clear();
        for (column, label) in &labels {
            json.push(if json.is_empty() { b'{' } else { b',' });
            json.extend_from_slice(label.as_bytes());
            serde_json::to_writer(&mut json, rows.text(*column)?)?;
        }
        json.push(b'}');
        feed.push(Record::bare(&json).slices(), offset)?;
    }
    Ok(())
}
