//! The private folder of a local run, which holds the workers' scratch space and the sockets.
//!
//! A run removes its folder when it ends. If it is killed, its workers do. If all are killed at
//! once, or the power fails, the next run does: each run locks a file in its folder, and the
//! kernel frees that lock however the process ends.

use anyhow::Context;
use mapreduce_process::map_on_cores;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{fs, io, time::Instant};
use walkdir::{DirEntry, WalkDir};

const PREFIX: &str = "mapreduce-";
/// The file that a run locks. It also tells our folders from any others with a like name.
const LOCK_FILE: &str = "mapreduce-run.lock";
const OWNER_ONLY: u32 = 0o700;
/// A map's output is `WORKER/outputs/ATTEMPT`.
const MAP_OUTPUT_DEPTH: usize = 3;
const LARGE_FILE_BYTES: u64 = 1 << 20;

/// The folder is removed when this is dropped.
pub struct ScratchFolder {
    /// Sockets are reached through this, since the folder's own path may be too long for one.
    descriptor: fs::File,
    folder: tempfile::TempDir,
    /// It comes last, so that it is held until the folder is gone.
    _lock: Option<fs::File>,
}

impl ScratchFolder {
    /// `chosen_parent` is the job's own `TMPDIR`, if it sets one.
    pub fn create(chosen_parent: Option<PathBuf>) -> anyhow::Result<Self> {
        let parent = chosen_parent.unwrap_or_else(parent_folder);
        remove_abandoned_in(&parent);
        Self::create_in(&parent).with_context(|| {
            let parent = parent.display();
            format!("cannot make a scratch folder in {parent}; set TMPDIR")
        })
    }

    fn create_in(parent: &Path) -> io::Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix(PREFIX)
            .permissions(fs::Permissions::from_mode(OWNER_ONLY))
            .tempdir_in(parent)?;
        Ok(Self {
            descriptor: fs::File::open(folder.path())?,
            // Some network file systems have no locks. There the folder is left unmarked, so that
            // no other run takes it for abandoned.
            _lock: lock(folder.path()).ok(),
            folder,
        })
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The address of the socket that the process called `name` listens on.
    pub fn socket(&self, name: &str) -> String {
        let process = std::process::id();
        let descriptor = self.descriptor.as_raw_fd();
        format!("/proc/{process}/fd/{descriptor}/{name}.socket")
    }

    pub fn master_socket(&self) -> String {
        self.socket("master")
    }
}

impl Drop for ScratchFolder {
    /// Freeing the pages of large files takes long enough to be worth all cores.
    /// The folder's own drop removes the rest.
    fn drop(&mut self) {
        let everything = WalkDir::new(self.folder.path()).max_depth(MAP_OUTPUT_DEPTH);
        let found = everything.into_iter().flatten();
        let large_files: Vec<_> = found.filter(is_large_file).collect();
        let started = Instant::now();
        map_on_cores(&large_files, 1, |file| fs::remove_file(file.path()));
        let seconds = started.elapsed().as_secs_f64();
        tracing::info!(seconds, "the large scratch files are deleted");
    }
}

fn is_large_file(entry: &DirEntry) -> bool {
    let metadata = entry.metadata();
    metadata.is_ok_and(|metadata| metadata.is_file() && metadata.len() >= LARGE_FILE_BYTES)
}

/// The file gets its name only once it is locked, so a live run's file is never seen free.
fn lock(folder: &Path) -> io::Result<fs::File> {
    let file = tempfile::NamedTempFile::new_in(folder)?;
    file.as_file().lock()?;
    Ok(file.persist(folder.join(LOCK_FILE))?)
}

/// Removes the folders of this user's runs that are no longer alive.
pub fn remove_abandoned_folders() {
    remove_abandoned_in(&parent_folder());
}

fn remove_abandoned_in(parent: &Path) {
    let Ok(entries) = fs::read_dir(parent) else {
        return;
    };
    for entry in entries.flatten() {
        if is_named_and_owned_like_ours(&entry) {
            // It fails for a live run and for a folder that is no run's, and both are to stay.
            let _ = remove_if_unlocked(&entry.path());
        }
    }
}

fn is_named_and_owned_like_ours(entry: &fs::DirEntry) -> bool {
    let is_own_folder = |metadata: fs::Metadata| {
        metadata.is_dir() && metadata.uid() == rustix::process::geteuid().as_raw()
    };
    // An entry's metadata is that of a link itself, so no link is followed.
    entry.file_name().to_string_lossy().starts_with(PREFIX)
        && entry.metadata().is_ok_and(is_own_folder)
}

fn remove_if_unlocked(folder: &Path) -> io::Result<()> {
    let lock = fs::File::options()
        .write(true)
        .open(folder.join(LOCK_FILE))?;
    lock.try_lock()?;
    // The data goes before the lock file, so that the next run goes on if this one is stopped.
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            fs::remove_dir_all(entry.path())?;
        }
    }
    fs::remove_dir_all(folder)
}

fn parent_folder() -> PathBuf {
    if let Some(chosen) = std::env::var_os("TMPDIR") {
        return chosen.into();
    }
    // /tmp is often memory, and map output can be as large as the input.
    let usual = ["/var/tmp", "/tmp"]
        .into_iter()
        .find(|path| Path::new(path).is_dir());
    usual.unwrap_or(".").into()
}
