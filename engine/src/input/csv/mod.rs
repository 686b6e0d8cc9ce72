//! The format `Csv`. A map gets each row as a JSON object, or just the columns that it asks for.
//!
//! A large file is cut at line ends like any text. That is right unless a cut falls inside a quoted
//! field. The piece before such a cut ends with a quote open, and the master then plans whole
//! files.

mod header;
mod quotes;
mod rows;
mod source;

use mapreduce_job::Input;

use super::feed::Feed;
use super::stream::Stream;
use crate::error::Result;
use crate::record::Record;
use header::Header;
use rows::Rows;

/// A map that asks for more columns gets JSON.
const MOST_COLUMNS: usize = 8;

/// `head` is the start of the file, for a piece that does not hold the header.
pub(super) fn read(
    input: &Input,
    stream: Stream,
    head: Option<Stream>,
    buffer: &mut Vec<u8>,
    feed: &mut Feed,
) -> Result<()> {
    let limit = feed.record_limit();
    let is_whole_file = stream.is_whole_file();
    let mut header = None;
    if let Some(head) = head {
        header = Header::read(&mut Rows::new(input, head, false, buffer, limit), input)?;
    }
    let mut rows = Rows::new(input, stream, is_whole_file, buffer, limit);
    if header.is_none() {
        header = Header::read(&mut rows, input)?;
    }
    match header {
        Some(header) => feed_rows(&mut rows, &header, feed),
        None => Ok(()),
    }
}

fn feed_rows(rows: &mut Rows, header: &Header, feed: &mut Feed) -> Result<()> {
    let wanted = match feed.columns() {
        Some(names) if names.len() <= MOST_COLUMNS => header.find(&names),
        _ => None,
    };
    let mut json = JsonRows::new(header)?;
    while rows.advance()? {
        header.check(rows)?;
        if header.padded {
            rows.row.trim();
        }
        // A row that is not text takes the other way, which names the column.
        if let Some(wanted) = &wanted
            && rows.is_text()
        {
            let mut columns = [&[][..]; MOST_COLUMNS];
            for (bytes, column) in columns.iter_mut().zip(wanted) {
                *bytes = &rows.row[*column];
            }
            feed.row(rows.row.as_slice(), &columns[..wanted.len()], rows.offset())?;
        } else {
            feed.push(Record::bare(json.encode(rows)?).slices(), rows.offset())?;
        }
    }
    Ok(())
}

/// Turns rows into JSON objects.
struct JsonRows {
    /// Each column's name in JSON, with its colon.
    labels: Vec<String>,
    buffer: Vec<u8>,
}

impl JsonRows {
    fn new(header: &Header) -> Result<Self> {
        let mut labels = Vec::new();
        for name in &header.names[..header.used] {
            labels.push(serde_json::to_string(name)? + ":");
        }
        Ok(Self {
            labels,
            buffer: Vec::new(),
        })
    }

    fn encode(&mut self, rows: &Rows) -> Result<&[u8]> {
        self.buffer.clear();
        for (column, label) in self.labels.iter().enumerate() {
            self.buffer.push(if column == 0 { b'{' } else { b',' });
            self.buffer.extend_from_slice(label.as_bytes());
            serde_json::to_writer(&mut self.buffer, rows.text(column)?)?;
        }
        self.buffer.push(b'}');
        Ok(&self.buffer)
    }
}
