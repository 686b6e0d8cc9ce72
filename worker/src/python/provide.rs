//! Puts a job's packages where its slots import them from.

use mapreduce_job::Job;
use mapreduce_protocol::{Fault, TaskError};
use std::{fs, os::unix::fs::symlink, path::Path};

use super::{cache, interpreter::Interpreter};
use crate::{config::Config, scratch::scratch_error};

pub(crate) fn provide_packages(job: &Job, config: &Config, folder: &Path) -> Result<(), TaskError> {
    if job.requirements().is_empty() {
        return Ok(());
    }
    let _ = fs::remove_dir_all(folder);
    let python = Interpreter::beside(&config.program);
    let cached = cache::packages(&python, job.requirements())
        .map_err(|error| TaskError::new(Fault::Permanent, error))?;
    symlink(cached, folder).map_err(scratch_error)
}
