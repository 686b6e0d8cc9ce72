//! What a run knows of its stored work, from its first stage to its last.

use mapreduce_job::Stage;
use std::collections::BTreeMap;
use std::rc::Rc;

use crate::halt::Halt;
use crate::journal::Entry;
use crate::life::run::Run;
use crate::plan::Planner;
use crate::reuse::{Account, Code, Namer, StoredWork, obstacle};
use crate::scheduler::StoredPack;
use crate::stage_result::StageResult;

/// None if the job has no `reuse`, or if its folder cannot be read. The job then runs without it.
pub(in crate::life) async fn open(run: &Run<'_>) -> Option<StoredWork> {
    let job = &run.config.job;
    let reuse = job.reuse.as_ref()?;
    let setup = run.config.reuse.as_ref()?;
    let client = run.journal.client();
    match StoredWork::open(&client.io, job, reuse, setup, &run.id).await {
        Ok(stored) => Some(stored),
        Err(error) => {
            let text = format!("nothing is reused or stored, as reuse.url cannot be read: {error}");
            client.report.notice(text);
            None
        }
    }
}

/// Only a run that has succeeded knows all the work that its job uses.
pub(in crate::life) async fn clean_up(run: &Run<'_>, stored: &StoredWork, end: &Result<(), Halt>) {
    let cleaned = match end {
        Ok(()) => stored.clean_up().await,
        Err(Halt::Failed(_)) => stored.remove_marker().await,
        // A successor goes on under the same marker.
        Err(Halt::Interrupted(_)) => return,
    };
    if let Err(error) = cleaned {
        let report = &run.journal.client().report;
        report.notice(format!("unused work stays at reuse.url: {error}"));
    }
}

/// A stage that need not run.
pub(in crate::life) enum ReusedStage {
    /// Its parts are in place.
    Restored(StageResult),
    /// It has no parts, since every stage that reads them is reused too.
    Unread(StageResult),
}

pub(in crate::life) struct Reusing<'a> {
    pub(super) run: &'a Run<'a>,
    pub(super) stored: &'a StoredWork,
    pub(super) account: Account,
    /// Users' code, or why it cannot be named. None until the first stage begins.
    pub(super) code: Option<Result<Code, String>>,
    /// The stages that are done, or have been found in the index.
    pub(super) results: BTreeMap<u32, Rc<StageResult>>,
    /// The stages that have been found, and whose turn is still to come.
    pub(super) ahead: BTreeMap<u32, ReusedStage>,
    /// How many maps of the running stage have had their parts restored.
    pub(super) restored_maps: u32,
    /// Its stored map outputs. None unless it has a shuffle, and its maps have names.
    pub(super) packs: Option<Vec<StoredPack>>,
    /// Whether files were restored in vain, and so may have left uploads open.
    pub wasted_uploads: bool,
}

impl<'a> Reusing<'a> {
    pub fn new(run: &'a Run<'a>, stored: &'a StoredWork) -> Self {
        Self {
            run,
            stored,
            account: Account::open(&run.journal.client().report, stored),
            code: None,
            results: BTreeMap::new(),
            ahead: BTreeMap::new(),
            restored_maps: 0,
            packs: None,
            wasted_uploads: false,
        }
    }

    /// Names users' code, as the planner has pinned it for all tasks.
    pub(super) async fn name_code(
        &mut self,
        planner: &Planner<'_>,
        first: &Stage,
    ) -> Result<(), Halt> {
        if self.code.is_some() {
            return Ok(());
        }
        let config = self.run.config;
        let setup = config.reuse.as_ref().expect("the work is open");
        let pinned = planner.bare_batch(first).await?;
        let code = match &setup.environment {
            Ok(environment) => {
                let client = self.run.journal.client();
                let code = Code::of(client, &config.job, environment, pinned).await;
                code.map_err(|error| error.to_string())
            }
            Err(why) => Err(why.clone()),
        };
        self.code = Some(self.unless_changed(code));
        Ok(())
    }

    /// An earlier master's tasks may have run other code, and their results are in the journal.
    fn unless_changed(&self, code: Result<Code, String>) -> Result<Code, String> {
        let name = code.as_ref().ok().map(|code| code.name.as_str().to_owned());
        let journaled = self.run.journal.history().code_name.clone();
        match journaled {
            None => self.run.journal.record(Entry::CodeNamed(name)),
            Some(first) if first != name => {
                return code.and(Err("the job's files have changed while it ran".into()));
            }
            Some(_) => {}
        }
        code
    }

    /// Names the work of a stage whose parents are done, or says why it cannot be named.
    pub(super) fn namer(&self, stage: &Stage) -> Result<Namer<'a>, String> {
        if let Some(why) = obstacle(stage) {
            return Err(why.into());
        }
        let parents = stage.parents().map(|parent| self.results[&parent].clone());
        let parents: Vec<_> = parents.collect();
        let mut namer = Namer::new(&self.run.config.job, stage, &self.stored.edition, &parents);
        if namer.needs_code() {
            let code = self.code.as_ref().expect("it is named first");
            namer.code = Some(code.as_ref()?.name.clone());
        }
        Ok(namer)
    }

    /// Takes the result of each stage, however it came about.
    pub fn note_result(&mut self, stage: &Stage, result: &Rc<StageResult>) {
        self.account.count(&stage.name, result);
        self.results.insert(stage.index, result.clone());
    }

    pub fn close(&mut self) {
        self.account.close();
    }
}
