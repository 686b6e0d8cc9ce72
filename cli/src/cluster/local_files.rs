//! Brings a job's local `files` along: small text in the job itself, the rest under the output's `_work/`.

use anyhow::Context;
use mapreduce_job::{File, Location, Output};
use mapreduce_storage::{Condition, Folder, Objects};
use std::path::PathBuf;

use crate::{Fatal, job_file::Loaded, wrong_call};

const INLINE_BYTES: u64 = 512 << 10;

/// A local file, and its name below the output.
pub(super) type Upload = (PathBuf, String);

/// Rewrites the job's `files`, and returns those that must be uploaded before it starts.
pub(super) fn local_files(loaded: &mut Loaded) -> Result<Vec<Upload>, Fatal> {
    let spec = loaded.resource.spec.clone();
    let job = &mut loaded.resource.spec.job;
    // An executable beside the job file is a local file too.
    if let Some(path) = job.executable.clone().filter(|path| {
        job.executable_file().is_none()
            && !path.starts_with('/')
            && loaded.base.join(path).is_file()
    }) {
        let name = path.rsplit('/').next().unwrap_or_default().to_owned();
        job.files.get_or_insert_default().push(File {
            name: name.clone(),
            url: Some(path),
            ..File::default()
        });
        job.executable = Some(name);
    }
    let (folder, mut room, mut uploads) = (
        format!("_work/{:016x}/files", fastrand::u64(..)),
        INLINE_BYTES,
        Vec::new(),
    );
    for (index, file) in job.files.iter_mut().flatten().enumerate() {
        let local = file
            .url
            .as_ref()
            .filter(|url| spec.mount_of(url).is_none())
            .and_then(|url| Location::parse(url).ok());
        let Some(path) = local
            .filter(|location| location.bucket.is_none())
            .map(|location| loaded.base.join(location.path))
        else {
            continue;
        };
        let size = path
            .metadata()
            .map_err(|error| wrong_call(format!("{}: {error}", path.display())))?
            .len();
        let text = (size <= room && file.unpack != Some(true))
            .then(|| std::fs::read_to_string(&path).ok())
            .flatten();
        if text.is_some() {
            (file.url, file.content, room) = (None, text, room - size);
        } else {
            let name = format!(
                "{folder}/{index}-{}",
                path.file_name().unwrap_or_default().display()
            );
            file.url = Some(format!("{}/{name}", job.output.url.trim_end_matches('/')));
            uploads.push((path, name));
        }
    }
    if let Some((path, _)) = uploads
        .first()
        .filter(|_| !job.output.url.starts_with("s3"))
    {
        return Err(wrong_call(format!(
            "{} is binary or large, so it can be brought along only when the output is in S3",
            path.display()
        )));
    }
    Ok(uploads)
}

pub(super) fn upload(uploads: &[Upload], output: &Output) -> anyhow::Result<()> {
    let folder = Folder::open(&output.url, output.s3.as_ref())
        .and_then(|folder| folder.store.check().map(|()| folder));
    let folder = folder.context(
        "files that are binary or large go under the output, with this machine's S3 settings",
    )?;
    uploads.iter().try_for_each(|(path, name)| {
        Ok(folder
            .write(name, std::fs::read(path)?, Condition::Any)
            .map(drop)?)
    })
}
