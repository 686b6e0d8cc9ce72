//! The output folder: which files in it are ours, the commit, and clearing up.

use base64::prelude::*;
use mapreduce_job::{Counters, IfExists, Job, Progress, part_name};
use mapreduce_protocol::{Decision, Skipped, Staged, Tally, TaskId};
use mapreduce_storage::{Condition, Error, Folder, Kind, Objects, Pattern, Result, endpoint};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

use crate::journal::{History, keeper::Keeper};

/// Written last, over a whole output.
pub const SUCCESS: &str = "_SUCCESS";
/// Holds a failed job's [`Cause`].
pub const CAUSE: &str = "_failed/cause.json";
pub(crate) const FAILED_PLAN: &str = "_failed/plan.json";
const SKIPPED: &str = "_skipped/records.jsonl";

/// The content of `_SUCCESS`, version 1. Users store it, so every later release must read it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    /// The format's version.
    pub version: u32,
    /// The id of the job that wrote the output.
    pub job: String,
    /// The parts, in order.
    pub parts: Vec<File>,
    /// What tasks left in their side folders.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub side_files: Vec<File>,
    /// The map tasks of all steps.
    pub maps: u64,
    /// The reduce tasks of all steps.
    pub reduces: u64,
    /// The job's counters.
    pub counters: Counters,
}

/// A file of an output.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct File {
    /// Its name below the output.
    pub name: String,
    /// Its bytes.
    pub size: u64,
}

/// How a job failed.
#[derive(Serialize, Deserialize)]
pub struct Cause {
    /// The job's id.
    pub job: String,
    /// Its last figures, with the failure.
    #[serde(flatten)]
    pub progress: Progress,
}

impl Cause {
    /// Reads what the last job at an output left, if it failed.
    pub fn read(folder: &Folder) -> Result<Option<Self>> {
        Ok(folder
            .read(CAUSE)?
            .and_then(|(bytes, _)| serde_json::from_slice(&bytes).ok()))
    }
}

fn refuse(message: String) -> Error {
    Error::new(Kind::Invalid, message)
}

impl Manifest {
    /// Reads an output's `_SUCCESS`, if it has one.
    pub fn read(folder: &Folder) -> Result<Option<Self>> {
        let not_ours = |_| {
            refuse(format!(
                "the output {} holds a {SUCCESS} that no mapreduce job wrote",
                folder.location
            ))
        };
        folder
            .read(SUCCESS)?
            .map(|(bytes, _)| serde_json::from_slice(&bytes).map_err(not_ours))
            .transpose()
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        self.parts
            .iter()
            .chain(&self.side_files)
            .map(|file| &file.name)
    }
}

/// The name of an attempt's stderr.
pub(crate) fn log_name(job: &str, task: &str, attempt: u64) -> String {
    format!("_logs/{job}/{task}.{attempt:x}.log")
}

/// The job and the task of a file that [`log_name`] names.
pub fn parse_log_name(name: &str) -> Option<(&str, &str)> {
    let (job, file) = name
        .strip_prefix("_logs/")?
        .strip_suffix(".log")?
        .split_once('/')?;
    Some((job, file.split_once('.')?.0)).filter(|(_, task)| TaskId::parse(task).is_some())
}

/// Refuses an output that the job would also read.
pub(crate) fn check_overlap(job: &Job, folder: &Folder) -> Result<()> {
    let same_store = |input: &&mapreduce_job::Input| {
        folder.location.bucket.is_none()
            || endpoint(input.s3.as_ref()) == endpoint(job.output.s3.as_ref())
    };
    let from_files = job
        .all_inputs()
        .map(|(_, input)| input)
        .filter(|input| input.reader.is_none());
    for url in from_files
        .filter(same_store)
        .filter_map(|input| input.url.as_ref())
    {
        if Pattern::new(url)?.matches(&folder.location.join(&part_name(0, "")))
            || folder
                .location
                .relative(&mapreduce_storage::locate(url)?)
                .is_some()
        {
            return Err(refuse(format!(
                "the output {} overlaps the input {url}",
                folder.location
            )));
        }
    }
    Ok(())
}

/// Refuses an output that the job may not write. Returns the earlier output that it will replace.
pub(crate) fn admit(job: &Job, folder: &Folder) -> Result<Option<Manifest>> {
    let (at, earlier) = (&folder.location, Manifest::read(folder)?);
    if earlier.is_some() && job.output.if_exists != Some(IfExists::Replace) {
        return Err(refuse(format!(
            "the output {at} exists already; set output.ifExists: Replace, or pass --overwrite"
        )));
    } else if at.bucket.is_none() && folder.store.head(&at.path)?.is_some() {
        return Err(refuse(format!(
            "the output {at} is a file; it must be a folder"
        )));
    }
    let ours: BTreeSet<_> = earlier
        .iter()
        .flat_map(Manifest::names)
        .map(|name| folder.path(name))
        .collect();
    let files = folder
        .store
        .list(&at.path, &|name| !name.starts_with(['_', '.']))?;
    match files
        .iter()
        .map(|file| &file.path)
        .filter(|path| !ours.contains(*path))
        .min()
    {
        Some(foreign) => Err(refuse(format!(
            "the output {at} holds files that no mapreduce job wrote, such as {foreign}; choose an empty or a new folder"
        ))),
        None => Ok(earlier),
    }
}

fn skipped_line(skipped: &Skipped) -> String {
    let mut line = serde_json::json!({"task": skipped.task, "source": skipped.source, "offset": skipped.offset, "error": skipped.error});
    match str::from_utf8(&skipped.record) {
        _ if skipped.whole_file => line["wholeFile"] = true.into(),
        Ok(text) => line["record"] = text.into(),
        Err(_) => line["recordBase64"] = BASE64_STANDARD.encode(&skipped.record).into(),
    }
    format!("{line}\n")
}

/// All that the commit will do. `manifest` lacks only its files.
pub(crate) fn decide(
    job: &Job,
    folder: &Folder,
    mut manifest: Manifest,
    parts: &[Staged],
    tally: &Tally,
) -> Result<Decision> {
    let file = |staged: &Staged| {
        let location = mapreduce_storage::locate(&staged.url)?;
        Ok(File {
            name: folder
                .location
                .relative(&location)
                .unwrap_or_default()
                .into(),
            size: staged.size,
        })
    };
    manifest.parts = parts.iter().map(file).collect::<Result<_>>()?;
    manifest.side_files = tally.side_files.iter().map(file).collect::<Result<_>>()?;
    manifest.side_files.sort_by(|a, b| a.name.cmp(&b.name));
    let mut names = BTreeSet::new();
    if let Some(twice) = manifest.names().find(|name| !names.insert(*name)) {
        return Err(refuse(format!(
            "two tasks wrote a file called {twice:?}; put mapreduce_task_id into a side file's name"
        )));
    }
    let surplus = admit(job, folder)?
        .iter()
        .flat_map(Manifest::names)
        .filter(|name| !names.contains(name) && !name.split('/').any(|part| part == ".."))
        .cloned()
        .collect();
    let (files, skipped) = (
        [parts, &tally.side_files].concat(),
        tally.skipped.iter().map(skipped_line).collect(),
    );
    Ok(Decision {
        files,
        surplus,
        manifest: serde_json::to_string_pretty(&manifest).expect("it is plain data") + "\n",
        skipped,
    })
}

/// Carries out a journaled decision. Any master may, any number of times.
pub(crate) fn commit(folder: &Folder, decision: &Decision) -> Result<()> {
    if folder
        .read(SUCCESS)?
        .is_some_and(|(bytes, _)| bytes == decision.manifest.as_bytes())
    {
        return Ok(());
    }
    folder.delete([SUCCESS, SKIPPED])?;
    folder.store.publish(&decision.files)?;
    folder.store.sync_names(&decision.files)?;
    folder.delete(&decision.surplus)?;
    if !decision.skipped.is_empty() {
        folder.write(SKIPPED, decision.skipped.clone().into(), Condition::Any)?;
    }
    folder
        .write(SUCCESS, decision.manifest.clone().into(), Condition::Any)
        .map(drop)
}

/// Removes the remains of a commit that can never be finished, so that they do not block the next run.
pub(crate) fn abandon(folder: &Folder, decision: &Decision) -> Result<()> {
    let written = decision
        .files
        .iter()
        .map(|staged| Ok(mapreduce_storage::locate(&staged.url)?.path))
        .collect::<Result<Vec<_>>>()?;
    folder.store.delete(&folder.location.path, &written)?;
    folder.delete(&decision.surplus)
}

/// Aborts the uploads that the journal's job has left open.
pub(crate) fn abort_uploads(
    folder: &Folder,
    keeper: &Keeper,
    history: &History,
    known: &[Staged],
) -> Result<()> {
    let mut paths = Vec::new();
    for plan in history.steps.iter().map(|step| &step.plan) {
        let (batch, part_folder) = (
            plan.batch.clone().unwrap_or_default(),
            mapreduce_storage::locate(&plan.part_folder)?,
        );
        let parts = if batch.reduces > 0 {
            batch.reduces
        } else {
            batch.maps
        };
        paths.extend(
            (0..parts).map(|part| part_folder.join(&part_name(part, &plan.part_suffix)).path),
        );
    }
    let results = history.steps.iter().flat_map(|step| step.parts.values());
    let tallies = history.steps.iter().flat_map(|step| {
        step.tallies
            .values()
            .chain(step.done.iter().flat_map(|done| &done.tally))
    });
    let side_files = tallies
        .chain(results.clone().flat_map(|success| &success.tally))
        .flat_map(|tally| &tally.side_files);
    let recorded = results
        .flat_map(|success| &success.part)
        .chain(side_files)
        .chain(known);
    let listed = match folder.store.open_uploads(&folder.location.path, &paths) {
        Err(error) if error.kind == Kind::Invalid => {
            tracing::warn!(%error, "uploads of attempts that were stopped may stay open; allow s3:ListBucketMultipartUploads");
            Vec::new()
        }
        listed => listed?,
    };
    // What was listed while the claim was ours cannot be a later job's.
    keeper.flush()?;
    let is_ours = |staged: &&Staged| {
        let name = mapreduce_storage::locate(&staged.url)
            .ok()
            .and_then(|location| folder.location.relative(&location).map(String::from));
        name.is_some_and(|name| !name.contains('/') || name.starts_with("_work/"))
    };
    let mut seen = BTreeSet::new();
    listed
        .iter()
        .filter(is_ours)
        .chain(recorded)
        .filter(|staged| seen.insert(&staged.upload))
        .try_for_each(|staged| folder.store.discard(staged))
}

/// The names of the job's `files` that `submit` has put under `_work/`.
pub(crate) fn brought_files(job: &Job, folder: &Folder) -> Vec<String> {
    let locations = job
        .files()
        .iter()
        .filter_map(|file| mapreduce_storage::locate(file.url.as_ref()?).ok());
    locations
        .filter_map(|location| folder.location.relative(&location).map(String::from))
        .filter(|name| is_work(name))
        .collect()
}

/// Whether a job or `submit` could have made a file of this name.
fn is_work(name: &str) -> bool {
    let is_id =
        |name: &str| name.len() >= 8 && name.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    match name.split('/').collect::<Vec<_>>()[..] {
        ["_work", "claim.tmp"] => true,
        ["_work", "journal", page] => is_id(page.trim_end_matches(".tmp")),
        ["_work", job, kind, _] => {
            is_id(job) && (matches!(kind, "staged" | "files") || kind.starts_with("step-"))
        }
        _ => false,
    }
}

/// Deletes our files under `_work/`, but for the claim and the names in `keep`.
pub(crate) fn clear_work(folder: &Folder, keep: &[String]) -> Result<()> {
    folder.store.prune(&folder.path("_work"));
    let names = folder.list("_work")?.into_iter().map(|entry| entry.path);
    folder.delete(names.filter(|name| is_work(name) && !keep.contains(name)))
}

/// Deletes the logs and the cause of failure that jobs other than `job` have left.
pub(crate) fn clear_reports(folder: &Folder, job: &str) -> Result<()> {
    let logs = folder
        .list("_logs")?
        .into_iter()
        .map(|entry| entry.path)
        .filter(|name| parse_log_name(name).is_some_and(|(owner, _)| owner != job));
    folder.delete(logs.chain([CAUSE, FAILED_PLAN].map(String::from)))
}
