//! Turns a stage into a plan: its splits, its number of parts, and where ranges are cut.
//!
//! A plan depends on the input and the job alone, so the number of workers cannot change a part.
//! What needs records or users' code is asked of workers, in planning batches.

mod inputs;
mod listing;
mod planner;
mod questions;
mod ranges;
mod schemas;
mod shape;
mod splits;

pub(crate) use listing::{Listings, list_inputs};
pub(crate) use planner::Planner;
