//! A value for the maps and one for the reduces.

use mapreduce_protocol::Phase;
use std::ops::{Index, IndexMut};

pub const PHASES: [Phase; 2] = [Phase::Map, Phase::Reduce];

#[derive(Default)]
pub struct PerPhase<T> {
    pub maps: T,
    pub reduces: T,
}

impl<T> Index<Phase> for PerPhase<T> {
    type Output = T;

    fn index(&self, phase: Phase) -> &T {
        match phase {
            Phase::Map => &self.maps,
            Phase::Reduce => &self.reduces,
        }
    }
}

impl<T> IndexMut<Phase> for PerPhase<T> {
    fn index_mut(&mut self, phase: Phase) -> &mut T {
        match phase {
            Phase::Map => &mut self.maps,
            Phase::Reduce => &mut self.reduces,
        }
    }
}
