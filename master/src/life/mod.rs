//! A job's whole life, in order:
//!
//! 1. `start.rs` checks the job, takes the output's claim, and resumes or drops what it finds.
//! 2. `stages.rs` takes the stages in turn. `planning.rs` plans one, `execution.rs` runs its tasks,
//!    and `deletion.rs` removes what it has used up. `reusing/` skips what earlier runs stored.
//! 3. `end.rs` journals a decision, carries it out, and clears up.
//!
//! A master may die between any two requests, and the next one goes on from the journal.
//! `recovery.rs` says whether it may, and `clean.rs` is the life of a master that only clears up.
//!
//! - The *claim* is the file that keeps other masters off the output. It holds the *journal*.
//! - A part is *staged* when its bytes are stored but invisible. The commit publishes it.
//! - A *successor* is a later master of the same job, with the same id, as after a pod has died.
//!   A run that *resumes* a killed one has an id of its own, and adopts that run's.
//! - A *replay* runs the job only as far as one chosen task, and commits nothing.

mod agenda;
mod clean;
mod deletion;
mod end;
mod execution;
mod hints;
mod planning;
mod recovery;
mod reusing;
mod run;
mod stages;
mod start;

use crate::config::Config;
use crate::halt::Halt;
use crate::store_client::StoreClient;
use crate::workers::Workers;
use run::Run;
use start::Start;

pub(crate) use clean::clean;

/// Returns `Ok` when the job's output is whole.
pub(crate) async fn run_job(
    config: Config,
    process: String,
    client: StoreClient,
    workers: Workers,
) -> Result<(), Halt> {
    let result = match start::start(&config, &process, &client, &workers).await {
        Ok(Start::Run(run)) => run_and_end(&run).await,
        Ok(Start::Decided(run)) => end::end_as_decided(&run).await,
        Ok(Start::Ended(figures)) => end::adopt_figures(&client, *figures),
        Err(halt) => end::end_before_start(&config, &client, halt).await,
    };
    // After an interruption the workers stay, since the next master can use what they hold.
    if !matches!(result, Err(Halt::Interrupted(_))) {
        workers.dismiss();
    }
    result
}

async fn run_and_end(run: &Run<'_>) -> Result<(), Halt> {
    let stored = reusing::open(run).await;
    let results = stages::run_all(run, stored.as_ref()).await;
    let ended = end::decide_and_end(run, results).await;
    if let Some(stored) = &stored {
        reusing::clean_up(run, stored, &ended).await;
    }
    ended
}
