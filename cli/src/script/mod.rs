//! A job file in Python. The interpreter runs it, and our package writes down its job.

mod metadata;
mod version;

use mapreduce_crds::file::JobFile;
use mapreduce_job::{Params, Python};
use mapreduce_worker::python::{Interpreter, cache};
use serde_json::{Value, json};
use std::{env, fs, io, path::Path};

use crate::exit::{Fatal, mistake_in, wrong_call};
use metadata::Metadata;

/// How `mapreduce._describe` exits after it has told the user of a mistake.
const MISTAKE_STATUS: i32 = 2;
/// Leaves room for a random ending.
const NAME_CHARACTERS: usize = 40;

pub fn is_script(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "py")
}

/// The script's job, with no name. `params` are the values of `--param`.
pub fn read(path: &Path, params: &Params) -> Result<JobFile, Fatal> {
    let name = path.display();
    let source = fs::read(path).map_err(|error| mistake_in(&name, error))?;
    let metadata = Metadata::of(&String::from_utf8_lossy(&source))
        .map_err(|error| mistake_in(&name, error))?;
    let requirements = metadata.requirements();
    let settings = Python {
        requirements: Some(requirements.clone()),
    };
    settings
        .validate()
        .map_err(|problem| mistake_in(&name, problem))?;

    let python = Interpreter::beside(&env::current_exe()?);
    if let Some(required) = &metadata.requires_python {
        version::check(&python, required).map_err(|error| mistake_in(&name, error))?;
    }

    let mut spec = describe(&python, path, &requirements, params)?;
    if !requirements.is_empty() {
        spec["python"] = json!(settings);
    }
    Ok(JobFile::from_value(json!({
        "apiVersion": "mapreduce.dev/v1alpha1",
        "kind": "MapReduceJob",
        "spec": spec,
    })))
}

fn describe(
    python: &Interpreter,
    path: &Path,
    requirements: &[String],
    params: &Params,
) -> Result<Value, Fatal> {
    let blame = |error: anyhow::Error| mistake_in(path.display(), error);
    let mut folders = Vec::new();
    if !requirements.is_empty() {
        folders.push(cache::packages(python, requirements).map_err(blame)?);
    }
    let spec_file = tempfile::NamedTempFile::new()?;
    let mut command = python.run_module("mapreduce._describe", &folders);
    command.arg(path).arg(spec_file.path());
    command.envs(params.variables());
    // Our own stdout is for the status, or for the job that `--print` shows.
    command.stdout(io::stderr());
    // A pipe would stay open for as long as any process lives that the script has started.
    let stderr = tempfile::NamedTempFile::new()?;
    let status = command.stderr(stderr.reopen()?).status();
    let status = status.map_err(|error| blame(python.cannot_start(&error)))?;
    let said = String::from_utf8_lossy(&fs::read(&stderr)?).into_owned();

    if status.success() {
        eprint!("{said}");
        return serde_json::from_slice(&fs::read(&spec_file)?)
            .map_err(|_| mistake_in(path.display(), "it ended Python before its job was read"));
    }
    python.examine().map_err(blame)?;
    if status.code() == Some(MISTAKE_STATUS) {
        return Err(wrong_call(said.trim_end()));
    }
    let (_, how) = mapreduce_process::describe_exit(status);
    let message = format!("Python {how} while it read the job\n{said}");
    Err(mistake_in(path.display(), message.trim_end()))
}

/// The file's name, as far as Kubernetes allows it for a job.
pub fn job_name(path: &Path) -> String {
    let stem = path
        .file_stem()
        .unwrap_or(path.as_os_str())
        .to_string_lossy();
    let words: Vec<_> = stem
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let mut name = words.join("-").to_lowercase();
    if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        name.insert_str(0, "job-");
    }
    name.truncate(NAME_CHARACTERS);
    name.trim_end_matches('-').into()
}
