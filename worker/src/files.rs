//! Fetches and unpacks the job's `files`, once for all tasks.

use mapreduce_job::{File, Job};
use mapreduce_protocol::{Piece, TaskError};
use mapreduce_storage::{Error, locate};
use std::io::{self, Seek};
use std::os::unix::fs::OpenOptionsExt;
use std::{fs, path::Path};

/// `pinned` has the versions that the master saw. A file on a volume may be out of its sight.
pub(crate) fn fetch_all(job: &Job, pinned: &[Piece], folder: &Path) -> Result<(), TaskError> {
    let _ = fs::remove_dir_all(folder);
    fs::create_dir_all(folder).map_err(crate::scratch::trouble)?;
    job.files().iter().try_for_each(|file| {
        let fetched = fetch(job, pinned, file, &folder.join(&file.name));
        fetched.map_err(|error| Error::at(format!("the file {}", file.name))(error).into())
    })
}

fn fetch(job: &Job, pinned: &[Piece], file: &File, path: &Path) -> io::Result<()> {
    let (url, settings) = (
        file.url.as_deref().unwrap_or_default(),
        job.output.s3.as_ref(),
    );
    let mut bytes: Box<dyn io::Read> = match &file.content {
        Some(content) => Box::new(content.as_bytes()),
        None => {
            let whole_url = locate(url)?.to_string();
            let known = pinned.iter().find(|piece| piece.url == whole_url).cloned();
            mapreduce_storage::read(
                &known.map_or_else(|| mapreduce_storage::pin(url, settings), Ok)?,
                0,
                settings,
            )?
        }
    };
    if file.unpack != Some(true) {
        // Tasks share the file, so none may change it.
        let mut copy = fs::OpenOptions::new()
            .write(true)
            .create_new(true)
            .mode(0o555)
            .open(path)?;
        return io::copy(&mut bytes, &mut copy).map(drop);
    }
    // Fetched first, so that a store's passing fault is not taken for a damaged archive.
    let mut archive = tempfile::tempfile_in(path.parent().unwrap_or(path))?;
    io::copy(&mut bytes, &mut archive)?;
    archive.rewind()?;
    if url.ends_with(".zip") || url.ends_with(".jar") {
        Ok(zip::ZipArchive::new(archive)?.extract(path)?)
    } else if url.ends_with(".tar") {
        tar::Archive::new(archive).unpack(path)
    } else {
        tar::Archive::new(flate2::read::MultiGzDecoder::new(archive)).unpack(path)
    }
}
