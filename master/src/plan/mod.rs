//! Turns a stage into a plan: its splits, its number of parts, and where ranges are cut.
//!
//! The number of workers must not change a part. So a plan depends on the input and the job alone,
//! unless no part can depend on the cuts (`workload.rs`). Only then do the maps follow the slots.
//! What needs records or users' code is asked of workers, in planning batches (`questions.rs`).
//! The first of those also loads a Python job into the slots that it will need (`warming.rs`).
//!
//! A *piece* is a range of a file or of numbers, or a name that a custom reader has given.
//! A *split* is the pieces that one map reads. A *batch* is tasks that are scheduled together.
//!
//! `planner.rs` takes these steps:
//!
//! 1. `inputs.rs` lists each input (`listing.rs`), cuts it (`splits.rs`), and finds its schema if
//!    it is read as rows (`schemas.rs`). `counts.rs` has the default numbers of maps and parts.
//! 2. `shape.rs` chooses whether to shuffle, and into how many parts.
//! 3. `ranges.rs` finds the parts' boundaries from a sample, if the parts are ranges of keys.
//!    For a copy to folders, that sample also decides whether to shuffle (`folders.rs`).

mod counts;
mod folders;
mod inputs;
mod listing;
mod packing;
mod pinned;
mod planner;
mod pruning;
mod questions;
mod ranges;
mod sample;
mod schemas;
mod shape;
mod splits;
mod steady;
mod warming;
mod work_list;
mod workload;

pub(crate) use inputs::select_files;
pub(crate) use listing::{Listings, list_inputs};
pub(crate) use planner::Planner;
pub(crate) use pruning::Pruning;
