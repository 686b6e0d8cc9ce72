//! Adds up the job's progress from what the machine's parts know.

mod figures;

use mapreduce_job::{Counters, Demand, Failure, Progress, Stage, StepProgress};
use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use crate::io::Io;
use crate::scheduler::{BatchStatus, Time};
use crate::stage_result::StageResult;
use crate::view::ViewEvent;
use figures::StageFigures;
pub(crate) use figures::skip_counters;

const MOST_HINTS: usize = 3;

#[derive(Clone)]
pub(crate) struct Report {
    io: Io,
    state: Rc<RefCell<State>>,
}

#[derive(Default)]
struct State {
    /// All but the figures of the stage that is under way.
    done: Progress,
    /// Those figures. They stay if the stage fails.
    stage: Option<StageFigures>,
    /// The position of that stage's step.
    position: usize,
    stage_began: Time,
    /// Why no task runs.
    tasks_wait_for: Option<String>,
    /// What the tasks of the stage that is under way ask of the operator.
    demand: Option<Demand>,
    /// What the master itself waits for, by the number of each [`Waiting`].
    master_waits_for: BTreeMap<u64, String>,
    last_wait: u64,
}

/// Shows that the master waits for something, until it is dropped.
pub(crate) struct Waiting {
    report: Report,
    number: u64,
}

impl Drop for Waiting {
    fn drop(&mut self) {
        self.report
            .state
            .borrow_mut()
            .master_waits_for
            .remove(&self.number);
    }
}

impl Report {
    pub fn new(io: Io) -> Self {
        Self {
            io,
            state: Rc::default(),
        }
    }

    pub fn progress(&self) -> Progress {
        let state = self.state.borrow();
        let mut progress = state.done.clone();
        if let Some(stage) = &state.stage {
            stage.add_to(&mut progress, state.position);
        }
        if progress.failure.is_none() {
            let own = state.master_waits_for.values().next();
            progress.waiting = own.or(state.tasks_wait_for.as_ref()).cloned();
            progress.demand.clone_from(&state.demand);
        }
        progress
    }

    pub fn publish(&self) {
        self.io.show(ViewEvent::Progress(Box::new(self.progress())));
    }

    pub fn wait_for(&self, what: String) -> Waiting {
        tracing::warn!(what, "waiting");
        let mut state = self.state.borrow_mut();
        state.last_wait += 1;
        let number = state.last_wait;
        state.master_waits_for.insert(number, what);
        Waiting {
            report: self.clone(),
            number,
        }
    }

    /// Tells the user what was done about an earlier run, or its output.
    pub fn notice(&self, text: String) {
        tracing::info!("{text}");
        self.state.borrow_mut().done.notices.push(text);
        self.publish();
    }

    pub fn step(&self) -> String {
        self.state.borrow().done.step.clone()
    }

    /// Gives each of the job's steps its figures, which are all 0 until it begins.
    pub fn list_steps(&self, names: Vec<String>) {
        let not_begun = |name| StepProgress {
            name,
            ..StepProgress::default()
        };
        self.state.borrow_mut().done.steps = names.into_iter().map(not_begun).collect();
    }

    pub fn begin_stage(&self, stage: &Stage) {
        let mut state = self.state.borrow_mut();
        state.done.step.clone_from(&stage.name);
        if !stage.is_final_copy {
            state.done.steps[stage.position].rounds = stage.round + 1;
        }
        state.position = stage.position;
        state.stage_began = self.io.now();
        state.stage = Some(StageFigures::default());
    }

    pub fn set_stage_status(&self, status: BatchStatus) {
        let seconds = self.stage_seconds();
        let mut state = self.state.borrow_mut();
        state.demand = Some(Demand::new(status.backlog, &status.idle_workers));
        if let Some(stage) = &mut state.stage {
            stage.update(status, seconds);
        }
    }

    /// Notes how many tasks of the stage that is under way have an earlier run's results.
    pub fn set_reused(&self, maps: u32, reduces: u32) {
        if let Some(stage) = &mut self.state.borrow_mut().stage {
            stage.maps.reused = maps.into();
            stage.reduces.reused = reduces.into();
        }
    }

    /// Notes that the stage has ended, whichever way. Returns how many seconds it took.
    pub fn stop_stage_clock(&self) -> f64 {
        let seconds = self.stage_seconds();
        if let Some(stage) = &mut self.state.borrow_mut().stage {
            stage.seconds = seconds;
        }
        seconds
    }

    fn stage_seconds(&self) -> f64 {
        (self.io.now() - self.state.borrow().stage_began).as_secs_f64()
    }

    pub fn set_workers(&self, count: u32, tasks_wait_for: Option<String>) {
        let mut state = self.state.borrow_mut();
        state.done.workers = count;
        state.tasks_wait_for = tasks_wait_for;
    }

    pub fn count_attempt(&self) {
        self.state.borrow_mut().done.attempts += 1;
    }

    pub fn finish_stage(&self, result: &StageResult) {
        let mut state = self.state.borrow_mut();
        state.stage = None;
        state.tasks_wait_for = None;
        state.demand = None;
        let position = state.position;
        StageFigures::of_result(result).add_to(&mut state.done, position);
        state.done.hints.extend_from_slice(&result.hints);
        state.done.hints.truncate(MOST_HINTS);
    }

    pub fn set_counters(&self, counters: Counters) {
        self.state.borrow_mut().done.counters = counters;
    }

    /// Shows the figures with which an earlier master ended the job.
    pub fn adopt(&self, figures: Progress) {
        let mut state = self.state.borrow_mut();
        state.stage = None;
        let done = &mut state.done;
        *done = Progress {
            notices: std::mem::take(&mut done.notices),
            ..figures
        };
    }

    pub fn fail(&self, failure: Failure) {
        self.state.borrow_mut().done.failure = Some(failure);
    }
}
