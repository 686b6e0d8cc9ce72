//! Spells out how a job ends, so that any master can carry that out from the journal alone.

use base64::prelude::*;
use mapreduce_job::{Location, Progress};
use mapreduce_protocol::{Piece, Skipped, Staged, TaskId, Totals};
use mapreduce_storage::output::{Cause, Manifest, ManifestFile, Table};
use mapreduce_storage::{Error, Kind, Result, locate};
use serde::Serialize;
use serde_json::json;
use std::collections::BTreeSet;

use super::admission::Existing;
use super::partitions::folder_of;
use crate::journal::{Commit, FailureReport, OldFile, Plan};

/// How many pieces of a plan the report of a failure shows.
const SHOWN_PIECES: usize = 2000;

/// What a job's last stage has written.
pub(crate) struct NewParts {
    pub files: Vec<Staged>,
    /// How their rows are stored, if they are a table.
    pub table: Option<Table>,
}

/// A commit, and what the master must know of it.
pub(crate) struct PlannedCommit {
    pub commit: Commit,
    /// How many earlier folders stay.
    pub kept_folders: usize,
    /// Whether a staged file is not needed after all, so that its upload must be aborted.
    pub leaves_upload: bool,
}

/// The commit that replaces `existing` by a job's parts and side files.
pub(crate) fn commit_of(
    job_id: &str,
    output: &Location,
    figures: Progress,
    new: NewParts,
    totals: Totals,
    existing: Existing,
) -> Result<PlannedCommit> {
    let table = new
        .table
        .map(|table| existing.table_with(table))
        .transpose()?;
    let mut files = new.files;
    let mut parts = describe_files(output, &files)?;
    let earlier = existing
        .partitions
        .map_or(Vec::new(), |earlier| earlier.parts);
    let kept = outside_folders_of(&parts, &earlier);
    let kept_folders = folders_of(&kept).len();
    parts.extend(kept);

    // With `partitionBy`, a first task with no rows writes an empty part in no folder, to show the
    // columns. Readers would trip over it beside folders.
    let is_in_folder = |part: &ManifestFile| !folder_of(&part.name).is_empty();
    let leaves_upload = parts.iter().any(is_in_folder) && !is_in_folder(&parts[0]);
    if leaves_upload {
        parts.remove(0);
        files.remove(0);
    }
    parts.sort_by(|a, b| folder_of(&a.name).cmp(folder_of(&b.name)));

    let mut side_files = describe_files(output, &totals.side_files)?;
    side_files.sort_by(|a, b| a.name.cmp(&b.name));
    let manifest = Manifest {
        version: Manifest::VERSION,
        job: job_id.into(),
        table,
        parts,
        side_files,
        maps: figures.maps.total,
        reduces: figures.reduces.total,
        counters: figures.counters,
        steps: figures.steps,
    };
    let mut names = BTreeSet::new();
    for file in manifest.files() {
        if !names.insert(&file.name) {
            let message = format!(
                "two tasks wrote a file called {:?}; put mapreduce_task_id into a side file's name",
                file.name
            );
            return Err(Error::new(Kind::Invalid, message));
        }
    }
    let commit = Commit {
        old_manifest: existing.manifest,
        files: [files, totals.side_files].concat(),
        earlier_parts: with_versions(&earlier, &existing.files),
        surplus: existing
            .files
            .into_iter()
            .filter(|old| !names.contains(&old.name))
            .collect(),
        skipped: totals.skipped.iter().map(skipped_line).collect(),
        manifest: pretty(&manifest),
    };
    Ok(PlannedCommit {
        commit,
        kept_folders,
        leaves_upload,
    })
}

fn folders_of(parts: &[ManifestFile]) -> BTreeSet<&str> {
    parts.iter().map(|part| folder_of(&part.name)).collect()
}

/// Those of the `earlier` parts whose folders have no `new` one.
fn outside_folders_of(new: &[ManifestFile], earlier: &[ManifestFile]) -> Vec<ManifestFile> {
    let written = folders_of(new);
    let is_kept = |part: &&ManifestFile| !written.contains(folder_of(&part.name));
    earlier.iter().filter(is_kept).cloned().collect()
}

fn with_versions(parts: &[ManifestFile], listed: &[OldFile]) -> Vec<OldFile> {
    let names: BTreeSet<_> = parts.iter().map(|part| &part.name).collect();
    let is_part = |file: &&OldFile| names.contains(&file.name);
    listed.iter().filter(is_part).cloned().collect()
}

fn describe_files(output: &Location, files: &[Staged]) -> Result<Vec<ManifestFile>> {
    let describe = |staged: &Staged| match output.relative(&locate(&staged.url)?) {
        Some(name) => Ok(ManifestFile {
            name: name.into(),
            size: staged.size,
        }),
        None => Err(Error::new(
            Kind::Invalid,
            format!("{} is not below {output}", staged.url),
        )),
    };
    files.iter().map(describe).collect()
}

fn skipped_line(skipped: &Skipped) -> String {
    let mut line = json!({
        "task": skipped.task,
        "source": skipped.source,
        "offset": skipped.offset,
        "error": skipped.error,
    });
    if skipped.whole_file {
        line["wholeFile"] = true.into();
    } else if let Ok(text) = str::from_utf8(&skipped.record) {
        line["record"] = text.into();
    } else {
        line["recordBase64"] = BASE64_STANDARD.encode(&skipped.record).into();
    }
    format!("{line}\n")
}

/// The files under `_failed/`. `plan` is that of the stage that failed, if it got so far.
pub(crate) fn failure_report(
    job_id: &str,
    progress: Progress,
    plan: Option<&Plan>,
) -> FailureReport {
    let cause = Cause {
        job: job_id.into(),
        progress,
    };
    let no_plan = json!({"maps": 0, "reduces": 0, "firstPieces": []});
    FailureReport {
        cause: pretty(&cause),
        plan: pretty(&plan.map_or(no_plan, describe_plan)),
    }
}

/// Which task had which bytes.
fn describe_plan(plan: &Plan) -> serde_json::Value {
    let pieces = plan.splits.iter().zip(0..).flat_map(|(split, map)| {
        let task = plan.batch.task_name(TaskId::map(map));
        split
            .pieces
            .iter()
            .map(move |piece| describe_piece(&task, piece))
    });
    let shown: Vec<_> = pieces.take(SHOWN_PIECES).collect();
    json!({"maps": plan.batch.maps, "reduces": plan.batch.reduces, "firstPieces": shown})
}

fn describe_piece(task: &str, piece: &Piece) -> serde_json::Value {
    let (url, range) = match piece {
        Piece::File(range) => (range.file.url.as_str(), range.start..range.end),
        Piece::Numbers(numbers) => ("range", numbers.clone()),
        Piece::Custom(name) => (name.as_str(), 0..0),
    };
    json!({"task": task, "url": url, "start": range.start, "end": range.end})
}

fn pretty(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("it is plain data") + "\n"
}
