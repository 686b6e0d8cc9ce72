//! Whether a job may write its output folder, and what it will replace there.

use mapreduce_job::{IfExists, Output};
use mapreduce_storage::output::layout::{CAUSE, FAILED_PLAN, SKIPPED, SUCCESS, is_hidden};
use mapreduce_storage::output::{Leftovers, Manifest, Partitions, Table};
use mapreduce_storage::reuse::layout::is_stored_work;
use mapreduce_storage::{Entry, Error, Folder, Kind, Result};
use std::collections::BTreeSet;

use super::partitions::{check_layout, folder_of, keeps_folders, schema_of, unite};
use crate::journal::OldFile;
use crate::store_client::StoreClient;

/// What an earlier job has said about itself. A new output makes it untrue.
const REPORTS: [&str; 3] = [SKIPPED, CAUSE, FAILED_PLAN];

/// Whether a job may replace an earlier output, or folders of it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Replacing {
    Allowed,
    Refused,
}

impl Replacing {
    pub fn of(output: &Output) -> Self {
        if output.if_exists == Some(IfExists::Replace) || keeps_folders(output) {
            Self::Allowed
        } else {
            Self::Refused
        }
    }
}

/// What earlier jobs have left in a folder.
pub(crate) struct Existing {
    pub manifest: Option<OldFile>,
    /// Parts, side files and reports.
    pub files: Vec<OldFile>,
    /// The folders that stay unless the job writes them. None if there is no such folder.
    pub partitions: Option<Partitions>,
}

impl Existing {
    /// As in [`mapreduce_protocol::Batch::kept_schema`].
    pub fn kept_schema(&self) -> Result<Option<Vec<u8>>> {
        match &self.partitions {
            Some(earlier) => schema_of(&earlier.table),
            None => Ok(None),
        }
    }

    /// The table that the output holds once the job has added `new`. It fails if they clash.
    pub fn table_with(&self, new: Table) -> Result<Table> {
        match &self.partitions {
            Some(earlier) => unite(&earlier.table, &new),
            None => Ok(new),
        }
    }
}

/// Refuses a folder that holds what the job may not replace. We delete only files that we wrote:
/// those that `_SUCCESS` lists, and the `leftovers` of a commit that could not be finished.
pub(crate) async fn admit(
    client: &StoreClient,
    replacing: Replacing,
    leftovers: Leftovers,
) -> Result<Existing> {
    let output = Output::clone(&client.output);
    client
        .on_output(move |folder| survey(folder, &output, replacing, leftovers.clone()))
        .await
}

fn survey(
    folder: &Folder,
    output: &Output,
    replacing: Replacing,
    leftovers: Leftovers,
) -> Result<Existing> {
    let refuse = |why: &str| {
        Err(Error::new(
            Kind::Invalid,
            format!("the output {} {why}", folder.location),
        ))
    };
    let mut ours = BTreeSet::from_iter(leftovers.names);
    ours.extend(REPORTS.map(String::from));

    let mut manifest = None;
    let mut partitions = leftovers.whole;
    if let Some(found) = folder.read(SUCCESS)? {
        let earlier = Manifest::parse(&folder.location, &found.bytes)?;
        ours.extend(earlier.files().map(|file| file.name.clone()));
        manifest = Some(OldFile {
            name: SUCCESS.into(),
            version: Some(found.version),
        });
        let parts = earlier.parts;
        partitions = earlier.table.map(|table| Partitions { table, parts });
    }
    if manifest.is_some() || partitions.is_some() {
        if replacing == Replacing::Refused {
            return refuse("exists already; set output.ifExists: Replace, or pass --overwrite");
        }
        if keeps_folders(output) {
            check_layout(partitions.as_ref().map(|earlier| &earlier.table), output)?;
        }
    }
    if folder.location.is_local() && folder.store.head(&folder.location.path)?.is_some() {
        return refuse("is a file; it must be a folder");
    }

    let is_visible = |name: &str| !is_hidden(name) && !is_stored_work(name);
    let files = folder.list_where("", &|name| is_visible(name) || leads_to_report(name))?;
    let is_foreign = |file: &&Entry| !ours.contains(&file.path) && !is_hidden(&file.path);
    if let Some(foreign) = files.iter().find(is_foreign) {
        return refuse(&format!(
            "holds files that no mapreduce job wrote, such as {}; choose an empty or a new folder",
            folder.path(&foreign.path)
        ));
    }
    let partitions = partitions
        .filter(|_| keeps_folders(output))
        .and_then(|earlier| still_there(earlier, &files));
    let own_files = files.into_iter().filter(|file| ours.contains(&file.path));
    Ok(Existing {
        manifest,
        files: own_files.map(old_file).collect(),
        partitions,
    })
}

/// Forgets the parts that are gone, as when a lifecycle rule deletes old days. It also forgets the
/// part of a result with no rows, which lies in no folder.
fn still_there(mut earlier: Partitions, files: &[Entry]) -> Option<Partitions> {
    let names: BTreeSet<_> = files.iter().map(|file| &file.path).collect();
    earlier
        .parts
        .retain(|part| names.contains(&part.name) && !folder_of(&part.name).is_empty());
    Some(earlier).filter(|earlier| !earlier.parts.is_empty())
}

pub(super) fn old_file(file: Entry) -> OldFile {
    OldFile {
        name: file.path,
        version: Some(file.version),
    }
}

/// Whether a name is that of a report, or of its folder.
fn leads_to_report(name: &str) -> bool {
    REPORTS.iter().any(|report| report.starts_with(name))
}
