//! Writing local files. The output's lock keeps masters apart, so no fence is needed.

use mapreduce_protocol::Staged;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use walkdir::WalkDir;

use super::files::{FileSystem, if_present, make_folder, parent, remove_if_empty, sync};
use super::upload::{TemporaryFile, chunk_id};
use crate::error::{Error, Kind, Result};
use crate::folder::locate;
use crate::output::layout::PARTIAL_SUFFIX;
use crate::store::{Committing, Condition, Fence, Staging, Upload};

impl Committing for FileSystem {
    fn stage(&self, path: &str, staging: &Staging) -> Result<Box<dyn Upload>> {
        make_folder(Path::new(staging.temporary))?;
        Ok(Box::new(TemporaryFile::create(path, staging)?))
    }

    fn is_staged(&self, staged: &Staged) -> Result<bool> {
        let metadata = if_present(fs::metadata(&staged.upload), &staged.upload)?;
        Ok(metadata.is_some_and(|metadata| metadata.len() == staged.size))
    }

    fn publish(&self, staged: &Staged, _: Option<Fence>) -> Result<()> {
        let path = locate(&staged.url)?.path;
        make_folder(parent(&path))?;
        let renamed = if_present(fs::rename(&staged.upload, &path), &path)?;
        if renamed.is_some() || is_published(staged, &path)? {
            return Ok(());
        }
        let message = format!("the staged file for {path} is gone");
        Err(Error::new(Kind::NotFound, message))
    }

    fn discard(&self, staged: &Staged) -> Result<()> {
        remove_file(&staged.upload)
    }

    fn open_uploads(&self, _folder: &str) -> Result<Vec<Staged>> {
        Ok(Vec::new())
    }

    fn sync_staged(&self, staged: &[Staged]) -> Result<()> {
        let mut synced = Vec::new();
        for staged in staged {
            // In the order of the rename. If both are gone, publishing says so.
            for path in [staged.upload.clone(), locate(&staged.url)?.path] {
                if sync(&path)? {
                    synced.push(path);
                    break;
                }
            }
        }
        self.sync_names(&synced)
    }

    fn sync_files(&self, paths: &[String]) -> Result<()> {
        for path in paths {
            sync(path)?;
        }
        Ok(())
    }

    fn sync_names(&self, paths: &[String]) -> Result<()> {
        for folder in folders_of(paths) {
            // A folder that is gone with its last file is a missing name in the one above.
            for folder in folder.ancestors() {
                if sync(folder)? {
                    break;
                }
            }
        }
        Ok(())
    }

    fn write(&self, path: &str, bytes: &[u8], _: &Condition, _: Option<Fence>) -> Result<()> {
        make_folder(parent(path))?;
        write_and_rename(path, bytes).map_err(Error::at(path))?;
        sync(parent(path))?;
        Ok(())
    }

    fn remove(&self, root: &str, path: &str, _: &Condition, _: Fence) -> Result<()> {
        self.delete(root, &[path.into()])
    }

    fn delete(&self, root: &str, paths: &[String]) -> Result<()> {
        for path in paths {
            remove_file(path)?;
        }
        let is_below_root = |folder: &&Path| folder.as_os_str().len() > root.len();
        for folder in folders_of(paths).into_iter().rev() {
            for folder in folder.ancestors().take_while(is_below_root) {
                remove_if_empty(folder);
            }
        }
        Ok(())
    }

    fn prune(&self, folder: &str) {
        let deepest_first = WalkDir::new(folder).min_depth(1).contents_first(true);
        for found in deepest_first.into_iter().flatten() {
            if found.file_type().is_dir() {
                remove_if_empty(found.path());
            }
        }
    }
}

/// Whether the file at `path` is the staged one, and not an earlier output's of the same size.
fn is_published(staged: &Staged, path: &str) -> Result<bool> {
    let Some(metadata) = if_present(fs::metadata(path), path)? else {
        return Ok(false);
    };
    let is_same_file = staged.chunks.iter().all(|id| *id == chunk_id(&metadata));
    Ok(is_same_file && metadata.len() == staged.size)
}

fn write_and_rename(path: &str, bytes: &[u8]) -> io::Result<()> {
    let partial = format!("{path}{PARTIAL_SUFFIX}");
    let mut file = File::create(&partial)?;
    file.write_all(bytes)?;
    file.sync_data()?;
    fs::rename(&partial, path)
}

fn remove_file(path: &str) -> Result<()> {
    if_present(fs::remove_file(path), path)?;
    Ok(())
}

fn folders_of(paths: &[String]) -> BTreeSet<&Path> {
    paths.iter().map(|path| parent(path)).collect()
}
