//! What a store must be able to do: read, commit, and hold a claim.
//!
//! Paths are those of [`Location::path`].

use mapreduce_job::{Location, S3, limits};
use mapreduce_protocol::{AttemptId, FileRange, InputFile, Staged};
use std::time::{Duration, SystemTime};
use std::{any::Any, io, sync::Arc};

use crate::error::{Error, Result};

/// Finds the store that holds a location.
pub trait Connect: Send + Sync {
    /// The store. No request is made yet.
    fn open(&self, location: &Location, settings: Option<&S3>) -> Result<Arc<dyn Store>>;
}

/// A bucket or the file system.
pub trait Store: Reading + Committing + Claiming {}

impl<S: Reading + Committing + Claiming> Store for S {}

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

impl Entry {
    /// The file as input. `store` is any location in its store.
    pub fn into_file(self, store: &Location) -> InputFile {
        let location = Location {
            bucket: store.bucket.clone(),
            path: self.path,
        };
        InputFile {
            url: location.to_string(),
            version: self.version,
            size: self.size,
            table_folders: None,
        }
    }
}

/// Stops a listing that has grown past the limit.
pub(crate) fn check_count(folder: &str, files: usize) -> Result<()> {
    if files > limits::INPUT_FILES {
        return Err(Error::invalid(format!(
            "{folder} holds more than the limit of {} files",
            limits::INPUT_FILES
        )));
    }
    Ok(())
}

/// A small file, read whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    /// Its content.
    pub bytes: Vec<u8>,
    /// As in [`Entry::version`].
    pub version: String,
}

/// Listing and reading files.
pub trait Reading: Send + Sync {
    /// Fails within seconds if the store cannot be reached. A busy store passes.
    fn check(&self) -> Result<()>;

    /// The server, unless it is the usual one. The same bucket name elsewhere is another store.
    fn endpoint(&self) -> Option<&str> {
        None
    }

    /// The path with its symbolic links followed, as far as it exists.
    fn resolve(&self, path: &str) -> String {
        path.into()
    }

    /// The file at this very path.
    fn head(&self, path: &str) -> Result<Option<Entry>>;

    /// A small file, if it exists.
    fn read(&self, path: &str) -> Result<Option<Object>>;

    /// The files below a folder, in no order. `enter` prunes by the path below that folder.
    fn list(&self, folder: &str, enter: &(dyn Fn(&str) -> bool + Sync)) -> Result<Vec<Entry>>;

    /// Reads a pinned file from `from` to its end. It reads ahead only as far as `range.end`.
    fn reader(&self, range: &FileRange, from: u64) -> Result<Box<dyn io::Read + Send>>;
}

/// How long after a write of the claim was sent its [`Fence`] expires, at the latest.
pub const FENCE_LIFETIME: Duration = Duration::from_secs(8);

/// Permission to change an output, for a short time after a write of its claim.
///
/// A request that carries a fence is signed so that the store itself refuses it once the fence has
/// expired. So it does no harm however late it is sent, or however long it is on its way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fence {
    /// When it expires, by the store's clock.
    pub expires: SystemTime,
}

/// When a change may happen. A file system ignores it, since its lock keeps writers apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Condition {
    /// Always.
    Any,
    /// Only if nothing is there.
    Absent,
    /// Only if this version is there.
    Version(String),
}

/// How to stage a file.
pub struct Staging<'a> {
    /// The attempt that writes it.
    pub attempt: AttemptId,
    /// A folder for temporary names, on the same file system.
    pub temporary: &'a str,
    /// Whether a later step will read it, so that it should stay in the page cache.
    pub reread: bool,
}

/// A file that is being written and stays invisible.
pub trait Upload: io::Write + Send {
    /// Ends the writing. Any process can then publish or discard the result.
    fn finish(self: Box<Self>) -> Result<Staged>;
}

/// Writing files, and making them visible.
///
/// A call with a fence sends its change exactly once. After [`crate::Kind::InDoubt`] that change
/// may still happen until the fence expires, and only the caller can wait for that.
/// Calls with no fence are for names that nobody else will ever use, so they are safe to repeat.
pub trait Committing: Send + Sync {
    /// Starts a file that will appear at `path`.
    fn stage(&self, path: &str, staging: &Staging) -> Result<Box<dyn Upload>>;

    /// Whether a staged file can still be published. True if the store will not tell.
    fn is_staged(&self, staged: &Staged) -> Result<bool>;

    /// Makes a staged file visible, in place of what is there. It succeeds too if that has been
    /// done before. A file that is neither staged nor there gives [`crate::Kind::NotFound`].
    fn publish(&self, staged: &Staged, fence: Option<Fence>) -> Result<()>;

    /// Drops a staged file. It does nothing to one that has been published or dropped.
    fn discard(&self, staged: &Staged) -> Result<()>;

    /// The staged files below a folder, also those whose writers died before they could report.
    /// A file system has none here, because its temporary files are listed like any others.
    fn open_uploads(&self, folder: &str) -> Result<Vec<Staged>>;

    /// Makes these staged files survive a power cut, even if they have been published since.
    fn sync_staged(&self, _staged: &[Staged]) -> Result<()> {
        Ok(())
    }

    /// Makes these files survive a power cut. Missing files are fine.
    fn sync_files(&self, _paths: &[String]) -> Result<()> {
        Ok(())
    }

    /// Makes it survive a power cut that these files have their names, or are gone.
    fn sync_names(&self, _paths: &[String]) -> Result<()> {
        Ok(())
    }

    /// Writes a small file atomically and durably.
    fn write(
        &self,
        path: &str,
        bytes: &[u8],
        condition: &Condition,
        fence: Option<Fence>,
    ) -> Result<()>;

    /// Deletes one file of an output, and the folders below `root` that this leaves empty.
    /// A missing file is fine. Not every store honours the condition.
    fn remove(&self, root: &str, path: &str, condition: &Condition, fence: Fence) -> Result<()>;

    /// Deletes many files whose names are never used again, and the folders below `root` that this
    /// leaves empty. Missing files are fine.
    fn delete(&self, root: &str, paths: &[String]) -> Result<()>;

    /// Removes the empty folders below a folder, where the store has folders.
    fn prune(&self, _folder: &str) {}
}

/// The answer to an attempt to lock an output.
pub enum Lock {
    /// The lock is ours until the guard is dropped or this process ends.
    Held(Box<dyn Any + Send>),
    /// Another process has it.
    Busy,
    /// The store has no locks. Conditional writes of the claim keep masters apart.
    Unsupported,
}

/// Keeping two masters off one output.
pub trait Claiming: Send + Sync {
    /// Tries to lock an output folder, and does not wait.
    fn try_lock(&self, folder: &str) -> Result<Lock>;

    /// Fails with the reason if the store has no conditional writes.
    /// It tries them on a file of its own beside the claim, and deletes that file again.
    fn check_conditions(&self, claim: &str) -> Result<()>;

    /// The fence that the next write of the claim earns, if that write goes through.
    /// It is made beforehand, so that no pause of ours can make it expire later.
    fn next_fence(&self, claim: &str) -> Result<Fence>;

    /// Writes the claim atomically and durably, and returns its new version.
    /// The request is sent exactly once.
    fn write_claim(&self, path: &str, bytes: &[u8], condition: &Condition) -> Result<String>;
}
