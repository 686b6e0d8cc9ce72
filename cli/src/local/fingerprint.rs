//! Tells whether two runs are of the same job, so that one may go on from the other's work.
//!
//! The fingerprint covers the job file, its `files`, its `executable` and this program. The master
//! compares the input itself. Nobody can see what else a user's program loads, which is why such a
//! job resumes only when it is asked to.

use anyhow::Context;
use mapreduce_job::{Faults, Job};
use mapreduce_storage::{Retries, Stores, input};
use serde_json::json;
use std::path::Path;
use twox_hash::XxHash3_64;

use super::environment::JobVariables;

/// None if a change to the job would not show, so that it must never resume.
pub(super) fn fingerprint(job: &Job, variables: &JobVariables) -> anyhow::Result<Option<String>> {
    let Some(urls) = urls_of_programs(job)? else {
        return Ok(None);
    };
    if has_input_that_workers_list(job) {
        return Ok(None);
    }
    let stores = Stores::new(variables.for_storage(), Retries::Patient);
    let mut versions = Vec::new();
    for url in urls {
        versions.extend(input::pin(&stores, &url, job.output.s3.as_ref())?);
    }
    let identity = json!([without_harmless_settings(job), variables.values, versions]);
    let hash = XxHash3_64::oneshot(identity.to_string().as_bytes());
    Ok(Some(format!("{hash:x}")))
}

/// The master cannot list such an input again, and so cannot see that it has changed.
fn has_input_that_workers_list(job: &Job) -> bool {
    job.all_inputs()
        .any(|(_, input)| input.reader.is_some() || input.locality.is_some())
}

/// The files whose versions count. None if the executable is left to a search of the `PATH`.
fn urls_of_programs(job: &Job) -> anyhow::Result<Option<Vec<String>>> {
    let mut urls: Vec<_> = job
        .files()
        .iter()
        .filter_map(|file| file.url.clone())
        .collect();
    if let Some(executable) = &job.executable
        && job.executable_file().is_none()
    {
        if !Path::new(executable).is_absolute() {
            return Ok(None);
        }
        urls.push(executable.clone());
    }
    let this_program = std::env::current_exe().context("cannot find this program's own file")?;
    urls.push(this_program.display().to_string());
    Ok(Some(urls))
}

/// Leaves out what cannot change a part. So a run may resume with `--overwrite`, or with a longer
/// timeout.
fn without_harmless_settings(job: &Job) -> Job {
    let policy = job.fault_policy();
    let mut job = job.clone();
    job.output.if_exists = None;
    job.faults = Some(Faults {
        skip_bad_records: Some(policy.skip_bad_records),
        skip_bad_files: Some(policy.skip_bad_files),
        ..Faults::default()
    });
    job
}
