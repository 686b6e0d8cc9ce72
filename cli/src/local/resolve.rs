//! What a job file means on this machine.

use mapreduce_crds::MapReduceJobSpec;
use mapreduce_job::{Job, LocalityMode};
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use crate::job_file::LoadedJob;
use crate::paths::absolute;

/// Sets the job's literal `env` values, and says which of its settings a local run cannot use.
#[expect(
    unsafe_code,
    reason = "the master's S3 client and the workers all read the environment"
)]
pub(super) fn apply_environment(spec: &MapReduceJobSpec) {
    if let Some(image) = &spec.image {
        eprintln!(
            "note: the image {} is not used; commands run with this machine's programs",
            crate::display::printable(image)
        );
    }
    for variable in spec
        .env
        .iter()
        .flatten()
        .filter(|variable| !variable.name.is_empty() && !variable.name.contains(['=', '\0']))
    {
        if variable.value_from.is_none() {
            // SAFETY: no other thread has been started yet.
            unsafe {
                std::env::set_var(
                    &variable.name,
                    variable
                        .value
                        .as_deref()
                        .unwrap_or_default()
                        .replace('\0', ""),
                )
            };
        } else if std::env::var_os(&variable.name).is_none() {
            eprintln!(
                "note: {} is not set; a local run cannot follow valueFrom",
                crate::display::printable(&variable.name)
            );
        }
    }
}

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

/// Equal for two runs only if the job, its programs and this release are. None if that cannot be
/// known.
pub(super) fn fingerprint(job: &Job, spec: &MapReduceJobSpec) -> Option<String> {
    if job
        .all_inputs()
        .any(|(_, input)| input.reader.is_some() || input.locality.is_some())
    {
        return None;
    }
    let mut hasher = twox_hash::XxHash3_64::new();
    let same = Job {
        faults: None,
        output: mapreduce_job::Output {
            if_exists: None,
            ..job.output.clone()
        },
        ..job.clone()
    };
    let skips = (
        job.fault_policy().skip_bad_records,
        job.fault_policy().skip_bad_files,
    );
    serde_json::to_string(&(same, skips, &spec.env))
        .ok()?
        .hash(&mut hasher);
    for url in job.files().iter().filter_map(|file| file.url.as_ref()) {
        mapreduce_storage::pin(url, job.output.s3.as_ref())
            .ok()?
            .version
            .hash(&mut hasher);
    }
    // Tasks run in a folder of their own, so any other file that a command names is absolute or on
    // the PATH.
    let commands = job
        .programs()
        .filter_map(|program| program.command.as_ref());
    let words: Vec<_> = commands
        .flatten()
        .flat_map(|argument| argument.split_whitespace())
        .collect();
    // A file that a script writes to, or an empty one, is no program.
    let read = [""]
        .iter()
        .chain(&words)
        .zip(&words)
        .filter(|(before, _)| !before.ends_with('>'));
    let words = read
        .map(|(_, word)| word.trim_matches(['"', '\'', ';', '<', '(', ')']))
        .chain(job.executable.as_deref());
    let search: Vec<PathBuf> =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let programs = words.filter_map(|word| {
        search
            .iter()
            .map(|folder| folder.join(word))
            .find(|path| path.is_file())
    });
    for metadata in programs
        .chain(std::env::current_exe())
        .filter_map(|path| Path::metadata(&path).ok())
        .filter(|metadata| metadata.len() > 0)
    {
        (metadata.len(), metadata.modified().ok()).hash(&mut hasher);
    }
    Some(format!("{:x}", hasher.finish()))
}
