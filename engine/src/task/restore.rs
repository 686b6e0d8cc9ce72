//! Makes a task's part from the copies that an earlier run has stored.

use mapreduce_protocol::{FileRange, InputFile, PartCopy, Product};
use mapreduce_storage::reuse::Digest;
use mapreduce_storage::{Stores, input};
use std::io::{Read, Write};

use super::context::Context;
use super::staging::Stager;
use crate::error::Result;

const BUFFER_BYTES: usize = 256 << 10;

/// A copy that cannot be read, for whatever reason, is no error. The parts then end before it,
/// and the master has their task run instead.
pub(super) fn restore(context: &Context, copies: &[PartCopy]) -> Result<Product> {
    let stager = Stager::new(context)?;
    let mut parts = Vec::new();
    for copy in copies {
        let begin_upload = stager.begin_part_of(copy.part);
        let mut upload = begin_upload(&copy.folder, copy.number)?;
        if !read_into(context, copy, &mut upload)? {
            break;
        }
        parts.push(stager.end_file(upload.finish()?)?);
    }
    Ok(Product::Parts { parts, digest: 0 })
}

/// Returns whether the copy is intact. An error is one of `upload`.
fn read_into(context: &Context, copy: &PartCopy, upload: &mut impl Write) -> Result<bool> {
    let Some(mut reader) = open(context, copy) else {
        return Ok(false);
    };
    let mut digest = Digest::default();
    let mut buffer = vec![0; BUFFER_BYTES];
    loop {
        match reader.read(&mut buffer) {
            Ok(0) => return Ok(digest.finish() == copy.digest),
            Ok(count) => {
                digest.update(&buffer[..count]);
                upload.write_all(&buffer[..count])?;
            }
            Err(_) => return Ok(false),
        }
    }
}

fn open(context: &Context, copy: &PartCopy) -> Option<Box<dyn Read + Send>> {
    let range = FileRange::whole(InputFile {
        table_folders: None,
        url: copy.url.clone()?,
        version: String::new(),
        size: copy.size,
    });
    let settings = context.stage.output.s3.as_ref();
    input::read(Stores::of_process(), &range, 0, settings).ok()
}
