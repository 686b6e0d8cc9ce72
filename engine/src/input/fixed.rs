//! The format `Fixed`: binary records of one size.

use anyhow::Context;
use mapreduce_job::{Codec, Input};
use mapreduce_protocol::FileRange;

use super::feed::Feed;
use super::stream::{READ_BYTES, Stream};
use crate::error::{self, Result, bad_file};
use crate::record::{Batch, Shape, Span};

pub(super) fn read(
    input: &Input,
    mut stream: Stream,
    range: &FileRange,
    buffer: &mut Vec<u8>,
    feed: &mut Feed,
) -> Result<()> {
    let size = input
        .record_bytes
        .context("the format Fixed needs recordBytes")? as usize;
    let key_len = input.key_bytes.map_or(size, |bytes| bytes as usize);
    let shape = if key_len == size {
        Shape::KEY
    } else {
        Shape::PAIR
    };
    let file = &range.file;
    let ragged = || {
        bad_file(
            &file.url,
            format!("is not a whole number of records of {size} bytes"),
        )
    };
    if size > feed.record_limit() {
        return Err(error::too_large(feed.record_limit()));
    }
    if Codec::of(&file.url).is_none() && !file.size.is_multiple_of(size as u64) {
        return Err(ragged());
    }
    buffer.resize(READ_BYTES.next_multiple_of(size), 0);

    // The bytes before the first whole record belong to the piece before.
    let foreign = range.start.next_multiple_of(size as u64) - stream.offset;
    stream.fill(&mut buffer[..foreign as usize])?;

    let mut spans = Vec::new();
    while stream.offset < stream.owned.end {
        let offset = stream.offset;
        let wanted = (stream.owned.end - offset).min(buffer.len() as u64) as usize;
        let count = stream.fill(&mut buffer[..wanted.next_multiple_of(size)])?;
        if count == 0 {
            break;
        }
        if !count.is_multiple_of(size) {
            return Err(ragged());
        }
        spans.clear();
        spans.extend((0..count).step_by(size).map(|start| Span {
            start,
            end: start + size,
            key_len,
            shape,
            offset: offset + start as u64,
        }));
        feed.batch(Batch {
            bytes: buffer,
            spans: &spans,
        })?;
    }
    Ok(())
}
