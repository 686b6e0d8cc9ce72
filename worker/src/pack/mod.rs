//! Packs: files in a store that hold the outputs of several maps.
//!
//! A pack is ordered by part, so a reduce gets its records from all of those maps in two reads.

mod format;
mod read;
#[cfg(test)]
mod tests;
mod write;

pub(crate) use read::PackFile;
pub(crate) use write::PackWriter;
