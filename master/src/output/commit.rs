//! The commit: remove the old `_SUCCESS`, publish the new files, delete the surplus, and write the
//! new `_SUCCESS`. Any master may carry it out, any number of times. Every change is fenced.

use mapreduce_protocol::Staged;
use mapreduce_storage::output::layout::{SKIPPED, SUCCESS};
use mapreduce_storage::{Condition, Error, Folder, Kind, Result, locate};
use std::cell::RefCell;
use std::collections::BTreeSet;

use super::partitions::folders_above;
use crate::journal::{Commit, Journal, OldFile};
use crate::store_client::{StoreClient, for_each};

/// Those staged files that can no longer be published, as after a lifecycle rule has aborted them.
pub(crate) async fn find_lost<'a>(
    client: &StoreClient,
    files: impl Iterator<Item = &'a Staged>,
) -> Result<Vec<&'a Staged>> {
    let lost = RefCell::new(Vec::new());
    for_each(files, async |staged| {
        let asked = staged.clone();
        if !client
            .on_output(move |folder| folder.store.is_staged(&asked))
            .await?
        {
            lost.borrow_mut().push(staged);
        }
        Ok(())
    })
    .await?;
    Ok(lost.into_inner())
}

/// Finishes a commit that an earlier master has decided, and may have begun.
pub(super) async fn finish(journal: &Journal, commit: &Commit) -> Result<()> {
    match read_manifest(journal).await? {
        Some(bytes) if bytes == commit.manifest.as_bytes() => return Ok(()),
        // The old output is still whole, and the decision may be days old.
        Some(_) => {
            if let Some(lost) = find_lost(journal.client(), commit.files.iter())
                .await?
                .first()
            {
                let message = format!("the staged bytes of {} were dropped", lost.url);
                return Err(Error::new(Kind::NotFound, message));
            }
        }
        None => {}
    }
    run(journal, commit).await
}

/// Carries out a commit whose files are known to be staged.
pub(super) async fn run(journal: &Journal, commit: &Commit) -> Result<()> {
    if let Some(old) = &commit.old_manifest {
        if !remove(journal, old).await? {
            return Err(foreign_manifest());
        }
        // After a power cut it must not be back, over parts that have been replaced.
        let sync = |folder: &Folder| folder.store.sync_names(&[folder.path(SUCCESS)]);
        journal.client().on_output(sync).await?;
    }
    for_each(&commit.files, async |staged| {
        let staged = staged.clone();
        journal
            .fenced(move |folder, fence| folder.store.publish(&staged, Some(fence)))
            .await
    })
    .await?;
    sync_published(journal, &commit.files).await?;
    // A file that has changed since the decision is no longer ours, so it stays.
    for_each(&commit.surplus, async |old| {
        remove(journal, old).await.map(drop)
    })
    .await?;
    if !commit.skipped.is_empty() {
        write(journal, SKIPPED, &commit.skipped, Condition::Any).await?;
    }
    write_manifest(journal, &commit.manifest).await
}

/// Deletes a file. Returns false if it has changed since the decision, and so was left.
async fn remove(journal: &Journal, old: &OldFile) -> Result<bool> {
    let name = old.name.clone();
    let condition = old
        .version
        .clone()
        .map_or(Condition::Any, Condition::Version);
    let removed = journal.fenced(move |folder, fence| {
        folder.store.remove(
            &folder.location.path,
            &folder.path(&name),
            &condition,
            fence,
        )
    });
    match removed.await {
        Err(error) if error.kind == Kind::Conflict => {
            // The change may be a successor's.
            journal.confirm().await?;
            Ok(false)
        }
        removed => removed.map(|()| true),
    }
}

async fn write_manifest(journal: &Journal, manifest: &str) -> Result<()> {
    match write(journal, SUCCESS, manifest, Condition::Absent).await {
        Err(error) if error.kind == Kind::Conflict => {}
        written => return written,
    }
    // The write may have gone through with its reply lost, and a repeat then conflicts with itself.
    if read_manifest(journal).await?.as_deref() == Some(manifest.as_bytes()) {
        return Ok(());
    }
    journal.confirm().await?;
    Err(foreign_manifest())
}

pub(super) async fn write(
    journal: &Journal,
    name: &'static str,
    content: &str,
    condition: Condition,
) -> Result<()> {
    let content = content.to_owned();
    let written = journal.fenced(move |folder, fence| {
        folder.store.write(
            &folder.path(name),
            content.as_bytes(),
            &condition,
            Some(fence),
        )
    });
    written.await
}

pub(super) async fn read_manifest(journal: &Journal) -> Result<Option<Vec<u8>>> {
    let found = journal
        .client()
        .on_output(|folder| folder.read(SUCCESS))
        .await?;
    Ok(found.map(|object| object.bytes))
}

async fn sync_published(journal: &Journal, files: &[Staged]) -> Result<()> {
    let output = locate(&journal.client().output.url)?.path;
    let mut paths = BTreeSet::new();
    for staged in files {
        // The names of new folders must last too.
        let file = locate(&staged.url)?.path;
        let folders = folders_above(&file).filter(|folder| folder.len() > output.len());
        paths.extend(folders.map(String::from));
        paths.insert(file);
    }
    let paths = Vec::from_iter(paths);
    journal
        .client()
        .on_output(move |folder| folder.store.sync_names(&paths))
        .await
}

fn foreign_manifest() -> Error {
    Error::new(
        Kind::Invalid,
        format!("another program has written the output's {SUCCESS}"),
    )
}
