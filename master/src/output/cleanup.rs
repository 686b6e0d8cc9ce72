//! Removes what a job needed only while it ran, once its decision has been carried out.
//!
//! None of this is fenced. Each thing is listed first, then the claim is confirmed, and only then
//! is it removed. So it cannot be a later job's, and its name or id is never used again.

use mapreduce_job::Job;
use mapreduce_protocol::Staged;
use mapreduce_storage::output::layout::{CLAIM, LOGS, LogFile, WORK, WorkFile, Writer};
use mapreduce_storage::{Kind, Result, locate};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::partitions::{folder_of, folders_above};
use crate::journal::{Decision, Journal};
use crate::store_client::{StoreClient, for_each};

/// The names below the output of those `files` that `submit` has brought along for a job.
pub(crate) fn brought_files(job: &Job) -> Result<Vec<String>> {
    let output = locate(&job.output.url)?;
    let mut names = Vec::new();
    for url in job.files().iter().filter_map(|file| file.url.as_ref()) {
        if let Some(name) = output.relative(&locate(url)?)
            && WorkFile::writer(name) == Some(Writer::Submit)
        {
            names.push(name.into());
        }
    }
    Ok(names)
}

/// Whether a file is one of a job's [`brought_files`], or lies in one that is a folder.
pub(crate) fn is_brought_for(brought: &[String], name: &str) -> bool {
    brought.iter().any(|own| Path::new(name).starts_with(own))
}

/// What to remove, beside the files that masters and tasks have put under `_work/`.
pub(crate) struct Cleanup<'a> {
    /// Whether uploads may be open. They are not if every attempt counted and was published.
    pub abort_uploads: bool,
    /// Staged files that the journal may not name.
    pub reported_staged: Vec<Staged>,
    /// Whether to delete the file of this name that `submit` has brought along.
    pub deletes_brought: &'a dyn Fn(&str) -> bool,
    /// With a job's id, the logs of all other jobs are deleted.
    pub keeps_logs_of: Option<&'a str>,
}

impl Cleanup<'_> {
    /// Removes it all, and empties the journal.
    pub async fn run(self, journal: &Journal) -> Result<()> {
        let uploads = self.open_uploads(journal).await?;
        let pages = journal.pages().await;
        let mut files = self.work_files(journal).await?;
        // The journal must stay readable for as long as it names them.
        files.retain(|name| !pages.contains(name));
        files.extend(self.old_logs(journal).await?);

        if !uploads.is_empty() || !files.is_empty() {
            journal.confirm().await?;
        }
        let client = journal.client();
        for_each(uploads, async |staged| {
            client
                .on_output(move |folder| folder.store.discard(&staged))
                .await
        })
        .await?;
        delete(journal, files).await?;

        journal.restart("", "").await;
        if !pages.is_empty() {
            journal.save().await?;
            delete(journal, pages).await?;
        }
        Ok(())
    }

    /// A writer that is killed tells nobody its upload's id, so uploads are also found by listing.
    async fn open_uploads(&self, journal: &Journal) -> Result<Vec<Staged>> {
        if !self.abort_uploads {
            return Ok(Vec::new());
        }
        let client = journal.client();
        let listed = client.on_output(|folder| folder.store.open_uploads(&folder.location.path));
        let listed = match listed.await {
            Err(error) if error.kind == Kind::Invalid => {
                let advice = "allow s3:ListBucketMultipartUploads";
                tracing::warn!(%error, "uploads of stopped attempts may stay open; {advice}");
                Vec::new()
            }
            listed => listed?,
        };
        let mut uploads = own_uploads(client, listed).await?;

        let history = journal.history();
        uploads.extend(history.staged());
        uploads.extend_from_slice(&self.reported_staged);
        let mut published = BTreeSet::new();
        if let Some(Decision::Commit(commit)) = &history.decision {
            published.extend(commit.files.iter().map(|staged| &staged.upload));
        }
        uploads.retain(|staged| !published.contains(&staged.upload));
        let by_id: BTreeMap<_, _> = uploads
            .into_iter()
            .map(|staged| (staged.upload.clone(), staged))
            .collect();
        Ok(by_id.into_values().collect())
    }

    async fn work_files(&self, journal: &Journal) -> Result<Vec<String>> {
        let mut names = list(journal, WORK).await?;
        names.retain(|name| match WorkFile::writer(name) {
            Some(Writer::Job) => true,
            Some(Writer::Submit) => (self.deletes_brought)(name),
            None => false,
        });
        Ok(names)
    }

    async fn old_logs(&self, journal: &Journal) -> Result<Vec<String>> {
        let Some(job) = self.keeps_logs_of else {
            return Ok(Vec::new());
        };
        let mut names = list(journal, LOGS).await?;
        names.retain(|name| LogFile::parse(name).is_some_and(|log| log.job != job));
        Ok(names)
    }
}

/// Those of the uploads that a job at this output may have begun: work files, and parts in the
/// output itself or in Hive-style folders. Such a folder may also be the output of another job.
async fn own_uploads(client: &StoreClient, uploads: Vec<Staged>) -> Result<Vec<Staged>> {
    let output = locate(&client.output.url)?;
    let mut own = Vec::new();
    let mut in_folders = Vec::new();
    for staged in uploads {
        let file = locate(&staged.url).ok();
        let Some(name) = file.as_ref().and_then(|file| output.relative(file)) else {
            continue;
        };
        let mut folders = folder_of(name).split_terminator('/');
        if WorkFile::writer(name).is_some() {
            own.push(staged);
        } else if folders.all(|folder| folder.contains('=')) {
            in_folders.push((name.to_owned(), staged));
        }
    }

    let names = in_folders.iter().map(|(name, _)| name);
    let folders: BTreeSet<_> = names.flat_map(|name| folders_above(name)).collect();
    let claimed = RefCell::new(BTreeSet::new());
    for_each(folders, async |folder| {
        let claim = format!("{folder}/{CLAIM}");
        let found = client.on_output(move |output| output.store.head(&output.path(&claim)));
        if found.await?.is_some() {
            claimed.borrow_mut().insert(folder.to_owned());
        }
        Ok(())
    })
    .await?;
    let claimed = claimed.into_inner();
    for (name, staged) in in_folders {
        if !folders_above(&name).any(|folder| claimed.contains(folder)) {
            own.push(staged);
        }
    }
    Ok(own)
}

async fn list(journal: &Journal, below: &'static str) -> Result<Vec<String>> {
    let entries = journal
        .client()
        .on_output(move |folder| folder.list(below))
        .await?;
    Ok(entries.into_iter().map(|entry| entry.path).collect())
}

async fn delete(journal: &Journal, names: Vec<String>) -> Result<()> {
    let deleted = journal.client().on_output(move |folder| {
        folder.delete(&names)?;
        folder.store.prune(&folder.path(WORK));
        Ok(())
    });
    deleted.await
}
