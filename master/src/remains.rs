//! What a master that is gone has left at an output: finishing it, or dropping it.

use mapreduce_job::{Progress, S3, TaskCounts};
use mapreduce_protocol::Decision;
use mapreduce_storage::{Folder, Kind};

use crate::journal::{Found, History, keeper::Keeper};
use crate::output::{self, Manifest};

pub(crate) fn figures(manifest: Manifest) -> Progress {
    let all = |total| TaskCounts {
        total,
        completed: total,
    };
    Progress {
        maps: all(manifest.maps),
        reduces: all(manifest.reduces),
        counters: manifest.counters,
        ..Progress::default()
    }
}

/// Finishes a decided commit. If that can never be done, its remains go, so that they block nothing.
pub(crate) fn commit(folder: &Folder, decision: &Decision) -> mapreduce_storage::Result<()> {
    output::commit(folder, decision).or_else(|error| {
        if error.kind != Kind::NotFound {
            return Err(error);
        }
        output::abandon(folder, decision).and(Err(error))
    })
}

/// Finishes or aborts whatever the journal holds, and empties it.
pub(crate) fn settle(
    folder: &Folder,
    keeper: &Keeper,
    history: &History,
    keep: &[String],
) -> mapreduce_storage::Result<()> {
    match history
        .decision
        .as_ref()
        .map(|decision| commit(folder, decision))
    {
        Some(Err(error)) if error.kind != Kind::NotFound => return Err(error),
        _ => output::abort_uploads(folder, keeper, history, &[])?,
    }
    keeper.restart("", "")?;
    output::clear_work(folder, keep)
}

/// Drops what a killed job left at an output, or finishes its commit if that was decided.
///
/// With `job`, only that job's remains are touched, and its master need not be dead.
/// Returns the figures of the job whose whole output is now there.
pub fn clean(
    url: &str,
    settings: Option<&S3>,
    job: Option<&str>,
) -> anyhow::Result<Option<Progress>> {
    let folder = Folder::open(url, settings)?;
    folder.store.check()?;
    let found = Found::read(&folder)?;
    if job.map_or(
        found != Found::default() || !folder.list("_work")?.is_empty(),
        |job| found.claim.job == job,
    ) {
        let keeper = Keeper::take(&folder, job.unwrap_or_default())?;
        settle(
            &folder,
            &keeper,
            &keeper.with(|journal| journal.history())?,
            &[],
        )?;
        keeper.release()?;
    }
    let manifest = Manifest::read(&folder).ok().flatten();
    Ok(manifest
        .filter(|manifest| job.is_none_or(|job| manifest.job == job))
        .map(figures))
}
