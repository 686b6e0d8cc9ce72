//! How many segments a merge can have open at once.

use std::collections::VecDeque;

use super::run::Segment;

/// The fewest and the most segments that are merged at once.
pub(super) const MIN_FAN_IN: usize = 2;
const MAX_FAN_IN: usize = 2048;
/// The memory that a cursor needs beside its block.
const CURSOR_OVERHEAD: usize = 512;

/// Each open segment takes a block of memory and a descriptor.
pub(super) struct Budget {
    pub memory: usize,
    /// Every segment is charged at least this, so that the memory also bounds their number.
    least_cost: usize,
}

impl Budget {
    pub fn new(memory: usize) -> Self {
        // The other half of the descriptors is left to the reducer and its output.
        let descriptors = (mapreduce_process::file_limit() / 2) as usize;
        let fan_in = descriptors.clamp(MIN_FAN_IN, MAX_FAN_IN);
        Self {
            memory,
            least_cost: memory / fan_in + 1,
        }
    }

    pub fn cost(&self, largest_block: u32) -> usize {
        (largest_block as usize + CURSOR_OVERHEAD).max(self.least_cost)
    }

    pub fn total_cost(&self, segments: &[Segment]) -> usize {
        let cost = |segment: &Segment| self.cost(segment.range.largest_block);
        segments.iter().map(cost).sum()
    }

    /// Takes as many segments from the front as can be open at once.
    pub fn take_group(&self, segments: &mut VecDeque<Segment>) -> Vec<Segment> {
        let mut count = 0;
        let mut used = 0;
        for segment in segments.iter() {
            used += self.cost(segment.range.largest_block);
            if used > self.memory && count >= MIN_FAN_IN {
                break;
            }
            count += 1;
        }
        segments.drain(..count).collect()
    }
}
