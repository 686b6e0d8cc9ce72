//! Plans one stage after another.

use mapreduce_job::{
    Codec, Counters, InputFormat, ListingId, LocalityMode, Source, Stage, StageInput, limits,
};
use mapreduce_protocol::{
    Boundary, FileRange, InputFile, Part, Piece, Placement, Purpose, Split, StepTraits,
    add_counters,
};
use mapreduce_storage::cache;
use std::{collections::BTreeSet, rc::Rc, time::Duration};

use super::listing::{list_nodes, list_store, pin_job_files};
use super::questions::Questions;
use super::ranges;
use super::splits::{self, Cuts, Cutter, Programs};
use crate::config::Config;
use crate::halt::Halt;
use crate::journal::{Entry, Journal, Plan};
use crate::workers::Workers;

/// How long a cached input waits for workers before it does without their caches.
const CACHE_WAIT: Duration = Duration::from_secs(15);
/// A compressed file of this size is worth a hint, if it is most of its input.
const LARGE_COMPRESSED_FILE: u64 = 64 << 20;

pub(crate) struct Planner<'a> {
    config: &'a Config,
    journal: &'a Journal,
    workers: &'a Workers,
    /// What each step's functions can do, once a worker has been asked.
    traits: Option<Vec<StepTraits>>,
}

/// The part of a plan that comes from one input.
struct InputPlan {
    /// Each map's pieces.
    maps: Vec<Vec<Piece>>,
    /// About how many bytes of records the input has.
    weight: u64,
    hint: Option<String>,
}

/// Whether a plan starts a task in the middle of a CSV file.
pub(crate) fn cuts_csv(stage: &Stage, plan: &Plan) -> bool {
    csv_splits(stage, plan)
        .flat_map(Split::file_ranges)
        .any(|range| range.start > 0)
}

fn csv_splits<'a>(stage: &'a Stage, plan: &'a Plan) -> impl Iterator<Item = &'a Split> {
    let is_csv = |split: &&Split| stage.inputs[split.input].settings.format() == InputFormat::Csv;
    plan.splits.iter().filter(is_csv)
}

impl<'a> Planner<'a> {
    pub fn new(config: &'a Config, journal: &'a Journal, workers: &'a Workers) -> Self {
        Self {
            config,
            journal,
            workers,
            traits: None,
        }
    }

    /// The plan of a stage whose parents are done.
    pub async fn plan(&mut self, stage: &Stage, cuts: Cuts) -> Result<Plan, Halt> {
        let questions = self.questions(stage).await?;
        let traits = self.traits(&questions, stage).await?;
        let programs = Programs {
            fold: traits.folds,
            are_built_in: !self.config.job.runs_users_code(),
        };

        let mut splits = Vec::new();
        let mut weight = 0;
        let mut hints = Vec::new();
        for (index, input) in stage.inputs.iter().enumerate() {
            let cutter = Cutter {
                input: &input.settings,
                programs,
                cuts,
            };
            let plan = self.plan_input(&questions, index, input, &cutter).await?;
            splits.extend(plan.maps.into_iter().map(|pieces| Split {
                input: index,
                pieces,
            }));
            weight += plan.weight;
            hints.extend(plan.hint);
        }
        if splits.len() > limits::SPLITS {
            let limit = limits::SPLITS;
            return Err(Halt::failed(format!(
                "the step has more than the limit of {limit} map tasks"
            )));
        }
        if splits.is_empty() {
            // Programs run even on no input, as they would in a pipeline.
            splits.push(Split::default());
        }

        let mut batch = questions.batch(Purpose::Compute, splits.len());
        batch.reduces = part_count(stage, traits, weight);
        if stage.step.is_ranged() && batch.reduces > 1 {
            batch.boundaries =
                boundaries(&questions, stage, traits, &splits, batch.reduces).await?;
        }
        Ok(Plan {
            batch,
            splits,
            hints,
        })
    }

    /// Whether the plan cuts a CSV file inside a quoted field. That shows only by parsing it all.
    pub async fn has_bad_cut(&self, stage: &Stage, plan: &Plan) -> Result<bool, Halt> {
        if !cuts_csv(stage, plan) {
            return Ok(false);
        }
        let splits = csv_splits(stage, plan).cloned().collect();
        Ok(!self.questions(stage).await?.cuts_are_sound(splits).await?)
    }

    async fn questions(&self, stage: &Stage) -> Result<Questions<'a>, Halt> {
        let mut last_counters = Counters::new();
        for parent in stage.parents() {
            let result = self
                .journal
                .history()
                .result(parent)
                .expect("the parents are done");
            add_counters(&mut last_counters, &result.totals.counters);
        }
        Ok(Questions {
            io: &self.journal.client().io,
            workers: self.workers,
            stage: stage.index,
            last_counters,
            job_files: self.job_files().await?,
        })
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

    async fn traits(
        &mut self,
        questions: &Questions<'_>,
        stage: &Stage,
    ) -> Result<StepTraits, Halt> {
        let traits = match &self.traits {
            Some(traits) => traits,
            None => self.traits.insert(questions.traits().await?),
        };
        Ok(traits[stage.position])
    }

    async fn plan_input(
        &self,
        questions: &Questions<'_>,
        index: usize,
        input: &StageInput,
        cutter: &Cutter<'_>,
    ) -> Result<InputPlan, Halt> {
        let files = match &input.source {
            Source::Range(count) => {
                let maps = cutter.cut_numbers(*count).map_err(Halt::failed)?;
                return Ok(InputPlan {
                    maps,
                    weight: *count,
                    hint: None,
                });
            }
            Source::Custom => {
                let names = questions.custom_splits(index).await?;
                let maps = names
                    .into_iter()
                    .map(|name| vec![Piece::Custom(name)])
                    .collect();
                return Ok(InputPlan {
                    maps,
                    weight: 0,
                    hint: None,
                });
            }
            Source::Stage(parent) => Rc::new(self.parts_of(*parent)),
            Source::Files { listing, url } => {
                let list = list_store(self.journal.client(), url, &input.settings);
                self.listing(*listing, list).await?
            }
            Source::NodeFiles { listing, url } => {
                let locality = input
                    .settings
                    .locality
                    .as_ref()
                    .expect("the files lie on nodes");
                let list = list_nodes(self.config, questions, index, url, locality);
                self.listing(*listing, list).await?
            }
        };
        let mut maps = cutter.cut_files(&files).map_err(Halt::failed)?;
        if input.settings.mode() == Some(LocalityMode::Cached) {
            self.find_cached(questions, index, &mut maps).await?;
        }
        let weight = files.iter().map(|range| splits::weight(&range.file)).sum();
        let into_pieces = |ranges: Vec<FileRange>| ranges.into_iter().map(Piece::File).collect();
        Ok(InputPlan {
            maps: maps.into_iter().map(into_pieces).collect(),
            weight,
            hint: compression_hint(&files, weight),
        })
    }

    fn parts_of(&self, stage: u32) -> Vec<FileRange> {
        let result = self
            .journal
            .history()
            .result(stage)
            .expect("the parents are done");
        result
            .parts
            .iter()
            .filter_map(Part::intermediate)
            .cloned()
            .map(FileRange::whole)
            .collect()
    }

    /// The journal's listing of an input. Only if it has none yet is `list` awaited, and journaled.
    async fn listing(
        &self,
        id: ListingId,
        list: impl Future<Output = Result<Vec<FileRange>, Halt>>,
    ) -> Result<Rc<Vec<FileRange>>, Halt> {
        if !self.journal.history().listings.contains_key(&id) {
            self.journal.record(Entry::Listing {
                id,
                files: list.await?,
            });
        }
        Ok(self.journal.history().listings[&id].clone())
    }

    /// Marks each range with the nodes whose cache has it.
    async fn find_cached(
        &self,
        questions: &Questions<'_>,
        input: usize,
        maps: &mut [Vec<FileRange>],
    ) -> Result<(), Halt> {
        let nodes = self.workers.nodes(self.config.workers, CACHE_WAIT).await?;
        let answers = questions.cached_names(input, &nodes, CACHE_WAIT).await?;
        let caches: Vec<BTreeSet<String>> = answers.into_iter().map(BTreeSet::from_iter).collect();
        for range in maps.iter_mut().flatten() {
            let name = cache::name(range);
            let holding = nodes
                .iter()
                .zip(&caches)
                .filter(|(_, cache)| cache.contains(&name));
            let holders: Vec<_> = holding.map(|(node, _)| node.clone()).collect();
            if !holders.is_empty() {
                range.placement = Placement::Cached(holders);
            }
        }
        Ok(())
    }
}

/// The number of reduce tasks.
fn part_count(stage: &Stage, traits: StepTraits, weight: u64) -> u32 {
    if stage.step.reduce.is_none() {
        return 0;
    }
    match stage
        .step
        .partition
        .as_ref()
        .and_then(|partition| partition.count)
    {
        Some(count) => count,
        None if traits.single_part => 1,
        None => splits::default_parts(weight),
    }
}

/// Where each part but the first begins, by a sample of the map's keys.
async fn boundaries(
    questions: &Questions<'_>,
    stage: &Stage,
    traits: StepTraits,
    splits: &[Split],
    parts: u32,
) -> Result<Vec<Boundary>, Halt> {
    let tasks = ranges::sample_tasks(&stage.inputs, splits, parts);
    let windows = tasks.iter().map(|task| (task.input, task.windows.clone()));
    let samples = questions.samples(windows).await?;
    let weights = tasks.iter().map(|task| task.stands_for);
    let ungrouped = traits.ungrouped && stage.step.range_fields() == stage.step.key_fields();
    Ok(ranges::boundaries(
        samples.into_iter().zip(weights),
        parts,
        ungrouped,
    ))
}

fn compression_hint(files: &[FileRange], total_weight: u64) -> Option<String> {
    let large = files.iter().map(|range| &range.file).find(|file| {
        let is_most = splits::weight(file) > total_weight / 2;
        Codec::of(&file.url).is_some() && file.size > LARGE_COMPRESSED_FILE && is_most
    })?;
    Some(format!(
        "{} is compressed, so one task reads all of it; \
         several smaller files would be read side by side",
        large.url
    ))
}
