//! The tasks that wait for a slot.

use mapreduce_protocol::{Phase, TaskId, Work};
use std::collections::{BTreeMap, BTreeSet};

use super::phase::PerPhase;

/// The nodes where a task runs best: the one that it is bound to, or those with its largest piece.
pub fn homes(work: &Work) -> &[String] {
    if let Some(node) = work.node() {
        return std::slice::from_ref(node);
    }
    let largest = work.pieces().into_iter().max_by_key(|piece| piece.bytes());
    match largest.and_then(|piece| piece.file_range()) {
        Some(range) => range.placement.holders(),
        None => &[],
    }
}

#[derive(Default)]
pub struct Queue {
    /// Tasks with no home, which includes all reduces.
    homeless: PerPhase<BTreeSet<u32>>,
    /// Maps with a home.
    homed: BTreeSet<u32>,
    /// The same maps, under each of their homes.
    by_node: BTreeMap<String, BTreeSet<u32>>,
}

impl Queue {
    pub fn insert(&mut self, id: TaskId, homes: &[String]) {
        if homes.is_empty() {
            self.homeless[id.phase].insert(id.index);
            return;
        }
        self.homed.insert(id.index);
        for node in homes {
            let queued = self.by_node.entry(node.clone()).or_default();
            queued.insert(id.index);
        }
    }

    pub fn remove(&mut self, id: TaskId) {
        self.homeless[id.phase].remove(&id.index);
        if id.phase == Phase::Map && self.homed.remove(&id.index) {
            for queued in self.by_node.values_mut() {
                queued.remove(&id.index);
            }
        }
    }

    pub fn count(&self, phase: Phase) -> usize {
        match phase {
            Phase::Map => self.homeless.maps.len() + self.homed.len(),
            Phase::Reduce => self.homeless.reduces.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.count(Phase::Map) == 0 && self.count(Phase::Reduce) == 0
    }

    pub fn homeless(&self, phase: Phase) -> impl Iterator<Item = TaskId> {
        let indexes = self.homeless[phase].iter();
        indexes.map(move |&index| TaskId { phase, index })
    }

    pub fn homed(&self) -> impl DoubleEndedIterator<Item = TaskId> {
        self.homed.iter().copied().map(TaskId::map)
    }

    pub fn at_home_on(&self, node: &str) -> impl Iterator<Item = TaskId> {
        let indexes = self.by_node.get(node).into_iter().flatten();
        indexes.copied().map(TaskId::map)
    }
}
