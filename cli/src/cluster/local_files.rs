//! Brings a job's local `files` along to a cluster.
//!
//! Small text goes into the job itself, a folder as one entry for each file. The rest is uploaded
//! under the output's `_work/`, a folder as one archive.

use anyhow::Context;
use mapreduce_crds::MapReduceJobSpec;
use mapreduce_job::{File, Job, Output, limits};
use mapreduce_storage::output::layout::WorkFile;
use mapreduce_storage::{Folder, Stores, input, locate};
use std::fs;
use std::path::{Path, PathBuf};

use crate::exit::{Fatal, mistake_in, wrong_call};
use crate::paths::{last_name, local_path};

/// How much text all of a job's files together may add to it.
const INLINE_BYTES: u64 = 512 << 10;

pub(super) struct Upload {
    pub source: PathBuf,
    /// The name below the output.
    name: String,
}

/// One of the files that an entry of `files` stands for.
struct Member {
    /// Its path below the entry's folder. It is empty if the entry is this very file.
    name: String,
    path: PathBuf,
    bytes: u64,
}

/// What may still go into the job itself.
struct InlineRoom {
    bytes: u64,
    extra_entries: usize,
}

impl InlineRoom {
    /// The entries that replace the one called `name`, if its members are all text and all fit.
    fn take(&mut self, name: &str, members: &[Member]) -> Option<Vec<File>> {
        let bytes = members.iter().map(|member| member.bytes).sum();
        let bytes_left = self.bytes.checked_sub(bytes)?;
        let entries_left = (self.extra_entries + 1).checked_sub(members.len())?;
        let mut files = Vec::new();
        for member in members {
            files.push(File {
                name: match member.name.as_str() {
                    "" => name.into(),
                    below => format!("{name}/{below}"),
                },
                content: Some(fs::read_to_string(&member.path).ok()?),
                ..File::default()
            });
        }
        self.bytes = bytes_left;
        self.extra_entries = entries_left;
        Some(files)
    }
}

/// Rewrites the job's `files` so that pods can get them, and returns what must be uploaded first.
pub(super) fn bring_along(spec: &mut MapReduceJobSpec, base: &Path) -> Result<Vec<Upload>, Fatal> {
    add_local_executable(&mut spec.job, base);
    let upload_folder = WorkFile::Brought {
        submission: fastrand::u64(..),
    };
    let output_url = spec.job.output.url.trim_end_matches('/');
    let mut room = InlineRoom {
        bytes: INLINE_BYTES,
        extra_entries: limits::LIST_ITEMS - spec.job.files().len(),
    };
    let mut uploads = Vec::new();
    let mut files = Vec::new();
    for (index, mut file) in spec.job.files().iter().cloned().enumerate() {
        let Some(source) = path_outside_mounts(&file, spec, base) else {
            files.push(file);
            continue;
        };
        let members = members(&source).map_err(|error| mistake_in(source.display(), error))?;
        if file.unpack != Some(true)
            && let Some(mut inline) = room.take(&file.name, &members)
        {
            files.append(&mut inline);
            continue;
        }
        // The name keeps its suffix, which says what kind of archive it is.
        let path = source.to_string_lossy();
        let mut name = format!("{upload_folder}/{index}-{}", last_name(&path, '/'));
        if source.is_dir() {
            name += ".tar";
            file.unpack = Some(true);
        }
        file.url = Some(format!("{output_url}/{name}"));
        files.push(file);
        uploads.push(Upload { source, name });
    }
    if let Some(upload) = uploads.first()
        && locate(&spec.job.output.url)?.is_local()
    {
        return Err(wrong_call(format!(
            "{} is binary or large, \
             so it can be brought along only when the output is in S3",
            upload.source.display()
        )));
    }
    if !files.is_empty() {
        spec.job.files = Some(files);
    }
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

/// The file itself, or the files in the folder that a worker would fetch.
fn members(source: &Path) -> anyhow::Result<Vec<Member>> {
    // This gives the plainest message for a path that is missing.
    source.metadata()?;
    let url = source.to_string_lossy();
    let location = locate(&url)?;
    let mut members = Vec::new();
    for file in input::pin(Stores::of_process(), &url, None)? {
        let place = locate(&file.url)?;
        let name = location
            .relative(&place)
            .context("a file lies outside its folder")?;
        members.push(Member {
            name: name.into(),
            path: place.path.clone().into(),
            bytes: file.size,
        });
    }
    Ok(members)
}

fn contents(source: &Path) -> anyhow::Result<Vec<u8>> {
    if !source.is_dir() {
        return Ok(fs::read(source)?);
    }
    let mut archive = tar::Builder::new(Vec::new());
    for member in members(source)? {
        let bytes = fs::read(&member.path)?;
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        header.set_mode(File::MODE);
        archive.append_data(&mut header, &member.name, bytes.as_slice())?;
    }
    Ok(archive.into_inner()?)
}

fn open(output: &Output) -> anyhow::Result<Folder> {
    let folder = Folder::of_output(Stores::of_process(), output)?;
    folder.store.check()?;
    Ok(folder)
}
