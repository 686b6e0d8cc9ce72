//! Runs a job's stages in turn, each from wherever the journal has left it.

use mapreduce_job::{Destination, Failure, Stage};
use mapreduce_protocol::{Part, Totals};
use std::rc::Rc;

use super::agenda::Agenda;
use super::deletion::{Deletion, drained_packs, parts_of};
use super::execution::{Execution, dropped};
use super::reusing::{ReusedStage, Reusing};
use super::run::Run;
use crate::halt::Halt;
use crate::journal::Entry;
use crate::output::{NewParts, check_types_are_known, find_lost, table_of};
use crate::plan::Planner;
use crate::reuse::StoredWork;
use crate::stage_result::StageResult;

/// What all stages have made for the commit.
pub(super) struct JobResult {
    /// The last stage's parts.
    pub parts: NewParts,
    pub totals: Totals,
    /// Whether a stage was planned again or lost files, and so may have left uploads open.
    pub repeated_work: bool,
}

struct Stages<'a> {
    run: &'a Run<'a>,
    planner: Planner<'a>,
    /// None if the run neither reuses nor stores work.
    reusing: Option<Reusing<'a>>,
    /// The totals of the stages that are done.
    totals: Totals,
    repeated_work: bool,
    deletion: Deletion,
}

/// Returns `None` after the task of a replay, which commits nothing.
pub(super) async fn run_all(
    run: &Run<'_>,
    stored: Option<&StoredWork>,
) -> Result<Option<JobResult>, Halt> {
    let mut stages = Stages {
        run,
        planner: Planner::new(run.config, &run.journal, run.workers, stored),
        reusing: stored.map(|stored| Reusing::new(run, stored)),
        totals: Totals::default(),
        repeated_work: false,
        deletion: Deletion::default(),
    };
    let parts = stages.run_in_turn().await;
    stages.deletion.finish().await;
    if let Some(reusing) = &mut stages.reusing {
        reusing.close();
        stages.repeated_work |= reusing.wasted_uploads;
    }
    let Stages {
        totals,
        repeated_work,
        ..
    } = stages;
    Ok(parts?.map(|parts| JobResult {
        parts,
        totals,
        repeated_work,
    }))
}

impl Stages<'_> {
    async fn run_in_turn(&mut self) -> Result<Option<NewParts>, Halt> {
        let report = &self.run.journal.client().report;
        report.list_steps(self.run.config.job.step_names());
        let mut agenda = Agenda::new(&self.run.config.job);
        loop {
            let stage = &agenda.next().expect("the last stage writes the output");
            report.begin_stage(stage);
            let result = self.result_of(stage, &agenda).await;
            let result = result.map_err(|halt| blame(stage, halt))?;
            if let Some(reusing) = &mut self.reusing {
                reusing.note_result(stage, &result);
            }
            if stage.destination == Destination::Output {
                self.check_earlier_side_files().await?;
            }
            report.finish_stage(&result);
            self.totals.add(&result.totals);
            if self.run.replayed_task(stage).is_some() {
                return Ok(None);
            }
            if stage.destination == Destination::Output {
                return self.output_of(stage, &result).map(Some);
            }
            agenda
                .note_counters(stage, &result.totals.counters)
                .map_err(|halt| blame(stage, halt))?;
        }
    }

    /// From the journal, or from an earlier run's stored work, or else by running the stage.
    async fn result_of(&mut self, stage: &Stage, agenda: &Agenda) -> Result<Rc<StageResult>, Halt> {
        let reused = match &mut self.reusing {
            Some(reusing) => reusing.find_stage(&self.planner, stage, agenda).await?,
            None => None,
        };
        if let Some(journaled) = self.run.journal.history().result(stage.index) {
            return Ok(journaled);
        }
        let ran = match reused {
            // With no parts it must stay out of the journal, where a successor might read it.
            Some(ReusedStage::Unread(result)) => return Ok(Rc::new(result)),
            Some(ReusedStage::Restored(result)) => Ok(result),
            None => self.run_stage(stage).await,
        };
        let seconds = self.run.journal.client().report.stop_stage_clock();
        let mut result = ran?;
        result.seconds = seconds;
        self.finish_stage(stage, &result, agenda.last_read_by(stage))
            .await;
        Ok(Rc::new(result))
    }

    fn output_of(&self, last: &Stage, result: &StageResult) -> Result<NewParts, Halt> {
        if self.run.config.only.is_some() {
            return Err(Halt::failed(
                "there is no such task: its step ended before that round",
            ));
        }
        let staged = result.parts.iter().filter_map(Part::staged);
        let files: Vec<_> = staged.cloned().collect();
        let table = table_of(last, &result.schemas, result.kept_schema.as_deref());
        if let Some(table) = &table {
            check_types_are_known(&last.output, table, &files)?;
        }
        Ok(NewParts { files, table })
    }

    async fn run_stage(&mut self, stage: &Stage) -> Result<StageResult, Halt> {
        let mut execution = Execution {
            stage,
            run: self.run,
            planner: &mut self.planner,
            reusing: self.reusing.as_mut(),
            earlier_totals: &self.totals,
            repeated_work: &mut self.repeated_work,
        };
        execution.run_stage().await
    }

    /// Journals a stage's result, and deletes its packs and the parts of the `unread` stages.
    async fn finish_stage(
        &mut self,
        stage: &Stage,
        result: &StageResult,
        unread: impl Iterator<Item = u32>,
    ) {
        // The last stage's result goes into the decision instead. Until then a successor takes
        // its parts from the journal one by one, and checks that they are still staged.
        if stage.destination == Destination::Output || self.run.replayed_task(stage).is_some() {
            return;
        }
        let journal = &self.run.journal;
        let mut urls = drained_packs(self.run, stage);
        journal.record(Entry::StageDone {
            stage: stage.index,
            result: result.clone(),
        });
        urls.extend(parts_of(journal, unread));
        self.deletion.start(journal, urls).await;
    }

    /// Fails if an earlier stage's side file is lost, since that stage cannot run again.
    async fn check_earlier_side_files(&self) -> Result<(), Halt> {
        let lost = find_lost(self.run.journal.client(), self.totals.side_files.iter()).await?;
        match lost.first() {
            Some(staged) => Err(dropped(staged)),
            None => Ok(()),
        }
    }
}

/// Names the step in a failure.
fn blame(stage: &Stage, halt: Halt) -> Halt {
    match halt {
        Halt::Failed(failure) => Failure {
            step: Some(stage.name.clone()),
            ..*failure
        }
        .into(),
        Halt::Interrupted(_) => halt,
    }
}
