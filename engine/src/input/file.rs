//! Reads a piece of a file in its input's format.

use mapreduce_job::{Input, InputFormat};
use mapreduce_protocol::FileRange;

use super::feed::{Enough, Feed};
use super::lines::LineBlocks;
use super::open::Opener;
use super::stream::Stream;
use super::{csv, fixed, json, plain, records, signature};
use crate::error::Result;
use crate::record::RecordSlices;
use crate::records_file;

/// Hands the opener's next piece, which is `range`, to the map. `buffer` is kept between pieces.
pub(crate) fn read(
    input: &Input,
    range: &FileRange,
    checks_head: bool,
    opener: &mut Opener,
    buffer: &mut Vec<u8>,
    feed: &mut Feed,
) -> Result<()> {
    #[cfg(feature = "rows")]
    if input.format() == InputFormat::Parquet {
        return super::parquet::read(range, opener, feed);
    }
    if checks_head {
        check_head(input, range, opener)?;
    }
    let limit = feed.record_limit();
    let mut stream = Stream::new(range, opener.open_next()?)?;
    match input.format() {
        InputFormat::Lines => {
            let stream = stream.into_text(input)?;
            let read = plain::read(input, LineBlocks::new(stream, buffer, limit), feed);
            if range.start > 0 && read.as_ref().is_err_and(|error| !error.is::<Enough>()) {
                // If the file is no plain text, that is the cause, and the map is not to blame.
                check_head(input, range, opener)?;
            }
            read
        }
        InputFormat::Json => json::read(input, stream.into_text(input)?, buffer, feed),
        InputFormat::Csv if range.start == 0 => {
            csv::read(input, &range.file, stream, None, buffer, feed)
        }
        InputFormat::Csv => {
            let head = head_of(range, csv::HEAD_BYTES as u64);
            let head = Stream::new(&head, opener.open_uncached(&head)?)?;
            csv::read(input, &range.file, stream, Some(head), buffer, feed)
        }
        InputFormat::WholeFile => {
            // One byte past the limit is enough for the feed to refuse the record.
            stream.read_rest(buffer, limit + 1)?;
            feed.push(
                RecordSlices::pair(range.file.url.as_bytes(), Some(buffer)),
                0,
            )
        }
        InputFormat::Fixed => fixed::read(input, stream, range, buffer, feed),
        InputFormat::Records => {
            records::for_each_block(stream, buffer, limit, |batch| feed.batch(batch))
        }
        InputFormat::Parquet => unreachable!("it is read by ranges"),
        InputFormat::Range | InputFormat::Custom => unreachable!("these have no files"),
    }
}

/// Fails if the start of a file shows that it is not what its format needs.
fn check_head(input: &Input, range: &FileRange, opener: &Opener) -> Result<()> {
    let mut bytes = [0; signature::BYTES];
    let head = head_of(range, bytes.len() as u64);
    let mut stream = Stream::new(&head, opener.open_uncached(&head)?)?;
    match input.format() {
        InputFormat::Lines | InputFormat::Csv | InputFormat::Json => {
            let count = stream.into_text(input)?.fill(&mut bytes)?;
            signature::check_text(&range.file.url, &bytes[..count])
        }
        InputFormat::Records => {
            let count = stream.fill(&mut bytes)?;
            records_file::check_start(&range.file.url, &bytes[..count])
        }
        _ => Ok(()),
    }
}

/// The first bytes of the file that `range` lies in.
fn head_of(range: &FileRange, bytes: u64) -> FileRange {
    FileRange {
        start: 0,
        end: range.file.size.min(bytes),
        ..range.clone()
    }
}
