//! A number for a map that, unlike its index, stays the same when other files come and go.
//!
//! A task's number seeds `random(SEED)`, spreads a join's null keys, and is shown to commands. If
//! that were its index, one new file would change the output of every later map.

use mapreduce_job::{Source, Stage};
use mapreduce_protocol::Split;
use twox_hash::XxHash3_64;

/// The number has this many bits, so that a program that reads it as a float loses none.
const BITS: u32 = 52;

/// The steady number of the map of a split. Only a split of listed files has one.
pub fn steady_number(stage: &Stage, split: &Split) -> Option<u64> {
    let Source::Files { url, .. } = &stage.inputs[split.input].source else {
        return None;
    };
    let first = split.file_ranges().next()?;
    let path = path_below(url, &first.file.url);
    let place = format!("{}:{}:{path}", split.input, first.start);
    Some(XxHash3_64::oneshot(place.as_bytes()) >> (u64::BITS - BITS))
}

/// A file's URL without the leading folders that it shares with its input's, so that it stays the
/// same when the whole input moves.
pub fn path_below<'a>(input_url: &str, file_url: &'a str) -> &'a str {
    let mut path = without_scheme(file_url);
    for folder in without_scheme(input_url).split('/') {
        match path.split_once('/') {
            Some((first, rest)) if first == folder => path = rest,
            _ => break,
        }
    }
    path
}

fn without_scheme(url: &str) -> &str {
    url.split_once("://").map_or(url, |(_, rest)| rest)
}
