//! What to do about the work that a master finds in the journal: resume it, or end it.

use crate::config::{Config, Resume};
use crate::halt::Halt;
use crate::journal::{Decision, History, Journal, Owner, StageState};
use crate::output::{Cleanup, Decided, brought_files, carry_out, is_brought_for};
use crate::plan::Listings;

pub(super) enum Recovery {
    /// Go on with the journal, which belongs to the job of this id.
    Resume { job: String },
    /// The journal is empty.
    Afresh {
        /// Whether the output is that of a killed run of the same job, whose commit was finished
        /// just now. The user has not seen it, and wants this run's.
        replaces_killed_run: bool,
    },
}

/// Why a run does not go on from the work of a killed one.
#[derive(Clone, Copy, PartialEq)]
enum Obstacle {
    /// That run had failed, or its work was being dropped, or an earlier release did it.
    Ended,
    OtherJob,
    OtherInput,
    /// Nothing that we can see differs, but the user's programs may have changed.
    NotAsked,
}

/// `listings` are the job's inputs as they are now.
pub(super) async fn recover(
    config: &Config,
    journal: &Journal,
    listings: &Listings,
) -> Result<Recovery, Halt> {
    let report = &journal.client().report;
    let Some(owner) = journal.owner().await else {
        if config.resume == Resume::Asked {
            report.notice("there is no unfinished run to resume, so this one starts afresh".into());
        }
        return Ok(Recovery::Afresh {
            replaces_killed_run: false,
        });
    };
    let obstacle = find_obstacle(config, &owner, &journal.history(), listings);
    let Some(obstacle) = obstacle else {
        report.notice(describe_resumption(&journal.history()));
        return Ok(Recovery::Resume { job: owner.job });
    };

    let brought = brought_files(&config.job)?;
    let decision = end_unfinished(journal, &|name| !is_brought_for(&brought, name)).await?;
    let is_committed = matches!(decision, Decision::Commit(_));
    report.notice(if is_committed {
        "an earlier run was stopped inside its commit, which is now finished".into()
    } else {
        format!(
            "starting afresh and dropping an earlier run's work, {}",
            obstacle.reason()
        )
    });
    Ok(Recovery::Afresh {
        replaces_killed_run: is_committed && obstacle == Obstacle::NotAsked,
    })
}

fn find_obstacle(
    config: &Config,
    owner: &Owner,
    history: &History,
    listings: &Listings,
) -> Option<Obstacle> {
    let is_same_job = owner.job == config.id;
    match history.decision {
        Some(Decision::Abort) => return Some(Obstacle::Ended),
        Some(Decision::Fail(_)) if !is_same_job => return Some(Obstacle::Ended),
        _ if is_same_job => return None,
        _ => {}
    }
    if config.fingerprint.as_ref() != Some(&owner.fingerprint) {
        return Some(Obstacle::OtherJob);
    }
    if history
        .listings
        .iter()
        .any(|(id, files)| listings.get(id) != Some(files))
    {
        return Some(Obstacle::OtherInput);
    }
    if config.job.runs_users_code() && config.resume == Resume::Unasked {
        return Some(Obstacle::NotAsked);
    }
    None
}

impl Obstacle {
    fn reason(self) -> &'static str {
        match self {
            Self::Ended => "which cannot be resumed",
            Self::OtherJob => "as the job, its files or the release may differ",
            Self::OtherInput => "as the input has changed",
            Self::NotAsked => {
                "as the job's programs may have changed; next time, --resume keeps such work"
            }
        }
    }
}

fn describe_resumption(history: &History) -> String {
    if history.decision.is_some() {
        return "resuming an earlier run, which had only to finish its output".into();
    }
    let mut steps = 0;
    let mut parts = 0;
    for stage in history.stages.values() {
        match stage {
            StageState::Done(_) => steps += 1,
            StageState::Running(stage) => parts += stage.parts.len(),
        }
    }
    format!("resuming an earlier run (finished steps: {steps}, parts of the next: {parts})")
}

/// Ends the job of a master that is gone: as it has decided, or else by dropping its work.
pub(super) async fn end_unfinished(
    journal: &Journal,
    deletes_brought: &dyn Fn(&str) -> bool,
) -> mapreduce_storage::Result<Decision> {
    if journal.history().decision.is_none() {
        // First, so that no master of that job can go on with work that is half deleted.
        journal.replace_with(Decision::Abort).await?;
    }
    let decision = carry_out(journal, Decided::Earlier).await?;
    let cleanup = Cleanup {
        abort_uploads: true,
        reported_staged: Vec::new(),
        deletes_brought,
        keeps_logs_of: None,
    };
    cleanup.run(journal).await?;
    Ok(decision)
}

/// Releases the claim. If that fails, the claim lapses.
pub(super) async fn release(journal: &Journal) {
    if let Err(error) = journal.release().await {
        tracing::warn!(%error, "cannot release the output's claim");
    }
}
