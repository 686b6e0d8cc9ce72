//! The commands that work on a job's output: `cat`, `logs` and `clean`.

use anyhow::{anyhow, ensure};
use mapreduce_job::{Location, Output, S3};
use mapreduce_master::Replay;
use mapreduce_storage::output::layout::{CAUSE, LOGS, LogFile, SUCCESS, WORK};
use mapreduce_storage::output::{Cause, Manifest};
use mapreduce_storage::{Environment, Folder, Stores};
use std::io::{self, Write};
use std::path::Path;

use crate::args::ClusterOptions;
use crate::display::printable;
use crate::exit::{CommandResult, Exit, Fatal, wrong_call};
use crate::paths::absolute;
use crate::{cluster, scratch};

fn open(url: &str, settings: Option<&S3>) -> Result<Folder, Fatal> {
    Location::parse(url).map_err(wrong_call)?;
    let url = absolute(url, &std::env::current_dir()?);
    let folder = Folder::open(Stores::of_process(), &url, settings)?;
    folder.store.check()?;
    Ok(folder)
}

/// The output at `folder`. For a `key=value` folder of an output, only the parts in that folder.
fn find_output(mut folder: Folder) -> anyhow::Result<(Folder, Manifest)> {
    let wanted = folder.location.clone();
    loop {
        if let Some(mut manifest) = Manifest::read(&folder)? {
            let is_wanted = |name: &str| wanted.relative(&folder.location.join(name)).is_some();
            manifest.parts.retain(|part| is_wanted(&part.name));
            let is_missing = manifest.parts.is_empty() && folder.location != wanted;
            ensure!(
                !is_missing,
                "the output {} has no folder {wanted}",
                folder.location
            );
            return Ok((folder, manifest));
        }
        let path = &folder.location.path;
        let (parent, name) = path.rsplit_once('/').unwrap_or(("", path));
        ensure!(
            name.contains('='),
            "{wanted} has no {SUCCESS}, so it is no whole output"
        );
        folder.location.path = parent.to_owned();
    }
}

pub fn cat(url: &str) -> CommandResult {
    let (folder, manifest) = find_output(open(url, None)?)?;
    let mut stdout = io::stdout().lock();
    if let Some(table) = &manifest.table {
        mapreduce::print_table(&folder.location, table, &manifest.parts, &mut stdout)?;
    } else {
        for part in &manifest.parts {
            let part_url = folder.location.join(&part.name).to_string();
            mapreduce::print_part(&part_url, part.size, &mut stdout)?;
        }
    }
    stdout.flush()?;
    if Manifest::read(&folder)?.is_none_or(|now| now.job != manifest.job) {
        return Err(anyhow!("{url} was replaced while it was read").into());
    }
    Ok(Exit::Done)
}

pub fn clean(url: &str) -> CommandResult {
    scratch::remove_abandoned_folders();
    let output = Output {
        url: open(url, None)?.location.to_string(),
        ..Output::default()
    };
    let committed = mapreduce_master::clean(&output, Environment::of_process(), None)?;
    match committed {
        Some(_) => eprintln!("{url} now has no unfinished work, and holds a whole output"),
        None => eprintln!("{url} now has no unfinished work, and holds no whole output"),
    }
    Ok(Exit::Done)
}

pub fn logs(name_or_url: &str, only_task: Option<&str>, options: &ClusterOptions) -> CommandResult {
    let logs = Logs::find(name_or_url, options)?;
    let only_task = only_task.map(|name| Replay::split_name(name).0);
    let printed = logs.print_tasks(only_task)?;
    let cause = Cause::read(&logs.folder)?.filter(|cause| logs.is_wanted(&cause.job));
    if let Some(failure) = cause.and_then(|cause| cause.progress.failure) {
        print_section("the job failed", &failure.to_string())?;
    } else if printed == 0 {
        let location = &logs.folder.location;
        if logs.job_id.is_none() && !is_output(&logs.folder)? {
            return Err(wrong_call(format!("{location} is no job's output")));
        }
        eprintln!("no task's stderr is kept at {location}");
    }
    Ok(Exit::Done)
}

/// The output that holds the wanted logs.
struct Logs {
    folder: Folder,
    /// Set for a cluster job, since another job may have written to its output since.
    job_id: Option<String>,
}

impl Logs {
    fn find(name_or_url: &str, options: &ClusterOptions) -> Result<Self, Fatal> {
        let holds = |name: &str| Path::new(name_or_url).join(name).exists();
        let is_url = name_or_url.contains('/') || holds(LOGS) || holds(CAUSE) || holds(SUCCESS);
        if is_url {
            return Ok(Self {
                folder: open(name_or_url, None)?,
                job_id: None,
            });
        }
        let job = cluster::get(name_or_url, options)?;
        let output = &job.spec.job.output;
        Ok(Self {
            folder: open(&output.url, output.s3.as_ref())?,
            job_id: job.metadata.uid,
        })
    }

    fn is_wanted(&self, job_id: &str) -> bool {
        self.job_id.as_ref().is_none_or(|wanted| wanted == job_id)
    }

    /// Returns how many logs it has printed.
    fn print_tasks(&self, only_task: Option<&str>) -> anyhow::Result<usize> {
        let mut printed = 0;
        for entry in self.folder.list(LOGS)? {
            let Some(log) = LogFile::parse(&entry.path) else {
                continue;
            };
            if !self.is_wanted(log.job) || only_task.is_some_and(|wanted| !log.is_of_task(wanted)) {
                continue;
            }
            if let Some(object) = self.folder.read(&entry.path)? {
                print_section(log.task, String::from_utf8_lossy(&object.bytes).trim_end())?;
                printed += 1;
            }
        }
        Ok(printed)
    }
}

/// Whether a job has written its output to a folder, or is doing so.
fn is_output(folder: &Folder) -> anyhow::Result<bool> {
    Ok(Manifest::read(folder)?.is_some() || !folder.list(WORK)?.is_empty())
}

fn print_section(title: &str, text: &str) -> io::Result<()> {
    writeln!(io::stdout(), "==> {title} <==\n{}", printable(text))
}
