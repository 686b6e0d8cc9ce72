//! Whether a job may write its output folder, and what it will replace there.

use mapreduce_job::{IfExists, Output};
use mapreduce_storage::output::Manifest;
use mapreduce_storage::output::layout::{CAUSE, FAILED_PLAN, SKIPPED, SUCCESS, is_hidden};
use mapreduce_storage::{Entry, Error, Folder, Kind, Result};
use std::collections::BTreeSet;

use crate::journal::OldFile;
use crate::store_client::StoreClient;

/// What an earlier job has said about itself. A new output makes it untrue.
const REPORTS: [&str; 3] = [SKIPPED, CAUSE, FAILED_PLAN];

/// Whether a job may replace a whole earlier output.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Replacing {
    Allowed,
    Refused,
}

impl Replacing {
    pub fn of(output: &Output) -> Self {
        if output.if_exists == Some(IfExists::Replace) {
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
}

/// Refuses a folder that holds what the job may not replace. We delete only files that we wrote:
/// those that `_SUCCESS` lists, and the `leftovers` of a commit that could not be finished.
pub(crate) async fn admit(
    client: &StoreClient,
    replacing: Replacing,
    leftovers: Vec<String>,
) -> Result<Existing> {
    client
        .on_output(move |folder| survey(folder, replacing, &leftovers))
        .await
}

fn survey(folder: &Folder, replacing: Replacing, leftovers: &[String]) -> Result<Existing> {
    let refuse = |why: &str| {
        Err(Error::new(
            Kind::Invalid,
            format!("the output {} {why}", folder.location),
        ))
    };
    let mut ours: BTreeSet<String> = leftovers.iter().cloned().collect();
    ours.extend(REPORTS.map(String::from));

    let mut manifest = None;
    if let Some(found) = folder.read(SUCCESS)? {
        let earlier = Manifest::parse(&folder.location, &found.bytes)?;
        if replacing == Replacing::Refused {
            return refuse("exists already; set output.ifExists: Replace, or pass --overwrite");
        }
        ours.extend(earlier.files().map(|file| file.name.clone()));
        manifest = Some(OldFile {
            name: SUCCESS.into(),
            version: Some(found.version),
        });
    }
    if folder.location.is_local() && folder.store.head(&folder.location.path)?.is_some() {
        return refuse("is a file; it must be a folder");
    }

    let files = folder.list_where("", &|name| !is_hidden(name) || leads_to_report(name))?;
    let is_foreign = |file: &&Entry| !ours.contains(&file.path) && !is_hidden(&file.path);
    if let Some(foreign) = files.iter().find(is_foreign) {
        return refuse(&format!(
            "holds files that no mapreduce job wrote, such as {}; choose an empty or a new folder",
            folder.path(&foreign.path)
        ));
    }
    let own_files = files.into_iter().filter(|file| ours.contains(&file.path));
    let old = |file: Entry| OldFile {
        name: file.path,
        version: Some(file.version),
    };
    Ok(Existing {
        manifest,
        files: own_files.map(old).collect(),
    })
}

/// Whether a name is that of a report, or of its folder.
fn leads_to_report(name: &str) -> bool {
    REPORTS.iter().any(|report| report.starts_with(name))
}
