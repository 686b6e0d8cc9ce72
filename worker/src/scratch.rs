//! The layout of a worker's scratch folder.
//!
//! ```text
//! files/                the job's files
//! packages/             the job's Python packages
//! attempts/ID/          a running attempt's working folder and side files
//! attempts/ID.fetched   a running reduce's input from other workers and from packs
//! outputs/ID            a map's output
//! results               the log of the attempts that succeeded
//! index                 where each part lies in the maps' outputs
//! drained               marks a worker that was given notice
//! ```
//!
//! Only `outputs/` and `results` outlive a restart of the worker.

use mapreduce_protocol::{AttemptId, TaskError};
use std::path::{Path, PathBuf};
use std::{collections::BTreeSet, fs, io, os::unix::fs::symlink};

const FILES: &str = "files";
const PACKAGES: &str = "packages";
const ATTEMPTS: &str = "attempts";
const OUTPUTS: &str = "outputs";
const RESULTS: &str = "results";
const INDEX: &str = "index";
const DRAINED: &str = "drained";

#[derive(Clone)]
pub(crate) struct Scratch {
    root: PathBuf,
    /// Whether an earlier run of this worker has ended here with no notice.
    pub follows_crash: bool,
}

/// For `map_err` on scratch files: another worker may have more room.
pub(crate) fn scratch_error(error: io::Error) -> TaskError {
    TaskError::of_scratch(&error)
}

/// Whether the last worker that had this scratch folder ended because it was given notice.
pub fn was_drained(scratch: &Path) -> bool {
    scratch.join(DRAINED).exists()
}

impl Scratch {
    pub fn open(root: &Path) -> io::Result<Self> {
        let follows_crash = root.join(OUTPUTS).exists() && !was_drained(root);
        let _ = fs::remove_file(root.join(DRAINED));
        let _ = fs::remove_dir_all(root.join(ATTEMPTS));
        let _ = fs::remove_dir_all(root.join(FILES));
        fs::create_dir_all(root.join(OUTPUTS))?;
        fs::create_dir_all(root.join(ATTEMPTS))?;
        Ok(Self {
            root: root.into(),
            follows_crash,
        })
    }

    pub fn mark_drained(&self) -> io::Result<()> {
        fs::write(self.root.join(DRAINED), [])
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

    /// What a reduce has downloaded.
    pub fn fetched(&self, attempt: AttemptId) -> PathBuf {
        self.root.join(format!("{ATTEMPTS}/{attempt:x}.fetched"))
    }

    pub fn results(&self) -> PathBuf {
        self.root.join(RESULTS)
    }

    pub fn index(&self) -> PathBuf {
        self.root.join(INDEX)
    }

    /// A file that goes when it is dropped.
    pub fn temporary(&self) -> io::Result<tempfile::NamedTempFile> {
        tempfile::NamedTempFile::new_in(self.root.join(ATTEMPTS))
    }

    /// Removes these attempts' outputs, in the background.
    pub fn remove_outputs(&self, attempts: Vec<AttemptId>) {
        if attempts.is_empty() {
            return;
        }
        let scratch = self.clone();
        tokio::task::spawn_blocking(move || {
            for attempt in attempts {
                let _ = fs::remove_file(scratch.output(attempt));
            }
        });
    }

    /// Removes the outputs of all attempts but those that `keep` picks.
    pub fn retain_outputs(&self, keep: impl Fn(AttemptId) -> bool) -> io::Result<()> {
        for entry in fs::read_dir(self.root.join(OUTPUTS))? {
            let path = entry?.path();
            if !attempt_of(&path).is_some_and(&keep) {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }

    /// Removes what an attempt needed only while it ran, in the background.
    pub fn clear_attempt(&self, attempt: AttemptId) {
        let folder = self.attempt(attempt);
        let fetched = self.fetched(attempt);
        // Most attempts leave nothing, and looking is cheaper than waking a thread.
        if folder.exists() || fetched.exists() {
            tokio::task::spawn_blocking(|| {
                let _ = fs::remove_dir_all(folder);
                let _ = fs::remove_file(fetched);
            });
        }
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

    /// The bytes of all but the outputs of finished maps, which may be too many to look at.
    pub fn bytes_beside_outputs(&self, running: &[AttemptId]) -> u64 {
        let outputs = running.iter().map(|attempt| self.output(*attempt));
        let unfinished = outputs.filter_map(|output| fs::metadata(output).ok());
        let unfinished: u64 = unfinished.map(|metadata| metadata.len()).sum();
        unfinished + bytes_below(&self.root, &self.root.join(OUTPUTS))
    }
}

fn attempt_of(path: &Path) -> Option<AttemptId> {
    AttemptId::from_str_radix(path.file_name()?.to_str()?, 16).ok()
}

/// Files come and go while this looks, so what cannot be read counts as nothing.
fn bytes_below(folder: &Path, except: &Path) -> u64 {
    let Ok(entries) = fs::read_dir(folder) else {
        return 0;
    };
    let size = |entry: fs::DirEntry| match entry.metadata() {
        Ok(metadata) if metadata.is_dir() && entry.path() == except => 0,
        Ok(metadata) if metadata.is_dir() => bytes_below(&entry.path(), except),
        Ok(metadata) => metadata.len(),
        Err(_) => 0,
    };
    entries.flatten().map(size).sum()
}
