//! The store's type, and the small operations that its parts share.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use crate::error::{Error, Result, unless_missing};

pub(crate) struct FileSystem;

/// The result of an operation on `path`, or none if there is no such file.
pub(super) fn if_present<T>(result: io::Result<T>, path: impl AsRef<Path>) -> Result<Option<T>> {
    unless_missing(result.map_err(Error::at(path.as_ref().display())))
}

pub(super) fn parent(path: &str) -> &Path {
    Path::new(path).parent().unwrap_or(Path::new("/"))
}

pub(super) fn make_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(Error::at(path.display()))
}

/// Forces a file or a folder to the disk. Returns whether it exists.
pub(super) fn sync(path: impl AsRef<Path>) -> Result<bool> {
    let synced = File::open(&path).and_then(|file| file.sync_all());
    Ok(if_present(synced, path)?.is_some())
}

/// Removes a folder if it is empty. A folder that is not is no fault.
pub(super) fn remove_if_empty(folder: &Path) {
    let _ = fs::remove_dir(folder);
}
