//! The tasks that wait for a slot.
//!
//! The largest maps come first, so that none of them is left to run alone at the end.

use mapreduce_protocol::{Phase, TaskId, Work};
use std::cmp::Reverse;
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

/// The size without its lesser digits, so that maps of about one size keep the input's order.
fn rough_size(work: &Work) -> u64 {
    const KEPT_BITS: u32 = 3;
    let bytes = work.bytes();
    let dropped_bits = (u64::BITS - bytes.leading_zeros()).saturating_sub(KEPT_BITS);
    bytes >> dropped_bits << dropped_bits
}

/// A task's place in the order of its phase. That of a reduce is its index.
type Rank = u32;

#[derive(Default)]
pub struct Queue {
    /// The maps' indexes, by rank.
    map_order: Vec<u32>,
    /// The maps' ranks, by index.
    map_ranks: Vec<Rank>,
    /// Tasks with no home, which includes all reduces.
    homeless: PerPhase<BTreeSet<Rank>>,
    /// Maps with a home.
    homed: BTreeSet<Rank>,
    /// The same maps, under each of their homes.
    by_node: BTreeMap<String, BTreeSet<Rank>>,
}

impl Queue {
    /// An empty queue for a batch with these maps.
    pub fn new(maps: &[Work]) -> Self {
        let mut map_order: Vec<_> = (0..maps.len() as u32).collect();
        map_order.sort_by_cached_key(|index| Reverse(rough_size(&maps[*index as usize])));
        let mut map_ranks = vec![0; maps.len()];
        for (index, rank) in map_order.iter().zip(0..) {
            map_ranks[*index as usize] = rank;
        }
        Self {
            map_order,
            map_ranks,
            ..Self::default()
        }
    }

    fn rank(&self, id: TaskId) -> Rank {
        match id.phase {
            Phase::Map => self.map_ranks[id.index as usize],
            Phase::Reduce => id.index,
        }
    }

    fn task(&self, phase: Phase, rank: Rank) -> TaskId {
        match phase {
            Phase::Map => TaskId::map(self.map_order[rank as usize]),
            Phase::Reduce => TaskId::reduce(rank),
        }
    }

    pub fn insert(&mut self, id: TaskId, homes: &[String]) {
        let rank = self.rank(id);
        if homes.is_empty() {
            self.homeless[id.phase].insert(rank);
            return;
        }
        self.homed.insert(rank);
        for node in homes {
            let queued = self.by_node.entry(node.clone()).or_default();
            queued.insert(rank);
        }
    }

    pub fn remove(&mut self, id: TaskId) {
        let rank = self.rank(id);
        self.homeless[id.phase].remove(&rank);
        if id.phase == Phase::Map && self.homed.remove(&rank) {
            for queued in self.by_node.values_mut() {
                queued.remove(&rank);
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
        let ranks = self.homeless[phase].iter();
        ranks.map(move |&rank| self.task(phase, rank))
    }

    pub fn homed(&self) -> impl DoubleEndedIterator<Item = TaskId> {
        self.homed.iter().map(|&rank| self.task(Phase::Map, rank))
    }

    pub fn at_home_on(&self, node: &str) -> impl Iterator<Item = TaskId> {
        let ranks = self.by_node.get(node).into_iter().flatten();
        ranks.map(|&rank| self.task(Phase::Map, rank))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use mapreduce_protocol::{Piece, Split};

    #[test]
    fn large_maps_come_first_and_like_ones_in_order() {
        let maps = [10, 1000, 1001, 5000].map(|size| {
            Work::Map(Split {
                input: 0,
                pieces: [Piece::Numbers(0..size)].into(),
            })
        });
        let mut queue = Queue::new(&maps);
        for index in 0..4 {
            queue.insert(TaskId::map(index), &[]);
        }
        let order = |queue: &Queue| queue.homeless(Phase::Map).collect::<Vec<_>>();
        assert_eq!(order(&queue), [3, 1, 2, 0].map(TaskId::map));
        queue.remove(TaskId::map(1));
        assert_eq!(order(&queue), [3, 2, 0].map(TaskId::map));
    }
}
