//! Aggregates that keep a small state for each group.

use arrow_array::{ArrayRef, RecordBatch};
use mapreduce_memory::prefetch_both_ends;

use crate::cells::ByteRows;
use crate::error::Result;

/// States of this size stay in the cache by themselves.
const CACHED_BYTES: usize = 1 << 20;

/// A batch in the map.
pub(super) struct Rows<'a> {
    pub batch: &'a RecordBatch,
    /// Each row's group.
    pub groups: &'a [u32],
    /// Each row's key in the step's `orderBy`. None if the step has none.
    pub orders: Option<&'a ByteRows>,
}

impl Rows<'_> {
    #[inline]
    pub fn order(&self, row: usize) -> &[u8] {
        self.orders.map_or(&[], |orders| orders.get(row))
    }
}

/// A function on one column. States are merged in input order, and where one ends and the next
/// begins must not matter.
pub(super) trait Accumulate: Clone + 'static {
    /// The default stands for no values.
    type State: Default;

    /// Adds each row to its group's state, and returns how many bytes those gained on the heap.
    fn add(&mut self, states: &mut [Self::State], rows: &Rows) -> Result<usize>;

    /// Appends the state, with nothing lost.
    fn save(&self, state: &Self::State, out: &mut Vec<u8>);

    /// Takes a saved state off the front of `saved`, and adds it.
    fn merge(&self, state: &mut Self::State, saved: &mut &[u8]);

    /// The size of the state's result, if that can be large.
    fn result_bytes(&self, _state: &Self::State) -> usize {
        0
    }

    /// The results.
    fn finish(&self, states: &[Self::State]) -> Result<ArrayRef>;
}

/// An [`Accumulate`] with the states of some groups, whatever their type.
pub(super) trait Fold {
    /// The same function, with no states.
    fn fresh(&self) -> Box<dyn Fold>;
    /// There are `groups` groups, once those of `rows` are counted.
    fn add(&mut self, rows: &Rows, groups: usize) -> Result<()>;
    fn save(&self, group: usize, out: &mut Vec<u8>);
    /// `group` is the latest group, or the one after it.
    fn merge(&mut self, group: usize, saved: &mut &[u8]);
    /// Of the latest group.
    fn result_bytes(&self) -> usize;
    /// The results of `groups` groups. It leaves no states.
    fn finish(&mut self, groups: usize) -> Result<ArrayRef>;
    fn clear(&mut self);
    fn used_bytes(&self) -> usize;
}

pub(super) fn fold_of<A: Accumulate>(function: A) -> Box<dyn Fold> {
    Box::new(States {
        function,
        states: Vec::new(),
        heap_bytes: 0,
    })
}

struct States<A: Accumulate> {
    function: A,
    states: Vec<A::State>,
    heap_bytes: usize,
}

impl<A: Accumulate> Fold for States<A> {
    fn fresh(&self) -> Box<dyn Fold> {
        fold_of(self.function.clone())
    }

    fn add(&mut self, rows: &Rows, groups: usize) -> Result<()> {
        self.states.resize_with(groups, A::State::default);
        if size_of_val(self.states.as_slice()) > CACHED_BYTES {
            // The function's branches would keep these loads from overlapping.
            for group in rows.groups {
                prefetch_both_ends(&self.states, *group as usize);
            }
        }
        self.heap_bytes += self.function.add(&mut self.states, rows)?;
        Ok(())
    }

    fn save(&self, group: usize, out: &mut Vec<u8>) {
        self.function.save(&self.states[group], out);
    }

    fn merge(&mut self, group: usize, saved: &mut &[u8]) {
        if group == self.states.len() {
            self.states.push(A::State::default());
        }
        self.function.merge(&mut self.states[group], saved);
    }

    fn result_bytes(&self) -> usize {
        let latest = self.states.last();
        latest.map_or(0, |state| self.function.result_bytes(state))
    }

    fn finish(&mut self, groups: usize) -> Result<ArrayRef> {
        self.states.resize_with(groups, A::State::default);
        let results = self.function.finish(&self.states);
        self.clear();
        results
    }

    fn clear(&mut self) {
        self.states.clear();
        self.heap_bytes = 0;
    }

    fn used_bytes(&self) -> usize {
        size_of_val(self.states.as_slice()) + self.heap_bytes
    }
}
