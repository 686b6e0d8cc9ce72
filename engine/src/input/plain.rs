//! The format `Lines`.

use mapreduce_job::Input;
use memchr::memchr;

use super::feed::Feed;
use super::lines::LineBlocks;
use crate::error::Result;

pub(super) fn read(input: &Input, mut blocks: LineBlocks, feed: &mut Feed) -> Result<()> {
    let mut lines_to_skip = match input.skip_rows {
        Some(lines) if blocks.stream.owned.start == 0 => lines,
        _ => 0,
    };
    // The record that was mapped last is not to blame for a failed read.
    while let Some((block, offset)) = blocks
        .next_with_lf()
        .inspect_err(|_| feed.forget_position())?
    {
        let mut text = block;
        while lines_to_skip > 0 && !text.is_empty() {
            text = &text[first_line_length(text)..];
            lines_to_skip -= 1;
        }
        let offset = offset + (block.len() - text.len()) as u64;
        match &input.comment {
            _ if text.is_empty() => {}
            Some(comment) => feed_without_comments(text, offset, comment.as_bytes(), feed)?,
            None => feed.text(text, offset)?,
        }
    }
    if lines_to_skip > 0 {
        // The next piece would take the rest of these lines for records.
        blocks
            .stream
            .require_whole_file("it is cut within skipRows")?;
    }
    Ok(())
}

fn feed_without_comments(text: &[u8], offset: u64, comment: &[u8], feed: &mut Feed) -> Result<()> {
    let mut start = 0;
    while start < text.len() {
        let mut end = start;
        while end < text.len() && !text[end..].starts_with(comment) {
            end += first_line_length(&text[end..]);
        }
        if end > start {
            feed.text(&text[start..end], offset + start as u64)?;
        }
        start = end + first_line_length(&text[end..]);
    }
    Ok(())
}

/// With its ending.
fn first_line_length(text: &[u8]) -> usize {
    memchr(b'\n', text).map_or(text.len(), |newline| newline + 1)
}
