//! Shows a part to a person.

use mapreduce_job::limits;
use std::io::{Read, Write};

use crate::input::{Stream, records};
use crate::{Result, ensure, keys::KeyFormat};

/// Writes the part at a URL, decompressed, and with `Records` as lines. `size` is what `_SUCCESS` says of it.
pub fn print_part(url: &str, size: u64, out: &mut dyn Write) -> Result<()> {
    let piece = mapreduce_storage::pin(url, None)?;
    let raw = mapreduce_storage::read(&piece, 0, None)?;
    ensure!(
        piece.size == size,
        "{url} has {} bytes, but the job wrote {size}",
        piece.size
    );
    let mut bytes = Stream::new(&piece, raw)?.bytes;
    let mut start = Vec::new();
    bytes
        .by_ref()
        .take(records::MAGIC.len() as u64)
        .read_to_end(&mut start)?;
    let (is_records, mut bytes) = (start == records::MAGIC, start.as_slice().chain(bytes));
    if !is_records {
        return Ok(std::io::copy(&mut bytes, out).map(drop)?);
    }
    let (keys, mut text, mut buffer) = (KeyFormat::default(), Vec::new(), Vec::new());
    records::for_each_block(
        Stream::decoded(&piece, Box::new(bytes)),
        &mut buffer,
        limits::RECORD_BYTES,
        |batch| {
            text.clear();
            batch
                .records()
                .try_for_each(|(record, _)| keys.write_line(record.slices(), &mut text))?;
            Ok(out.write_all(&text)?)
        },
    )
}
