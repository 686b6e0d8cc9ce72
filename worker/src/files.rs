//! Fetches and unpacks the job's `files`, once for all tasks.

use mapreduce_job::{File, Job, S3};
use mapreduce_protocol::{FileRange, InputFile, TaskError};
use mapreduce_storage::{Error, Kind, Stores, input, locate};
use std::collections::BTreeMap;
use std::io::{self, Read, Seek};
use std::os::unix::fs::OpenOptionsExt;
use std::{fs, path::Path};

/// `pinned` has the versions that the master saw. A file on a volume may be out of its sight.
pub(crate) fn fetch_all(job: &Job, pinned: &[InputFile], folder: &Path) -> Result<(), TaskError> {
    let _ = fs::remove_dir_all(folder);
    fs::create_dir_all(folder).map_err(crate::scratch::scratch_error)?;
    for file in job.files() {
        let target = folder.join(&file.name);
        fetch(file, pinned, job.output.s3.as_ref(), &target)
            .map_err(Error::at(format!("the file {}", file.name)))?;
    }
    Ok(())
}

fn fetch(
    file: &File,
    pinned: &[InputFile],
    settings: Option<&S3>,
    target: &Path,
) -> io::Result<()> {
    if let Some(content) = &file.content {
        return write(content.as_bytes(), target);
    }
    let url = file
        .url
        .as_deref()
        .expect("a valid file has content or a url");
    let source = locate(url)?;
    for version in versions(url, pinned, settings)? {
        let location = locate(&version.url)?;
        let bytes = input::read(
            Stores::of_process(),
            &FileRange::whole(version),
            0,
            settings,
        )?;
        match source.relative(&location) {
            Some("") if file.unpack == Some(true) => unpack(bytes, url, target)?,
            Some("") => write(bytes, target)?,
            Some(name) if stays_inside(name) => write(bytes, &target.join(name))?,
            _ => {
                let message = format!("{location} cannot be a file in a folder");
                return Err(Error::new(Kind::Invalid, message).into());
            }
        }
    }
    Ok(())
}

/// The file at a URL, or else all files below it.
fn versions(
    url: &str,
    pinned: &[InputFile],
    settings: Option<&S3>,
) -> Result<Vec<InputFile>, Error> {
    let source = locate(url)?;
    // By name, since a file is pinned twice when two of the job's entries cover it.
    let mut below = BTreeMap::new();
    for file in pinned {
        match source.relative(&locate(&file.url)?) {
            Some("") => return Ok(vec![file.clone()]),
            Some(_) => below.insert(&file.url, file.clone()),
            None => continue,
        };
    }
    if below.is_empty() {
        return input::pin(Stores::of_process(), url, settings);
    }
    Ok(below.into_values().collect())
}

/// An S3 key may hold names such as `..`, which would lead out of the folder.
fn stays_inside(name: &str) -> bool {
    name.split('/').all(|part| !matches!(part, "" | "." | ".."))
}

fn write(mut bytes: impl Read, path: &Path) -> io::Result<()> {
    fs::create_dir_all(parent(path))?;
    let mut copy = fs::File::options()
        .write(true)
        .create_new(true)
        .mode(File::MODE)
        .open(path)?;
    io::copy(&mut bytes, &mut copy)?;
    Ok(())
}

/// The ending of `url` says what kind of archive it is.
pub(crate) fn unpack(mut bytes: impl Read, url: &str, folder: &Path) -> io::Result<()> {
    fs::create_dir_all(parent(folder))?;
    // The archive is fetched whole first, so that a store's passing fault is not taken for damage.
    let mut archive = tempfile::tempfile_in(parent(folder))?;
    io::copy(&mut bytes, &mut archive)?;
    archive.rewind()?;
    if url.ends_with(".zip") || url.ends_with(".jar") {
        Ok(zip::ZipArchive::new(archive)?.extract(folder)?)
    } else if url.ends_with(".tar") {
        tar::Archive::new(archive).unpack(folder)
    } else {
        tar::Archive::new(flate2::read::MultiGzDecoder::new(archive)).unpack(folder)
    }
}

fn parent(path: &Path) -> &Path {
    path.parent().expect("it lies in the scratch folder")
}
