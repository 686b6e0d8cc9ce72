//! Files and S3 behind one blocking interface: listing, ranged reads and staged writes.
//!
//! Paths are those of [`Location::path`]. Call nothing here from an async task.

pub mod cache;
mod error;
mod folder;
mod glob;
mod local;
mod s3;

use mapreduce_job::{Location, S3};
use mapreduce_protocol::{Piece, Staged};
use std::{any::Any, io, sync::Arc, sync::Mutex};

pub use error::{Error, Kind, Result};
pub use folder::Folder;
pub use glob::Pattern;
pub use local::LocalReader;
pub use s3::endpoint;

/// A listed file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    /// The whole path or key.
    pub path: String,
    /// Its bytes.
    pub size: u64,
    /// Changes whenever the content does.
    pub version: String,
}

/// When a write may happen. A file system ignores it: there, [`Store::lock`] keeps writers apart.
#[derive(Clone, Debug)]
pub enum Condition {
    /// Always.
    Any,
    /// Only if nothing is there.
    Absent,
    /// Only if this version is there.
    Version(String),
}

/// Small files, read and written whole.
pub trait Objects: Send + Sync {
    /// The bytes and their version, if the file exists.
    fn read(&self, path: &str) -> Result<Option<(Vec<u8>, String)>>;
    /// Replaces the file atomically and durably, and returns its new version.
    fn write(&self, path: &str, bytes: Vec<u8>, condition: Condition) -> Result<String>;
}

/// A file that is being written and stays invisible.
pub trait Upload: io::Write + Send {
    /// Ends the writing. Any process can then publish or discard the result.
    fn finish(self: Box<Self>) -> Result<Staged>;
}

/// How to stage a file.
pub struct Staging<'a> {
    /// The attempt that writes it.
    pub attempt: u64,
    /// A folder for temporary names, on the same file system.
    pub temporary: &'a str,
    /// Whether a later step will read it, so that it should stay in the page cache.
    pub reread: bool,
}

/// A bucket or the file system.
pub trait Store: Objects {
    /// Fails within seconds if the store cannot be reached.
    fn check(&self) -> Result<()>;
    /// Whether [`Condition`] means anything here.
    fn is_conditional(&self) -> bool;
    /// Keeps other processes off a folder while the guard lives, where the store has locks.
    fn lock(&self, folder: &str) -> Result<Box<dyn Any + Send>>;
    /// The file at this very path.
    fn head(&self, path: &str) -> Result<Option<Entry>>;
    /// The files below a folder, in no order. `enter` prunes by the path below that folder.
    fn list(&self, folder: &str, enter: &(dyn Fn(&str) -> bool + Sync)) -> Result<Vec<Entry>>;
    /// Deletes files, and the folders below `root` that this leaves empty. Missing files are fine.
    fn delete(&self, root: &str, paths: &[String]) -> Result<()>;
    /// Removes the empty folders below a folder, where the store has folders.
    fn prune(&self, _folder: &str) {}
    /// Reads a pinned file from `from` to its end. It reads ahead only as far as `piece.end`.
    fn reader(&self, piece: &Piece, from: u64) -> Result<Box<dyn io::Read + Send>>;
    /// Starts a file that will appear at `path`.
    fn stage(&self, path: &str, staging: &Staging) -> Result<Box<dyn Upload>>;
    /// Makes a staged file survive a power cut, even if it has been published since.
    fn sync(&self, _staged: &Staged) -> Result<()> {
        Ok(())
    }
    /// Makes the publishing of these files survive a power cut.
    fn sync_names(&self, _published: &[Staged]) -> Result<()> {
        Ok(())
    }
    /// Whether a staged file can still be published, as far as the store tells.
    fn is_staged(&self, staged: &Staged) -> bool;
    /// Makes staged files visible, replacing what is there. It may be repeated.
    fn publish(&self, staged: &[Staged]) -> Result<()>;
    /// Drops a staged file. It may be repeated.
    fn discard(&self, staged: &Staged) -> Result<()>;
    /// Open uploads below `folder`. Some servers show only those for the exact `paths`.
    fn open_uploads(&self, folder: &str, paths: &[String]) -> Result<Vec<Staged>>;
}

/// Reads a URL that a validated job or one of our messages holds.
pub fn locate(url: &str) -> Result<Location> {
    Location::parse(url).map_err(|message| Error::new(Kind::Invalid, message))
}

/// The store that holds a location. S3 clients are shared within the process.
pub fn open(location: &Location, settings: Option<&S3>) -> Result<Arc<dyn Store>> {
    type Known = (String, S3, Arc<dyn Store>);
    static BUCKETS: Mutex<Vec<Known>> = Mutex::new(Vec::new());
    let Some(name) = &location.bucket else {
        return Ok(Arc::new(local::FileSystem));
    };
    let settings = settings.cloned().unwrap_or_default();
    let mut buckets = BUCKETS.lock().expect("no holder panics");
    if let Some((.., store)) = buckets
        .iter()
        .find(|(known, with, _)| known == name && *with == settings)
    {
        return Ok(store.clone());
    }
    let store: Arc<dyn Store> = Arc::new(s3::Bucket::connect(name, &settings)?);
    buckets.push((name.clone(), settings, store.clone()));
    Ok(store)
}

/// The whole file at a URL, as it is now.
pub fn pin(url: &str, settings: Option<&S3>) -> Result<Piece> {
    let location = locate(url)?;
    let entry = open(&location, settings)?.head(&location.path)?;
    Ok(entry
        .ok_or_else(|| Error::new(Kind::NotFound, format!("there is no file at {url}")))?
        .piece(&location))
}

/// Reads a pinned file from `from` to its end.
pub fn read(piece: &Piece, from: u64, settings: Option<&S3>) -> Result<Box<dyn io::Read + Send>> {
    open(&locate(&piece.url)?, settings)?.reader(piece, from)
}

impl Entry {
    /// The whole file as a piece of input; `store` is any location in its store.
    pub fn piece(self, store: &Location) -> Piece {
        let url = Location {
            bucket: store.bucket.clone(),
            path: self.path,
        }
        .to_string();
        Piece {
            url,
            version: self.version,
            size: self.size,
            end: self.size,
            ..Piece::default()
        }
    }
}
