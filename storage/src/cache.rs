//! Pieces of S3 input, kept in a node's folder between jobs.
//!
//! A file holds the bytes that a task read for one piece. It is named after the piece and its ETag.

use mapreduce_job::Input;
use mapreduce_protocol::FileRange;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// One input's cache on this node.
pub struct Cache {
    folder: PathBuf,
    capacity: u64,
}

/// A file in the cache's folder.
struct Kept {
    name: String,
    size: u64,
    used: SystemTime,
}

impl Kept {
    /// None for a file that is not ours, or that has just been dropped.
    fn of(file: fs::DirEntry) -> Option<Self> {
        const NAME_DIGITS: usize = 32;
        let name = file.file_name().into_string().ok()?;
        let stem = name.split('.').next()?;
        if stem.len() != NAME_DIGITS || !stem.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return None;
        }
        let metadata = file.metadata().ok()?;
        Some(Self {
            name,
            size: metadata.len(),
            used: metadata.modified().ok()?,
        })
    }
}

/// The name under which a piece is kept.
pub fn name(piece: &FileRange) -> String {
    let identity = format!(
        "{}\n{}\n{}\n{}\n{}",
        piece.file.url, piece.file.version, piece.file.size, piece.start, piece.end
    );
    let hash = |seed| twox_hash::XxHash3_64::oneshot_with_seed(seed, identity.as_bytes());
    format!("{:016x}{:016x}", hash(1), hash(2))
}

/// The offset in the object at which a piece's file begins.
/// It is one byte early, because that byte tells whether a line starts.
pub fn first_offset(piece: &FileRange) -> u64 {
    piece.start.saturating_sub(1)
}

impl Cache {
    /// The input's cache, if it has one and `root` holds the mounts.
    pub fn of(input: &Input, root: Option<&Path>) -> Option<Self> {
        let cache = input.locality.as_ref()?.cache.as_ref()?;
        Some(Self {
            folder: root?.join(&cache.volume),
            capacity: cache.size.bytes().ok()?,
        })
    }

    fn files(&self) -> io::Result<Vec<Kept>> {
        let files = fs::read_dir(&self.folder)?.flatten();
        Ok(files.filter_map(Kept::of).collect())
    }

    /// The names of the kept pieces. It fails if no piece could be added.
    pub fn names(&self) -> io::Result<Vec<String>> {
        rustix::fs::access(&self.folder, rustix::fs::Access::WRITE_OK)?;
        Ok(self.files()?.into_iter().map(|file| file.name).collect())
    }

    /// A kept piece's file, marked as just used.
    pub fn open(&self, piece: &FileRange) -> Option<File> {
        let file = File::open(self.folder.join(name(piece))).ok()?;
        let _ = file.set_modified(SystemTime::now());
        Some(file)
    }

    /// Keeps what is read from `source`, which must begin at the piece's [`first_offset`].
    pub fn fill(&self, piece: &FileRange, source: Box<dyn Read + Send>) -> Box<dyn Read + Send> {
        let path = self.folder.join(name(piece));
        let temporary = path.with_extension(format!("{:x}", fastrand::u64(..)));
        let missing = piece.end - first_offset(piece);
        let file = if missing <= self.capacity {
            File::create_new(&temporary).ok()
        } else {
            None
        };
        Box::new(Filling {
            source,
            file,
            missing,
            temporary,
            path,
        })
    }

    /// Lists a piece among [`Self::names`], though only some ranges of it are kept, each by itself.
    pub fn mark(&self, piece: &FileRange) {
        // Without the mark, the next job only loses its preference for this node.
        let _ = File::create(self.folder.join(name(piece)));
    }

    /// Drops the pieces that were used longest ago until the rest fit.
    pub fn trim(&self) {
        let Ok(mut files) = self.files() else {
            return;
        };
        files.sort_by_key(|file| file.used);
        let mut kept = 0;
        for file in files.into_iter().rev() {
            kept += file.size;
            if kept > self.capacity {
                let _ = fs::remove_file(self.folder.join(file.name));
            }
        }
    }
}

/// A cache that cannot be written costs only speed, so its errors end the filling and nothing else.
struct Filling {
    source: Box<dyn Read + Send>,
    file: Option<File>,
    missing: u64,
    temporary: PathBuf,
    path: PathBuf,
}

impl Read for Filling {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        if let Some(file) = &mut self.file
            && file.write_all(&buffer[..count]).is_err()
        {
            self.file = None;
        }
        self.missing = self.missing.saturating_sub(count as u64);
        Ok(count)
    }
}

impl Drop for Filling {
    fn drop(&mut self) {
        // After a power cut, the name must not stand for bytes that never reached the disk.
        let whole = self.missing == 0
            && self
                .file
                .as_ref()
                .is_some_and(|file| file.sync_data().is_ok());
        if !whole || fs::rename(&self.temporary, &self.path).is_err() {
            let _ = fs::remove_file(&self.temporary);
        }
    }
}
