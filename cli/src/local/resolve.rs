//! What a job file means on this machine.

use mapreduce_job::{Job, LocalityMode};

use crate::job_file::LoadedJob;
use crate::paths::absolute;

/// The job with absolute paths, and with this machine as its only node.
pub(super) fn job(loaded: &LoadedJob) -> Job {
    let base = &loaded.origin.folder;
    let mut job = loaded.resource.spec.job.clone();
    for url in job.urls_mut() {
        *url = absolute(url, base);
    }
    for input in job.inputs_mut() {
        if input.mode() == Some(LocalityMode::Cached) {
            input.locality = None;
        }
        if let Some(locality) = &mut input.locality {
            locality.node_selector = None;
        }
    }
    if let Some(executable) = &job.executable
        && job.executable_file().is_none()
    {
        let beside_job_file = base.join(executable);
        if beside_job_file.is_file() {
            job.executable = Some(beside_job_file.display().to_string());
        }
    }
    job
}
