//! From a job and its children to what should be done and what its status should say.
//!
//! [`decide`] is a pure function: no I/O, no clock, no randomness. It runs after every change, and
//! starts from scratch each time. All that it must remember is in the job's own status.
//!
//! ```text
//! Queued <──> Pending <──> Running ──the master's outcome──> Complete or Failed
//!               ^ │           │                                  ^
//!               │ v           └──deletion, deadline, failures──> Stopping
//!            Suspended
//! ```
//!
//! Any unfinished job can be suspended or stopped.
//!
//! A job's *children* are its Service, its Secret and its pods. An *epoch* is the life of one
//! Service: pods of different epochs cannot talk, so a new epoch replaces all of them. A *seat* is
//! a role and an index, and a *generation* tells apart the pods that have had one seat.
//!
//! Each policy has a file:
//!
//! | File | The question that it answers |
//! |---|---|
//! | `release` | Which engine image do the job's pods run? |
//! | `outcome` | Has a master ended the job? |
//! | `stopping` | Must the operator end the job, and has it cleaned up? |
//! | `suspension` | In which order do the pods of a suspended job go? |
//! | `running` | Are the pods there, and what do they report? It calls the next six. |
//! | `replacement` | Which pods are of no more use, and which are missing? |
//! | `growth` | Should the job have more workers than `replicas`, or fewer again? |
//! | `backoff` | How long do replacements wait, and when have too many pods failed? |
//! | `waiting` | Why does the job not run, and has that lasted too long? |
//! | `deadlock` | Should a job that has half of its pods make room for another? |
//! | `queue` | What does Kueue ask of the pods that it admits? |
//! | `retention` | What does a finished job keep, and for how long? |

mod backoff;
mod deadlock;
mod growth;
mod outcome;
mod pass;
mod queue;
mod release;
mod replacement;
mod retention;
mod running;
mod stopping;
mod suspension;
#[cfg(test)]
mod tests;
mod waiting;

use k8s_openapi::jiff::Timestamp;
use mapreduce_crds::{MapReduceJob, Phase};

use pass::Pass;
pub use pass::{Decision, Deletion, Observed, WorkerFailure};

/// Makes one pass: each policy adds to a draft of the status and of the actions.
pub fn decide(job: &MapReduceJob, observed: &Observed, now: Timestamp) -> Decision {
    let mut pass = Pass::new(job, observed, now);
    if !pass.status.is_finished() {
        advance(&mut pass);
    }
    // This also holds for a job that has finished just now.
    if pass.status.is_finished() {
        retention::retire(&mut pass);
    }
    replacement::force_out_stuck_pods(&mut pass);
    queue::close_ended_groups(&mut pass);
    queue::fail_lost_pods(&mut pass);
    pass.into_decision()
}

/// Moves an unfinished job on. The first case that applies wins.
fn advance(pass: &mut Pass) {
    release::choose_engine_image(pass);
    outcome::note_masters(pass);
    replacement::note_workers(pass);
    // A deletion must wait while there may be uploads to abort, or a pod group to close.
    pass.decision.needs_finalizer = pass.history.master_was_scheduled || queue::is_queued(pass);

    if let Some(end) = outcome::reported(pass) {
        // This comes first: a job whose output is committed is complete, whatever else is true.
        outcome::finish(pass, end);
    } else if pass.status.phase == Phase::Stopping {
        stopping::clean_up(pass);
    } else if let Some(cause) = stopping::deleted_or_invalid(pass) {
        stopping::stop(pass, cause);
    } else if pass.job.spec.suspend == Some(true) {
        suspension::suspend(pass);
    } else if let Some(cause) = stopping::past_deadline(pass) {
        stopping::stop(pass, cause);
    } else {
        running::keep_running(pass);
    }
}
