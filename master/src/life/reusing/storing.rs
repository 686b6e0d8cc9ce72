//! Adds what a stage has made to the index, and saves that for the next run.

use mapreduce_job::Stage;
use mapreduce_protocol::Totals;

use super::state::Reusing;
use crate::journal::Plan;
use crate::reuse::{Entry, Name, Namer, StoredStage, check_storable};
use crate::scheduler::Finished;
use crate::stage_result::StageResult;

impl Reusing<'_> {
    /// Stores a stage, whole and map by map. Returns how many of its maps were reused.
    pub async fn store_finished(
        &mut self,
        stage: &Stage,
        plan: &Plan,
        finished: &Finished,
        result: &StageResult,
    ) -> u32 {
        let add = |this: &Self, namer: &Namer| {
            let maps = this.add_maps(namer, plan, Some(finished));
            maps.and(this.add_stage(namer, result))
        };
        self.store(stage, add).await;
        self.restored_maps + self.count_spared(finished)
    }

    /// Stores the maps that a plan finished before it failed, or was given up for another.
    pub async fn store_unfinished(&mut self, stage: &Stage, plan: &Plan) {
        let add = |this: &Self, namer: &Namer| this.add_maps(namer, plan, None);
        self.store(stage, add).await;
    }

    /// Tells the user if not all could be stored.
    async fn store(&mut self, stage: &Stage, add: impl Fn(&Self, &Namer) -> Result<(), String>) {
        let stored = async {
            let namer = self.namer(stage)?;
            self.check_code(&namer).await?;
            let added = add(self, &namer);
            let saved = self.stored.save().await;
            saved.map_err(|error| error.to_string()).and(added)
        };
        if let Err(why) = stored.await {
            self.account.note_unstored(&stage.name, &why);
        }
    }

    async fn check_code(&self, namer: &Namer<'_>) -> Result<(), String> {
        let client = self.run.journal.client();
        if let Some(Ok(code)) = &self.code
            && namer.needs_code()
            && !code.is_unchanged(client, namer.job).await
        {
            return Err("the job's files have changed while it ran".into());
        }
        Ok(())
    }

    fn add_stage(&self, namer: &Namer, result: &StageResult) -> Result<(), String> {
        check_storable(&result.totals)?;
        if self.reads_unnamed_files(&namer.stage, &result.schemas) {
            return Err("only its files' types tell which folders its where keeps".into());
        }
        let name = self.name_of(namer).expect("the stage has been planned");
        let stage = StoredStage {
            maps: result.maps,
            reduces: result.reduces,
            schemas: result.schemas.clone(),
            kept_schema: result.kept_schema.clone(),
            copies: result.totals.copies.clone(),
            counters: result.totals.counters.clone(),
            hints: result.hints.clone(),
            made_of: self.stored.take_recent(),
        };
        self.stored.add(&name, Entry::Stage(stage))
    }

    /// Adds each finished map to the index. An error says why some are left out.
    fn add_maps(
        &self,
        namer: &Namer,
        plan: &Plan,
        finished: Option<&Finished>,
    ) -> Result<(), String> {
        let Some(names) = namer.maps(&plan.batch, &plan.splits) else {
            return Ok(());
        };
        let history = self.run.journal.history();
        let running = history.running(plan.batch.stage).expect("it is planned");
        if plan.batch.reduces == 0 {
            let mut outcome = Ok(());
            for (map, success) in &running.parts {
                outcome = outcome.and(self.add_part(&names[*map as usize], &success.totals));
            }
            return outcome;
        }
        let Some(finished) = finished else {
            return self.add_packs(&names, &running.stored);
        };
        // A finished batch names all sound outputs, so any other is damaged.
        for name in &names {
            self.stored.forget(name);
        }
        self.add_packs(&names, &finished.stored)?;
        finished.store_error.clone().map_or(Ok(()), Err)
    }

    fn add_part(&self, name: &Name, totals: &Totals) -> Result<(), String> {
        check_storable(totals)?;
        let entry = Entry::MapPart {
            copies: totals.copies.clone(),
            counters: totals.counters.clone(),
        };
        self.stored.add(name, entry)
    }
}
