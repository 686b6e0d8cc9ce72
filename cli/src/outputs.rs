//! The commands that work on a job's output: `cat`, `logs` and `clean`.

use anyhow::{Context, anyhow};
use mapreduce_job::{Location, S3};
use mapreduce_master::output::{CAUSE, Cause, Manifest, SUCCESS, parse_log_name};
use mapreduce_storage::{Folder, Objects};
use std::io::Write;

use crate::{
    Ended, Exit, Fatal, args::ClusterOptions, display::printable, job_file::absolute, wrong_call,
};

fn open(url: &str, settings: Option<&S3>) -> Result<Folder, Fatal> {
    Location::parse(url).map_err(wrong_call)?;
    let folder = Folder::open(&absolute(url, &std::env::current_dir()?), settings)?;
    folder.store.check()?;
    Ok(folder)
}

pub fn cat(url: &str) -> Ended {
    let folder = open(url, None)?;
    let manifest = Manifest::read(&folder)?
        .with_context(|| format!("{url} has no {SUCCESS}, so it is no whole output"))?;
    let mut stdout = std::io::stdout().lock();
    for part in &manifest.parts {
        mapreduce::print_part(
            &folder.location.join(&part.name).to_string(),
            part.size,
            &mut stdout,
        )?;
    }
    stdout.flush()?;
    if Manifest::read(&folder)?.is_none_or(|now| now.job != manifest.job) {
        return Err(anyhow!("{url} was replaced while it was read").into());
    }
    Ok(Exit::Done)
}

pub fn clean(url: &str) -> Ended {
    let whole =
        mapreduce_master::clean(&open(url, None)?.location.to_string(), None, None)?.is_some();
    eprintln!(
        "{url} has no unfinished work, and holds {} whole output",
        if whole { "a" } else { "no" }
    );
    Ok(Exit::Done)
}

pub fn logs(job: &str, only_task: Option<&str>, cluster: &ClusterOptions) -> Ended {
    let (folder, id) = if job.contains('/')
        || ["_logs", CAUSE, SUCCESS]
            .iter()
            .any(|ours| std::path::Path::new(job).join(ours).exists())
    {
        (open(job, None)?, None)
    } else {
        let resource = crate::cluster::get(job, cluster)?;
        (
            open(
                &resource.spec.job.output.url,
                resource.spec.job.output.s3.as_ref(),
            )?,
            resource.metadata.uid,
        )
    };
    let (mut stdout, mut found) = (std::io::stdout().lock(), false);
    for entry in folder.list("_logs")? {
        let wanted = |(owner, task): &(&str, &str)| {
            id.as_ref().is_none_or(|id| id == owner) && only_task.is_none_or(|only| only == *task)
        };
        if let (Some((_, task)), Some((bytes, _))) = (
            parse_log_name(&entry.path).filter(wanted),
            folder.read(&entry.path)?,
        ) {
            writeln!(
                stdout,
                "==> {task} <==\n{}",
                printable(String::from_utf8_lossy(&bytes).trim_end())
            )?;
            found = true;
        }
    }
    let cause = Cause::read(&folder)?.filter(|cause| id.as_ref().is_none_or(|id| *id == cause.job));
    match cause.and_then(|cause| cause.progress.failure) {
        Some(failure) => writeln!(
            stdout,
            "==> the job failed <==\n{}",
            printable(&failure.to_string())
        )?,
        None if !found
            && id.is_none()
            && Manifest::read(&folder)?.is_none()
            && folder.list("_work")?.is_empty() =>
        {
            return Err(wrong_call(format!(
                "{} is no job's output",
                folder.location
            )));
        }
        None if !found => eprintln!("no task's stderr is kept at {}", folder.location),
        None => {}
    }
    Ok(Exit::Done)
}
