//! The file system as a store.

mod upload;

use mapreduce_protocol::{Piece, Staged};
use std::collections::BTreeSet;
use std::fs::{self, File, Metadata, TryLockError};
use std::io::{self, Read, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::{any::Any, path::Path, path::PathBuf};

use crate::{Condition, Entry, Error, Kind, Objects, Result, Staging, Store, Upload, glob};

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
    File::open(path)
        .and_then(|file| file.sync_all())
        .map_err(Error::at(path.display()))
}

fn make_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(Error::at(path.display()))
}

fn folders_of(files: &[Staged]) -> Result<BTreeSet<PathBuf>> {
    files
        .iter()
        .map(|file| Ok(parent(&crate::locate(&file.url)?.path).to_owned()))
        .collect()
}

impl Objects for FileSystem {
    fn read(&self, path: &str) -> Result<Option<(Vec<u8>, String)>> {
        Ok(unless_missing(fs::read(path), path)?.map(|bytes| (bytes, String::new())))
    }

    fn write(&self, path: &str, bytes: Vec<u8>, _: Condition) -> Result<String> {
        make_folder(parent(path))?;
        let temporary = format!("{path}.tmp");
        let mut file = File::create(&temporary).map_err(Error::at(path))?;
        file.write_all(&bytes)
            .and_then(|()| file.sync_data())
            .and_then(|()| fs::rename(&temporary, path))
            .map_err(Error::at(path))?;
        sync(parent(path)).map(|()| String::new())
    }
}

impl Store for FileSystem {
    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn is_conditional(&self) -> bool {
        false
    }

    fn lock(&self, folder: &str) -> Result<Box<dyn Any + Send>> {
        make_folder(Path::new(folder))?;
        let file = File::open(folder).map_err(Error::at(folder))?;
        match file.try_lock() {
            Ok(()) => Ok(Box::new(file)),
            Err(TryLockError::WouldBlock) => {
                Err(Error::new(Kind::Conflict, format!("{folder} is locked")))
            }
            Err(TryLockError::Error(error)) => Err(Error::at(folder)(error)),
        }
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
            glob::check_count(folder, entries.len())?;
        }
        Ok(entries)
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

    fn reader(&self, piece: &Piece, from: u64) -> Result<Box<dyn Read + Send>> {
        Ok(Box::new(LocalReader::open(piece, from)?))
    }

    fn stage(&self, path: &str, staging: &Staging) -> Result<Box<dyn Upload>> {
        make_folder(Path::new(staging.temporary))?;
        Ok(Box::new(upload::TemporaryFile::create(path, staging)?))
    }

    fn sync(&self, staged: &Staged) -> Result<()> {
        // In the order of the rename. If both are gone, publishing says so.
        for path in [&staged.upload, &crate::locate(&staged.url)?.path] {
            match sync(Path::new(path)) {
                Err(error) if error.kind == Kind::NotFound => {}
                synced => return synced.and_then(|()| sync(parent(path))),
            }
        }
        Ok(())
    }

    fn sync_names(&self, published: &[Staged]) -> Result<()> {
        folders_of(published)?
            .iter()
            .try_for_each(|folder| sync(folder))
    }

    fn is_staged(&self, staged: &Staged) -> bool {
        fs::metadata(&staged.upload).is_ok_and(|metadata| metadata.len() == staged.size)
    }

    fn publish(&self, staged: &[Staged]) -> Result<()> {
        folders_of(staged)?
            .iter()
            .try_for_each(|folder| make_folder(folder))?;
        for staged in staged {
            let path = crate::locate(&staged.url)?.path;
            // With the temporary name gone, an earlier master has renamed it.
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
        }
        Ok(())
    }

    fn discard(&self, staged: &Staged) -> Result<()> {
        unless_missing(fs::remove_file(&staged.upload), &staged.upload).map(drop)
    }

    fn open_uploads(&self, _: &str, _: &[String]) -> Result<Vec<Staged>> {
        // Temporary files lie under _work/, which is deleted as a whole.
        Ok(Vec::new())
    }
}

/// Reads a local file up to its planned size, and fails if it is no longer the planned file.
pub struct LocalReader {
    file: File,
    piece: Piece,
    position: u64,
}

impl LocalReader {
    /// Opens a piece's file at the offset `from`.
    pub fn open(piece: &Piece, from: u64) -> Result<Self> {
        let path = crate::locate(&piece.url)?.path;
        let file =
            unless_missing(File::open(&path), &path)?.ok_or_else(|| Error::changed(&piece.url))?;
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
            (buffer.len() as u64).min(self.piece.size.saturating_sub(self.position)) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let count = self
            .file
            .read_at(&mut buffer[..wanted], self.position)
            .map_err(Error::at(&self.piece.url))?;
        // Checked after the read, so that no changed byte is ever handed on.
        if count == 0 || !version(&self.file.metadata()?).starts_with(&self.piece.version) {
            return Err(Error::changed(&self.piece.url).into());
        }
        self.position += count as u64;
        Ok(count)
    }
}
