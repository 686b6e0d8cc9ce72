//! The parts of a task that only a stage with rows has.

mod bound;
mod programs;
mod reading;

pub(super) use bound::Rows;
