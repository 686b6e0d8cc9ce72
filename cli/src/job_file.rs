//! Reads a job file and applies the command line to it.

use mapreduce_crds::{CronMapReduceJob, MapReduceJob, MapReduceJobSpec, file::JobFile};
use mapreduce_job::{Location, Problem, limits};
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use crate::args::Overrides;
use crate::{Ended, Exit, Fatal, wrong_call};

/// A valid job.
pub struct Loaded {
    pub resource: MapReduceJob,
    pub file: JobFile,
    /// The name in messages.
    pub shown: String,
    /// The folder that relative paths start from.
    pub base: PathBuf,
    /// The command that runs this job locally.
    pub run_command: String,
}

pub fn read(path: &Path) -> Result<JobFile, Fatal> {
    let (mut bytes, most) = (Vec::new(), limits::JOB_FILE_BYTES as u64 + 1);
    let read = match path == "-" {
        true => std::io::stdin().take(most).read_to_end(&mut bytes),
        false => std::fs::File::open(path).and_then(|file| file.take(most).read_to_end(&mut bytes)),
    };
    read.map_err(|error| error.to_string())
        .and_then(|_| JobFile::parse(&bytes))
        .map_err(|message| wrong_call(format!("{}: {message}", path.display())))
}

pub fn load(path: &Path, overrides: &Overrides) -> Result<Loaded, Fatal> {
    let (mut file, here) = (read(path)?, std::env::current_dir()?);
    let mut words = vec!["run".into(), path.display().to_string()];
    for setting in &overrides.set {
        let (field, value) = setting
            .split_once('=')
            .ok_or_else(|| wrong_call(format!("--set {setting}: must be PATH=VALUE")))?;
        file.set(field, value)
            .map_err(|message| wrong_call(format!("--set {message}")))?;
        words.extend(["--set".into(), setting.clone()]);
    }
    let template = file.value["spec"]["inputs"]
        .as_array()
        .and_then(|inputs| inputs.last())
        .cloned()
        .unwrap_or_default();
    for (index, url) in overrides.input.iter().enumerate() {
        if file.value["spec"]["inputs"][index].is_null() {
            file.put(&format!("spec.inputs[{index}]"), template.clone())
                .map_err(wrong_call)?;
        }
        file.put(
            &format!("spec.inputs[{index}].url"),
            absolute(url, &here).into(),
        )
        .map_err(wrong_call)?;
        words.extend(["--input".into(), url.clone()]);
    }
    if let Some(url) = &overrides.output {
        file.put("spec.output.url", absolute(url, &here).into())
            .map_err(wrong_call)?;
    }
    if overrides.overwrite {
        file.put("spec.output.ifExists", "Replace".into())
            .map_err(wrong_call)?;
    }
    let arguments = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
    Loaded::check(
        file,
        path.display().to_string(),
        here.join(path.parent().unwrap_or(Path::new(""))),
        arguments,
    )
}

/// With an `executable`, only a worker can know the functions.
fn check_spec(spec: &MapReduceJobSpec) -> Result<(), Problem> {
    spec.validate()?;
    if spec.job.executable.is_none() {
        mapreduce::Functions::new().check(&spec.job)
    } else {
        Ok(())
    }
}

impl Loaded {
    pub fn check(
        file: JobFile,
        shown: String,
        base: PathBuf,
        arguments: String,
    ) -> Result<Self, Fatal> {
        let resource: MapReduceJob = file
            .resource()
            .map_err(|message| wrong_call(format!("{shown}: {message}")))?;
        let loaded = Self {
            resource,
            file,
            shown,
            base,
            run_command: format!("mapreduce {arguments}"),
        };
        check_spec(&loaded.resource.spec)
            .map_err(|problem| loaded.mistake(&problem))
            .map(|()| loaded)
    }

    pub fn mistake(&self, problem: &Problem) -> Fatal {
        wrong_call(format!(
            "{}: {}",
            self.shown,
            self.file.explain("spec", problem)
        ))
    }
}

/// A URL that means the same from any folder. Links to folders are resolved, so that an overlap shows.
pub fn absolute(url: &str, base: &Path) -> String {
    let Ok(location @ Location { bucket: None, .. }) = Location::parse(url) else {
        return url.into();
    };
    let mut path = PathBuf::new();
    for component in base.join(location.path).components() {
        if component == Component::ParentDir {
            path.pop();
        } else {
            path.push(component);
        }
        if path.is_symlink() && path.is_dir() {
            path = path.canonicalize().unwrap_or(path);
        }
    }
    format!("file://{}", path.display())
}

pub fn validate(path: &Path, for_cluster: bool) -> Ended {
    let file = read(path)?;
    let wrong = |message: String| wrong_call(format!("{}: {message}", path.display()));
    let (spec, at) = if file.value["kind"] == "CronMapReduceJob" {
        let cron: CronMapReduceJob = file.resource().map_err(wrong)?;
        mapreduce_operator::check_schedule(&cron.spec)
            .map_err(|problem| wrong(file.explain("spec", &problem)))?;
        (cron.spec.job_template.spec, "spec.jobTemplate.spec")
    } else {
        (file.resource::<MapReduceJob>().map_err(wrong)?.spec, "spec")
    };
    let checked = check_spec(&spec).and_then(|()| {
        if for_cluster || at != "spec" {
            spec.validate_for_cluster()
        } else {
            Ok(())
        }
    });
    checked.map_err(|problem| wrong(file.explain(at, &problem)))?;
    eprintln!("{} is valid", path.display());
    Ok(Exit::Done)
}
