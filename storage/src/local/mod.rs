//! The file system as a store.

mod upload;

use mapreduce_protocol::{FileRange, Staged};
use std::collections::BTreeSet;
use std::fs::{self, File, Metadata, TryLockError};
use std::io::{self, Read, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;

use crate::{
    Claiming, Committing, Condition, Entry, Error, FENCE_LIFETIME, Fence, Kind, Lock, Object,
    Reading, Renewal, Result, Staging, Upload, input,
};

pub(crate) struct FileSystem;

/// The inode comes first, so that a version cut after it pins a file that may grow.
fn version(metadata: &Metadata) -> String {
    format!(
        "{:x}-{:x}.{:x}.{:x}",
        metadata.ino(),
        metadata.mtime(),
        metadata.mtime_nsec(),
        metadata.len()
    )
}

fn entry(path: &Path, metadata: &Metadata) -> Result<Entry> {
    let invalid = |why| Error::new(Kind::Invalid, format!("{} {why}", path.display()));
    if !metadata.is_file() {
        return Err(invalid(
            "is not a regular file; tasks must be able to read their input twice",
        ));
    }
    let path = path
        .to_str()
        .ok_or_else(|| invalid("has a name that is not UTF-8"))?;
    Ok(Entry {
        path: path.into(),
        size: metadata.len(),
        version: version(metadata),
    })
}

fn unless_missing<T>(result: io::Result<T>, path: &str) -> Result<Option<T>> {
    match result.map_err(Error::at(path)) {
        Err(error) if error.kind == Kind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

fn parent(path: &str) -> &Path {
    Path::new(path).parent().unwrap_or(Path::new("/"))
}

fn sync(path: &Path) -> Result<()> {
    let synced = File::open(path).and_then(|file| file.sync_all());
    unless_missing(synced, &path.to_string_lossy()).map(drop)
}

fn make_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(Error::at(path.display()))
}

impl Reading for FileSystem {
    fn check(&self) -> Result<()> {
        Ok(())
    }
    fn head(&self, path: &str) -> Result<Option<Entry>> {
        let metadata =
            unless_missing(fs::metadata(path), path)?.filter(|metadata| !metadata.is_dir());
        metadata
            .map(|metadata| entry(Path::new(path), &metadata))
            .transpose()
    }
    fn list(&self, folder: &str, enter: &(dyn Fn(&str) -> bool + Sync)) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        if !Path::new(folder).is_dir() {
            return Ok(entries);
        }
        let wanted =
            |path: &Path| enter(path.to_string_lossy()[folder.len()..].trim_start_matches('/'));
        for found in walkdir::WalkDir::new(folder)
            .min_depth(1)
            .follow_links(true)
            .into_iter()
            .filter_entry(|found| wanted(found.path()))
        {
            let file = found.and_then(|found| {
                (!found.file_type().is_dir())
                    .then(|| Ok((found.metadata()?, found)))
                    .transpose()
            });
            match file {
                Ok(Some((metadata, found))) => entries.push(entry(found.path(), &metadata)?),
                // A broken link is reported before the filter has seen its name.
                Err(error) if error.depth() == 0 || error.path().is_none_or(wanted) => {
                    return Err(Error::new(Kind::Invalid, error));
                }
                Ok(None) | Err(_) => {}
            }
            input::check_count(folder, entries.len())?;
        }
        Ok(entries)
    }
    fn reader(&self, piece: &FileRange, from: u64) -> Result<Box<dyn Read + Send>> {
        Ok(Box::new(LocalReader::open(piece, from)?))
    }

    fn read(&self, path: &str) -> Result<Option<Object>> {
        Ok(unless_missing(fs::read(path), path)?.map(|bytes| Object {
            bytes,
            version: String::new(),
        }))
    }
}

impl Committing for FileSystem {
    fn stage(&self, path: &str, staging: &Staging) -> Result<Box<dyn Upload>> {
        make_folder(Path::new(staging.temporary))?;
        Ok(Box::new(upload::TemporaryFile::create(path, staging)?))
    }
    fn delete(&self, root: &str, paths: &[String]) -> Result<()> {
        for path in paths {
            unless_missing(fs::remove_file(path), path)?;
        }
        for folder in paths
            .iter()
            .map(|path| parent(path))
            .collect::<BTreeSet<_>>()
            .into_iter()
            .rev()
        {
            let below_root = folder
                .ancestors()
                .take_while(|folder| folder.as_os_str().len() > root.len());
            // Only an empty folder can be removed, and a full one is no fault.
            below_root.for_each(|folder| drop(fs::remove_dir(folder)));
        }
        Ok(())
    }
    fn prune(&self, folder: &str) {
        let below = walkdir::WalkDir::new(folder)
            .min_depth(1)
            .contents_first(true)
            .into_iter()
            .flatten();
        below
            .filter(|found| found.file_type().is_dir())
            .for_each(|found| drop(fs::remove_dir(found.path())));
    }
    fn discard(&self, staged: &Staged) -> Result<()> {
        unless_missing(fs::remove_file(&staged.upload), &staged.upload).map(drop)
    }

    fn is_staged(&self, staged: &Staged) -> Result<bool> {
        Ok(self
            .head(&staged.upload)?
            .is_some_and(|entry| entry.size == staged.size))
    }

    fn publish(&self, staged: &Staged, _: Option<Fence>) -> Result<()> {
        let path = crate::locate(&staged.url)?.path;
        make_folder(parent(&path))?;
        let renamed = unless_missing(fs::rename(&staged.upload, &path), &path)?.is_some();
        if !renamed
            && self
                .head(&path)?
                .is_none_or(|entry| entry.size != staged.size)
        {
            return Err(Error::new(
                Kind::NotFound,
                format!("the staged file for {path} is gone"),
            ));
        }
        Ok(())
    }

    fn open_uploads(&self, _: &str) -> Result<Vec<Staged>> {
        Ok(Vec::new())
    }

    fn sync_staged(&self, staged: &[Staged]) -> Result<()> {
        for staged in staged {
            let paths = [staged.upload.clone(), crate::locate(&staged.url)?.path];
            self.sync_files(&paths)?;
            self.sync_names(&paths[..1])?;
        }
        Ok(())
    }

    fn sync_files(&self, paths: &[String]) -> Result<()> {
        paths.iter().try_for_each(|path| sync(Path::new(path)))
    }

    fn sync_names(&self, paths: &[String]) -> Result<()> {
        let folders: BTreeSet<_> = paths.iter().map(|path| parent(path)).collect();
        folders.into_iter().try_for_each(sync)
    }

    fn write(&self, path: &str, bytes: &[u8], _: &Condition, _: Option<Fence>) -> Result<()> {
        make_folder(parent(path))?;
        let temporary = format!("{path}.tmp");
        let mut file = File::create(&temporary).map_err(Error::at(path))?;
        file.write_all(bytes)
            .and_then(|()| file.sync_data())
            .and_then(|()| fs::rename(&temporary, path))
            .map_err(Error::at(path))?;
        sync(parent(path))
    }

    fn remove(&self, root: &str, path: &str, _: &Condition, _: Fence) -> Result<()> {
        self.delete(root, &[path.into()])
    }
}

impl Claiming for FileSystem {
    fn try_lock(&self, folder: &str) -> Result<Lock> {
        make_folder(Path::new(folder))?;
        let file = File::open(folder).map_err(Error::at(folder))?;
        match file.try_lock() {
            Ok(()) => Ok(Lock::Held(Box::new(file))),
            Err(TryLockError::WouldBlock) => Ok(Lock::Busy),
            Err(TryLockError::Error(error)) => Err(Error::at(folder)(error)),
        }
    }

    fn check_conditions(&self, _: &str) -> Result<()> {
        Ok(())
    }

    fn write_claim(&self, path: &str, bytes: &[u8], condition: &Condition) -> Result<Renewal> {
        let expires = std::time::SystemTime::now() + FENCE_LIFETIME;
        self.write(path, bytes, condition, None)?;
        Ok(Renewal {
            version: String::new(),
            fence: Fence { expires },
        })
    }
}

/// Reads a local file up to its planned size, and fails if it is no longer the planned file.
pub struct LocalReader {
    file: File,
    piece: FileRange,
    position: u64,
}

impl LocalReader {
    /// Opens a piece's file at the offset `from`.
    pub fn open(piece: &FileRange, from: u64) -> Result<Self> {
        let path = crate::locate(&piece.file.url)?.path;
        let file = unless_missing(File::open(&path), &path)?
            .ok_or_else(|| Error::changed(&piece.file.url))?;
        Ok(Self {
            file,
            piece: piece.clone(),
            position: from,
        })
    }
}

impl Read for LocalReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted =
            (buffer.len() as u64).min(self.piece.file.size.saturating_sub(self.position)) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let count = self
            .file
            .read_at(&mut buffer[..wanted], self.position)
            .map_err(Error::at(&self.piece.file.url))?;
        // Checked after the read, so that no changed byte is ever handed on.
        if count == 0 || !version(&self.file.metadata()?).starts_with(&self.piece.file.version) {
            return Err(Error::changed(&self.piece.file.url).into());
        }
        self.position += count as u64;
        Ok(count)
    }
}
