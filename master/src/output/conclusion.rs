//! Carries out the decision in a journal, whichever job's it is.

use mapreduce_job::{Failure, Progress};
use mapreduce_storage::output::layout::{CAUSE, FAILED_PLAN};
use mapreduce_storage::output::{Leftovers, Manifest};
use mapreduce_storage::{Condition, Error, Kind, Result, locate};
use std::collections::BTreeSet;

use super::untouched::untouched_partitions;
use super::{commit, decide::failure_report};
use crate::journal::{Commit, Decision, FailureReport, Journal};

/// Who has made the decision.
#[derive(Clone, Copy)]
pub(crate) enum Decided {
    /// This master, which has just seen that all staged files exist.
    JustNow,
    /// An earlier master, which may have carried out some of it.
    Earlier,
}

/// Makes the output show the journal's decision. Returns the decision that stands in the end:
/// a commit that can never be finished becomes a failure.
pub(crate) async fn carry_out(journal: &Journal, decided: Decided) -> Result<Decision> {
    let mut decision = journal
        .history()
        .decision
        .clone()
        .expect("the job is decided");
    if let Decision::Commit(commit) = &decision {
        let committed = match decided {
            Decided::JustNow => commit::run(journal, commit).await,
            Decided::Earlier => commit::finish(journal, commit).await,
        };
        match committed {
            Ok(()) => journal.set_leftovers(Leftovers::default()).await,
            Err(error) if matches!(error.kind, Kind::NotFound | Kind::Invalid) => {
                decision = give_up(journal, commit, &error).await?;
            }
            Err(error) => return Err(error),
        }
    }
    if let Decision::Fail(report) = &decision {
        write_report(journal, report).await?;
    }
    Ok(decision)
}

/// Ends a commit that can never be finished.
///
/// Nothing is deleted. The folder has no `_SUCCESS`, so readers refuse it. The claim names its
/// files as leftovers, so the next job may replace them.
async fn give_up(journal: &Journal, commit: &Commit, cause: &Error) -> Result<Decision> {
    let output = locate(&journal.client().output.url)?;
    let manifest = Manifest::parse(&output, commit.manifest.as_bytes())?;
    let mut message = format!("the commit cannot be finished: {cause}");
    if commit::read_manifest(journal).await?.is_none() {
        let mut names = BTreeSet::from_iter(journal.leftovers().await?.names);
        names.extend(manifest.files().map(|file| file.name.clone()));
        names.extend(commit.surplus.iter().map(|old| old.name.clone()));
        let whole = untouched_partitions(journal, commit, &manifest).await?;
        message += "; the folder holds no whole output until a job replaces it";
        if whole.is_some() {
            message += ", and ReplacePartitions will keep the folders that this job left untouched";
        }
        let names = names.into_iter().collect();
        journal.set_leftovers(Leftovers { names, whole }).await;
    }
    let job_id = manifest.job.clone();
    let progress = Progress {
        failure: Some(Failure::new(message)),
        ..manifest.into_progress()
    };
    let decision = Decision::Fail(failure_report(&job_id, progress, None));
    journal.replace_with(decision.clone()).await?;
    Ok(decision)
}

async fn write_report(journal: &Journal, report: &FailureReport) -> Result<()> {
    commit::write(journal, FAILED_PLAN, &report.plan, Condition::Any).await?;
    commit::write(journal, CAUSE, &report.cause, Condition::Any).await
}
