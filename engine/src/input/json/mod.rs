//! The format `Json`. A map gets each object on a line of its own, however the file lays them out.
//!
//! A large file is cut at line ends, in the hope that no object spans lines. A piece with a line
//! that is not whole objects fails, and the master then plans whole files.

mod check;
mod document;
mod extent;
mod lines;
mod objects;
mod piece;
mod rows;
mod window;

use mapreduce_job::Input;

use super::feed::Feed;
use super::lines::LineBlocks;
use super::stream::Stream;
use crate::error::Result;
pub use check::with_whole_characters;
pub(crate) use objects::{Objects, folder_members};
use rows::Rows;
use window::Window;

pub(super) fn read(
    input: &Input,
    stream: Stream,
    buffer: &mut Vec<u8>,
    feed: &mut Feed,
) -> Result<()> {
    let limit = feed.record_limit();
    let rows = Rows::new(feed);
    if stream.is_whole_file() {
        let window = Window::new(stream, buffer, limit);
        return document::read(window, input.rows_at.as_deref(), rows);
    }
    if input.rows_at.is_some() {
        stream.require_whole_file("its rows are in an array")?;
    }
    piece::read(LineBlocks::new(stream, buffer, limit), rows)
}
