//! Shows a part to a person.

use anyhow::{bail, ensure};
use mapreduce_job::limits;
use mapreduce_protocol::FileRange;
use mapreduce_storage::{Stores, input};
use std::io::{self, Read, Write};

use crate::error::Result;
use crate::input::records;
use crate::input::stream::Stream;
use crate::keys::KeyFormat;
use crate::records_file::MAGIC;

/// The whole part at a URL. `size` is what `_SUCCESS` says of it.
pub(super) fn find(url: &str, size: u64) -> Result<FileRange> {
    let stores = Stores::of_process();
    let Ok([file]) = <[_; 1]>::try_from(input::pin(stores, url, None)?) else {
        bail!("{url} is a folder, but the job wrote a file");
    };
    ensure!(
        file.size == size,
        "{url} has {} bytes, but the job wrote {size}",
        file.size
    );
    Ok(FileRange::whole(file))
}

/// Writes the part at a URL, decompressed, and with `Records` as lines.
/// `size` is what `_SUCCESS` says of it.
pub fn print_part(url: &str, size: u64, out: &mut dyn Write) -> Result<()> {
    let range = find(url, size)?;
    let stored = input::read(Stores::of_process(), &range, 0, None)?;
    let mut rest = Stream::new(&range, stored)?.bytes;
    let mut start = Vec::new();
    rest.by_ref()
        .take(MAGIC.len() as u64)
        .read_to_end(&mut start)?;
    let mut bytes = start.as_slice().chain(rest);
    if start == MAGIC {
        print_records(Stream::decoded(&range, Box::new(bytes)), out)
    } else {
        io::copy(&mut bytes, out)?;
        Ok(())
    }
}

fn print_records(stream: Stream, out: &mut dyn Write) -> Result<()> {
    let keys = KeyFormat::default();
    let mut text = Vec::new();
    records::for_each_block(stream, &mut Vec::new(), limits::RECORD_BYTES, |batch| {
        text.clear();
        for (record, _) in batch.records() {
            keys.write_line(record.slices(), &mut text)?;
        }
        Ok(out.write_all(&text)?)
    })
}
