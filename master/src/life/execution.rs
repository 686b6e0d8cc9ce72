//! Runs one stage's tasks. After a setback it plans the stage again, and it repeats the tasks whose
//! staged files are lost.

use mapreduce_job::{Destination, Stage};
use mapreduce_protocol::{AttemptId, Batch, Part, Staged, Success, TaskId, Totals, Work};
use std::collections::BTreeSet;
use std::{rc::Rc, time::Duration};

use super::hints::{hints, lone_map};
use super::planning::plan_stage;
use super::reusing::Reusing;
use super::run::Run;
use crate::assumptions::{Assumptions, Setback};
use crate::halt::Halt;
use crate::journal::Plan;
use crate::output::find_lost;
use crate::plan::Planner;
use crate::replay::Replay;
use crate::scheduler::{Finished, Schedule, Stop};
use crate::stage_result::StageResult;

/// How often a stage's tasks run again because the store has dropped their uploads.
const MOST_RESTAGINGS: u32 = 3;

/// A stage that has to run, with what it borrows from the job.
pub(super) struct Execution<'a, 'job> {
    pub stage: &'a Stage,
    pub run: &'job Run<'job>,
    pub planner: &'a mut Planner<'job>,
    /// None if the run neither reuses nor stores work.
    pub reusing: Option<&'a mut Reusing<'job>>,
    /// The totals of the stages that are done.
    pub earlier_totals: &'a Totals,
    /// Is set if the stage is planned again or loses files.
    pub repeated_work: &'a mut bool,
}

impl Execution<'_, '_> {
    /// Plans the stage, unless an earlier master has, and runs its tasks.
    pub async fn run_stage(&mut self) -> Result<StageResult, Halt> {
        let stage = self.stage;
        let mut awaited = BTreeSet::new();
        if self.run.journal.history().running(stage.index).is_none() {
            let mut assumptions = Assumptions::ALL;
            // A replay runs only one task, which cannot check the schema against all rows.
            assumptions.first_rows_tell_schema = self.run.replayed_task(stage).is_none();
            self.plan(assumptions).await?;
        } else if self.run.id == self.run.config.id {
            // The workers of this job's last master may hold finished tasks.
            awaited = self.run.journal.history().workers.clone();
        }
        tracing::info!(step = stage.name, "the tasks begin");
        let began = self.run.journal.client().io.now();
        let finished = loop {
            match self.run_plan(std::mem::take(&mut awaited)).await {
                Ok(finished) => break finished,
                Err(setback) => {
                    let plan = self.current_plan();
                    if let Some(reusing) = &mut self.reusing {
                        reusing.store_unfinished(stage, &plan).await;
                    }
                    let assumptions = plan.assumptions.after(setback)?;
                    *self.repeated_work = true;
                    self.plan(assumptions).await?;
                }
            }
        };

        tracing::info!(step = stage.name, "the tasks are done");

        let took = self.run.journal.client().io.now() - began;
        let plan = self.current_plan();
        let mut result = self.result_of(&plan, &finished, took);
        if let Some(reusing) = &mut self.reusing {
            let stored = reusing.store_finished(stage, &plan, &finished, &result);
            result.reused_maps = stored.await;
        }
        Ok(result)
    }

    fn result_of(&self, plan: &Plan, finished: &Finished, took: Duration) -> StageResult {
        let stage = self.stage;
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
        if self.run.config.job.runs_users_code()
            && let Some(hint) = lone_map(stage, result.maps, &result.totals, took)
        {
            result.hints.push(hint);
        }
        result
    }

    async fn plan(&mut self, assumptions: Assumptions) -> Result<(), Halt> {
        let reusing = self.reusing.as_deref();
        plan_stage(self.run, self.planner, reusing, self.stage, assumptions).await
    }

    fn current_plan(&self) -> Rc<Plan> {
        let history = self.run.journal.history();
        let running = history.running(self.stage.index);
        running.expect("the stage is planned").plan.clone()
    }

    /// Runs the stage's plan until each task has a result whose staged files all still exist.
    ///
    /// `awaited` names the last master's workers, which get time to come back with their results.
    async fn run_plan(&mut self, mut awaited: BTreeSet<String>) -> Result<Finished, Setback> {
        let stage = self.stage;
        let plan = self.current_plan();
        let replayed = self.run.replayed_task(stage);
        if let Some(task) = replayed {
            // A failure is reported only from a plan with sound cuts, so its replay needs the same.
            if self.planner.has_bad_cut(stage, &plan).await? {
                return Err(Setback::BadCut);
            }
            check_exists(task, &plan)?;
        }

        if let Some(reusing) = &mut self.reusing {
            reusing.find_maps(self.planner, stage, &plan).await?;
        }

        let mut void_attempts = BTreeSet::new();
        let mut restagings = 0;
        loop {
            let mut schedule = Schedule {
                only: replayed,
                awaited: std::mem::take(&mut awaited),
                ..self.schedule(&void_attempts)
            };
            if let Some(reusing) = &self.reusing {
                reusing.prepare(&mut schedule);
            }
            // The outer error halts the master. The inner one has stopped only this batch.
            let finished = match self.run.workers.run(schedule).await? {
                Ok(finished) => finished,
                Err(stop) => return Err(self.diagnose(&plan, stop).await?),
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
            *self.repeated_work = true;
            void_attempts.extend(lost.iter().map(|staged| staged.attempt));
        }
    }

    /// The stage's plan, with what the journal has of its results but for those of `void` attempts.
    fn schedule(&self, void: &BTreeSet<AttemptId>) -> Schedule {
        let stage = self.stage;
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
            skipped: self.earlier_totals.skipped.clone(),
            parts,
            map_totals,
            stored: running.stored.clone(),
            pack_folder: self.run.pack_folder(stage),
            void_attempts: void.clone(),
            ..Schedule::default()
        }
    }

    /// Tells a failure of the job from one that a bad cut has caused.
    async fn diagnose(&self, plan: &Plan, stop: Stop) -> Result<Setback, Halt> {
        // After a bad cut a map gets rows that never were, and may fail on them. A reduce cannot:
        // it runs only when every map has found its own cuts sound.
        let is_of_map = matches!(stop, Stop::Failed { task: Some(task), .. } if !task.is_reduce());
        if is_of_map && self.planner.has_bad_cut(self.stage, plan).await? {
            return Ok(Setback::BadCut);
        }
        Ok(Setback::of(with_name_for_replay(stop, plan)))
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

/// The failure for a staged file that is lost for good.
pub(super) fn dropped(staged: &Staged) -> Halt {
    Halt::failed(format!(
        "the staged bytes of {} were dropped before the commit, \
         as by a lifecycle rule that aborts uploads",
        staged.url
    ))
}
