//! Plans one stage after another.

use mapreduce_job::table::Operation;
use mapreduce_job::{Counters, Stage, counter, limits};
use mapreduce_protocol::{Batch, Boundary, InputFile, Purpose, Split, StepTraits, add_counters};
use mapreduce_rows::stage::BoundStage;
use std::rc::Rc;

use super::counts::default_parts;
use super::inputs::{InputPlan, InputPlanner};
use super::listing::pin_job_files;
use super::questions::Questions;
use super::shape::{Parts, Shape, named_count};
use super::splits::may_span_lines;
use super::steady::SteadyCuts;
use super::warming::slots_to_warm;
use super::workload::{Cuts, Workload};
use super::{folders, ranges, schemas};
use crate::assumptions::{Assumptions, Setback};
use crate::config::Config;
use crate::halt::Halt;
use crate::journal::{Entry, Journal, Plan};
use crate::reuse::{Namer, StoredSchemas, StoredWork, obstacle};
use crate::stage_result::StageResult;
use crate::workers::Workers;

pub(crate) struct Planner<'a> {
    config: &'a Config,
    journal: &'a Journal,
    workers: &'a Workers,
    stored: Option<&'a StoredWork>,
    /// What each step's functions can do, once a worker has been asked.
    traits: Option<Vec<StepTraits>>,
}

impl<'a> Planner<'a> {
    pub fn new(
        config: &'a Config,
        journal: &'a Journal,
        workers: &'a Workers,
        stored: Option<&'a StoredWork>,
    ) -> Self {
        Self {
            config,
            journal,
            workers,
            stored,
            traits: None,
        }
    }

    /// The plan of a stage whose parents are done. It drops any assumption that planning refutes.
    pub async fn plan(
        &mut self,
        stage: &Stage,
        mut assumptions: Assumptions,
    ) -> Result<Plan, Halt> {
        loop {
            match self.try_plan(stage, assumptions).await {
                Ok(plan) => return Ok(plan),
                Err(setback) => assumptions = assumptions.after(setback)?,
            }
        }
    }

    /// Whether the plan cuts a file inside a row. That shows only by parsing all of it.
    pub async fn has_bad_cut(&self, stage: &Stage, plan: &Plan) -> Result<bool, Halt> {
        let is_at_risk = |split: &&Split| may_span_lines(&stage.inputs[split.input].settings);
        let splits: Vec<_> = plan.splits.iter().filter(is_at_risk).cloned().collect();
        if splits
            .iter()
            .flat_map(Split::file_ranges)
            .all(|range| range.start == 0)
        {
            return Ok(false);
        }
        Ok(!self.questions(stage).await?.cuts_are_sound(splits).await?)
    }

    async fn try_plan(&mut self, stage: &Stage, assumptions: Assumptions) -> Result<Plan, Setback> {
        let mut questions = self.questions(stage).await?;
        let traits = self.traits(&questions, stage).await?;
        let workload = Workload::of(&self.config.job, stage, traits, self.slots());
        let inputs = self
            .plan_inputs(&questions, stage, workload, assumptions)
            .await?;
        questions.schemas = inputs.iter().map(|input| input.schema.clone()).collect();
        let shape = Shape::of(
            &self.config.job,
            stage,
            &bind(stage, &questions)?,
            traits,
            &inputs,
        );

        let weight = inputs.iter().map(|input| input.weight).sum();
        let mut splits = Vec::new();
        let mut broadcast = None;
        let mut hints = Vec::new();
        for (index, input) in inputs.into_iter().enumerate() {
            hints.extend(input.hint);
            if shape.broadcast == Some(index) {
                broadcast = Some(Split {
                    input: index,
                    pieces: input.maps.concat().into(),
                });
            } else {
                splits.extend(input.maps.into_iter().map(|pieces| Split {
                    input: index,
                    pieces: pieces.into(),
                }));
            }
        }
        check_count(&splits)?;
        if splits.is_empty() {
            // Programs run even on no input, as they would in a pipeline.
            let input = if shape.broadcast == Some(0) { 1 } else { 0 };
            splits.push(Split {
                input,
                pieces: [].into(),
            });
        }

        let mut batch = questions.batch(Purpose::Compute, splits.len());
        batch.reduces = shape.reduces;
        batch.broadcast = broadcast;
        if let Parts::Ranges { ungrouped } = shape.parts
            && shape.reduces > 1
        {
            if self.config.sample.is_some() {
                // Boundaries would come from records beyond the sample. One part prints the same.
                batch.reduces = 1;
            } else {
                let sampled = match workload.cuts {
                    Cuts::Fixed => &splits,
                    Cuts::Free { .. } => &ranges::without_default_cuts(&stage.inputs, &splits),
                };
                let samples = sample_keys(&questions, stage, sampled, shape.reduces).await?;
                batch.boundaries =
                    ranges::boundaries(samples.into_iter(), shape.reduces, ungrouped);
            }
        }
        if folders::may_scatter(stage, splits.len()) {
            let parts = default_parts(weight, workload.folds);
            let samples = sample_keys(&questions, stage, &splits, parts).await?;
            if folders::are_scattered(samples.iter().flat_map(|(keys, _)| keys)) {
                let ungrouped = true;
                batch.reduces = parts;
                batch.boundaries = ranges::boundaries(samples.into_iter(), parts, ungrouped);
            }
        }
        Ok(Plan {
            batch,
            slots: workload.slots_followed_by(stage, &splits),
            splits,
            assumptions,
            hints,
        })
    }

    /// The slots to plan for. A replay must cut as the run did in which its task failed.
    fn slots(&self) -> u32 {
        match self.config.only {
            Some(replayed) => replayed.slots.unwrap_or(1),
            None => self.workers.slots(self.config.most_workers),
        }
    }

    async fn plan_inputs(
        &self,
        questions: &Questions<'_>,
        stage: &Stage,
        workload: Workload,
        assumptions: Assumptions,
    ) -> Result<Vec<InputPlan>, Setback> {
        let planner = InputPlanner {
            config: self.config,
            journal: self.journal,
            questions,
            workload,
            has_named_parts: named_count(stage).is_some(),
            assumptions,
            steady_cuts: SteadyCuts::of(&self.config.job, stage, &self.parents(stage)),
        };
        let mut plans = Vec::new();
        for (index, input) in stage.inputs.iter().enumerate() {
            plans.push(planner.plan(index, input).await?);
        }
        Ok(plans)
    }

    async fn questions(&self, stage: &Stage) -> Result<Questions<'a>, Halt> {
        let mut questions = self.bare_questions(stage).await?;
        let parents = self.parents(stage);
        for (index, parent) in stage.parents().zip(&parents) {
            let operation = self.config.job.stage(index).operation;
            let counters = repeatable(&operation, parent.totals.counters.clone());
            add_counters(&mut questions.last_counters, &counters);
        }
        if let Some(stored) = self.stored
            && obstacle(stage).is_none()
        {
            let namer = Namer::new(&self.config.job, stage, &stored.edition, &parents);
            questions.stored_schemas = Some(StoredSchemas { stored, namer });
        }
        Ok(questions)
    }

    /// A planning batch with no tasks, which has the job's programs as all tasks get them.
    /// The stage's parents need not be done.
    pub async fn bare_batch(&self, stage: &Stage) -> Result<Batch, Halt> {
        let questions = self.bare_questions(stage).await?;
        Ok(questions.batch(Purpose::Planning, 0))
    }

    fn parents(&self, stage: &Stage) -> Vec<Rc<StageResult>> {
        let history = self.journal.history();
        let result = |parent| history.result(parent).expect("the parents are done");
        stage.parents().map(result).collect()
    }

    async fn bare_questions(&self, stage: &Stage) -> Result<Questions<'a>, Halt> {
        let mut questions = Questions {
            io: &self.journal.client().io,
            workers: self.workers,
            stage: stage.index,
            label: stage.label.clone(),
            last_counters: Counters::new(),
            stored_schemas: None,
            sample: self.config.sample,
            job_files: self.job_files().await?,
            packages: self.journal.history().packages.clone(),
            schemas: Vec::new(),
        };
        self.pin_packages(&mut questions).await?;
        Ok(questions)
    }

    /// Pinned once for the whole job, so that all tasks run the same programs.
    async fn job_files(&self) -> Result<Vec<InputFile>, Halt> {
        if let Some(files) = &self.journal.history().job_files {
            return Ok(files.clone());
        }
        let files = pin_job_files(self.journal.client(), &self.config.job).await?;
        self.journal.record(Entry::JobFiles(files.clone()));
        Ok(files)
    }

    /// Resolved once for the whole job, so that all tasks import the same versions.
    async fn pin_packages(&self, questions: &mut Questions<'_>) -> Result<(), Halt> {
        let job = &self.config.job;
        // Reused work is named by the interpreter and its packages, also with no requirements.
        let is_needed =
            !job.requirements().is_empty() || (job.needs_python() && job.reuse.is_some());
        if !is_needed || questions.packages.is_some() {
            return Ok(());
        }
        let packages = questions.resolve_packages().await?;
        self.journal.record(Entry::Packages(packages.clone()));
        if packages.archive.is_some() {
            // Workers keep what they have installed, so a successor must not resolve anew.
            self.journal.flush().await?;
        }
        questions.packages = Some(packages);
        Ok(())
    }

    /// What the stage's reducer and combiner can do.
    async fn traits(
        &mut self,
        questions: &Questions<'_>,
        stage: &Stage,
    ) -> Result<StepTraits, Setback> {
        let traits = match &self.traits {
            Some(traits) => traits,
            None => {
                let slots = slots_to_warm(self.config, self.journal, self.workers, stage);
                self.traits.insert(questions.traits(slots.await?).await?)
            }
        };
        match stage.operation {
            Operation::Programs | Operation::Reduce(_) if stage.step.reduce.is_some() => {
                Ok(traits[stage.position])
            }
            _ => Ok(StepTraits::default()),
        }
    }
}

/// Finds what the job asks of columns that they cannot do.
fn bind(stage: &Stage, questions: &Questions) -> Result<BoundStage, Setback> {
    BoundStage::bind(stage, &questions.schemas).map_err(|error| {
        // The rest of the rows may give a column the type that the job needs.
        if questions
            .schemas
            .iter()
            .flatten()
            .any(|schema| schema.is_from_first_rows)
        {
            return Setback::SchemaOutgrown;
        }
        schemas::failed(error).into()
    })
}

/// Leaves out the counters that follow the slots and the memory, lest a program write them.
///
/// The maps of these operations each send on what is left of their own rows.
fn repeatable(operation: &Operation, mut counters: Counters) -> Counters {
    if matches!(operation, Operation::Aggregate(..) | Operation::Arrange(..)) {
        counters.remove(counter::MAP_OUTPUT_RECORDS);
        counters.remove(counter::REDUCE_INPUT_GROUPS);
    }
    counters
}

fn check_count(splits: &[Split]) -> Result<(), Halt> {
    let limit = limits::SPLITS;
    if splits.len() <= limit {
        return Ok(());
    }
    Err(Halt::failed(format!(
        "the step has more than the limit of {limit} map tasks"
    )))
}

/// Samples of the map's keys, each with the bytes of input that it stands for.
async fn sample_keys(
    questions: &Questions<'_>,
    stage: &Stage,
    splits: &[Split],
    parts: u32,
) -> Result<Vec<(Vec<Boundary>, u64)>, Setback> {
    let tasks = ranges::sample_tasks(&stage.inputs, splits, parts);
    let windows = tasks.iter().map(|task| (task.input, task.windows.clone()));
    let samples = questions.samples(windows).await?;
    let weights = tasks.iter().map(|task| task.stands_for);
    Ok(samples.into_iter().zip(weights).collect())
}
