//! The state that a journal's entries add up to.

use mapreduce_job::ListingId;
use mapreduce_protocol::{FileRange, InputFile, Packages, Staged, Success, Totals};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::entry::{Decision, Entry, Plan};
use crate::scheduler::StoredPack;
use crate::stage_result::StageResult;

/// What this master and earlier ones have done.
#[derive(Debug, Default)]
pub(crate) struct History {
    pub listings: BTreeMap<ListingId, Rc<Vec<FileRange>>>,
    pub job_files: Option<Vec<InputFile>>,
    pub packages: Option<Packages>,
    /// As in [`Entry::CodeNamed`]. None until a master has looked.
    pub code_name: Option<Option<String>>,
    /// The stages that have been planned.
    pub stages: BTreeMap<u32, StageState>,
    pub decision: Option<Decision>,
    /// The names of the workers that are, or were last, in contact.
    pub workers: BTreeSet<String>,
}

#[derive(Debug)]
pub(crate) enum StageState {
    Running(RunningStage),
    Done(Rc<StageResult>),
}

#[derive(Debug)]
pub(crate) struct RunningStage {
    pub plan: Rc<Plan>,
    /// The results of the tasks that have written their parts.
    pub parts: BTreeMap<u32, Success>,
    /// What the maps add up to, for each digest that their outputs have had.
    pub map_totals: BTreeMap<u64, Totals>,
    /// The packs that were written, in order.
    pub stored: Vec<StoredPack>,
}

impl History {
    /// Adds the next entry.
    pub(super) fn apply(&mut self, entry: Entry) {
        match entry {
            Entry::Listing { id, files } => {
                self.listings.insert(id, Rc::new(files));
            }
            Entry::JobFiles(files) => self.job_files = Some(files),
            Entry::Packages(packages) => self.packages = Some(packages),
            Entry::CodeNamed(name) => self.code_name = Some(name),
            Entry::Plan(plan) => {
                let index = plan.batch.stage;
                let stage = RunningStage {
                    plan: Rc::new(plan),
                    parts: BTreeMap::new(),
                    map_totals: BTreeMap::new(),
                    stored: Vec::new(),
                };
                self.stages.insert(index, StageState::Running(stage));
            }
            Entry::MapsDone {
                stage,
                digest,
                totals,
            } => {
                if let Some(StageState::Running(stage)) = self.stages.get_mut(&stage) {
                    stage.map_totals.insert(digest, totals);
                }
            }
            Entry::MapsStored { stage, stored } => {
                if let Some(StageState::Running(stage)) = self.stages.get_mut(&stage) {
                    stage.stored.push(stored);
                }
            }
            Entry::PartDone {
                stage,
                part,
                success,
            } => {
                if let Some(StageState::Running(stage)) = self.stages.get_mut(&stage) {
                    stage.parts.insert(part, success);
                }
            }
            Entry::StageDone { stage, result } => {
                self.stages.insert(stage, StageState::Done(Rc::new(result)));
            }
            Entry::WorkerJoined(name) => {
                self.workers.insert(name);
            }
            Entry::WorkerLeft(name) => {
                self.workers.remove(&name);
            }
            Entry::Decision(decision) => self.decision = Some(decision),
        }
    }

    /// A stage that is planned and not done.
    pub fn running(&self, stage: u32) -> Option<&RunningStage> {
        match self.stages.get(&stage)? {
            StageState::Running(running) => Some(running),
            StageState::Done(_) => None,
        }
    }

    /// The result of a stage that is done.
    pub fn result(&self, stage: u32) -> Option<Rc<StageResult>> {
        match self.stages.get(&stage)? {
            StageState::Running(_) => None,
            StageState::Done(result) => Some(result.clone()),
        }
    }

    /// Every staged file that the journal names.
    pub fn staged(&self) -> Vec<Staged> {
        let mut staged = Vec::new();
        for stage in self.stages.values() {
            match stage {
                StageState::Running(stage) => {
                    staged.extend(stage.parts.values().flat_map(Success::staged));
                    staged.extend(
                        stage
                            .map_totals
                            .values()
                            .flat_map(|totals| &totals.side_files),
                    );
                }
                StageState::Done(result) => staged.extend(result.staged()),
            }
        }
        if let Some(Decision::Commit(commit)) = &self.decision {
            staged.extend(&commit.files);
        }
        staged.into_iter().cloned().collect()
    }
}
