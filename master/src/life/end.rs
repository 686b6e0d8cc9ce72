//! Ends a job: journals a decision, carries it out, and clears up.

use mapreduce_job::{Failure, IfExists, Progress};
use mapreduce_protocol::Totals;
use mapreduce_storage::output::layout::{WORK, WorkFile};
use mapreduce_storage::output::{Cause, Manifest};
use mapreduce_storage::{Kind, locate};
use std::collections::BTreeSet;

use super::recovery::release;
use super::run::Run;
use super::stages::JobResult;
use crate::config::Config;
use crate::halt::Halt;
use crate::journal::{Decision, Entry, StageState};
use crate::output::{
    Cleanup, Decided, admit, brought_files, carry_out, commit_of, failure_report, is_brought_for,
};
use crate::report::skip_counters;
use crate::store_client::StoreClient;

/// Ends a job whose stages have just run. A replay has no result.
pub(super) async fn decide_and_end(
    run: &Run<'_>,
    result: Result<Option<JobResult>, Halt>,
) -> Result<(), Halt> {
    let ended = match result {
        Ok(Some(result)) => commit(run, result).await,
        Ok(None) => drop_work(run).await,
        Err(halt) => end_halted(run, halt).await,
    };
    run.workers.finish_logs().await;
    release(&run.journal).await;
    ended
}

/// Ends a job as an earlier master has decided.
pub(super) async fn end_as_decided(run: &Run<'_>) -> Result<(), Halt> {
    run.workers.dismiss();
    let ended = async {
        let decision = conclude(run, Decided::Earlier, true).await?;
        adopt_figures(run.journal.client(), figures_of(run, &decision)?)
    };
    let ended = ended.await;
    release(&run.journal).await;
    ended
}

/// Reports a job's end as its `figures` tell it.
pub(super) fn adopt_figures(client: &StoreClient, mut figures: Progress) -> Result<(), Halt> {
    let failure = figures.failure.take();
    client.report.adopt(figures);
    match failure {
        Some(failure) => Err(failure.into()),
        None => Ok(()),
    }
}

/// Ends a job that never got its output. All that it has there is what `submit` brought along.
pub(super) async fn end_before_start(
    config: &Config,
    client: &StoreClient,
    halt: Halt,
) -> Result<(), Halt> {
    let brought = brought_files(&config.job)?;
    if matches!(halt, Halt::Failed(_)) && !brought.is_empty() {
        let deleted = client.on_output_once(move |folder| {
            let names = folder.list(WORK)?.into_iter().map(|entry| entry.path);
            folder.delete(
                &names
                    .filter(|name| is_brought_for(&brought, name))
                    .collect::<Vec<_>>(),
            )
        });
        if let Err(error) = deleted.await {
            tracing::warn!(%error, "the job's files stay; `mapreduce clean` removes them");
        }
    }
    Err(halt)
}

async fn commit(run: &Run<'_>, result: JobResult) -> Result<(), Halt> {
    run.workers.dismiss();
    // Workers may have gone on with an earlier master's tasks, even if its journal was dropped.
    let had_earlier_master = run.is_resumed || run.config.successor;
    let mut wasted_work =
        had_earlier_master || result.repeated_work || run.workers.any_attempt_was_wasted();
    match decide_to_commit(run, result).await {
        Ok(leaves_upload) => wasted_work |= leaves_upload,
        Err(halt) => return end_halted(run, halt).await,
    }
    match conclude(run, Decided::JustNow, wasted_work).await? {
        Decision::Commit(_) => Ok(()),
        failed => adopt_figures(run.journal.client(), figures_of(run, &failed)?),
    }
}

/// Returns whether the commit leaves a staged file unpublished.
async fn decide_to_commit(run: &Run<'_>, result: JobResult) -> Result<bool, Halt> {
    let JobResult {
        parts, mut totals, ..
    } = result;
    let journal = &run.journal;
    let client = journal.client();
    count_skips(&mut totals);
    client.report.set_counters(totals.counters.clone());

    // Asked again, since somebody may have put files into the folder while the job ran.
    let existing = admit(client, run.replacing, journal.leftovers().await?).await?;
    let output = locate(&client.output.url)?;
    let planned = commit_of(
        &run.id,
        &output,
        client.report.progress(),
        parts,
        totals,
        existing,
    )?;
    // The last moment at which the job can be stopped.
    client.io.check_stop()?;
    journal.record(Entry::Decision(Decision::Commit(planned.commit)));
    journal.flush().await?;
    if client.output.if_exists == Some(IfExists::ReplacePartitions) {
        let count = planned.kept_folders;
        let folders = if count == 1 { "folder" } else { "folders" };
        client.report.notice(format!(
            "kept {count} {folders} that this run did not write"
        ));
    }
    Ok(planned.leaves_upload)
}

/// Sets the counters of skipped files and records.
fn count_skips(totals: &mut Totals) {
    // A large bad file is skipped by each of its tasks.
    let mut files = BTreeSet::new();
    totals
        .skipped
        .retain(|skipped| !skipped.whole_file || files.insert(skipped.source.clone()));
    totals.counters.append(&mut skip_counters(&totals.skipped));
}

/// Ends a job that has failed. After a mere interruption, all stays for the next master.
async fn end_halted(run: &Run<'_>, halt: Halt) -> Result<(), Halt> {
    let Halt::Failed(failure) = &halt else {
        return Err(halt);
    };
    let reported = match decide_to_fail(run, failure).await {
        Ok(()) => conclude(run, Decided::JustNow, true).await.map(drop),
        // A master that has been replaced has no say in how the job ends.
        Err(error) if error.kind == Kind::Conflict => return Err(error.into()),
        Err(error) => Err(error.into()),
    };
    if let Err(cause) = reported {
        tracing::warn!(?cause, "cannot store why the job failed");
    }
    run.workers.dismiss();
    Err(halt)
}

async fn decide_to_fail(run: &Run<'_>, failure: &Failure) -> mapreduce_storage::Result<()> {
    let journal = &run.journal;
    let client = journal.client();
    if !journal.is_leased() {
        // First, since on a full disk nothing else could be written.
        let temporary = WorkFile::Temporary { job: &run.id }.to_string();
        let deleted = client.on_output(move |folder| {
            let staged = folder.list(&temporary)?.into_iter().map(|entry| entry.path);
            folder.delete(&staged.collect::<Vec<_>>())
        });
        deleted.await?;
    }
    let progress = Progress {
        failure: Some(failure.clone()),
        waiting: None,
        ..client.report.progress()
    };
    let plan = match journal.history().stages.last_key_value() {
        Some((_, StageState::Running(stage))) => Some(stage.plan.clone()),
        _ => None,
    };
    journal
        .replace_with(Decision::Fail(failure_report(
            &run.id,
            progress,
            plan.as_deref(),
        )))
        .await?;
    run.workers.dismiss();
    Ok(())
}

async fn drop_work(run: &Run<'_>) -> Result<(), Halt> {
    run.workers.dismiss();
    run.journal.replace_with(Decision::Abort).await?;
    conclude(run, Decided::JustNow, true).await.map(drop)
}

/// Carries out the journaled decision, and clears up. Returns the decision that stands in the end.
async fn conclude(run: &Run<'_>, decided: Decided, wasted_work: bool) -> Result<Decision, Halt> {
    // Whatever the error is, the journal must stay, or nobody could finish what is half done.
    let unfinished = |error| Halt::Interrupted(format!("the commit is not finished: {error}"));
    let decision = carry_out(&run.journal, decided).await.map_err(unfinished)?;

    let abort_uploads = wasted_work || !matches!(decision, Decision::Commit(_));
    if abort_uploads {
        run.workers.wait_until_gone().await;
    }
    run.workers.finish_logs().await;
    let brought = brought_files(&run.config.job)?;
    let cleanup = Cleanup {
        abort_uploads,
        reported_staged: run.workers.reported_staged(),
        deletes_brought: &|name| is_brought_for(&brought, name),
        keeps_logs_of: Some(&run.id),
    };
    if let Err(error) = cleanup.run(&run.journal).await {
        tracing::warn!(%error, "cannot clear up; `mapreduce clean` can");
    }
    Ok(decision)
}

/// The last figures of a job that has ended by this decision.
fn figures_of(run: &Run<'_>, decision: &Decision) -> Result<Progress, Halt> {
    match decision {
        Decision::Commit(commit) => {
            let output = locate(&run.config.job.output.url)?;
            Ok(Manifest::parse(&output, commit.manifest.as_bytes())?.into_progress())
        }
        Decision::Fail(report) => {
            let cause: Cause = serde_json::from_str(&report.cause).map_err(Halt::failed)?;
            Ok(cause.progress)
        }
        Decision::Abort => unreachable!("a job whose work is dropped starts afresh"),
    }
}
