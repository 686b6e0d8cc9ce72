//! Fetches and unpacks the job's `files`, once for all tasks.

use anyhow::{Context, Result};
use mapreduce_job::{File, Job};
use mapreduce_protocol::{Fault, TaskError};
use std::os::unix::fs::OpenOptionsExt;
use std::{fs, io, path::Path};

pub(crate) fn fetch_all(job: &Job, folder: &Path) -> Result<(), TaskError> {
    let _ = fs::remove_dir_all(folder);
    fs::create_dir_all(folder).map_err(crate::scratch::trouble)?;
    job.files().iter().try_for_each(|file| {
        fetch(job, file, &folder.join(&file.name)).with_context(|| format!("the file {}", file.name)).map_err(|error| {
            let storage = error
                .downcast_ref::<io::Error>()
                .and_then(|error| error.get_ref()?.downcast_ref())
                .or(error.downcast_ref());
            let fault = storage.map_or(Fault::Permanent, |storage: &mapreduce_storage::Error| {
                TaskError::from(storage.clone()).fault()
            });
            TaskError::new(fault, error)
        })
    })
}

fn fetch(job: &Job, file: &File, path: &Path) -> Result<()> {
    let url = file.url.as_deref().unwrap_or_default();
    let mut bytes: Box<dyn io::Read> = match &file.content {
        Some(content) => Box::new(content.as_bytes()),
        None => mapreduce_storage::read_file(url, job.output.s3.as_ref())?.1,
    };
    if file.unpack != Some(true) {
        // Tasks share the file, so none may change it.
        io::copy(&mut bytes, &mut fs::OpenOptions::new().write(true).create_new(true).mode(0o555).open(path)?)?;
    } else if url.ends_with(".zip") || url.ends_with(".jar") {
        let mut archive = tempfile::tempfile_in(path.parent().unwrap_or(path))?;
        io::copy(&mut bytes, &mut archive)?;
        zip::ZipArchive::new(archive)?.extract(path)?;
    } else if url.ends_with(".tar") {
        tar::Archive::new(bytes).unpack(path)?;
    } else {
        tar::Archive::new(flate2::read::MultiGzDecoder::new(bytes)).unpack(path)?;
    }
    Ok(())
}
