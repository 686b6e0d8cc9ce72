//! A folder in a store, with names relative to it.

use mapreduce_job::{Location, Output, S3};
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::store::{Condition, Connect, Entry, Object, Store};

/// Reads a URL that a validated job or one of our messages holds.
pub fn locate(url: &str) -> Result<Location> {
    Location::parse(url).map_err(Error::invalid)
}

/// The rest of a path that lies in `folder`.
pub(crate) fn below<'a>(folder: &str, path: &'a str) -> &'a str {
    let rest = &path[folder.len()..];
    if folder.is_empty() || folder.ends_with('/') {
        return rest;
    }
    // Only one slash belongs to the folder. A key may have several in a row.
    rest.strip_prefix('/').unwrap_or(rest)
}

/// A folder in a store.
#[derive(Clone)]
pub struct Folder {
    /// The store.
    pub store: Arc<dyn Store>,
    /// The place in it.
    pub location: Location,
}

impl Folder {
    /// The folder at a URL. It need not exist.
    pub fn open(stores: &dyn Connect, url: &str, settings: Option<&S3>) -> Result<Self> {
        let location = locate(url)?;
        let store = stores.open(&location, settings)?;
        Ok(Self { store, location })
    }

    /// A job's output folder.
    pub fn of_output(stores: &dyn Connect, output: &Output) -> Result<Self> {
        Self::open(stores, &output.url, output.s3.as_ref())
    }

    /// The store's path for a name in this folder.
    pub fn path(&self, name: &str) -> String {
        self.location.join(name).path
    }

    /// A small file, if it exists.
    pub fn read(&self, name: &str) -> Result<Option<Object>> {
        self.store.read(&self.path(name))
    }

    /// Writes a small file under a name that nobody else will ever use.
    pub fn write_new(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.store
            .write(&self.path(name), bytes, &Condition::Any, None)
    }

    /// The files below a subfolder, sorted, with paths relative to this folder.
    pub fn list(&self, subfolder: &str) -> Result<Vec<Entry>> {
        self.list_where(subfolder, &|_| true)
    }

    /// As [`Self::list`], but `enter` prunes by the path below the subfolder.
    pub fn list_where(
        &self,
        subfolder: &str,
        enter: &(dyn Fn(&str) -> bool + Sync),
    ) -> Result<Vec<Entry>> {
        let mut entries = self.store.list(&self.path(subfolder), enter)?;
        for entry in &mut entries {
            entry.path = below(&self.location.path, &entry.path).into();
        }
        entries.sort();
        Ok(entries)
    }

    /// Deletes files whose names are never used again.
    pub fn delete(&self, names: &[String]) -> Result<()> {
        let paths: Vec<_> = names.iter().map(|name| self.path(name)).collect();
        self.store.delete(&self.location.path, &paths)
    }
}
