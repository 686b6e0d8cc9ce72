//! The format `Csv`. A map gets each row as a JSON object, as just the columns that it asks for,
//! or in batches of rows.
//!
//! A large file is cut at line ends like any text. That is right unless a cut falls inside a quoted
//! field. The piece before such a cut ends with a quote open, and the master then plans whole
//! files.

mod dialect;
mod header;
mod records;
mod rows;
#[cfg(feature = "rows")]
mod table;
mod tokenizer;

use mapreduce_job::Input;
use mapreduce_job::table::innermost_values;
use mapreduce_protocol::InputFile;

use super::feed::Feed;
use super::lines::LineBlocks;
use super::stream::Stream;
#[cfg(feature = "rows")]
use super::table::Wanted;
use crate::error::Result;
use dialect::Dialect;
use header::Header;
use rows::Rows;

/// How much of a file's start is requested for its header. A longer header is still read whole.
pub(super) const HEAD_BYTES: usize = 16 << 10;

/// `head` is the start of the file, for a piece that does not hold the header.
pub(super) fn read(
    input: &Input,
    file: &InputFile,
    stream: Stream,
    head: Option<Stream>,
    buffer: &mut Vec<u8>,
    feed: &mut Feed,
) -> Result<()> {
    let limit = feed.record_limit();
    let mut dialect = Dialect::of(input);
    #[cfg(feature = "rows")]
    if let Wanted::Schema(selection) = feed.table.wanted.clone() {
        // Only the header is read, and it may end beyond the piece.
        let stream = stream.unbounded().into_text(input)?;
        let blocks = LineBlocks::reading(HEAD_BYTES, stream, buffer, limit);
        return table::state_schema(input, Rows::new(blocks, dialect, true), &selection, feed);
    }
    let mut header = None;
    if let Some(head) = head {
        let head = head.into_text(input)?.unbounded();
        let blocks = LineBlocks::reading(HEAD_BYTES, head, buffer, limit);
        let mut rows = Rows::new(blocks, dialect, false);
        header = Header::read(&mut rows, input)?;
        dialect = rows.tokenizer.dialect;
    }
    let is_whole_file = stream.is_whole_file();
    let blocks = LineBlocks::new(stream.into_text(input)?, buffer, limit);
    let mut rows = Rows::new(blocks, dialect, is_whole_file);
    if header.is_none() {
        header = Header::read(&mut rows, input)?;
    }
    let Some(header) = header else {
        return Ok(());
    };
    #[cfg(feature = "rows")]
    if let Wanted::Rows(bound) = feed.table.wanted.clone() {
        return table::feed_rows(&mut rows, &header, &bound, feed);
    }
    #[cfg(feature = "rows")]
    if feed.table.keeps_blank_rows {
        rows.table_width = Some(header.names.len());
    }
    let mut folders = Vec::new();
    // A table of ours gives back all that was written to it.
    if let Some(count) = file.table_folders {
        rows.table_width = Some(header.names.len());
        folders = innermost_values(&file.url, count);
    }
    records::feed_rows(input, &mut rows, &header, &folders, feed)
}
