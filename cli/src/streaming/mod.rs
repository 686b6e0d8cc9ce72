//! `mapreduce streaming`: Hadoop Streaming's flags as a job.

mod environment;
mod flags;
mod key_options;
mod keys;
mod properties;
mod translate;
mod unsupported;

use clap::Parser;
use mapreduce_crds::file::JobFile;
use mapreduce_job::IfExists;
use serde_json::{Value, json};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::args::{ClusterOptions, RunOptions, STREAMING_HELP, SubmitOptions};
use crate::display::{printable, shell_command};
use crate::exit::{CommandResult, Exit, Fatal, wrong_call};
use crate::job_file::{self, LoadedJob, Origin};
use crate::{base, cluster, local};
use flags::Flags;
use translate::{Translation, translate};

/// The flags that begin with two dashes.
#[derive(Parser)]
#[command(name = "mapreduce streaming", no_binary_name = true, after_help = STREAMING_HELP)]
struct Options {
    /// Run the job in a cluster
    #[arg(long, conflicts_with = "print", conflicts_with_all = LOCAL_ONLY)]
    submit: bool,
    /// Print the job file, and run nothing
    #[arg(long, conflicts_with = "json", conflicts_with_all = LOCAL_ONLY)]
    print: bool,
    /// A job file to add to, for fields such as image and env
    #[arg(long, value_name = "FILE")]
    base: Option<PathBuf>,
    /// Replace an earlier output, once every task has succeeded
    #[arg(long)]
    overwrite: bool,
    /// The job's name
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    run: RunOptions,
    /// The namespace [default: the base file's, or the context's]
    #[arg(long, requires = "submit")]
    namespace: Option<String>,
    /// The kubeconfig context [default: the current one]
    #[arg(long, requires = "submit")]
    context: Option<String>,
}

const LOCAL_ONLY: [&str; 6] = ["workers", "memory", "ui", "report", "task", "resume"];

pub fn run(words: Vec<String>) -> CommandResult {
    let mut flags = Flags::parse(&words).map_err(wrong_call)?;
    let options = Options::parse_from(std::mem::take(&mut flags.own_options));
    let mut file = base_file(options.base.as_deref())?;
    let mut translation = translate(flags, &file_names(&file)).map_err(wrong_call)?;
    if !translation.unused_properties.is_empty() {
        let names = printable(&translation.unused_properties.join(", "));
        eprintln!("note: these properties only become variables: {names}");
    }
    if options.overwrite {
        translation.job.output.if_exists = Some(IfExists::Replace);
    }
    merge(translation, &mut file).map_err(wrong_call)?;
    if let Some(name) = &options.name {
        file.put("metadata.name", json!(name)).map_err(wrong_call)?;
    }
    let origin = Origin {
        name: "the job".into(),
        folder: std::env::current_dir()?,
        run_command: run_command(&words),
    };
    let loaded = LoadedJob::new(file, origin)?;

    if options.print {
        let yaml = serde_saphyr::to_string(&loaded.file.value)?;
        std::io::stdout().write_all(yaml.as_bytes())?;
        Ok(Exit::Done)
    } else if options.submit {
        cluster::submit(loaded, &submit_options(options))
    } else {
        local::run(loaded, &options.run)
    }
}

fn base_file(path: Option<&Path>) -> Result<JobFile, Fatal> {
    // The base's text is dropped, since its line numbers say nothing about the merged job.
    let resource = match path {
        Some(path) => job_file::read(path)?.value,
        None => json!({
            "apiVersion": "mapreduce.dev/v1alpha1",
            "kind": "MapReduceJob",
            "metadata": {"name": "streaming"},
        }),
    };
    Ok(JobFile::from_value(resource))
}

/// The entries of one of the spec's lists, which may be absent.
fn entries<'a>(file: &'a JobFile, list: &str) -> &'a [Value] {
    file.value["spec"][list]
        .as_array()
        .map_or(&[], Vec::as_slice)
}

fn file_names(file: &JobFile) -> Vec<&str> {
    let files = entries(file, "files").iter();
    files.filter_map(|entry| entry["name"].as_str()).collect()
}

/// Adds to the base file's `env` and `files`, and replaces its other fields.
fn merge(translation: Translation, file: &mut JobFile) -> anyhow::Result<()> {
    let mut spec = serde_json::to_value(translation.job)?;
    if !translation.variables.is_empty() {
        let variables = translation.variables.iter();
        spec["env"] = variables
            .map(|(name, value)| json!({"name": name, "value": value}))
            .collect();
    }
    mapreduce_crds::prune_nulls(&mut spec);
    let mut job = JobFile::from_value(json!({
        "apiVersion": file.value["apiVersion"],
        "kind": file.value["kind"],
        "spec": spec,
    }));
    base::fill_in(&mut job, file).map_err(anyhow::Error::msg)?;
    *file = job;
    Ok(())
}

/// The same job as a run on this machine, for replaying one of its tasks.
fn run_command(words: &[String]) -> String {
    let mut command = vec!["mapreduce", "streaming"];
    let mut words = words.iter().map(String::as_str);
    while let Some(word) = words.next() {
        match word.split_once('=') {
            None if matches!(word, "--submit" | "--resume") => {}
            None if matches!(word, "--namespace" | "--context") => {
                // Its value goes with it.
                words.next();
            }
            Some(("--namespace" | "--context", _)) => {}
            _ => command.push(word),
        }
    }
    shell_command(command)
}

fn submit_options(options: Options) -> SubmitOptions {
    SubmitOptions {
        json: options.run.json,
        // An empty prefix adds a random ending to the base file's name.
        generate_name: options.name.is_none().then(String::new),
        cluster: ClusterOptions {
            namespace: options.namespace,
            context: options.context,
        },
        ..SubmitOptions::default()
    }
}
