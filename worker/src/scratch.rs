//! The layout of a worker's scratch folder.

use mapreduce_protocol::{Done, Fault, Message, TaskError};
use std::path::{Path, PathBuf};
use std::{collections::BTreeMap, fs, io};

pub(crate) struct Scratch {
    root: PathBuf,
}

/// For `map_err`: another worker may have more room.
pub(crate) fn trouble(error: io::Error) -> TaskError {
    TaskError::of_scratch(&error)
}

impl Scratch {
    /// Also returns the finished attempts that an earlier run of this worker left.
    pub fn open(root: &Path) -> io::Result<(Self, BTreeMap<u64, Done>)> {
        let scratch = Self { root: root.into() };
        for folder in ["attempts", "files"] {
            let _ = fs::remove_dir_all(root.join(folder));
        }
        fs::create_dir_all(root.join("outputs"))?;
        let files: Vec<_> = fs::read_dir(root.join("outputs"))?
            .map(|file| Ok(file?.path()))
            .collect::<io::Result<_>>()?;
        let read = |path: &PathBuf| {
            Done::decode(&fs::read(path).ok()?[..])
                .ok()
                .and_then(|done| Some((done.outcome.as_ref()?.attempt, done)))
        };
        let finished: BTreeMap<_, _> = files
            .iter()
            .filter(|path| path.extension().is_some())
            .filter_map(read)
            .collect();
        let attempt = |path: &Path| u64::from_str_radix(path.file_stem()?.to_str()?, 16).ok();
        files
            .iter()
            .filter(|path| attempt(path).is_none_or(|attempt| !finished.contains_key(&attempt)))
            .try_for_each(fs::remove_file)?;
        Ok((scratch, finished))
    }

    /// The job's `files`.
    pub fn files(&self) -> PathBuf {
        self.root.join("files")
    }

    /// An attempt's working folder, side files, temporary files and fetched input.
    pub fn attempt(&self, attempt: u64) -> PathBuf {
        self.root.join(format!("attempts/{attempt:x}"))
    }

    /// A map's output.
    pub fn output(&self, attempt: u64) -> PathBuf {
        self.root.join(format!("outputs/{attempt:x}"))
    }

    /// Keeps a result across a restart. If that fails, a restart only costs running the task again.
    pub fn remember(&self, attempt: u64, done: &Done) {
        let _ = fs::write(
            self.output(attempt).with_extension("done"),
            done.encode_to_vec(),
        );
    }

    pub fn forget(&self, attempts: Vec<u64>) {
        let paths: Vec<_> = attempts
            .into_iter()
            .flat_map(|attempt| {
                [
                    self.output(attempt).with_extension("done"),
                    self.output(attempt),
                ]
            })
            .collect();
        if !paths.is_empty() {
            tokio::task::spawn_blocking(move || {
                paths
                    .into_iter()
                    .for_each(|path| drop(fs::remove_file(path)))
            });
        }
    }

    /// Gives the attempt fresh folders, and links to the job's files in the working one.
    pub fn prepare<'a>(
        &self,
        attempt: u64,
        files: impl Iterator<Item = &'a str>,
    ) -> Result<(), TaskError> {
        let folder = self.attempt(attempt);
        for name in ["work", "side", "tmp"] {
            let _ = fs::remove_dir_all(folder.join(name));
            fs::create_dir_all(folder.join(name)).map_err(trouble)?;
        }
        files
            .into_iter()
            .try_for_each(|name| {
                std::os::unix::fs::symlink(self.files().join(name), folder.join("work").join(name))
            })
            .map_err(trouble)
    }

    /// Fails if more than `limit` bytes are in use.
    pub fn check(&self, limit: u64) -> Result<(), TaskError> {
        fn used(path: &Path) -> u64 {
            let entries = fs::read_dir(path).into_iter().flatten().flatten();
            entries
                .map(|entry| {
                    entry.metadata().map_or(0, |metadata| {
                        if metadata.is_dir() {
                            used(&entry.path())
                        } else {
                            metadata.len()
                        }
                    })
                })
                .sum()
        }
        if used(&self.root) <= limit {
            return Ok(());
        }
        let limit = bytesize::ByteSize(limit);
        Err(TaskError::new(
            Fault::Exhausted,
            format!(
                "the worker's scratch space is full at {limit}; raise workers.scratchSize or workers.replicas"
            ),
        ))
    }
}
