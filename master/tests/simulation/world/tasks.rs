//! How a worker runs attempts: it fetches, gives out slots, and reports each end.

use mapreduce_protocol::{
    AttemptId, Fault, FetchFailed, FromWorker, MapOutput, Outcome, Product, StepTraits, Success,
    Task, TaskError, Work, digest_share,
};
use std::{collections::BTreeMap, rc::Rc, time::Duration};

use super::state::{Attempt, Event, Finished, WorkerIndex, World};
use crate::audit::{landings::Landing, watch::Actor};
use crate::programs::{Program, Runs};
use crate::store::state::hash;

const FETCH_RETRY: Duration = Duration::from_millis(300);
const PLANNING_TIME: Duration = Duration::from_millis(5);
const SLOWNESS: f64 = 10.0;
/// The salt of a map that is not random.
const USUAL_SALT: u16 = 7;

type TaskResult = Result<(Success, Option<Runs>), TaskError>;

impl World<'_> {
    pub fn start(&mut self, index: WorkerIndex, task: Task) {
        if matches!(task.work, Work::Map(_) | Work::Reduce) {
            self.report.attempts += 1;
        }
        let id = task.attempt;
        let is_reduce = task.id.is_reduce();
        let attempt = Attempt {
            task,
            fetched: BTreeMap::new(),
            is_shuffled: false,
            span: None,
        };
        self.workers[index].running.insert(id, attempt);
        if is_reduce {
            self.fetch(index, id);
        } else {
            self.fill_slots(index);
        }
    }

    /// Has a reduce fetch what it can, and try again later if that is not all.
    pub fn fetch(&mut self, index: WorkerIndex, id: AttemptId) {
        let attempt = self.workers[index].running.get(&id);
        if attempt.is_some_and(Attempt::is_fetching) && !self.try_to_fetch(index, id) {
            self.after(FETCH_RETRY, Event::Fetch(index, id));
        }
    }

    /// Has all reduces of a worker fetch what they can.
    pub fn fetch_news(&mut self, index: WorkerIndex) {
        let attempts = self.workers[index].running.values();
        let fetching = attempts.filter(|attempt| attempt.is_fetching());
        let ids: Vec<_> = fetching.map(|attempt| attempt.task.attempt).collect();
        for id in ids {
            self.try_to_fetch(index, id);
        }
    }

    /// Returns whether the reduce has all of its input.
    fn try_to_fetch(&mut self, index: WorkerIndex, id: AttemptId) -> bool {
        let count = if self.scenario.carries_records {
            self.copy_outputs(index, id)
        } else {
            self.jobs[self.workers[index].job].map_holders.len()
        };
        let worker = &mut self.workers[index];
        if count < worker.batch.as_ref().unwrap().batch.maps as usize {
            return false;
        }
        worker.running.get_mut(&id).unwrap().is_shuffled = true;
        self.fill_slots(index);
        true
    }

    /// Returns how many map outputs the reduce now has.
    fn copy_outputs(&mut self, index: WorkerIndex, id: AttemptId) -> usize {
        let attempt = self.workers[index].running.get_mut(&id).unwrap();
        let mut fetched = std::mem::take(&mut attempt.fetched);
        let mut failure = None;
        let mut has_read_pack = false;
        for output in self.workers[index].batch.as_ref().unwrap().map_log.values() {
            let present = fetched.get(&output.map);
            if present.is_some_and(|runs| u64::from(runs.salt) == output.checksum) {
                continue;
            }
            fetched.remove(&output.map);
            match self.ask_holder(index, output) {
                Ok(runs) => {
                    has_read_pack |= output.stored.is_some();
                    fetched.insert(output.map, runs);
                }
                Err(failed) => failure = Some(failed),
            }
        }
        if has_read_pack {
            self.note(Landing::PackRead);
        }
        if let Some(failed) = failure {
            if failed.output.stored.is_some() {
                self.note(Landing::PackFoundMissing);
            }
            if !failed.missing {
                self.note(Landing::FetchBlocked);
            }
            self.tell_master(index, FromWorker::FetchFailed(failed));
        }
        let count = fetched.len();
        self.workers[index].running.get_mut(&id).unwrap().fetched = fetched;
        count
    }

    fn ask_holder(&self, index: WorkerIndex, output: &MapOutput) -> Result<Rc<Runs>, FetchFailed> {
        if output.stored.is_some() {
            return self.read_pack(output).ok_or_else(|| FetchFailed {
                output: output.clone(),
                missing: true,
            });
        }
        let holder: WorkerIndex = output.address.parse().unwrap();
        let is_open = |index: WorkerIndex| {
            let worker = &self.workers[index];
            let closed_until = [worker.down_until, worker.cut_until, worker.isolated_until];
            closed_until.iter().all(|time| *time <= self.now)
        };
        let is_reachable = holder == index || (is_open(holder) && is_open(index));
        match self.workers[holder].finished.get(&output.attempt) {
            Some(finished) if is_reachable => Ok(finished.runs.clone().unwrap()),
            _ => Err(FetchFailed {
                output: output.clone(),
                missing: is_reachable,
            }),
        }
    }

    fn fill_slots(&mut self, index: WorkerIndex) {
        let attempts = self.workers[index].running.values();
        let busy = attempts.clone().filter(|attempt| attempt.span.is_some());
        let free = self.plan_of(index).slots as usize - busy.count();
        let ready = attempts.filter(|attempt| attempt.span.is_none() && !attempt.is_fetching());
        let ids: Vec<_> = ready.take(free).map(|it| it.task.attempt).collect();
        for id in ids {
            let end = self.now + self.time_of(index, &self.workers[index].running[&id].task);
            self.workers[index].running.get_mut(&id).unwrap().span = Some(self.now..end);
            self.at(end, Event::Finish(index, id));
        }
    }

    /// A task takes the same time on each attempt, so that two runs of one seed can be compared.
    fn time_of(&self, index: WorkerIndex, task: &Task) -> Duration {
        let mean = match task.work {
            Work::Map(_) => self.plan_of(index).map_time,
            Work::Reduce => self.plan_of(index).reduce_time,
            _ => return PLANNING_TIME,
        };
        let spread = fastrand::Rng::with_seed(hash((task.id, self.scenario.seed))).f64();
        mean.mul_f64((0.8 + 0.4 * spread) * self.slowness(index))
    }

    fn slowness(&self, index: WorkerIndex) -> f64 {
        match self.plan_of(index).slow_every {
            Some(every) if index % every == every / 2 => SLOWNESS,
            _ => 1.0,
        }
    }

    pub fn finish(&mut self, index: WorkerIndex, id: AttemptId) {
        let Some(attempt) = self.workers[index].running.get(&id) else {
            return;
        };
        // It may have hung since this event was planned.
        let end = attempt.span.as_ref().unwrap().end;
        if end > self.now {
            self.at(end, Event::Finish(index, id));
            return;
        }
        let attempt = self.take_attempt(index, id);
        if matches!(attempt.task.work, Work::Map(_)) {
            self.report.finished_maps += 1;
        }
        let result = self.compute(index, &attempt);
        self.report_end(index, &attempt.task, result);
    }

    pub fn fail(&mut self, index: WorkerIndex, id: AttemptId, error: TaskError) {
        let task = self.workers[index].running[&id].task.clone();
        self.abandon(index, id);
        self.report_end(index, &task, Err(error));
    }

    /// Ends an attempt with no result. The part that it had begun to write is left behind.
    pub fn abandon(&mut self, index: WorkerIndex, id: AttemptId) {
        let worker = &self.workers[index];
        let Some(attempt) = worker.running.get(&id) else {
            return;
        };
        let writes_part = match attempt.task.work {
            Work::Map(_) => worker.batch.as_ref().unwrap().batch.reduces == 0,
            Work::Reduce => true,
            _ => false,
        };
        let attempt = self.take_attempt(index, id);
        let has_begun = attempt.span.is_some_and(|span| span.start < self.now);
        if writes_part && has_begun {
            self.run_program(index, &attempt.task, |program| program.write_part(&[], 0));
        }
    }

    pub fn abandon_all(&mut self, index: WorkerIndex) {
        while let Some(&id) = self.workers[index].running.keys().next() {
            self.abandon(index, id);
        }
    }

    fn take_attempt(&mut self, index: WorkerIndex, id: AttemptId) -> Attempt {
        let attempt = self.workers[index].running.remove(&id).unwrap();
        if let Some(span) = &attempt.span {
            self.report.work += (self.now - span.start).as_secs_f64() / self.slowness(index);
        }
        self.fill_slots(index);
        attempt
    }

    fn compute(&mut self, index: WorkerIndex, attempt: &Attempt) -> TaskResult {
        let task = &attempt.task;
        let success = match &task.work {
            Work::Describe => {
                let steps = self.plan_of(index).recipe.steps.len();
                Success::new(Product::Traits(vec![StepTraits::default(); steps]))
            }
            _ if self.now < self.outage_until => {
                return Err(TaskError::new(Fault::StoreUnavailable, "503 SlowDown"));
            }
            _ if !self.scenario.carries_records => self.pretend(index, task),
            Work::Map(split) => {
                let mut salt = USUAL_SALT;
                if self.plan_of(index).random_maps {
                    salt = self.rng.u16(..);
                }
                return self.run_program(index, task, |program| program.map(split, salt));
            }
            Work::Reduce => {
                self.run_program(index, task, |program| program.reduce(&attempt.fetched))
            }
            Work::Sample { windows, .. } => {
                self.run_program(index, task, |program| program.sample(windows))?
            }
            other => unreachable!("no recipe needs {other:?}"),
        };
        Ok((success, None))
    }

    /// The result of a map or a reduce where no records flow.
    fn pretend(&mut self, index: WorkerIndex, task: &Task) -> Success {
        let checksum = USUAL_SALT.into();
        let worker = &self.workers[index];
        if !task.id.is_reduce() {
            let holders = &mut self.jobs[worker.job].map_holders;
            holders.insert(task.id.index, Some(index));
            return Success::new(Product::MapOutput { checksum });
        }
        let maps = 0..worker.batch.as_ref().unwrap().batch.maps;
        let digest = maps.fold(0, |digest, map| digest ^ digest_share(map, checksum));
        self.run_program(index, task, |program| program.write_part(&[], digest))
    }

    fn run_program<T>(
        &mut self,
        index: WorkerIndex,
        task: &Task,
        run: impl FnOnce(&mut Program) -> T,
    ) -> T {
        let worker = &self.workers[index];
        let job = &worker.briefing.as_ref().unwrap().id;
        let current = worker.batch.as_ref().unwrap();
        let mut store = self.store.lock().unwrap();
        let result = run(&mut Program {
            store: &mut store,
            job_id: job,
            stage: &current.stage,
            batch: &current.batch,
            task: task.id,
            attempt: task.attempt,
            has_long_journal: self.scenario.has_long_journal,
        });
        let name = || task.id.name(&current.stage.label);
        self.trace(|| format!("worker {index} ran {}: {:?}", name(), store.effects));
        let landings = &mut self.report.landings;
        self.watch
            .review(&mut store, Actor::Worker { job }, landings);
        result
    }

    fn report_end(&mut self, index: WorkerIndex, task: &Task, result: TaskResult) {
        let worker = &mut self.workers[index];
        let batch = worker.batch.as_ref().unwrap().batch.id;
        let outcome_of = |result, stderr: &str| Outcome {
            batch,
            attempt: task.attempt,
            task: task.id,
            result,
            stderr: stderr.into(),
            working_seconds: None,
        };
        let outcome = match result {
            Err(error) => outcome_of(Err(error), "something for the master to keep in a log"),
            // Where no records flow, no master dies, so nothing is ever asked for again.
            Ok((success, _)) if !self.scenario.carries_records => outcome_of(Ok(success), ""),
            Ok((success, runs)) => {
                let outcome = outcome_of(Ok(success), "");
                let finished = Finished {
                    outcome: outcome.clone(),
                    runs: runs.map(Rc::new),
                };
                worker.finished.insert(task.attempt, finished);
                outcome
            }
        };
        self.tell_master(index, FromWorker::Outcome(Box::new(outcome)));
    }
}

impl Attempt {
    fn is_fetching(&self) -> bool {
        self.task.id.is_reduce() && !self.is_shuffled
    }
}
