//! A job from its claim to its commit, one stage after another.

use mapreduce_job::{Failure, Progress, Stage, TaskCounts, counter};
use mapreduce_protocol::{Plan, StepDone, Tally, entry::Entry};
use mapreduce_storage::{Condition, Folder, Kind, Objects};
use std::{collections::BTreeSet, thread::JoinHandle};

use crate::advice::{describe_plan, hints};
use crate::journal::{Found, History, Step, keeper::Keeper};
use crate::output::{self, Cause, Manifest};
use crate::plan::{self, Planner};
use crate::remains::{commit, figures, settle};
use crate::runner::{Runner, add_stage};
use crate::{Config, End, Halt, logs::Logs, scheduler::Work};

struct Drive<'a> {
    config: &'a Config,
    folder: Folder,
    runner: &'a mut Runner,
    planner: Planner<'a>,
    history: History,
    resumed: bool,
    deletion: Option<JoinHandle<()>>,
}

pub(crate) fn run(config: &Config, mut runner: Runner) -> End {
    let result = connect(config).and_then(|folder| {
        let mut drive = Drive {
            config,
            folder,
            runner: &mut runner,
            planner: Planner::new(config),
            history: History::default(),
            resumed: false,
            deletion: None,
        };
        let result = drive
            .start()
            .and_then(|ended| if ended { Ok(()) } else { drive.work() });
        drive.close(result)
    });
    let end = match result {
        Ok(()) => End::Complete,
        Err(Halt::Interrupted(why)) => End::Interrupted(why),
        Err(Halt::Failed(failure)) => {
            runner.settled.failure = Some(*failure);
            End::Failed
        }
        Err(Halt::BadCut) => unreachable!("a plan with whole files has no cuts"),
    };
    if !matches!(end, End::Interrupted(_)) {
        runner.dismiss(false);
    }
    runner.publish_progress();
    end
}

fn connect(config: &Config) -> Result<Folder, Halt> {
    let (job, mut checked) = (&config.job, Vec::new());
    let inputs = job
        .all_inputs()
        .filter(|(_, input)| input.reader.is_none())
        .filter_map(|(_, input)| Some((input.url.as_ref()?, &input.s3)));
    for (url, settings) in inputs.chain([(&job.output.url, &job.output.s3)]) {
        let folder = Folder::open(url, settings.as_ref())?;
        if !config.successor && !checked.contains(&(folder.location.bucket.is_some(), settings)) {
            folder.store.check().map_err(Failure::new)?;
            checked.push((folder.location.bucket.is_some(), settings));
        }
    }
    let folder = Folder::open(&job.output.url, job.output.s3.as_ref())?;
    output::check_overlap(job, &folder)?;
    Ok(folder)
}

impl Drive<'_> {
    fn keeper(&self) -> &Keeper {
        self.runner
            .keeper
            .as_ref()
            .expect("the claim is taken first")
    }

    fn stage(&self, index: u32) -> Stage {
        self.config.job.stage(self.runner.job_id(), index)
    }

    fn record(&mut self, entry: Entry) -> Result<(), Halt> {
        self.keeper().record(entry.clone());
        if matches!(entry, Entry::Decision(_)) {
            self.keeper().flush()
        } else {
            self.keeper().fence()
        }?;
        self.history
            .apply(mapreduce_protocol::Entry { entry: Some(entry) });
        Ok(())
    }

    /// Takes the claim, and the history if it is this job's. Returns whether an earlier master has already ended the job.
    fn start(&mut self) -> Result<bool, Halt> {
        let (config, folder) = (self.config, self.folder.clone());
        let found = Found::read(&folder)?;
        if found.claim.job != config.id {
            if let Some(manifest) =
                Manifest::read(&folder)?.filter(|manifest| manifest.job == config.id)
            {
                self.runner.settled = figures(manifest);
                return Ok(true);
            }
            if let Some(cause) = Cause::read(&folder)?.filter(|cause| cause.job == config.id) {
                self.runner.settled = cause.progress;
                return Err(self
                    .runner
                    .settled
                    .failure
                    .take()
                    .unwrap_or_default()
                    .into());
            }
            // Most mistakes show before anything is written.
            // Nor may a mistyped input cost a killed run its finished work.
            self.planner.list_all(&config.job)?;
        }
        if !found.has_work() {
            output::admit(&config.job, &folder)?;
        }
        let keeper = Keeper::take(&folder, &config.id)?;
        let (claim, history) =
            keeper.with(|journal| Ok((journal.claim().clone(), journal.history()?)))?;
        let same_job = claim.job == config.id;
        if same_job
            || (claim.fingerprint == config.fingerprint && self.has_same_inputs(&history)?)
        {
            tracing::info!(job = claim.job, "resuming from the journal");
            self.runner.adopt_id(&claim.job);
            // Only a cluster's workers outlive their master.
            self.history = History {
                workers: if same_job {
                    history.workers
                } else {
                    BTreeSet::new()
                },
                ..history
            };
            (self.runner.untidy, self.resumed) = (true, true);
            for (step, index) in self.history.steps.iter().zip(0..) {
                self.planner
                    .adopt(&config.job.stage(&claim.job, index), &step.plan);
            }
        } else {
            if !claim.job.is_empty() {
                settle(
                    &folder,
                    &keeper,
                    &history,
                    &output::brought_files(&config.job, &folder),
                )?;
            }
            if let Err(refusal) = output::admit(&config.job, &folder) {
                keeper.release()?;
                return Err(refusal.into());
            }
            keeper.restart(&config.id, &config.fingerprint)?;
        }
        (self.runner.keeper, self.runner.logs) = (Some(keeper), Some(Logs::start(folder)));
        Ok(false)
    }

    fn has_same_inputs(&mut self, history: &History) -> Result<bool, Halt> {
        for (step, index) in history.steps.iter().zip(0..) {
            if self.planner.digest(&self.stage(index))? != step.plan.inputs {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn work(&mut self) -> Result<(), Halt> {
        let mut total = Tally::default();
        for index in 0..self.config.job.stage_count() as u32 {
            let stage = self.stage(index);
            self.runner.settled.step.clone_from(&stage.name);
            if self
                .history
                .steps
                .get(index as usize)
                .is_none_or(|step| step.done.is_none())
            {
                self.run_stage(&stage, &total).map_err(|halt| match halt {
                    Halt::Failed(failure) => Failure {
                        step: Some(stage.name.clone()),
                        ..*failure
                    }
                    .into(),
                    other => other,
                })?;
            }
            let Step { plan, done, .. } = &self.history.steps[index as usize];
            let (batch, done) = (
                plan.batch.clone().unwrap_or_default(),
                done.clone().unwrap_or_default(),
            );
            let (tally, all) = (done.tally.clone().unwrap_or_default(), |count: u32| {
                TaskCounts {
                    total: count.into(),
                    completed: count.into(),
                }
            });
            add_stage(
                &mut self.runner.settled,
                all(batch.maps),
                all(batch.reduces),
                &tally,
            );
            self.runner
                .settled
                .hints
                .extend(plan.hints.iter().cloned().chain(hints(&stage, &done)));
            self.runner.settled.hints.truncate(3);
            total.add(&tally);
            if self.config.only.is_some_and(|(stage, _)| stage == index) {
                return Ok(());
            }
        }
        self.runner.dismiss(self.runner.untidy);
        // A large bad file is skipped by each of its tasks.
        let mut files = BTreeSet::new();
        total
            .skipped
            .retain(|skipped| !skipped.whole_file || files.insert(skipped.source.clone()));
        let skips = [
            (counter::SKIPPED_FILES, files.len()),
            (counter::SKIPPED_RECORDS, total.skipped.len() - files.len()),
        ];
        self.runner.settled.counters.extend(
            skips
                .into_iter()
                .filter(|(_, count)| *count > 0)
                .map(|(name, count)| (name.into(), count as i64)),
        );

        if self.history.decision.is_none() {
            let Progress {
                maps,
                reduces,
                counters,
                ..
            } = self.runner.settled.clone();
            let manifest = Manifest {
                version: 1,
                job: self.runner.job_id().into(),
                parts: Vec::new(),
                side_files: Vec::new(),
                maps: maps.total,
                reduces: reduces.total,
                counters,
            };
            let parts = self
                .history
                .steps
                .last()
                .and_then(|step| step.done.as_ref())
                .map_or(&[][..], |done| &done.parts);
            let decision = output::decide(&self.config.job, &self.folder, manifest, parts, &total)?;
            // Now, while the earlier output is whole. A lifecycle rule may have aborted uploads of a suspended job.
            // On a file system, looking costs nothing, and anyone may have deleted a temporary file.
            let in_doubt = self.resumed || !self.folder.store.is_conditional();
            if let Some(gone) = decision
                .files
                .iter()
                .find(|staged| in_doubt && !self.folder.store.is_staged(staged))
            {
                return Err(Failure::new(format!(
                    "the staged bytes of {} were dropped before the commit",
                    gone.url
                ))
                .into());
            }
            self.record(Entry::Decision(decision))?;
        }
        commit(
            &self.folder,
            self.history
                .decision
                .as_ref()
                .expect("it was just recorded"),
        )
        .map_err(|error| match error.kind {
            Kind::NotFound => Failure::new(error).into(),
            // The journal must stay, or nobody could finish what is half done.
            _ => Halt::Interrupted(format!("the commit is not finished: {error}")),
        })
    }

    fn run_stage(&mut self, stage: &Stage, before: &Tally) -> Result<(), Halt> {
        let index = stage.index as usize;
        let (last, only) = (
            u64::from(stage.index) + 1 == self.config.job.stage_count(),
            self.config
                .only
                .filter(|only| only.0 == stage.index)
                .map(|only| only.1),
        );
        // A failure is reported from whole CSV files, so that is how its task is replayed.
        let mut replan = (self.history.steps.len() <= index).then_some(only.is_none());
        let finished = loop {
            if let Some(cut_csv) = replan {
                let earlier = index
                    .checked_sub(1)
                    .and_then(|index| self.history.steps[index].done.clone())
                    .unwrap_or_default();
                let plan = self.planner.plan(
                    self.runner,
                    stage,
                    &earlier.parts,
                    &earlier.tally.unwrap_or_default().counters,
                    cut_csv,
                )?;
                self.record(Entry::Plan(plan))?;
            }
            let cuts_csv = plan::cuts_csv(stage, &self.history.steps[index].plan);
            let Step {
                plan: Plan { batch, splits, .. },
                parts,
                tallies,
                ..
            } = &mut self.history.steps[index];
            let (batch, mut parts, mut tallies) = (
                batch.clone().unwrap_or_default(),
                parts.clone(),
                tallies.clone(),
            );
            if only.is_some_and(|task| {
                task.index
                    >= if task.reduce {
                        batch.reduces
                    } else {
                        batch.maps
                    }
            }) {
                return Err(Failure::new(format!(
                    "there is no such task: the step has {} maps and {} reduces",
                    batch.maps, batch.reduces
                ))
                .into());
            }
            // A bucket's lifecycle rule may have aborted uploads while the job was suspended.
            let intact = |tally: &Tally| {
                tally
                    .side_files
                    .iter()
                    .all(|staged| self.folder.store.is_staged(staged))
            };
            parts.retain(|_, success| {
                success
                    .part
                    .iter()
                    .all(|staged| self.folder.store.is_staged(staged))
                    && success.tally.iter().all(intact)
            });
            tallies.retain(|_, tally| intact(tally));
            let awaited = if replan.is_none() {
                self.history.workers.clone()
            } else {
                BTreeSet::new()
            };
            let work = Work {
                batch,
                splits: std::mem::take(splits),
                pinned: None,
                last,
                only,
                skipped: before.skipped.clone(),
                parts,
                tallies,
                awaited,
            };
            match self.runner.run(work) {
                // After a bad cut a piece holds rows that never were, so any failure may be the cut's.
                Err(Halt::BadCut) => {}
                Err(Halt::Failed(failure)) if cuts_csv && failure.task.is_some() => {}
                result => break result?,
            }
            replan = Some(false);
        };
        let parts: Vec<_> = finished
            .results
            .into_iter()
            .flatten()
            .filter_map(|success| success.part)
            .collect();
        if !last && only.is_none() {
            self.keeper().fence()?;
            self.folder.store.publish(&parts)?;
        }
        self.record(Entry::StepDone(StepDone {
            parts,
            tally: Some(finished.tally),
        }))?;
        // What this stage read from the one before is no longer needed.
        let read = index
            .checked_sub(1)
            .and_then(|index| self.history.steps[index].done.as_ref())
            .into_iter()
            .flat_map(|done| &done.parts);
        let read = read
            .map(|part| Ok(mapreduce_storage::locate(&part.url)?.path))
            .collect::<mapreduce_storage::Result<Vec<_>>>()?;
        // One at a time, so that a slow disk holds the job back before the rounds' files pile up.
        self.deletion.take().map(JoinHandle::join);
        self.deletion = (!read.is_empty()).then(|| self.keeper().delete_later(read));
        Ok(())
    }

    /// Clears up after a job that has ended, or leaves all in place for the next master.
    fn close(&mut self, result: Result<(), Halt>) -> Result<(), Halt> {
        self.runner.logs.take().into_iter().for_each(Logs::finish);
        self.deletion.take().map(JoinHandle::join);
        let Some(keeper) = self.runner.keeper.take() else {
            if let Err(Halt::Failed(_)) = result {
                let _ = self
                    .folder
                    .delete(output::brought_files(&self.config.job, &self.folder));
            }
            return result;
        };
        if let Err(Halt::Interrupted(_)) = result {
            // If this fails, the claim lapses.
            let _ = keeper.release();
            return result;
        }
        let cleared = self.clear(&keeper, &result).and_then(|()| keeper.release());
        match cleared {
            // A master that has been replaced has no say in how the job ended.
            Err(error) if error.kind == Kind::Conflict && result.is_err() => {
                return Err(error.into());
            }
            Err(error) => tracing::warn!(%error, "cannot clear up; `mapreduce clean` can"),
            Ok(()) => {}
        }
        result
    }

    fn clear(
        &mut self,
        keeper: &Keeper,
        result: &Result<(), Halt>,
    ) -> mapreduce_storage::Result<()> {
        let (folder, job) = (&self.folder, self.runner.job_id().to_owned());
        // First, since on a full disk nothing below could be written.
        if result.is_err() && !folder.store.is_conditional() {
            folder.delete(
                folder
                    .list(&format!("_work/{job}/staged"))?
                    .into_iter()
                    .map(|entry| entry.path),
            )?;
        }
        keeper.flush()?;
        output::clear_reports(folder, &job)?;
        if let Err(Halt::Failed(failure)) = result {
            self.runner.freeze_progress();
            self.runner.dismiss(true);
            let progress = Progress {
                failure: Some(*failure.clone()),
                ..self.runner.settled.clone()
            };
            folder.write(
                output::FAILED_PLAN,
                describe_plan(&keeper.with(|journal| journal.history())?),
                Condition::Any,
            )?;
            folder.write(
                output::CAUSE,
                serde_json::to_vec_pretty(&Cause { job, progress }).expect("it is plain data"),
                Condition::Any,
            )?;
        }
        if self.runner.untidy || result.is_err() {
            // The winners are published, and asking after each of them again would only cost requests.
            let published = self
                .history
                .decision
                .iter()
                .flat_map(|decision| &decision.files)
                .filter(|_| result.is_ok());
            let published: BTreeSet<_> = published.map(|staged| &staged.upload).collect();
            self.runner
                .staged
                .retain(|staged| !published.contains(&staged.upload));
            output::abort_uploads(folder, keeper, &self.history, &self.runner.staged)?;
        }
        keeper.restart("", "")?;
        output::clear_work(folder, &[])
    }
}
