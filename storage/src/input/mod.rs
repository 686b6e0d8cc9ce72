//! Which files an input stands for, and reading them.

mod listing;
mod outputs;
mod overlap;
mod pattern;

use mapreduce_job::{Location, Output, S3};
use mapreduce_protocol::{FileRange, InputFile};
use std::collections::HashMap;
use std::io::Read;

use crate::error::{Error, Kind, Result};
use crate::folder::{Folder, below, locate};
use crate::store::{Connect, Entry};
use listing::Listing;
use overlap::OwnOutput;

pub use crate::local::growing_version;
pub use overlap::check_apart;
pub use pattern::Pattern;

/// The files of an input, by name. There may be none.
///
/// Of a folder that a job has written, they are the files that its `_SUCCESS` lists.
/// With `output`, a file that lies in the job's own output is refused.
pub fn list(
    stores: &dyn Connect,
    url: &str,
    settings: Option<&S3>,
    output: Option<&Output>,
) -> Result<Vec<InputFile>> {
    let input = Folder::open(stores, url, settings)?;
    let mut listing = Listing::of(&input, Pattern::new(url)?)?;
    if let Some(output) = output
        && let Some(own) = OwnOutput::beside(stores, output, &input)?
    {
        own.check_absent_from(url, &listing.files)?;
        // Its claim is this job's, which is no reason to refuse the input.
        listing.marked.retain(|folder| !own.holds(folder));
    }
    let committed = outputs::committed_files(&input.store, listing)?;
    into_files(committed.files, &committed.table_folders, &input.location)
}

/// The file at a URL of `files`, or every file below it if it is a folder, as they are now.
/// Hidden names count too, but not Python's bytecode, which comes and goes by itself.
/// It is an error if there is nothing.
pub fn pin(stores: &dyn Connect, url: &str, settings: Option<&S3>) -> Result<Vec<InputFile>> {
    let Folder { store, location } = Folder::open(stores, url, settings)?;
    let mut entries = listing::file_or_else(&*store, &location.path, || {
        store.list(&location.path, &|_| true)
    })?;
    entries.retain(|entry| {
        !below(&location.path, &entry.path)
            .split('/')
            .any(is_bytecode_folder)
    });
    if entries.is_empty() {
        let message = format!("there is no file at {url}");
        return Err(Error::new(Kind::NotFound, message));
    }
    for entry in &entries {
        // These become local files, and such a name could lead out of their folder.
        let is_odd = |name| matches!(name, "" | "." | "..");
        if entry.path != location.path && below(&location.path, &entry.path).split('/').any(is_odd)
        {
            let message = format!(
                "{url} holds {:?}, which no local file can be called",
                entry.path
            );
            return Err(Error::invalid(message));
        }
    }
    into_files(entries, &HashMap::new(), &location)
}

fn is_bytecode_folder(name: &str) -> bool {
    name == "__pycache__"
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

fn into_files(
    mut entries: Vec<Entry>,
    table_folders: &HashMap<String, usize>,
    store: &Location,
) -> Result<Vec<InputFile>> {
    entries.sort();
    let into_file = |entry: Entry| InputFile {
        table_folders: table_folders.get(&entry.path).copied(),
        ..entry.into_file(store)
    };
    let files: Vec<_> = entries.into_iter().map(into_file).collect();
    // Such a URL stands for a folder, so a task would ask for another key.
    if let Some(file) = files.iter().find(|file| file.url.ends_with('/')) {
        let message = format!("cannot read {:?}, since its key ends in a slash", file.url);
        return Err(Error::invalid(message));
    }
    Ok(files)
}
