//! The stages that are still to run. A step with `untilZero` may drop its later rounds from them.
//!
//! It follows from the job and the stages' counters alone, so every master makes the same choices.

use mapreduce_job::{Counters, Job, RoundEnd, Source, Stage};
use mapreduce_protocol::add_counters;
use std::collections::{BTreeMap, VecDeque};

use crate::halt::Halt;

#[derive(Clone)]
pub(super) struct Agenda {
    to_run: VecDeque<Stage>,
    /// The last stage that reads each stage.
    last_readers: BTreeMap<u32, u32>,
    /// The step's position and the round that `round_counters` belongs to.
    round: (usize, u32),
    round_counters: Counters,
}

impl Agenda {
    pub fn new(job: &Job) -> Self {
        let to_run = VecDeque::from(job.stages());
        Self {
            last_readers: last_readers(&to_run),
            to_run,
            round: (0, 0),
            round_counters: Counters::new(),
        }
    }

    pub fn next(&mut self) -> Option<Stage> {
        self.to_run.pop_front()
    }

    /// The stages that nothing reads after this one.
    pub fn last_read_by(&self, stage: &Stage) -> impl Iterator<Item = u32> {
        stage
            .parents()
            .filter(|parent| self.last_readers[parent] == stage.index)
    }

    /// Takes the counters of a stage that is done.
    pub fn note_counters(&mut self, stage: &Stage, counters: &Counters) -> Result<(), Halt> {
        let round = (stage.position, stage.round);
        if round != self.round {
            self.round = round;
            self.round_counters.clear();
        }
        add_counters(&mut self.round_counters, counters);
        match &stage.round_end {
            Some(end) => self.end_round(stage, end),
            None => Ok(()),
        }
    }

    fn end_round(&mut self, stage: &Stage, end: &RoundEnd) -> Result<(), Halt> {
        let is_reached = end.is_reached(stage, &self.round_counters);
        if is_reached.map_err(Halt::failed)? {
            self.skip_to(end.last_stage, stage.index);
        }
        Ok(())
    }

    /// Drops the stages up to `last`, whose readers get the result of `stand_in` instead.
    fn skip_to(&mut self, last: u32, stand_in: u32) {
        self.to_run.retain(|stage| stage.index > last);
        for input in self.to_run.iter_mut().flat_map(|stage| &mut stage.inputs) {
            if input.source == Source::Stage(last) {
                input.source = Source::Stage(stand_in);
            }
        }
        self.last_readers = last_readers(&self.to_run);
    }
}

fn last_readers(stages: &VecDeque<Stage>) -> BTreeMap<u32, u32> {
    let mut readers = BTreeMap::new();
    for stage in stages {
        for parent in stage.parents() {
            readers.insert(parent, stage.index);
        }
    }
    readers
}
