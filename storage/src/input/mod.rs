//! Which files an input stands for, and reading them.

mod pattern;

use mapreduce_job::{Job, Output, S3, part_name};
use mapreduce_protocol::{FileRange, InputFile};
use std::io::Read;

use crate::error::{Error, Kind, Result};
use crate::folder::locate;
use crate::store::Connect;
pub use pattern::Pattern;
pub(crate) use pattern::check_count;

/// The files of an input, by name. There may be none.
pub fn list(
    stores: &dyn Connect,
    url: &str,
    settings: Option<&S3>,
    _output: Option<&Output>,
) -> Result<Vec<InputFile>> {
    Pattern::new(url)?.expand(stores, settings)
}

/// Refuses an output that one of the job's inputs would match once it is written.
pub fn check_apart(_stores: &dyn Connect, job: &Job) -> Result<()> {
    let output = locate(&job.output.url)?;
    let from_files = job.all_inputs().filter(|(_, input)| input.reader.is_none());
    for url in from_files.filter_map(|(_, input)| input.url.as_ref()) {
        if Pattern::new(url)?.matches(&output.join(&part_name(0, "")))
            || output.relative(&locate(url)?).is_some()
        {
            let message = format!("the output {output} overlaps the input {url}");
            return Err(Error::new(Kind::Invalid, message));
        }
    }
    Ok(())
}

/// The file at a URL of `files`, or every file below it if it is a folder, as they are now.
pub fn pin(stores: &dyn Connect, url: &str, settings: Option<&S3>) -> Result<Vec<InputFile>> {
    let location = locate(url)?;
    let store = stores.open(&location, settings)?;
    let mut entries = match store.head(&location.path)? {
        Some(entry) => vec![entry],
        None => store.list(&location.path, &|_| true)?,
    };
    if entries.is_empty() {
        let message = format!("there is no file at {url}");
        return Err(Error::new(Kind::NotFound, message));
    }
    entries.sort();
    let files = entries.into_iter().map(|entry| entry.into_file(&location));
    Ok(files.collect())
}

/// Reads a pinned file from `from` to its end.
pub fn read(
    stores: &dyn Connect,
    range: &FileRange,
    from: u64,
    settings: Option<&S3>,
) -> Result<Box<dyn Read + Send>> {
    let store = stores.open(&locate(&range.file.url)?, settings)?;
    store.reader(range, from)
}

/// The version that pins a node's own file, which may grow but must stay the same file.
pub fn growing_version(version: &str) -> &str {
    version.split_inclusive('-').next().unwrap_or(version)
}
