//! The state that a journal's entries add up to.

use mapreduce_protocol::{Decision, Entry, Plan, StepDone, Success, Tally, entry};
use std::collections::{BTreeMap, BTreeSet};

/// What earlier masters did.
#[derive(Clone, Debug, Default)]
pub struct History {
    /// The stages that have been planned. All but the last are done.
    pub steps: Vec<Step>,
    /// The commit, once it is decided.
    pub decision: Option<Decision>,
    /// Workers that were in contact.
    pub workers: BTreeSet<String>,
}

/// One stage.
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// Its plan.
    pub plan: Plan,
    /// Its finished parts.
    pub parts: BTreeMap<u32, Success>,
    /// Its maps' tally for each digest.
    pub tallies: BTreeMap<u64, Tally>,
    /// Its result.
    pub done: Option<StepDone>,
}

impl History {
    /// Adds the next entry.
    pub fn apply(&mut self, entry: Entry) {
        match (entry.entry, self.steps.last_mut()) {
            (Some(entry::Entry::Plan(plan)), _) => {
                // A stage may be planned a second time, and then starts over.
                self.steps
                    .truncate(plan.batch.as_ref().map_or(0, |batch| batch.stage as usize));
                self.steps.push(Step {
                    plan,
                    ..Step::default()
                });
            }
            (Some(entry::Entry::MapsDone(maps)), Some(step)) => drop(
                step.tallies
                    .insert(maps.digest, maps.tally.unwrap_or_default()),
            ),
            (Some(entry::Entry::PartDone(part)), Some(step)) => drop(
                step.parts
                    .insert(part.part, part.success.unwrap_or_default()),
            ),
            (Some(entry::Entry::StepDone(done)), Some(step)) => {
                (step.done, step.plan.splits, step.parts, step.tallies) =
                    (Some(done), Vec::new(), BTreeMap::new(), BTreeMap::new());
            }
            (Some(entry::Entry::Decision(decision)), _) => self.decision = Some(decision),
            (Some(entry::Entry::WorkerJoined(name)), _) => drop(self.workers.insert(name)),
            (Some(entry::Entry::WorkerLeft(name)), _) => drop(self.workers.remove(&name)),
            _ => {}
        }
    }
}
