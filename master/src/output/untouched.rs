//! Finds the earlier folders that are still whole after a commit that cannot be finished.

use mapreduce_storage::output::layout::is_hidden;
use mapreduce_storage::output::{Manifest, ManifestFile, Partitions};
use mapreduce_storage::{Entry, Result, locate};
use std::collections::{BTreeMap, BTreeSet};

use super::admission::old_file;
use super::partitions::folder_of;
use crate::journal::{Commit, Journal, OldFile};

/// The earlier folders that a commit was to keep, and those that it has not begun to replace.
pub(super) async fn untouched_partitions(
    journal: &Journal,
    commit: &Commit,
    manifest: &Manifest,
) -> Result<Option<Partitions>> {
    let Some(table) = manifest
        .table
        .clone()
        .filter(|_| !commit.earlier_parts.is_empty())
    else {
        return Ok(None);
    };
    let listed = journal
        .client()
        .on_output(|folder| folder.list_where("", &|name| !is_hidden(name)))
        .await?;
    let mut now: BTreeMap<String, Vec<Entry>> = BTreeMap::new();
    for file in listed {
        now.entry(folder_of(&file.path).into())
            .or_default()
            .push(file);
    }
    let mut before: BTreeMap<&str, Vec<OldFile>> = BTreeMap::new();
    for part in &commit.earlier_parts {
        before
            .entry(folder_of(&part.name))
            .or_default()
            .push(part.clone());
    }
    let output = locate(&journal.client().output.url)?;
    let mut written = BTreeSet::new();
    for staged in &commit.files {
        let name = output.relative(&locate(&staged.url)?).map(String::from);
        written.extend(name.map(|name| folder_of(&name).to_owned()));
    }

    let mut parts = Vec::new();
    for (folder, earlier) in before {
        let files = now.remove(folder).unwrap_or_default();
        if written.contains(folder) && !files.iter().cloned().map(old_file).eq(earlier.clone()) {
            continue;
        }
        let names: BTreeSet<_> = earlier.into_iter().map(|part| part.name).collect();
        for file in files.into_iter().filter(|file| names.contains(&file.path)) {
            parts.push(ManifestFile {
                name: file.path,
                size: file.size,
            });
        }
    }
    Ok(Some(Partitions { table, parts }))
}
