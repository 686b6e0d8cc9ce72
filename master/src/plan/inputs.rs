//! Plans one input of a stage: finds its files, cuts them into map tasks, and learns their schema.

use mapreduce_job::table::InputSchema;
use mapreduce_job::{Codec, ListingId, LocalityMode, Source, StageInput};
use mapreduce_protocol::{FileRange, Part, Piece, Placement};
use mapreduce_rows::input_schema;
use mapreduce_storage::cache;
use std::{collections::BTreeSet, rc::Rc, time::Duration};

use super::listing::{list_nodes, list_store};
use super::pinned::PinnedCuts;
use super::pruning::Pruning;
use super::questions::Questions;
use super::sample;
use super::schemas::Table;
use super::splits::Cutter;
use super::steady::SteadyCuts;
use super::workload::{MapKind, Workload};
use super::{packing, work_list};
use crate::assumptions::{Assumptions, Setback};
use crate::config::Config;
use crate::halt::Halt;
use crate::journal::{Entry, Journal};

/// How long a cached input waits for workers before it does without their caches.
const CACHE_WAIT: Duration = Duration::from_secs(15);
/// A compressed file of this size is worth a hint, if it is most of its input.
const LARGE_COMPRESSED_FILE: u64 = 64 << 20;

/// The part of a plan that comes from one input.
#[derive(Default)]
pub(super) struct InputPlan {
    /// Each map's pieces.
    pub maps: Vec<Vec<Piece>>,
    /// About how many bytes of records the input has.
    pub weight: u64,
    /// Only an input that is read as rows has one.
    pub schema: Option<InputSchema>,
    pub hint: Option<String>,
}

pub(super) struct InputPlanner<'a> {
    pub config: &'a Config,
    pub journal: &'a Journal,
    pub questions: &'a Questions<'a>,
    pub workload: Workload,
    /// Whether the step sets `partition.count`.
    pub has_named_parts: bool,
    pub assumptions: Assumptions,
    /// Set if the job has `reuse`.
    pub steady_cuts: Option<SteadyCuts>,
}

impl InputPlanner<'_> {
    /// `index` is the input's position among its stage's.
    pub async fn plan(&self, index: usize, input: &StageInput) -> Result<InputPlan, Setback> {
        let mut plan = match &input.source {
            Source::Range(count) => {
                let count = self
                    .config
                    .sample
                    .map_or(*count, |records| records.min(*count));
                let maps = self
                    .cutter(input)
                    .cut_numbers(count)
                    .map_err(Halt::failed)?;
                InputPlan {
                    maps,
                    weight: count,
                    ..InputPlan::default()
                }
            }
            Source::Custom => {
                let names = self.questions.custom_splits(index).await?;
                let maps = names
                    .into_iter()
                    .map(|name| vec![Piece::Custom(name)])
                    .collect();
                InputPlan {
                    maps,
                    ..InputPlan::default()
                }
            }
            Source::Stage(parent) => {
                self.plan_files(index, input, &self.parts_of(*parent))
                    .await?
            }
            Source::Files { listing, url } | Source::NodeFiles { listing, url } => {
                let files = self.listing(*listing, url, index, input).await?;
                if input.selection.is_some() {
                    return self.plan_table(index, input, url, &files).await;
                }
                self.plan_files(index, input, &files).await?
            }
        };
        plan = self.narrow_to_sample(input, plan);
        if input.selection.is_some() {
            plan.schema = Some(self.schema_of(index, input, &plan, &[]).await?);
        }
        Ok(plan)
    }

    /// A run on a sample reads only the start of each of the job's own inputs.
    fn narrow_to_sample(&self, input: &StageInput, plan: InputPlan) -> InputPlan {
        match self.config.sample {
            Some(records) if !matches!(input.source, Source::Stage(_)) => InputPlan {
                maps: vec![sample::first_map(plan.maps, records)],
                weight: sample::weight(plan.weight, records),
                ..InputPlan::default()
            },
            _ => plan,
        }
    }

    /// Plans files that are read as rows, less those that `where` rules out by their folders.
    async fn plan_table(
        &self,
        index: usize,
        input: &StageInput,
        url: &str,
        files: &[FileRange],
    ) -> Result<InputPlan, Setback> {
        let selection = input.selection.as_ref().expect("it is read as rows");
        let folder_columns = input_schema::folder_columns(url, input, files);
        let mut pruning = Pruning::new(url, selection, files)?;
        loop {
            let plan = self.plan_files(index, input, &pruning.kept_files()).await?;
            let mut plan = self.narrow_to_sample(input, plan);
            let schema = self.schema_of(index, input, &plan, &folder_columns).await?;
            if !pruning.reconsider(&schema)? {
                plan.schema = Some(schema);
                return Ok(plan);
            }
        }
    }

    async fn schema_of(
        &self,
        index: usize,
        input: &StageInput,
        plan: &InputPlan,
        folder_columns: &[String],
    ) -> Result<InputSchema, Setback> {
        let table = Table {
            questions: self.questions,
            index,
            input,
            selection: input.selection.as_ref().expect("it is read as rows"),
            maps: &plan.maps,
            folder_columns: folder_columns.to_vec(),
        };
        table.schema(self.assumptions).await
    }

    fn cutter<'b>(&self, input: &'b StageInput) -> Cutter<'b> {
        Cutter {
            input: &input.settings,
            workload: self.workload,
            has_named_parts: self.has_named_parts,
            pinned: PinnedCuts::of(&self.config.job, self.workload.folds),
            trusts_line_ends: self.assumptions.cuts_are_sound,
        }
    }

    async fn plan_files(
        &self,
        index: usize,
        input: &StageInput,
        files: &[FileRange],
    ) -> Result<InputPlan, Setback> {
        let cut = match &self.steady_cuts {
            Some(steady) => steady.cut_files(self.cutter(input), input, files),
            None => self.cutter(input).cut_files(files),
        };
        let mut maps = cut.map_err(Halt::failed)?;
        if self.workload.map == MapKind::Users && self.steady_cuts.is_none() {
            work_list::even_out(self.journal.client(), &input.settings, &mut maps).await?;
        }
        if input.settings.mode() == Some(LocalityMode::Cached) {
            self.find_cached(index, &mut maps).await?;
        }
        let weight = files.iter().map(|range| packing::weight(&range.file)).sum();
        let into_pieces = |ranges: Vec<FileRange>| ranges.into_iter().map(Piece::File).collect();
        Ok(InputPlan {
            maps: maps.into_iter().map(into_pieces).collect(),
            weight,
            schema: None,
            hint: compression_hint(files, weight),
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

    /// The journal's listing of an input. If it has none yet, one is made and journaled.
    async fn listing(
        &self,
        id: ListingId,
        url: &str,
        index: usize,
        input: &StageInput,
    ) -> Result<Rc<Vec<FileRange>>, Setback> {
        if !self.journal.history().listings.contains_key(&id) {
            let files = match (&input.source, &input.settings.locality) {
                (Source::NodeFiles { .. }, Some(locality)) => {
                    list_nodes(self.config, self.questions, index, url, locality).await?
                }
                _ => list_store(self.journal.client(), url, &input.settings).await?,
            };
            self.journal.record(Entry::Listing { id, files });
        }
        Ok(self.journal.history().listings[&id].clone())
    }

    /// Marks each range with the nodes whose cache has it.
    async fn find_cached(&self, input: usize, maps: &mut [Vec<FileRange>]) -> Result<(), Setback> {
        let nodes = self
            .questions
            .workers
            .nodes(self.config.workers, CACHE_WAIT)
            .await?;
        let answers = self
            .questions
            .cached_names(input, &nodes, CACHE_WAIT)
            .await?;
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

/// Those of an input's files that a stage reads, unless their schema brings back others.
pub(crate) struct SelectedFiles {
    pub files: Rc<Vec<FileRange>>,
    /// The columns that the folders of all listed files give.
    pub folder_columns: Vec<String>,
}

/// Leaves out the files whose folders the input's `where` rules out.
pub(crate) fn select_files(
    url: &str,
    input: &StageInput,
    listed: Rc<Vec<FileRange>>,
) -> Result<SelectedFiles, Halt> {
    Ok(match &input.selection {
        Some(selection) => SelectedFiles {
            files: Rc::new(Pruning::new(url, selection, &listed)?.kept_files()),
            folder_columns: input_schema::folder_columns(url, input, &listed),
        },
        None => SelectedFiles {
            files: listed,
            folder_columns: Vec::new(),
        },
    })
}

fn compression_hint(files: &[FileRange], total_weight: u64) -> Option<String> {
    let large = files.iter().map(|range| &range.file).find(|file| {
        let is_most = packing::weight(file) > total_weight / 2;
        Codec::of(&file.url).is_some() && file.size > LARGE_COMPRESSED_FILE && is_most
    })?;
    Some(format!(
        "{} is compressed, so one task reads all of it; \
         several smaller files would be read side by side",
        large.url
    ))
}
