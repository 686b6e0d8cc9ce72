//! A folder in a store, with names relative to it.

use mapreduce_job::{Location, S3};
use std::sync::Arc;

use crate::{Condition, Entry, Objects, Result, Store};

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
    pub fn open(url: &str, settings: Option<&S3>) -> Result<Self> {
        let location = crate::locate(url)?;
        Ok(Self {
            store: crate::open(&location, settings)?,
            location,
        })
    }

    /// The store's path for a name in this folder.
    pub fn path(&self, name: &str) -> String {
        self.location.join(name).path
    }

    /// The files below a subfolder, sorted, with paths relative to this folder.
    pub fn list(&self, below: &str) -> Result<Vec<Entry>> {
        let mut entries = self.store.list(&self.path(below), &|_| true)?;
        for entry in &mut entries {
            entry.path = entry.path[self.location.path.len()..]
                .trim_start_matches('/')
                .into();
        }
        entries.sort();
        Ok(entries)
    }

    /// Deletes files by name.
    pub fn delete(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
        let paths: Vec<_> = names
            .into_iter()
            .map(|name| self.path(name.as_ref()))
            .collect();
        self.store.delete(&self.location.path, &paths)
    }
}

impl Objects for Folder {
    fn read(&self, name: &str) -> Result<Option<(Vec<u8>, String)>> {
        self.store.read(&self.path(name))
    }

    fn write(&self, name: &str, bytes: Vec<u8>, condition: Condition) -> Result<String> {
        self.store.write(&self.path(name), bytes, condition)
    }
}
