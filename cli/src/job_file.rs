//! Reads a job file and applies the command line to it.

use kube::api::ObjectMeta;
use mapreduce_crds::{CronMapReduceJob, MapReduceJob, MapReduceJobSpec, file::JobFile};
use mapreduce_job::{Param, Params, Problem, limits};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::args::Overrides;
use crate::display::shell_command;
use crate::exit::{Fatal, mistake_in, wrong_call};
use crate::paths::absolute;
use crate::{base, script};

/// The file name that stands for standard input.
pub const STDIN: &str = "-";

/// A valid job, and where it came from.
pub struct LoadedJob {
    pub resource: MapReduceJob,
    pub file: JobFile,
    pub origin: Origin,
}

pub struct Origin {
    /// What messages call the job, such as its file's name.
    pub name: String,
    /// The folder that relative paths start from.
    pub folder: PathBuf,
    /// The command that runs the job on this machine.
    pub run_command: String,
}

impl LoadedJob {
    pub fn new(file: JobFile, origin: Origin) -> Result<Self, Fatal> {
        let resource = file
            .resource()
            .map_err(|message| mistake_in(&origin.name, message))?;
        let mut loaded = Self {
            resource,
            file,
            origin,
        };
        check_spec(&loaded.resource.spec).map_err(|problem| loaded.mistake(&problem))?;
        let expanded = loaded.resource.spec.expanded();
        loaded.resource.spec = expanded.map_err(|problem| loaded.mistake(&problem))?;
        Ok(loaded)
    }

    /// The error for a problem in the spec, with its line in the file.
    pub fn mistake(&self, problem: &Problem) -> Fatal {
        mistake_in(&self.origin.name, self.file.explain("spec", problem))
    }
}

pub fn check_spec(spec: &MapReduceJobSpec) -> Result<(), Problem> {
    spec.validate()?;
    check_functions(&spec.job.expanded()?)
}

/// Checks the functions' names and arguments. With an `executable`, only a worker can know them.
pub fn check_functions(job: &mapreduce_job::Job) -> Result<(), Problem> {
    match job.executable {
        Some(_) => Ok(()),
        None => mapreduce::Functions::new().check(job),
    }
}

/// Reads YAML or Python. `params` are the settings of `--param`, which a script reads as it runs.
pub fn read_with_base(
    path: &Path,
    base: Option<&Path>,
    params: &[String],
) -> Result<JobFile, Fatal> {
    let is_script = script::is_script(path);
    let mut file = if is_script {
        script::read(path, &as_text_params(params))?
    } else {
        read(path)?
    };
    let blame = |message| mistake_in(path.display(), message);
    if let Some(base) = base {
        if file.is_cron_job() {
            return Err(blame("--base is not for a CronMapReduceJob".into()));
        }
        base::fill_in(&mut file, &read(base)?).map_err(blame)?;
    }
    let metadata = &file.value["metadata"];
    if is_script && metadata["name"].is_null() && metadata["generateName"].is_null() {
        let name = script::job_name(path);
        file.put("metadata.name", name.into()).map_err(blame)?;
    }
    Ok(file)
}

/// Their names and types are checked later, against the job's own.
fn as_text_params(settings: &[String]) -> Params {
    let pairs = settings
        .iter()
        .filter_map(|setting| setting.split_once('='));
    let params = pairs.map(|(name, value)| (name.into(), Param::Text(value.into())));
    Params(params.collect())
}

/// Reads YAML.
pub fn read(path: &Path) -> Result<JobFile, Fatal> {
    let bytes = read_bytes(path).map_err(|error| mistake_in(path.display(), error))?;
    JobFile::parse(&bytes).map_err(|message| mistake_in(path.display(), message))
}

/// Stops one byte past the limit, which is enough for the parser to refuse the file.
fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> = if path == STDIN {
        Box::new(io::stdin())
    } else {
        Box::new(std::fs::File::open(path)?)
    };
    let mut bytes = Vec::new();
    source
        .take(limits::JOB_FILE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn load(path: &Path, overrides: &Overrides) -> Result<LoadedJob, Fatal> {
    let file = read_with_base(path, overrides.base.as_deref(), &overrides.param)?;
    let mut file = job_at(file, overrides.at.as_deref())
        .map_err(|message| mistake_in(path.display(), message))?;
    let current_folder = std::env::current_dir()?;
    apply(
        overrides,
        &mut file,
        script::is_script(path),
        &current_folder,
    )
    .map_err(wrong_call)?;
    let name = path.display().to_string();
    let origin = Origin {
        run_command: run_command(&name, overrides),
        folder: current_folder.join(path.parent().unwrap_or(Path::new(""))),
        name,
    };
    LoadedJob::new(file, origin)
}

/// The job in a file. That of a `CronMapReduceJob` is its run at the given time.
fn job_at(file: JobFile, time: Option<&str>) -> Result<JobFile, String> {
    let time = match (file.is_cron_job(), time) {
        (false, None) => return Ok(file),
        (false, Some(_)) => return Err("--at is only for a CronMapReduceJob".into()),
        (true, None) => return Err("it is a CronMapReduceJob, so pass --at TIME".into()),
        (true, Some(time)) => time,
    };
    let cron: CronMapReduceJob = file.resource()?;
    let spec = mapreduce_operator::spec_at(&cron.spec, time)
        .map_err(|problem| file.explain("spec", &problem))?;
    let template = cron.spec.job_template.metadata.unwrap_or_default();
    let metadata = ObjectMeta {
        // The schedule's own job for that time may still be there.
        generate_name: cron.metadata.name.map(|name| format!("{name}-")),
        namespace: cron.metadata.namespace,
        labels: template.labels,
        annotations: template.annotations,
        ..ObjectMeta::default()
    };
    let job = MapReduceJob {
        metadata,
        spec,
        status: None,
    };
    Ok(JobFile::from_value(
        serde_json::to_value(job).expect("a job is plain data"),
    ))
}

fn set_param(file: &mut JobFile, setting: &str) -> Result<(), String> {
    let (name, value) = setting.split_once('=').ok_or("must be NAME=VALUE")?;
    let mut params = file
        .resource::<MapReduceJob>()?
        .spec
        .job
        .params
        .unwrap_or_default();
    params.set(name, value)?;
    file.put("spec.params", serde_json::json!(params))
}

/// Paths on the command line start from the current folder, not from the job file's.
fn apply(
    overrides: &Overrides,
    file: &mut JobFile,
    is_script: bool,
    current_folder: &Path,
) -> Result<(), String> {
    for setting in &overrides.set {
        let Some((field, value)) = setting.split_once('=') else {
            return Err(format!("--set {setting}: must be PATH=VALUE"));
        };
        file.set(field, value)
            .map_err(|message| format!("--set {message}"))?;
    }
    let urls: Vec<_> = overrides
        .input
        .iter()
        .map(|url| absolute(url, current_folder))
        .collect();
    if is_script {
        replace_sources(file, &urls)?;
    } else {
        replace_inputs(file, &urls)?;
    }
    if let Some(url) = &overrides.output {
        file.put("spec.output.url", absolute(url, current_folder).into())?;
    }
    if let Some(url) = &overrides.reuse {
        file.put("spec.reuse.url", absolute(url, current_folder).into())?;
    }
    // A job that keeps other days' folders overwrites its own already.
    let keeps_folders = file.value["spec"]["output"]["ifExists"] == "ReplacePartitions";
    if overrides.overwrite && !keeps_folders {
        file.put("spec.output.ifExists", "Replace".into())?;
    }
    for setting in &overrides.param {
        set_param(file, setting).map_err(|message| format!("--param {setting}: {message}"))?;
    }
    Ok(())
}

/// An input beyond those in the file takes the settings of the file's last one.
fn replace_inputs(file: &mut JobFile, urls: &[String]) -> Result<(), String> {
    let inputs = file.value["spec"]["inputs"].as_array();
    let last_input = inputs.and_then(|inputs| inputs.last()).cloned();
    for (index, url) in urls.iter().enumerate() {
        let field = format!("spec.inputs[{index}]");
        if file.value["spec"]["inputs"][index].is_null() {
            file.put(&field, last_input.clone().into())?;
        }
        file.put(&format!("{field}.url"), url.as_str().into())?;
    }
    Ok(())
}

/// A script names a source once, but several of its steps may read it. So each new URL replaces
/// one of the job's different URLs, wherever that is read.
fn replace_sources(file: &mut JobFile, urls: &[String]) -> Result<(), String> {
    if urls.is_empty() {
        return Ok(());
    }
    let job = file.resource::<MapReduceJob>()?.spec.job;
    let mut sources = Vec::new();
    for (path, input) in job.all_inputs() {
        let Some(source) = &input.url else {
            continue;
        };
        if !sources.contains(&source) {
            sources.push(source);
        }
        if let Some((_, url)) = sources.iter().zip(urls).find(|(old, _)| **old == source) {
            file.put(&format!("spec.{path}.url"), url.as_str().into())?;
        }
    }
    if urls.len() > sources.len() {
        return Err(format!(
            "--input: the job reads only {} URL(s)",
            sources.len()
        ));
    }
    Ok(())
}

/// It is for replays, which write no output, so the flags about the output are left out.
fn run_command(file_name: &str, overrides: &Overrides) -> String {
    let base = overrides.base.as_ref().map(|path| path.to_string_lossy());
    let mut words = vec!["mapreduce", "run", file_name];
    if let Some(base) = &base {
        words.extend(["--base", base]);
    }
    for setting in &overrides.set {
        words.extend(["--set", setting]);
    }
    for url in &overrides.input {
        words.extend(["--input", url]);
    }
    for setting in &overrides.param {
        words.extend(["--param", setting]);
    }
    // It decides how the input is cut into tasks.
    if let Some(url) = &overrides.reuse {
        words.extend(["--reuse", url]);
    }
    if let Some(time) = &overrides.at {
        words.extend(["--at", time]);
    }
    shell_command(words)
}
