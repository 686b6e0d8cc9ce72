//! Adds up the job's progress from what the machine's parts know.

use mapreduce_job::{Counters, Failure, InputBytes, Progress, TaskCounts};
use mapreduce_protocol::{Totals, add_counters};
use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use crate::event::Action;
use crate::io::Io;
use crate::scheduler::BatchStatus;
use crate::stage_result::StageResult;
use crate::view::ViewEvent;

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
    stage: Option<BatchStatus>,
    /// Why no task runs.
    tasks_wait_for: Option<String>,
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
            add_figures(&mut progress, stage.maps, stage.reduces, &stage.totals);
        }
        if progress.failure.is_none() {
            let own = state.master_waits_for.values().next();
            progress.waiting = own.or(state.tasks_wait_for.as_ref()).cloned();
        }
        progress
    }

    pub fn publish(&self) {
        self.io
            .emit(Action::Show(ViewEvent::Progress(Box::new(self.progress()))));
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

    pub fn begin_stage(&self, name: &str) {
        self.state.borrow_mut().done.step = name.into();
    }

    pub fn set_stage_status(&self, status: BatchStatus) {
        self.state.borrow_mut().stage = Some(status);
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
        let all = |count: u32| TaskCounts {
            total: count.into(),
            completed: count.into(),
        };
        let mut state = self.state.borrow_mut();
        state.stage = None;
        state.tasks_wait_for = None;
        add_figures(
            &mut state.done,
            all(result.maps),
            all(result.reduces),
            &result.totals,
        );
        state.done.hints.extend_from_slice(&result.hints);
        state.done.hints.truncate(MOST_HINTS);
    }

    pub fn set_counters(&self, counters: Counters) {
        self.state.borrow_mut().done.counters = counters;
    }

    /// Shows the figures with which an earlier master ended the job.
    pub fn adopt(&self, figures: Progress) {
        let done = &mut self.state.borrow_mut().done;
        *done = Progress {
            notices: std::mem::take(&mut done.notices),
            ..figures
        };
    }

    pub fn fail(&self, failure: Failure) {
        self.state.borrow_mut().done.failure = Some(failure);
    }
}

fn add_figures(progress: &mut Progress, maps: TaskCounts, reduces: TaskCounts, totals: &Totals) {
    add_tasks(&mut progress.maps, maps);
    add_tasks(&mut progress.reduces, reduces);
    add_bytes(
        &mut progress.input_bytes,
        totals.local_input,
        totals.remote_input,
    );
    add_bytes(
        &mut progress.shuffle_bytes,
        totals.local_shuffle,
        totals.remote_shuffle,
    );
    add_counters(&mut progress.counters, &totals.counters);
}

fn add_tasks(sum: &mut TaskCounts, more: TaskCounts) {
    sum.total += more.total;
    sum.completed += more.completed;
}

fn add_bytes(sum: &mut InputBytes, local: u64, remote: u64) {
    sum.local += local;
    sum.remote += remote;
}
