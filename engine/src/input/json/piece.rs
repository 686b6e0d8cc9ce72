//! Reads a piece of a file that was cut at line ends.
//!
//! The line on which an object spanning lines begins is not whole objects. The piece that owns it
//! fails the whole plan, so no rows count that another piece has found within that object.

use mapreduce_protocol::Fault;
use memchr::memchr;
use std::fmt::Display;

use super::extent::{self, Extent};
use super::lines::length_of_object_lines;
use super::rows::Rows;
use crate::error::{self, Error, Result};
use crate::input::lines::LineBlocks;

fn bad_cut(url: &str, why: impl Display) -> Error {
    error::fault(
        Fault::BadCut,
        format!("{url} cannot be cut at line ends: {why}"),
    )
}

pub(super) fn read(mut blocks: LineBlocks, mut rows: Rows) -> Result<()> {
    let url = blocks.stream.url;
    loop {
        match blocks.next() {
            Ok(Some((text, offset))) => read_block(url, text, offset, &mut rows)?,
            Ok(None) => return Ok(()),
            // A line that is too long for a record may hold many rows.
            Err(error) if error::classify(&error).fault == Fault::Permanent => {
                return Err(bad_cut(url, error));
            }
            Err(error) => {
                rows.feed.forget_position();
                return Err(error);
            }
        }
    }
}

fn read_block(url: &str, block: &[u8], block_offset: u64, rows: &mut Rows) -> Result<()> {
    let offset_of = |rest: &[u8]| block_offset + (block.len() - rest.len()) as u64;
    let mut rest = block.trim_ascii_start();
    while !rest.is_empty() {
        let mut length = length_of_object_lines(rest);
        if length > 0 {
            rows.add_lines(&rest[..length], offset_of(rest))?;
        } else if let Some(object) = object_within_line(rest) {
            rows.add(object, offset_of(rest))?;
            length = object.len();
        } else {
            return Err(bad_cut(
                url,
                format!("no whole object is at offset {}", offset_of(rest)),
            ));
        }
        rest = rest[length..].trim_ascii_start();
    }
    Ok(())
}

/// The object that `text` begins with, if it ends on the same line.
fn object_within_line(text: &[u8]) -> Option<&[u8]> {
    match extent::of_value(text) {
        Extent::Whole(length) if text[0] == b'{' && memchr(b'\n', &text[..length]).is_none() => {
            Some(&text[..length])
        }
        _ => None,
    }
}
