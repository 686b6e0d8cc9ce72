//! Evaluates an input's `where`: on rows, and on what folders and statistics tell of them.

mod bind;
mod ordering;
mod outcomes;
mod predicate;
mod reading;
mod test;
mod truth;

pub use outcomes::{Bounds, Outcomes, possible_outcomes};
pub use predicate::Predicate;
