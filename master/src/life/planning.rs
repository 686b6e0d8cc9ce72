//! Plans a stage so that its result fits the output, and journals the plan.

use mapreduce_job::{IfExists, Stage};
use mapreduce_protocol::Copying;

use super::reusing::Reusing;
use super::run::Run;
use crate::assumptions::{Assumptions, Setback};
use crate::halt::Halt;
use crate::journal::{Entry, Plan};
use crate::output::{admit, table_of};
use crate::plan::Planner;

/// The new plan takes the place of any earlier one of the stage.
pub(super) async fn plan_stage(
    run: &Run<'_>,
    planner: &mut Planner<'_>,
    reusing: Option<&Reusing<'_>>,
    stage: &Stage,
    assumptions: Assumptions,
) -> Result<(), Halt> {
    let journal = &run.journal;
    let mut plan = planner.plan(stage, assumptions).await?;
    while let Err(setback) = fit_beside_kept_folders(run, stage, &mut plan).await {
        let assumptions = plan.assumptions.after(setback)?;
        plan = planner.plan(stage, assumptions).await?;
    }
    if run.config.job.reuse.is_some() {
        let folder = reusing.and_then(|reusing| reusing.folder_for(stage));
        plan.batch.copying = Some(Copying { folder });
    }
    journal.record(Entry::Plan(plan));
    // A successor must know of the uploads that the tasks will open. Under a lock all that they
    // write lies in `_work/`, so they can start while the disk catches up.
    if journal.is_leased() {
        journal.flush().await?;
    }
    Ok(())
}

/// Tells the plan the columns of the folders that the job would keep, and refuses any that
/// clash.
async fn fit_beside_kept_folders(
    run: &Run<'_>,
    stage: &Stage,
    plan: &mut Plan,
) -> Result<(), Setback> {
    if stage.output.if_exists != Some(IfExists::ReplacePartitions) {
        return Ok(());
    }
    let journal = &run.journal;
    let leftovers = journal.leftovers().await?;
    let existing = admit(journal.client(), run.replacing, leftovers).await?;
    let table_beside = |kept| {
        table_of(stage, &plan.batch.schemas, kept).expect("an output with folders is a table")
    };
    let kept_schema = existing.kept_schema()?;
    let table = table_beside(kept_schema.as_deref());
    // Work that the kept folders have no part in can be reused beside any.
    if table != table_beside(None) {
        plan.batch.kept_schema = kept_schema;
    }
    let mut schemas = plan.batch.schemas.iter().flatten();
    match existing.table_with(table) {
        Ok(_) => Ok(()),
        // The rest of the rows may give the columns that fit.
        Err(_) if schemas.any(|schema| schema.is_from_first_rows) => Err(Setback::SchemaOutgrown),
        Err(clash) => Err(clash.into()),
    }
}
