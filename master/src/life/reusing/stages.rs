//! Skips the stages that are stored whole.
//!
//! A stage is named by the digests of its parents' parts, and those stand in the index. So a chain
//! of stored stages is found with no request, and only the parts at its end need to be restored.

use mapreduce_job::table::InputSchema;
use mapreduce_job::{Destination, IfExists, Source, Stage};
use mapreduce_protocol::{Success, Totals};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::state::{ReusedStage, Reusing};
use crate::halt::Halt;
use crate::journal;
use crate::life::agenda::Agenda;
use crate::output::{admit, table_of};
use crate::plan::{Planner, Pruning, select_files};
use crate::reuse::{Entry, InputFiles, Name, Namer, StoredStage};
use crate::stage_result::StageResult;

/// Stages in a row that are all stored.
#[derive(Default)]
struct Chain {
    stages: Vec<Link>,
    /// Those whose parts are the output, or are read by a stage that must run.
    needed: BTreeSet<u32>,
}

struct Link {
    stage: Stage,
    name: Name,
    stored: StoredStage,
}

impl Reusing<'_> {
    /// The stage's result, if it is stored. `agenda` has the stages after it.
    pub async fn find_stage(
        &mut self,
        planner: &Planner<'_>,
        stage: &Stage,
        agenda: &Agenda,
    ) -> Result<Option<ReusedStage>, Halt> {
        self.name_code(planner, stage).await?;
        // Also for a stage that an earlier master has done, so that its stored work is kept.
        while !self.ahead.contains_key(&stage.index) && self.look_up(stage).is_some() {
            if self.run.journal.history().stages.contains_key(&stage.index) {
                break;
            }
            let chain = self.chain_from(stage, agenda.clone());
            self.restore_chain(planner, chain).await?;
        }
        self.stored.take_recent();
        Ok(self.ahead.remove(&stage.index))
    }

    fn look_up(&self, stage: &Stage) -> Option<Link> {
        let name = self.name_of(&self.namer(stage).ok()?)?;
        let Entry::Stage(stored) = self.stored.find(&name)? else {
            return None;
        };
        if self.reads_unnamed_files(stage, &stored.schemas) {
            return None;
        }
        Some(Link {
            stage: stage.clone(),
            name,
            stored,
        })
    }

    /// Whether these schemas bring back files that `where` had dropped from the stage's name.
    pub(super) fn reads_unnamed_files(
        &self,
        stage: &Stage,
        schemas: &[Option<InputSchema>],
    ) -> bool {
        let history = self.run.journal.history();
        stage.inputs.iter().zip(schemas).any(|(input, schema)| {
            let (Source::Files { listing, url }, Some(selection), Some(schema)) =
                (&input.source, &input.selection, schema)
            else {
                return false;
            };
            let pruning = Pruning::new(url, selection, &history.listings[listing]);
            let has_grown = pruning.and_then(|mut pruning| pruning.reconsider(schema));
            has_grown.unwrap_or(true)
        })
    }

    /// None if an input is not listed yet, or if the planner will refuse it.
    pub(super) fn name_of(&self, namer: &Namer) -> Option<Name> {
        let history = self.run.journal.history();
        let mut inputs = Vec::new();
        for input in &namer.stage.inputs {
            inputs.push(match &input.source {
                Source::Files { listing, url } => {
                    let listed = history.listings.get(listing)?;
                    let selected = select_files(url, input, listed.clone()).ok()?;
                    InputFiles::Listed {
                        files: selected.files,
                        folder_columns: selected.folder_columns,
                    }
                }
                Source::Stage(parent) => {
                    let copies = self.results[parent].totals.copies.iter();
                    InputFiles::Parts(copies.map(|copy| copy.digest.clone()).collect())
                }
                Source::Range(_) => InputFiles::Numbers,
                Source::NodeFiles { .. } | Source::Custom => return None,
            });
        }
        Some(namer.whole_stage(&inputs))
    }

    /// Goes through the agenda as the run will, for as long as no stage has to run.
    fn chain_from(&mut self, first: &Stage, mut agenda: Agenda) -> Chain {
        let mut chain = Chain::default();
        let mut stage = first.clone();
        loop {
            let Some(result) = self.result_ahead(&stage, &mut chain) else {
                chain.needed.extend(stage.parents());
                break;
            };
            self.results.insert(stage.index, result.clone());
            let fails = agenda
                .note_counters(&stage, &result.totals.counters)
                .is_err();
            if fails || stage.destination == Destination::Output {
                chain.needed.insert(stage.index);
                break;
            }
            stage = agenda.next().expect("the last stage writes the output");
        }
        while let Some(later) = agenda.next() {
            chain.needed.extend(later.parents());
        }
        chain
    }

    /// A stage's result from the journal, or else from the index. It then joins the chain.
    fn result_ahead(&self, stage: &Stage, chain: &mut Chain) -> Option<Rc<StageResult>> {
        let history = self.run.journal.history();
        if history.stages.contains_key(&stage.index) {
            return history.result(stage.index);
        }
        let link = self.look_up(stage)?;
        let result = result_of(&link.stored);
        chain.stages.push(link);
        Some(Rc::new(result))
    }

    /// Lines the chain's stages up for their turn. If one is of no use, it is forgotten instead.
    async fn restore_chain(&mut self, planner: &Planner<'_>, chain: Chain) -> Result<(), Halt> {
        let mut restored = BTreeMap::new();
        for link in &chain.stages {
            if !chain.needed.contains(&link.stage.index) {
                continue;
            }
            if !self.fits_output(link).await? {
                self.stored.forget(&link.name);
                return Ok(());
            }
            let tasks = link.stored.copies.chunk_by(|a, b| a.part == b.part);
            let tasks = tasks.map(<[_]>::to_vec).collect();
            let results = self.restore(planner, &link.stage, tasks).await?;
            let Some(results) = results.into_iter().collect::<Option<Vec<_>>>() else {
                self.stored.forget(&link.name);
                return Ok(());
            };
            restored.insert(link.stage.index, results);
        }
        for Link { stage, stored, .. } in chain.stages {
            let mut result = result_of(&stored);
            let Some(tasks) = restored.remove(&stage.index) else {
                self.ahead.insert(stage.index, ReusedStage::Unread(result));
                continue;
            };
            for success in tasks {
                result.parts.extend_from_slice(success.parts());
                self.record_part(&stage, success.totals.copies[0].part, success);
            }
            self.ahead
                .insert(stage.index, ReusedStage::Restored(result));
        }
        Ok(())
    }

    /// Whether stored parts have the columns that they would get now. Those may follow the folders
    /// that the output keeps, which no name covers.
    async fn fits_output(&self, link: &Link) -> Result<bool, Halt> {
        let Link { stage, stored, .. } = link;
        if stage.output.if_exists != Some(IfExists::ReplacePartitions) {
            return Ok(stored.kept_schema.is_none());
        }
        let journal = &self.run.journal;
        let leftovers = journal.leftovers().await?;
        let existing = admit(journal.client(), self.run.replacing, leftovers).await?;
        let table_beside = |kept| table_of(stage, &stored.schemas, kept);
        let kept_schema = existing.kept_schema()?;
        let table = table_beside(kept_schema.as_deref());
        let is_same = table == table_beside(stored.kept_schema.as_deref());
        Ok(is_same && table.is_some_and(|table| existing.table_with(table).is_ok()))
    }

    /// The journal forces the files to the disk, and a running stage takes its task as done.
    pub(super) fn record_part(&self, stage: &Stage, part: u32, success: Success) {
        self.run.journal.record(journal::Entry::PartDone {
            stage: stage.index,
            part,
            success,
        });
    }
}

/// It has no parts yet.
fn result_of(stored: &StoredStage) -> StageResult {
    StageResult {
        maps: stored.maps,
        reduces: stored.reduces,
        reused_maps: stored.maps,
        reused_reduces: stored.reduces,
        totals: Totals {
            counters: stored.counters.clone(),
            copies: stored.copies.clone(),
            ..Totals::default()
        },
        schemas: stored.schemas.clone(),
        kept_schema: stored.kept_schema.clone(),
        hints: stored.hints.clone(),
        ..StageResult::default()
    }
}
