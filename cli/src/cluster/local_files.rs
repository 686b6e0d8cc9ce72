//! Brings a job's local `files` along to a cluster.
//!
//! Small text goes into the job itself. The rest is uploaded under the output's `_work/`, a
//! folder as one archive.

use anyhow::Context;
use mapreduce_crds::MapReduceJobSpec;
use mapreduce_job::{File, Job, Output};
use mapreduce_storage::output::layout::WorkFile;
use mapreduce_storage::{Folder, Stores, locate};
use std::fs;
use std::path::{Path, PathBuf};

use crate::exit::{Fatal, wrong_call};
use crate::job_file::mistake_in;
use crate::paths::{last_name, local_path};

/// How much text all of a job's files together may add to it.
const INLINE_BYTES: u64 = 512 << 10;

pub(super) struct Upload {
    source: PathBuf,
    /// The name below the output.
    name: String,
}

/// Rewrites the job's `files` so that pods can get them, and returns what must be uploaded first.
pub(super) fn bring_along(spec: &mut MapReduceJobSpec, base: &Path) -> Result<Vec<Upload>, Fatal> {
    add_local_executable(&mut spec.job, base);
    let upload_folder = WorkFile::Brought {
        submission: fastrand::u64(..),
    };
    let output_url = spec.job.output.url.trim_end_matches('/');
    let mut inline_room = INLINE_BYTES;
    let mut uploads = Vec::new();
    let mut files = spec.job.files.clone();
    for (index, file) in files.iter_mut().flatten().enumerate() {
        let Some(source) = path_outside_mounts(file, spec, base) else {
            continue;
        };
        let metadata = source
            .metadata()
            .map_err(|error| mistake_in(source.display(), error))?;
        if metadata.len() <= inline_room
            && file.unpack != Some(true)
            && let Ok(text) = fs::read_to_string(&source)
        {
            file.url = None;
            file.content = Some(text);
            inline_room -= metadata.len();
            continue;
        }
        // The name keeps its suffix, which says what kind of archive it is.
        let path = source.to_string_lossy();
        let mut name = format!("{upload_folder}/{index}-{}", last_name(&path, '/'));
        if metadata.is_dir() {
            name += ".tar";
            file.unpack = Some(true);
        }
        file.url = Some(format!("{output_url}/{name}"));
        uploads.push(Upload { source, name });
    }
    if let Some(upload) = uploads.first()
        && locate(&spec.job.output.url)?.is_local()
    {
        return Err(wrong_call(format!(
            "{} is a folder, binary or large, \
             so it can be brought along only when the output is in S3",
            upload.source.display()
        )));
    }
    spec.job.files = files;
    Ok(uploads)
}

/// An executable beside the job file is a local file too.
fn add_local_executable(job: &mut Job, base: &Path) {
    let Some(path) = job.executable.clone() else {
        return;
    };
    let is_local =
        job.executable_file().is_none() && !path.starts_with('/') && base.join(&path).is_file();
    if !is_local {
        return;
    }
    let name = last_name(&path, '/').to_owned();
    job.executable = Some(name.clone());
    job.files.get_or_insert_default().push(File {
        name,
        url: Some(path),
        ..File::default()
    });
}

/// The file's path on this machine, if pods cannot get it themselves.
fn path_outside_mounts(file: &File, spec: &MapReduceJobSpec, base: &Path) -> Option<PathBuf> {
    let url = file.url.as_deref()?;
    match spec.mount_of(url) {
        Some(_) => None,
        None => local_path(url, base),
    }
}

pub(super) fn upload(uploads: &[Upload], output: &Output) -> anyhow::Result<()> {
    let folder = open(output).context(
        "folders and binary or large files go under the output, with this machine's S3 settings",
    )?;
    for upload in uploads {
        let bytes = contents(&upload.source)
            .with_context(|| format!("cannot read {}", upload.source.display()))?;
        folder.write_new(&upload.name, &bytes)?;
    }
    Ok(())
}

fn contents(source: &Path) -> anyhow::Result<Vec<u8>> {
    if !source.is_dir() {
        return Ok(fs::read(source)?);
    }
    let folder = Folder::open(Stores::of_process(), &source.to_string_lossy(), None)?;
    let mut archive = tar::Builder::new(Vec::new());
    for entry in folder.list("")? {
        let bytes = fs::read(source.join(&entry.path))?;
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        header.set_mode(File::MODE);
        archive.append_data(&mut header, &entry.path, bytes.as_slice())?;
    }
    Ok(archive.into_inner()?)
}

fn open(output: &Output) -> anyhow::Result<Folder> {
    let folder = Folder::of_output(Stores::of_process(), output)?;
    folder.store.check()?;
    Ok(folder)
}
