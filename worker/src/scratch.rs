//! The layout of a worker's scratch folder.
//!
//! ```text
//! files/                the job's files
//! packages/             the job's Python packages
//! attempts/ID/          a running attempt's working folder, side files and fetched input
//! outputs/ID            a map's output
//! outputs/ID.done       the result of an attempt that succeeded
//! ```
//!
//! Only `outputs/` outlives a restart of the worker.

use mapreduce_protocol::{AttemptId, Outcome, RunIndex, TaskError, wire};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io, os::unix::fs::symlink};

const FILES: &str = "files";
const PACKAGES: &str = "packages";
const ATTEMPTS: &str = "attempts";
const OUTPUTS: &str = "outputs";
const RESULT_EXTENSION: &str = "done";

/// An attempt that has ended.
#[derive(Serialize, Deserialize)]
pub(crate) struct Finished {
    pub outcome: Outcome,
    /// The runs in a map's output file.
    pub runs: Vec<RunIndex>,
}

pub(crate) struct Scratch {
    root: PathBuf,
}

/// For `map_err` on scratch files: another worker may have more room.
pub(crate) fn scratch_error(error: io::Error) -> TaskError {
    TaskError::of_scratch(&error)
}

impl Scratch {
    /// Also returns the finished attempts that an earlier run of this worker left.
    pub fn open(root: &Path) -> io::Result<(Self, BTreeMap<AttemptId, Finished>)> {
        let _ = fs::remove_dir_all(root.join(ATTEMPTS));
        let _ = fs::remove_dir_all(root.join(FILES));
        fs::create_dir_all(root.join(OUTPUTS))?;
        let finished = recover(&root.join(OUTPUTS))?;
        Ok((Self { root: root.into() }, finished))
    }

    /// The job's `files`.
    pub fn files(&self) -> PathBuf {
        self.root.join(FILES)
    }

    /// The job's Python packages.
    pub fn packages(&self) -> PathBuf {
        self.root.join(PACKAGES)
    }

    /// An attempt's own folder.
    pub fn attempt(&self, attempt: AttemptId) -> PathBuf {
        self.root.join(format!("{ATTEMPTS}/{attempt:x}"))
    }

    /// A map's output.
    pub fn output(&self, attempt: AttemptId) -> PathBuf {
        self.root.join(format!("{OUTPUTS}/{attempt:x}"))
    }

    fn result(&self, attempt: AttemptId) -> PathBuf {
        self.output(attempt).with_extension(RESULT_EXTENSION)
    }

    /// Keeps a result across a restart. If that fails, a restart only costs running the task again.
    pub fn remember(&self, finished: &Finished) {
        let path = self.result(finished.outcome.attempt);
        let _ = fs::write(path, wire::encode(finished));
    }

    /// Removes these attempts' results and outputs, in the background.
    pub fn forget(&self, attempts: Vec<AttemptId>) {
        if attempts.is_empty() {
            return;
        }
        // A result goes first, so that none is ever left without its output.
        let files = |attempt| [self.result(attempt), self.output(attempt)];
        let paths: Vec<_> = attempts.into_iter().flat_map(files).collect();
        tokio::task::spawn_blocking(move || {
            for path in paths {
                let _ = fs::remove_file(path);
            }
        });
    }

    /// Gives the attempt fresh folders, and links to the job's files in the working one.
    pub fn prepare(
        &self,
        attempt: AttemptId,
        files: &[mapreduce_job::File],
    ) -> Result<(), TaskError> {
        let folder = self.attempt(attempt);
        for name in ["work", "side", "tmp"] {
            let _ = fs::remove_dir_all(folder.join(name));
            fs::create_dir_all(folder.join(name)).map_err(scratch_error)?;
        }
        let names: BTreeSet<_> = files.iter().map(|file| file.top_name()).collect();
        for name in names {
            let link = folder.join("work").join(name);
            symlink(self.files().join(name), link).map_err(scratch_error)?;
        }
        Ok(())
    }

    pub fn used_bytes(&self) -> u64 {
        bytes_below(&self.root)
    }
}

/// Reads the results in `outputs`, and removes every file that belongs to none.
fn recover(outputs: &Path) -> io::Result<BTreeMap<AttemptId, Finished>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(outputs)? {
        paths.push(entry?.path());
    }
    let mut results = BTreeMap::new();
    for path in &paths {
        // A result that was cut short does not decode.
        if path.extension() == Some(RESULT_EXTENSION.as_ref())
            && let Ok(bytes) = fs::read(path)
            && let Ok(finished) = wire::decode::<Finished>(&bytes)
        {
            results.insert(finished.outcome.attempt, finished);
        }
    }
    for path in &paths {
        if attempt_of(path).is_none_or(|attempt| !results.contains_key(&attempt)) {
            fs::remove_file(path)?;
        }
    }
    Ok(results)
}

fn attempt_of(path: &Path) -> Option<AttemptId> {
    AttemptId::from_str_radix(path.file_stem()?.to_str()?, 16).ok()
}

/// Files come and go while this looks, so what cannot be read counts as nothing.
fn bytes_below(folder: &Path) -> u64 {
    let Ok(entries) = fs::read_dir(folder) else {
        return 0;
    };
    let size = |entry: fs::DirEntry| match entry.metadata() {
        Ok(metadata) if metadata.is_dir() => bytes_below(&entry.path()),
        Ok(metadata) => metadata.len(),
        Err(_) => 0,
    };
    entries.flatten().map(size).sum()
}
