//! Listing and reading local files.

use mapreduce_process::map_on_cores;
use mapreduce_protocol::FileRange;
use std::fs::{self, Metadata};
use std::io::{ErrorKind, Read};
use std::path::Path;
use walkdir::{DirEntry, WalkDir};

use super::files::{FileSystem, if_present};
use super::reader::LocalReader;
use super::version::version;
use crate::error::{Error, Result};
use crate::store::{Entry, Object, Reading, check_count};

const FILES_FOR_A_THREAD: usize = 1000;

impl Reading for FileSystem {
    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn resolve(&self, path: &str) -> String {
        let whole = Path::new(path);
        let resolved = whole.ancestors().find_map(|existing| {
            let mut resolved = existing.canonicalize().ok()?;
            resolved.extend(whole.strip_prefix(existing).ok()?);
            Some(resolved)
        });
        resolved.as_deref().unwrap_or(whole).display().to_string()
    }

    fn head(&self, path: &str) -> Result<Option<Entry>> {
        match if_present(fs::metadata(path), path)? {
            Some(metadata) if !metadata.is_dir() => entry(Path::new(path), &metadata).map(Some),
            _ => Ok(None),
        }
    }

    fn read(&self, path: &str) -> Result<Option<Object>> {
        let bytes = if_present(fs::read(path), path)?;
        // Conditions are ignored here, so nothing needs a version.
        let version = String::new();
        Ok(bytes.map(|bytes| Object { bytes, version }))
    }

    fn list(&self, folder: &str, enter: &(dyn Fn(&str) -> bool + Sync)) -> Result<Vec<Entry>> {
        if !Path::new(folder).is_dir() {
            return Ok(Vec::new());
        }
        let files = walk(folder, enter)?;
        // Reading names is quick. Most of a listing's time goes to each file's metadata.
        let entries = map_on_cores(&files, FILES_FOR_A_THREAD, look_up);
        entries.into_iter().filter_map(Result::transpose).collect()
    }

    fn reader(&self, range: &FileRange, from: u64) -> Result<Box<dyn Read + Send>> {
        Ok(Box::new(LocalReader::open(range, from)?))
    }
}

/// All below `folder` that is no folder, as far as `enter` lets it go.
fn walk(folder: &str, enter: &dyn Fn(&str) -> bool) -> Result<Vec<DirEntry>> {
    let is_wanted =
        |path: &Path| enter(path.to_string_lossy()[folder.len()..].trim_start_matches('/'));
    let walk = WalkDir::new(folder).min_depth(1).follow_links(true);
    let mut files = Vec::new();
    for found in walk
        .into_iter()
        .filter_entry(|found| is_wanted(found.path()))
    {
        match found {
            Ok(found) if found.file_type().is_dir() => {}
            Ok(file) => files.push(file),
            Err(error) if has_vanished(&error) => {}
            // A broken link is reported before the filter has seen its name.
            Err(error) if error.depth() > 0 && !error.path().is_none_or(is_wanted) => {}
            Err(error) => return Err(Error::invalid(error)),
        }
        check_count(folder, files.len())?;
    }
    Ok(files)
}

/// None if the file has vanished.
fn look_up(file: &DirEntry) -> Result<Option<Entry>> {
    match file.metadata() {
        Ok(metadata) => entry(file.path(), &metadata).map(Some),
        Err(error) if has_vanished(&error) => Ok(None),
        Err(error) => Err(Error::invalid(error)),
    }
}

/// Whether something was deleted while we listed, as a job that ends deletes its work files.
fn has_vanished(error: &walkdir::Error) -> bool {
    let is_missing = error.io_error().map(|error| error.kind()) == Some(ErrorKind::NotFound);
    is_missing && error.path().is_some_and(|path| !path.is_symlink())
}

fn entry(path: &Path, metadata: &Metadata) -> Result<Entry> {
    let refuse = |why| Err(Error::invalid(format!("{} {why}", path.display())));
    if !metadata.is_file() {
        return refuse("is not a regular file; tasks must be able to read their input twice");
    }
    let Some(path) = path.to_str() else {
        return refuse("has a name that is not UTF-8");
    };
    Ok(Entry {
        path: path.into(),
        size: metadata.len(),
        version: version(metadata),
    })
}
