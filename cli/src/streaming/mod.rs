//! `mapreduce streaming`: Hadoop Streaming's flags as a job.

mod properties;

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use mapreduce_crds::file::JobFile;
use mapreduce_job::{File, IfExists, Input, Job, Output, Program, Step};
use serde_json::{Value, json};
use std::{io::Write, path::PathBuf};

use crate::args::{ClusterOptions, RunOptions, STREAMING_HELP, SubmitOptions};
use crate::exit::{CommandResult, Exit, wrong_call};
use crate::job_file::{self, LoadedJob, Origin};
use crate::paths::last_name;
use properties::Properties;

/// The flags that begin with two dashes.
#[derive(Parser)]
#[command(name = "mapreduce streaming", no_binary_name = true, after_help = STREAMING_HELP)]
#[command(group = clap::ArgGroup::new("where").args(["namespace", "context"]).multiple(true).requires("submit"))]
struct Ours {
    #[arg(long, conflicts_with_all = ["print", "workers", "memory", "ui", "report", "task"])]
    submit: bool,
    #[arg(long, conflicts_with_all = ["workers", "memory", "ui", "report", "task", "json"])]
    print: bool,
    #[arg(long, value_name = "FILE")]
    base: Option<PathBuf>,
    #[arg(long)]
    overwrite: bool,
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    run: RunOptions,
    #[command(flatten)]
    cluster: ClusterOptions,
}

#[derive(Default)]
struct Flags {
    job: Job,
    step: Step,
    variables: Vec<(String, String)>,
    properties: Properties,
    ours: Vec<String>,
}

/// Splits at commas, but not at those inside a glob's braces.
fn comma_list(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    text.split(move |c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    })
}

impl Flags {
    fn parse(words: Vec<String>) -> Result<Self> {
        let (mut flags, mut words) = (Self::default(), words.into_iter().peekable());
        while let Some(flag) = words.next() {
            // A shell expands `-input *.txt`, and Hadoop takes all that follow.
            let mut more = || {
                std::iter::from_fn(|| words.next_if(|word| !word.starts_with('-')))
                    .collect::<Vec<_>>()
            };
            match flag.as_str() {
                ours if ours.starts_with("--") => {
                    flags.ours.extend([vec![flag.clone()], more()].concat())
                }
                "-verbose" => {}
                joined if joined.starts_with("-D") && joined.len() > 2 => {
                    flags.take("-D", &joined[2..])?
                }
                "-lazyOutput" | "-background" | "-inputreader" | "-mapdebug" | "-reducedebug"
                | "-libjars" | "-conf" | "-fs" | "-jt" => bail!("{flag} is not supported"),
                _ => {
                    let values = more();
                    ensure!(
                        values.len() == 1
                            || (values.len() > 1 && matches!(flag.as_str(), "-input" | "-file")),
                        "{flag} takes one value; see mapreduce streaming --help"
                    );
                    values
                        .iter()
                        .try_for_each(|value| flags.take(&flag, value))?;
                }
            }
        }
        Ok(flags)
    }

    fn take(&mut self, flag: &str, value: &str) -> Result<()> {
        let pair = || {
            value
                .split_once('=')
                .with_context(|| format!("{flag} {value}: must be NAME=VALUE"))
        };
        match (flag, last_name(value, '.')) {
            ("-input", _) => self.job.inputs.extend(comma_list(value).map(|url| Input {
                url: Some(url.into()),
                ..Input::default()
            })),
            ("-output", _) => {
                self.job.output = Output {
                    url: value.into(),
                    ..Output::default()
                }
            }
            ("-mapper", _) => self.step.map = Some(program(flag, value)?),
            ("-combiner", _) => self.step.combine = Some(program(flag, value)?),
            ("-reducer", "NONE") => self.properties.set("mapreduce.job.reduces", "0"),
            ("-reducer", _) => self.step.reduce = Some(program(flag, value)?),
            ("-numReduceTasks", _) => self.properties.set("mapreduce.job.reduces", value),
            ("-file" | "-files" | "-cacheFile" | "-archives" | "-cacheArchive", _) => {
                let file = |entry: &str| {
                    let (url, name) = entry
                        .split_once('#')
                        .unwrap_or((entry, last_name(entry, '/')));
                    File {
                        name: name.into(),
                        url: Some(url.into()),
                        content: None,
                        unpack: flag.contains("rchive").then_some(true),
                    }
                };
                self.job
                    .files
                    .get_or_insert_default()
                    .extend(comma_list(value).map(file));
            }
            ("-cmdenv", _) => self
                .variables
                .push(pair().map(|(name, value)| (name.into(), value.into()))?),
            ("-D" | "-jobconf", _) => {
                pair().map(|(name, value)| self.properties.set(name, value))?
            }
            ("-partitioner", "KeyFieldBasedPartitioner") => self.properties.by_key_fields = true,
            ("-partitioner", "HashPartitioner")
            | ("-inputformat", "TextInputFormat")
            | ("-outputformat", "TextOutputFormat")
            | ("-io", "text") => {}
            ("-partitioner" | "-inputformat" | "-outputformat" | "-io", _) => {
                bail!("{flag} {value} is not supported")
            }
            _ => bail!("{flag} is no flag of Hadoop Streaming; see mapreduce streaming --help"),
        }
        Ok(())
    }

    fn into_spec(mut self, overwrite: bool) -> Result<(Value, Vec<Value>)> {
        ensure!(
            !self.job.inputs.is_empty() && !self.job.output.url.is_empty(),
            "-input and -output are needed"
        );
        // A program that is shipped is found by its last name.
        let programs = [
            &mut self.step.map,
            &mut self.step.combine,
            &mut self.step.reduce,
        ];
        for word in programs
            .into_iter()
            .flatten()
            .flat_map(|program| program.command.iter_mut().flatten())
        {
            if let Some(file) = self
                .job
                .files()
                .iter()
                .find(|file| file.url.as_ref() == Some(word))
            {
                word.clone_from(&file.name);
            }
        }
        self.job.output.if_exists = overwrite.then_some(IfExists::Replace);
        let variables = self
            .properties
            .variables()
            .chain(self.variables)
            .map(|(name, value)| json!({"name": name, "value": value}))
            .collect();
        self.properties.apply(&mut self.job, &mut self.step)?;
        self.job.steps.push(self.step);
        let mut spec = serde_json::to_value(self.job)?;
        mapreduce_crds::prune_nulls(&mut spec);
        Ok((spec, variables))
    }
}

fn program(flag: &str, text: &str) -> Result<Program> {
    if text.starts_with("org.apache.hadoop.")
        && matches!(last_name(text, '.'), "IdentityMapper" | "IdentityReducer")
    {
        return Ok(Program::function("identity"));
    }
    ensure!(
        text != "aggregate" && !text.starts_with("org.apache."),
        "{flag} {text} is not supported; a job file has the functions sum, min, max and count"
    );
    Ok(Program {
        command: Some(
            shlex::split(text).with_context(|| format!("{flag} {text}: a quote is not closed"))?,
        ),
        ..Program::default()
    })
}

pub fn run(words: Vec<String>) -> CommandResult {
    let arguments = format!(
        "mapreduce streaming {}",
        shlex::try_join(
            words
                .iter()
                .map(String::as_str)
                .filter(|word| *word != "--submit")
        )
        .unwrap_or_default()
    );
    let mut flags = Flags::parse(words).map_err(wrong_call)?;
    let ours = Ours::parse_from(std::mem::take(&mut flags.ours));
    let (spec, variables) = flags.into_spec(ours.overwrite).map_err(wrong_call)?;
    let blank = || {
        JobFile::from_value(
            json!({"apiVersion": "mapreduce.dev/v1alpha1", "kind": "MapReduceJob", "metadata": {"name": "streaming"}}),
        )
    };
    let mut file = ours.base.as_deref().map_or_else(
        || Ok(blank()),
        |base| job_file::read(base).map(|file| JobFile::from_value(file.value)),
    )?;
    for (list, more) in [
        ("env", variables),
        (
            "files",
            spec["files"].as_array().cloned().unwrap_or_default(),
        ),
    ] {
        let all = [
            file.value["spec"][list]
                .as_array()
                .cloned()
                .unwrap_or_default(),
            more,
        ]
        .concat();
        if !all.is_empty() {
            file.put(&format!("spec.{list}"), all.into())
                .map_err(wrong_call)?;
        }
    }
    for (field, value) in spec
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(field, _)| *field != "files")
    {
        file.put(&format!("spec.{field}"), value.clone())
            .map_err(wrong_call)?;
    }
    ours.name
        .iter()
        .try_for_each(|name| file.put("metadata.name", name.as_str().into()))
        .map_err(wrong_call)?;
    let loaded = LoadedJob::new(
        file,
        Origin {
            name: "the job".into(),
            folder: std::env::current_dir()?,
            run_command: arguments,
        },
    )?;
    if ours.print {
        std::io::stdout().write_all(serde_saphyr::to_string(&loaded.file.value)?.as_bytes())?;
        Ok(Exit::Done)
    } else if ours.submit {
        let generate_name = ours.name.is_none().then(String::new);
        crate::cluster::submit(
            loaded,
            &SubmitOptions {
                json: ours.run.json,
                generate_name,
                cluster: ours.cluster,
                ..SubmitOptions::default()
            },
        )
    } else {
        crate::local::run(loaded, &ours.run)
    }
}
