//! Cuts a small file so that each map gets as many lines as any other.
//!
//! For a user's program each line of such a file may name a piece of work, whatever its length.

use mapreduce_job::{Input, InputFormat};
use mapreduce_protocol::FileRange;
use mapreduce_storage::{Connect, Error};
use std::io::Read;

use super::packing::share_start;
use super::splits::may_span_lines;
use crate::halt::Halt;
use crate::store_client::StoreClient;

/// The master reads no larger file. The lines of one are so many that their lengths even out.
const MOST_BYTES: u64 = 1 << 20;

/// Moves the cuts between `maps`, if they are the default ones of one small file of lines.
pub(super) async fn even_out(
    client: &StoreClient,
    input: &Input,
    maps: &mut Vec<Vec<FileRange>>,
) -> Result<(), Halt> {
    let has_lines = input.format() == InputFormat::Lines || may_span_lines(input);
    let is_cut_by_default = input.split_size.is_none() && input.locality.is_none();
    if !has_lines || !is_cut_by_default || maps.len() < 2 {
        return Ok(());
    }
    let file = &maps[0][0].file;
    let is_one_file = maps.iter().flatten().all(|range| range.file == *file);
    if !is_one_file || file.size > MOST_BYTES {
        return Ok(());
    }
    let whole = FileRange::whole(file.clone());
    match read(client, input, &whole).await {
        Ok(text) => {
            let ranges = cut(&whole, &text, maps.len() as u64);
            *maps = ranges.into_iter().map(|range| vec![range]).collect();
            Ok(())
        }
        Err(error) if error.is_transient() => Err(error.into()),
        // The maps meet the same error, and the job's `faults` say what follows from it.
        Err(_) => Ok(()),
    }
}

async fn read(client: &StoreClient, input: &Input, file: &FileRange) -> Result<Vec<u8>, Error> {
    let file = file.clone();
    let s3 = input.s3.clone();
    let read = move |stores: &dyn Connect| {
        let mut reader = mapreduce_storage::input::read(stores, &file, 0, s3.as_ref())?;
        let mut text = Vec::new();
        reader
            .read_to_end(&mut text)
            .map_err(Error::at(&file.file.url))?;
        Ok(text)
    };
    client.call(read).await
}

/// At most `count` ranges of the file whose content is `text`.
pub(super) fn cut(file: &FileRange, text: &[u8], count: u64) -> Vec<FileRange> {
    let mut line_starts = Vec::new();
    let mut size = 0;
    for line in text.split_inclusive(|byte| *byte == b'\n') {
        line_starts.push(size);
        size += line.len() as u64;
    }
    let lines = line_starts.len() as u64;
    line_starts.push(size);
    let count = count.min(lines);
    let start_of = |share| line_starts[share_start(lines, count, share) as usize];
    let range = |share| FileRange {
        start: start_of(share),
        end: start_of(share + 1),
        ..file.clone()
    };
    (0..count).map(range).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use mapreduce_protocol::InputFile;

    #[test]
    fn short_and_long_lines_count_the_same() {
        let file = FileRange::whole(InputFile::default());
        for (text, count, expected) in [
            ("1\n2\n3333333\n4444444\n", 2, vec![0..4, 4..20]),
            ("1\n2\n3", 2, vec![0..2, 2..5]),
            ("1\n2\n", 64, vec![0..2, 2..4]),
        ] {
            let ranges = cut(&file, text.as_bytes(), count);
            let ranges: Vec<_> = ranges.iter().map(|range| range.start..range.end).collect();
            assert_eq!(ranges, expected, "{text:?}");
        }
    }
}
