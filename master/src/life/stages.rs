//! Runs a job's stages in turn, each from wherever the journal has left it.

use mapreduce_job::{Destination, Failure, IfExists, Stage};
use mapreduce_protocol::{AttemptId, Batch, Copying, Part, Staged, Success, TaskId, Totals, Work};
use mapreduce_storage::{locate, output::layout::WorkFile};
use std::collections::BTreeSet;
use std::rc::Rc;

use super::reusing::{ReusedStage, Reusing};
use super::{
    agenda::Agenda,
    hints::{hints, lone_map},
    run::Run,
};
use crate::assumptions::{Assumptions, Setback};
use crate::halt::Halt;
use crate::io::Spawned;
use crate::journal::{Entry, Journal, Plan};
use crate::output::{NewParts, admit, check_types_are_known, find_lost, table_of};
use crate::plan::Planner;
use crate::replay::Replay;
use crate::reuse::StoredWork;
use crate::scheduler::{Finished, Schedule, Stop};
use crate::stage_result::StageResult;

/// How often a stage's tasks run again because the store has dropped their uploads.
const MOST_RESTAGINGS: u32 = 3;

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
    /// Deletes the parts that no stage will read again.
    deletion: Option<Spawned>,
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
        deletion: None,
    };
    let parts = stages.run_in_turn().await;
    stages.finish_deletion().await;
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
            if self.replayed_task(stage).is_some() {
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
        let mut awaited = BTreeSet::new();
        if self.run.journal.history().running(stage.index).is_none() {
            let mut assumptions = Assumptions::ALL;
            // A replay runs only one task, which cannot check the schema against all rows.
            assumptions.first_rows_tell_schema = self.replayed_task(stage).is_none();
            self.plan(stage, assumptions).await?;
        } else if self.run.id == self.run.config.id {
            // The workers of this job's last master may hold finished tasks.
            awaited = self.run.journal.history().workers.clone();
        }
        tracing::info!(step = stage.name, "the tasks begin");
        let began = self.run.journal.client().io.now();
        let finished = loop {
            match self.run_plan(stage, std::mem::take(&mut awaited)).await {
                Ok(finished) => break finished,
                Err(setback) => {
                    let plan = self.plan_of(stage);
                    if let Some(reusing) = &mut self.reusing {
                        reusing.store_unfinished(stage, &plan).await;
                    }
                    let assumptions = plan.assumptions.after(setback)?;
                    self.repeated_work = true;
                    self.plan(stage, assumptions).await?;
                }
            }
        };

        tracing::info!(step = stage.name, "the tasks are done");

        let plan = self.plan_of(stage);
        let successes = finished.results.iter().flatten();
        let parts: Vec<_> = successes.flat_map(Success::parts).cloned().collect();
        let mut result = StageResult {
            maps: plan.batch.maps,
            reduces: plan.batch.reduces,
            hints: [plan.hints.clone(), hints(stage, &parts, &finished.totals)].concat(),
            schemas: plan.batch.schemas.clone(),
            kept_schema: plan.batch.kept_schema.clone(),
            parts,
            totals: finished.totals.clone(),
            ..StageResult::default()
        };
        let took = self.run.journal.client().io.now() - began;
        if self.run.config.job.runs_users_code()
            && let Some(hint) = lone_map(stage, result.maps, &result.totals, took)
        {
            result.hints.push(hint);
        }
        if let Some(reusing) = &mut self.reusing {
            let stored = reusing.store_finished(stage, &plan, &finished, &result);
            result.reused_maps = stored.await;
        }
        Ok(result)
    }

    async fn plan(&mut self, stage: &Stage, assumptions: Assumptions) -> Result<(), Halt> {
        let journal = &self.run.journal;
        let mut plan = self.planner.plan(stage, assumptions).await?;
        while let Err(setback) = self.fit_beside_kept_folders(stage, &mut plan).await {
            plan = self
                .planner
                .plan(stage, plan.assumptions.after(setback)?)
                .await?;
        }
        if self.run.config.job.reuse.is_some() {
            let folder = self.reusing.as_ref().and_then(|it| it.folder_for(stage));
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
    async fn fit_beside_kept_folders(&self, stage: &Stage, plan: &mut Plan) -> Result<(), Setback> {
        if stage.output.if_exists != Some(IfExists::ReplacePartitions) {
            return Ok(());
        }
        let journal = &self.run.journal;
        let leftovers = journal.leftovers().await?;
        let existing = admit(journal.client(), self.run.replacing, leftovers).await?;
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
            Err(_) if schemas.any(|schema| schema.is_from_first_rows) => {
                Err(Setback::SchemaOutgrown)
            }
            Err(clash) => Err(clash.into()),
        }
    }

    fn plan_of(&self, stage: &Stage) -> Rc<Plan> {
        let history = self.run.journal.history();
        history
            .running(stage.index)
            .expect("the stage is planned")
            .plan
            .clone()
    }

    /// Runs the stage's plan until each task has a result whose staged files all still exist.
    ///
    /// `awaited` names the last master's workers, which get time to come back with their results.
    async fn run_plan(
        &mut self,
        stage: &Stage,
        mut awaited: BTreeSet<String>,
    ) -> Result<Finished, Setback> {
        let plan = self.plan_of(stage);
        let replayed = self.replayed_task(stage);
        if let Some(task) = replayed {
            // A failure is reported only from a plan with sound cuts, so its replay needs the same.
            if self.planner.has_bad_cut(stage, &plan).await? {
                return Err(Setback::BadCut);
            }
            check_exists(task, &plan)?;
        }

        if let Some(reusing) = &mut self.reusing {
            reusing.find_maps(&self.planner, stage, &plan).await?;
        }

        let mut void_attempts = BTreeSet::new();
        let mut restagings = 0;
        loop {
            let mut schedule = Schedule {
                only: replayed,
                awaited: std::mem::take(&mut awaited),
                ..self.schedule(stage, &void_attempts)
            };
            if let Some(reusing) = &self.reusing {
                reusing.prepare(&mut schedule);
            }
            // The outer error halts the master. The inner one has stopped only this batch.
            let finished = match self.run.workers.run(schedule).await? {
                Ok(finished) => finished,
                Err(stop) => return Err(self.diagnose(stage, &plan, stop).await?),
            };
            let parts = finished.results.iter().flatten().flat_map(Success::parts);
            let staged = parts
                .filter_map(Part::staged)
                .chain(&finished.totals.side_files);
            let lost = find_lost(self.run.journal.client(), staged).await?;
            let Some(first_lost) = lost.first() else {
                return Ok(finished);
            };
            if restagings == MOST_RESTAGINGS {
                return Err(dropped(first_lost).into());
            }
            tracing::warn!(
                file = first_lost.url,
                "staged bytes were dropped; their task runs again"
            );
            restagings += 1;
            self.repeated_work = true;
            void_attempts.extend(lost.iter().map(|staged| staged.attempt));
        }
    }

    /// The stage's plan, with what the journal has of its results but for those of `void` attempts.
    fn schedule(&self, stage: &Stage, void: &BTreeSet<AttemptId>) -> Schedule {
        let history = self.run.journal.history();
        let running = history.running(stage.index).expect("the stage is planned");
        let is_void = |staged: &Staged| void.contains(&staged.attempt);
        let mut parts = running.parts.clone();
        parts.retain(|_, success| !success.staged().any(is_void));
        let mut map_totals = running.map_totals.clone();
        map_totals.retain(|_, totals| !totals.side_files.iter().any(is_void));
        Schedule {
            batch: running.plan.batch.clone(),
            maps: running.plan.splits.iter().cloned().map(Work::Map).collect(),
            is_last: stage.destination == Destination::Output,
            skipped: self.totals.skipped.clone(),
            parts,
            map_totals,
            stored: running.stored.clone(),
            pack_folder: self.pack_folder(stage),
            void_attempts: void.clone(),
            ..Schedule::default()
        }
    }

    /// The URL of the folder in which workers that drain leave their map output.
    fn pack_folder(&self, stage: &Stage) -> String {
        let folder = WorkFile::Packs {
            job: &self.run.id,
            stage: stage.index,
        };
        format!("{}/{folder}", stage.output.url.trim_end_matches('/'))
    }

    /// The URLs of the packs that the journal names in that folder.
    fn handed_over(&self, stage: &Stage) -> Vec<String> {
        let folder = self.pack_folder(stage);
        let history = self.run.journal.history();
        let Some(running) = history.running(stage.index) else {
            // It was reused whole, and never planned.
            return Vec::new();
        };
        let urls = running.stored.iter().map(|stored| stored.pack.url.clone());
        urls.filter(|url| url.starts_with(&folder)).collect()
    }

    /// Tells a failure of the job from one that a bad cut has caused.
    async fn diagnose(&self, stage: &Stage, plan: &Plan, stop: Stop) -> Result<Setback, Halt> {
        // After a bad cut a map gets rows that never were, and may fail on them. A reduce cannot:
        // it runs only when every map has found its own cuts sound.
        let is_of_map = matches!(stop, Stop::Failed { task: Some(task), .. } if !task.is_reduce());
        if is_of_map && self.planner.has_bad_cut(stage, plan).await? {
            return Ok(Setback::BadCut);
        }
        Ok(Setback::of(with_name_for_replay(stop, plan)))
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
        if stage.destination == Destination::Output || self.replayed_task(stage).is_some() {
            return;
        }
        let journal = &self.run.journal;
        let mut urls = self.handed_over(stage);
        journal.record(Entry::StageDone {
            stage: stage.index,
            result: result.clone(),
        });
        // A parent that was reused unread is not in the journal, and has no files.
        for parent in unread.filter_map(|parent| journal.history().result(parent)) {
            let files = parent.parts.iter().filter_map(Part::intermediate);
            urls.extend(files.map(|file| file.url.clone()));
        }
        // One at a time, so that a slow disk holds the job back before the rounds' files pile up.
        self.finish_deletion().await;
        if !urls.is_empty() {
            self.deletion = Some(
                journal
                    .client()
                    .io
                    .spawn(delete_parts(journal.clone(), urls)),
            );
        }
    }

    /// Fails if an earlier stage's side file is lost, since that stage cannot run again.
    async fn check_earlier_side_files(&self) -> Result<(), Halt> {
        let lost = find_lost(self.run.journal.client(), self.totals.side_files.iter()).await?;
        match lost.first() {
            Some(staged) => Err(dropped(staged)),
            None => Ok(()),
        }
    }

    async fn finish_deletion(&mut self) {
        if let Some(deletion) = self.deletion.take() {
            deletion.join().await;
        }
    }

    fn replayed_task(&self, stage: &Stage) -> Option<TaskId> {
        let replay = self.run.config.only?;
        if replay.stage == stage.index {
            Some(replay.task)
        } else {
            None
        }
    }
}

/// Deletes intermediate parts, once the journal shows that no successor will need them.
async fn delete_parts(journal: Journal, urls: Vec<String>) {
    let deleted = async {
        journal.flush().await?;
        let paths = urls.iter().map(|url| Ok(locate(url)?.path));
        let paths = paths.collect::<mapreduce_storage::Result<Vec<_>>>()?;
        let client = journal.client();
        client
            .on_output(move |folder| folder.store.delete(&folder.location.path, &paths))
            .await
    };
    if let Err(error) = deleted.await {
        tracing::warn!(%error, "an earlier step's parts stay until the job ends");
    }
}

/// A map's number says which input it reads only together with the slots that it was cut for.
fn with_name_for_replay(mut stop: Stop, plan: &Plan) -> Stop {
    if let Stop::Failed { failure, task } = &mut stop
        && task.is_some_and(|task| !task.is_reduce())
        && let Some(slots) = plan.slots
        && let Some(name) = &mut failure.task
    {
        Replay::add_slots(name, slots);
    }
    stop
}

fn check_exists(task: TaskId, plan: &Plan) -> Result<(), Halt> {
    let Batch { maps, reduces, .. } = plan.batch;
    let count = if task.is_reduce() { reduces } else { maps };
    if task.index < count {
        return Ok(());
    }
    let message = format!("there is no such task: the step has {maps} maps and {reduces} reduces");
    Err(Halt::failed(message))
}

fn dropped(staged: &Staged) -> Halt {
    Halt::failed(format!(
        "the staged bytes of {} were dropped before the commit, \
         as by a lifecycle rule that aborts uploads",
        staged.url
    ))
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
