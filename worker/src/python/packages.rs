//! Gets the same packages to all of a job's workers.
//!
//! In a cluster, one planning task installs them for its image, and stores the result under the
//! output. Each worker unpacks that, so only this one task needs an index. On one machine, all
//! workers share the cache.

use mapreduce_job::Job;
use mapreduce_protocol::{AttemptId, Fault, FileRange, InputFile, Packages, TaskError};
use mapreduce_storage::output::layout::WorkFile;
use mapreduce_storage::{Error, Folder, Staging, Stores, input};
use std::{fs, io, os::unix::fs::symlink, path::Path};

use super::install::{Downloads, install};
use super::{cache, interpreter::Interpreter, inventory};
use crate::scratch::scratch_error;
use crate::{config::Config, files};

/// The packages of one job, on one worker.
pub(crate) struct JobPackages<'a> {
    pub job_id: &'a str,
    pub job: &'a Job,
    pub config: &'a Config,
    pub python: &'a Interpreter,
}

impl JobPackages<'_> {
    /// The planning task. `scratch` is the attempt's own folder.
    pub fn resolve(&self, attempt: AttemptId, scratch: &Path) -> Result<Packages, TaskError> {
        let python = self.python;
        let identity = python.identity().map_err(permanent)?;
        let requirements = self.job.requirements();
        let mut folders = Vec::new();
        let mut archive = None;
        if !requirements.is_empty() && self.config.caches_packages {
            folders.push(cache::packages(python, requirements).map_err(permanent)?);
        } else if !requirements.is_empty() {
            let folder = scratch.join("packages");
            fs::create_dir_all(&folder).map_err(scratch_error)?;
            let downloads = Downloads::Discarded { scratch };
            install(python, requirements, &folder, downloads).map_err(permanent)?;
            let stored = self.store(&folder, attempt);
            archive = Some(stored.map_err(Error::at("the job's packages"))?);
            folders.push(folder);
        }
        let mut resolved = Vec::new();
        // Only reused work is named by them, and the search path takes a start of Python.
        if self.job.reuse.is_some() {
            folders.append(&mut python.search_path().map_err(permanent)?);
            resolved = inventory::packages_in(&folders);
        }
        Ok(Packages {
            python: identity.version,
            platform: identity.platform,
            resolved,
            archive,
        })
    }

    fn store(&self, folder: &Path, attempt: AttemptId) -> io::Result<InputFile> {
        let job = self.job_id;
        let output = Folder::of_output(Stores::of_process(), &self.job.output)?;
        let path = output.path(&WorkFile::Packages { job, attempt }.to_string());
        let staging = Staging {
            attempt,
            temporary: &output.path(&WorkFile::Temporary { job }.to_string()),
            reread: true,
        };
        let mut archive = tar::Builder::new(output.store.stage(&path, &staging)?);
        archive.follow_symlinks(false);
        archive.append_dir_all(".", folder)?;
        let staged = archive.into_inner()?.finish()?;
        // No other attempt uses this name, so it needs no fence.
        output.store.publish(&staged, None)?;
        Ok(InputFile {
            url: staged.url,
            version: String::new(),
            size: staged.size,
            table_folders: None,
        })
    }

    /// Makes `folder` hold what the planning task has resolved.
    pub fn provide(&self, packages: &Packages, folder: &Path) -> Result<(), TaskError> {
        let requirements = self.job.requirements();
        if requirements.is_empty() {
            return Ok(());
        }
        let _ = fs::remove_dir_all(folder);
        let Some(archive) = &packages.archive else {
            let cached = cache::packages(self.python, requirements).map_err(permanent)?;
            return symlink(cached, folder).map_err(scratch_error);
        };
        self.check_platform(packages)?;
        let range = FileRange::whole(archive.clone());
        let bytes = input::read(Stores::of_process(), &range, 0, self.job.output.s3.as_ref())?;
        files::unpack(bytes, &archive.url, folder).map_err(Error::at("the job's packages"))?;
        Ok(())
    }

    fn check_platform(&self, packages: &Packages) -> Result<(), TaskError> {
        let platform = self.python.identity().map_err(permanent)?.platform;
        if platform == packages.platform {
            return Ok(());
        }
        Err(permanent(anyhow::anyhow!(
            "the job's packages are for {}, but the worker on {} has {platform}; give all workers \
             one image, and select kubernetes.io/arch in workers.podTemplate",
            packages.platform,
            self.config.hello.node
        )))
    }
}

fn permanent(error: anyhow::Error) -> TaskError {
    TaskError::new(Fault::Permanent, error)
}
