//! Skips the stored maps of a stage that runs.

use mapreduce_job::Stage;

use super::packs::packs_of;
use super::state::Reusing;
use crate::halt::Halt;
use crate::journal::Plan;
use crate::plan::Planner;
use crate::reuse::{Entry, Namer};

impl Reusing<'_> {
    /// Where the stage's tasks store their work, if it can be named.
    pub fn folder_for(&self, stage: &Stage) -> Option<String> {
        self.namer(stage).ok().map(|_| self.stored.own_folder())
    }

    /// Finds the stored maps of a plan that is about to run.
    pub async fn find_maps(
        &mut self,
        planner: &Planner<'_>,
        stage: &Stage,
        plan: &Plan,
    ) -> Result<(), Halt> {
        self.restored_maps = 0;
        self.packs = None;
        let Ok(namer) = self.namer(stage) else {
            return Ok(());
        };
        let names = namer.maps(&plan.batch, &plan.splits);
        let mut found = Vec::new();
        for (name, map) in names.iter().flatten().zip(0..) {
            if let Some(entry) = self.stored.find(name) {
                found.push((map, entry));
            }
        }
        let change = self.note_change(&namer);
        if found.is_empty() {
            let why = match (change, &names) {
                (Some(change), _) => change,
                (None, Some(_)) => "its input is new, or its work was not stored",
                (None, None) => "a sort is reused only whole, and its input has changed",
            };
            self.account.note_miss(&stage.name, why);
        }
        let mut reused = found.len() as u32;
        if plan.batch.reduces == 0 {
            self.restore_parts(planner, stage, found).await?;
            reused = self.restored_maps;
        } else if names.is_some() {
            self.packs = Some(packs_of(&found));
        }
        self.run.journal.client().report.set_reused(reused, 0);
        Ok(())
    }

    /// What differs from the last run, but for the input.
    fn note_change(&self, namer: &Namer) -> Option<&'static str> {
        let has_new_settings = self.stored.note_seen(&namer.settings());
        let has_new_code = self.stored.note_seen(&namer.surroundings());
        if has_new_settings {
            Some("the step is new or has changed")
        } else if has_new_code {
            Some("the job's files, packages, image, env or params have changed")
        } else {
            None
        }
    }

    /// Journals the stored parts of maps with no shuffle, so that the scheduler takes them as done.
    async fn restore_parts(
        &mut self,
        planner: &Planner<'_>,
        stage: &Stage,
        found: Vec<(u32, Entry)>,
    ) -> Result<(), Halt> {
        let mut tasks = Vec::new();
        let mut counted = Vec::new();
        for (map, entry) in found {
            let Entry::MapPart {
                mut copies,
                counters,
            } = entry
            else {
                continue;
            };
            if self.has_part(stage, map) {
                continue;
            }
            for copy in &mut copies {
                copy.part = map;
            }
            tasks.push(copies);
            counted.push((map, counters));
        }
        let restored = self.restore(planner, stage, tasks).await?;
        for ((map, counters), success) in counted.into_iter().zip(restored) {
            if let Some(mut success) = success {
                success.totals.counters = counters;
                self.record_part(stage, map, success);
                self.restored_maps += 1;
            }
        }
        Ok(())
    }

    fn has_part(&self, stage: &Stage, map: u32) -> bool {
        let history = self.run.journal.history();
        let running = history.running(stage.index).expect("the stage is planned");
        running.parts.contains_key(&map)
    }
}
