//! Puts stored work to use as a job's stages run, and stores what they make.
//!
//! `stages.rs` skips whole stages, `maps.rs` skips some maps of a stage that runs, and `restore.rs`
//! turns stored copies into parts for both. `state.rs` is what they share.

mod maps;
mod restore;
mod stages;
mod state;

pub(super) use state::{ReusedStage, Reusing, clean_up, open};
