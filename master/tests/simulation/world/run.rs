//! Sets up a scenario, and runs it until nothing more can happen.

use mapreduce_storage::output::layout::{LOGS, WORK};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::state::{Event, INTRUDER, JobState, OUTPUT, Report, World};
use crate::audit::watch::Watch;
use crate::programs::lines;
use crate::scenario::plan::{JobPlan, Scenario};
use crate::store::state::{Store, StoreKind};

/// A scenario that takes longer is stuck.
const TIME_LIMIT: Duration = Duration::from_secs(10_000);

/// Panics if the masters break a promise.
pub fn run(scenario: &Scenario) -> Report {
    let mut world = World::new(scenario);
    world.trace(|| format!("{scenario:?}"));
    for plan in &scenario.jobs {
        world.add_job(plan.clone());
    }
    world.add_foreign_files();
    world.run_from(0);
    world.judge_final_output();
    if !world.has_whole_output() {
        world.run_one_more_job();
    }
    world.report.journal_bytes = world.watch.journal_bytes;
    world.report
}

impl<'a> World<'a> {
    fn new(scenario: &'a Scenario) -> Self {
        Self {
            scenario,
            now: Duration::ZERO,
            rng: fastrand::Rng::with_seed(!scenario.seed),
            events: BTreeMap::new(),
            store: Arc::new(Mutex::new(Store::new(scenario.store))),
            outage_until: Duration::ZERO,
            watch: Watch::new(&scenario.store.path(OUTPUT)),
            jobs: Vec::new(),
            masters: Vec::new(),
            workers: Vec::new(),
            sessions: Vec::new(),
            packs: BTreeMap::new(),
            report: Report::default(),
        }
    }

    fn add_job(&mut self, plan: JobPlan) {
        for file in plan.recipe.input_files() {
            let path = self.scenario.store.path(&file.name);
            self.put_foreign(path, lines(&file.records));
        }
        self.add_submission(plan);
    }

    /// Puts other people's files where a careless clean-up would find them.
    fn add_foreign_files(&mut self) {
        let kind = self.scenario.store;
        let neighbour = kind.path(&format!("{OUTPUT}2/part-00000"));
        let paths = [
            self.watch.path(".keep"),
            self.watch.path(&format!("{WORK}/notes.txt")),
            self.watch.path(&format!("{LOGS}/app/server.log")),
            neighbour.clone(),
        ];
        for path in paths {
            self.put_foreign(path, b"mine".into());
        }
        if kind == StoreKind::FileSystem {
            return;
        }
        let mut store = self.store.lock().unwrap();
        for path in [neighbour, self.watch.path("inner/part-00000")] {
            let staged = store.stage(&path, Vec::new(), "", 0);
            self.watch.foreign.insert(staged.upload);
        }
        store.effects.clear();
    }

    /// Whatever has gone wrong, the next job must be able to write the output.
    fn run_one_more_job(&mut self) {
        let intruder = self.watch.path(INTRUDER);
        self.store.lock().unwrap().files.remove(&intruder);
        let job = self.jobs.len();
        self.add_job(JobPlan::new(self.scenario.jobs[0].recipe.clone()));
        self.run_from(job);
        assert_eq!(self.jobs[job].state, JobState::Complete);
        self.judge_final_output();
    }

    /// Returns when all processes have ended, and all of their requests have arrived.
    fn run_from(&mut self, first_job: usize) {
        self.after(Duration::ZERO, Event::Submit(first_job));
        while let Some(((now, _), event)) = self.events.pop_first() {
            assert!(now < TIME_LIMIT, "a job is stuck");
            self.now = now;
            self.handle(event);
        }
        assert!(self.jobs.iter().all(|job| job.state.is_over()));
    }

    fn handle(&mut self, event: Event) {
        // A frozen master neither hears nor sends.
        if let Event::ToMaster(master, _) | Event::Request(master, _) = event
            && let Some(frozen) = &mut self.masters[master].frozen
        {
            frozen.backlog.push(event);
            return;
        }
        match event {
            Event::Submit(job) => self.submit(job),
            Event::StartMaster(job) => self.start_master(job),
            Event::Fault(job, fault) => self.inflict_timed(job, fault),
            Event::ToMaster(master, event) => self.drive(master, event),
            Event::Wake(master) => self.wake(master),
            Event::Thaw(master) => self.thaw(master),
            Event::Kill(master) => self.kill(master),
            Event::Replace(master) => self.replace(master),
            Event::Request(master, request) => self.serve(master, request),
            Event::HeldChange(master, change) => self.apply_held(master, change),
            Event::ToWorker(session, message) => self.receive(session, message),
            Event::Beat(worker) => self.beat(worker),
            Event::Fetch(worker, attempt) => self.fetch(worker, attempt),
            Event::Finish(worker, attempt) => self.finish(worker, attempt),
            Event::FinishPack(worker, url) => self.finish_pack(worker, &url),
            Event::EndOfNotice(worker) => self.end_notice(worker),
        }
    }
}
