//! The lock that keeps two masters off one local output.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::files::{FileSystem, if_present, make_folder, remove_if_empty};
use crate::error::{Error, Result};
use crate::output::layout::{LOCK, WORK};
use crate::store::{Claiming, Committing, Condition, FENCE_LIFETIME, Fence, Lock};

impl Claiming for FileSystem {
    fn try_lock(&self, folder: &str) -> Result<Lock> {
        match OutputLock::take(Path::new(folder))? {
            Some(lock) => Ok(Lock::Held(Box::new(lock))),
            None => Ok(Lock::Busy),
        }
    }

    fn check_conditions(&self, _claim: &str) -> Result<()> {
        Ok(())
    }

    fn next_fence(&self, _claim: &str) -> Result<Fence> {
        Ok(Fence {
            expires: SystemTime::now() + FENCE_LIFETIME,
        })
    }

    fn write_claim(&self, path: &str, bytes: &[u8], condition: &Condition) -> Result<String> {
        self.write(path, bytes, condition, None)?;
        Ok(String::new())
    }
}

/// Two locks on one output.
struct OutputLock {
    output: PathBuf,
    /// NFS passes a lock to its server only for a regular file that is open for writing.
    lock_file: Option<File>,
    /// A master of release 0.1 locks the folder itself, and nothing else.
    _folder: File,
}

impl OutputLock {
    fn take(output: &Path) -> Result<Option<Self>> {
        make_folder(output)?;
        let folder = File::open(output).map_err(Error::at(output.display()))?;
        if !try_lock(&folder, output)? {
            return Ok(None);
        }
        let Some(lock_file) = take_lock_file(output)? else {
            return Ok(None);
        };
        Ok(Some(Self {
            output: output.into(),
            lock_file: Some(lock_file),
            _folder: folder,
        }))
    }
}

impl Drop for OutputLock {
    fn drop(&mut self) {
        // Removed while it is still locked, so whoever locks it next sees that it has no name.
        let _ = fs::remove_file(self.output.join(LOCK));
        // NFS keeps a removed file in its folder until it is closed.
        drop(self.lock_file.take());
        remove_if_empty(&self.output.join(WORK));
    }
}

/// None if another process holds it.
fn take_lock_file(output: &Path) -> Result<Option<File>> {
    /// A try fails only if a holder removes the file or its folder at that very moment.
    const TRIES: usize = 10;
    let path = output.join(LOCK);
    let mut for_writing = File::options();
    for_writing.write(true).create(true).truncate(false);
    for _ in 0..TRIES {
        make_folder(&output.join(WORK))?;
        let Some(file) = if_present(for_writing.open(&path), &path)? else {
            continue;
        };
        if !try_lock(&file, &path)? {
            return Ok(None);
        }
        if has_name(&file, &path)? {
            return Ok(Some(file));
        }
    }
    let message = format!("cannot lock {}: it keeps vanishing", path.display());
    Err(Error::invalid(message))
}

fn try_lock(file: &File, path: &Path) -> Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(Error::at(path.display())(error)),
    }
}

fn has_name(file: &File, path: &Path) -> Result<bool> {
    let open = file.metadata().map_err(Error::at(path.display()))?;
    let named = if_present(fs::metadata(path), path)?;
    Ok(named.is_some_and(|named| named.ino() == open.ino()))
}
