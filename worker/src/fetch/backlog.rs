//! What a reduce has yet to ask for, and which source is next.

use std::collections::{BTreeMap, VecDeque};

use crate::map_log::{Position, SourceId};

/// How many requests one reduce has open at a time.
const STREAMS: usize = 4;
/// One source that hangs must not take all streams.
const STREAMS_PER_SOURCE: usize = STREAMS - 1;
const MAX_OUTPUTS_PER_REQUEST: usize = 16 << 10;
/// With few holders, a request takes this fraction of one's backlog. The other streams share the
/// rest, and the choice of holder is soon made anew.
const BACKLOG_FRACTION: usize = 2 * STREAMS;

#[derive(Default)]
pub(super) struct Backlog {
    by_source: BTreeMap<SourceId, VecDeque<Position>>,
    /// The source of each open request.
    streams: Vec<SourceId>,
}

impl Backlog {
    pub fn push(&mut self, source: SourceId, position: Position) {
        let positions = self.by_source.entry(source).or_default();
        positions.push_back(position);
    }

    pub fn open_stream(&mut self, source: SourceId) {
        self.streams.push(source);
    }

    pub fn close_stream(&mut self, source: SourceId) {
        let stream = self.streams.iter().position(|open| *open == source);
        self.streams.swap_remove(stream.expect("it was opened"));
    }

    /// Of few sources it is the one furthest behind, so that all links stay busy to the end.
    /// Of many it is the next from `first` on, so that reduces do not all queue at the same one.
    pub fn next_source(&self, first: SourceId) -> Option<SourceId> {
        if self.streams.len() == STREAMS {
            return None;
        }
        let streams_of = |source| self.streams.iter().filter(|open| **open == source).count();
        let in_turn = self.by_source.range(first..);
        let mut free = in_turn
            .chain(self.by_source.range(..first))
            .filter(|(source, _)| streams_of(**source) < STREAMS_PER_SOURCE);
        let chosen = if self.has_few_sources() {
            free.max_by_key(|(_, positions)| positions.len())
        } else {
            free.next()
        };
        chosen.map(|(source, _)| *source)
    }

    /// Takes one request's worth from the front of a source's backlog: `least` outputs or more.
    pub fn take(&mut self, source: SourceId, least: usize) -> Vec<Position> {
        let fraction = if self.has_few_sources() {
            BACKLOG_FRACTION
        } else {
            1
        };
        let positions = self.by_source.get_mut(&source).expect("it was chosen");
        let wanted = positions.len().div_ceil(fraction).max(least);
        let count = wanted.min(positions.len()).min(MAX_OUTPUTS_PER_REQUEST);
        let taken = positions.drain(..count).collect();
        if positions.is_empty() {
            self.by_source.remove(&source);
        }
        taken
    }

    fn has_few_sources(&self) -> bool {
        self.by_source.len() < STREAMS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn backlog(sources: &[SourceId]) -> Backlog {
        let mut backlog = Backlog::default();
        for (position, source) in (0..).zip(sources) {
            backlog.push(*source, position);
        }
        backlog
    }

    #[test]
    fn the_source_that_is_furthest_behind_gets_all_streams_but_one() {
        let mut backlog = backlog(&[0, 1, 1, 1, 1, 1, 1]);
        while let Some(source) = backlog.next_source(0) {
            backlog.take(source, 1);
            backlog.open_stream(source);
        }
        assert_eq!(backlog.streams, [1, 1, 1, 0]);
    }

    #[test]
    fn each_of_many_sources_is_asked_once_and_reduces_begin_with_different_ones() {
        let mut backlog = backlog(&[0, 0, 1, 1, 2, 2, 3, 3, 4, 4]);
        assert_eq!(backlog.next_source(3), Some(3));
        assert_eq!(backlog.take(4, 1), [8, 9]);
        assert_eq!(backlog.next_source(4), Some(0));
    }
}
