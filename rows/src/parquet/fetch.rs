//! Fetches many ranges of a file with few requests.

use bytes::Bytes;
use std::ops::Range;

use crate::error::Result;
use crate::flow::RangeRead;

/// Ranges that lie at most this far apart are fetched as one.
const MAX_GAP: u64 = 8 << 10;
/// At most this many requests are open at a time.
const MAX_REQUESTS: usize = 16;

/// The bytes of each range. `tail` is the end of the file, which need not be fetched again.
pub fn fetch(file: &dyn RangeRead, tail: &Bytes, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
    let tail_start = file.size() - tail.len() as u64;
    let is_missing = |range: &&Range<u64>| range.start < tail_start && !range.is_empty();
    let requests = coalesce(ranges.iter().filter(is_missing).cloned().collect());
    let mut answers = Vec::new();
    for requests in requests.chunks(MAX_REQUESTS) {
        answers.extend(file.read(requests)?);
    }
    let bytes_of = |range: &Range<u64>| {
        if range.is_empty() {
            return Bytes::new();
        }
        if !is_missing(&range) {
            return slice(tail, tail_start, range);
        }
        let index = requests.partition_point(|request| request.start <= range.start) - 1;
        slice(&answers[index], requests[index].start, range)
    };
    Ok(ranges.iter().map(bytes_of).collect())
}

/// Cuts a range of the file from `bytes`, which begin at the offset `start`.
pub fn slice(bytes: &Bytes, start: u64, range: &Range<u64>) -> Bytes {
    bytes.slice((range.start - start) as usize..(range.end - start) as usize)
}

fn coalesce(mut ranges: Vec<Range<u64>>) -> Vec<Range<u64>> {
    ranges.sort_by_key(|range| range.start);
    let mut joined: Vec<Range<u64>> = Vec::new();
    for range in ranges {
        match joined.last_mut() {
            Some(last) if range.start <= last.end + MAX_GAP => last.end = last.end.max(range.end),
            _ => joined.push(range),
        }
    }
    joined
}
