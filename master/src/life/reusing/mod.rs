//! Puts stored work to use as a job's stages run, and stores what they make.
//!
//! `stages.rs` skips whole stages, and `maps.rs` skips some maps of a stage that runs. For them,
//! `restore.rs` turns stored copies into parts, and `packs.rs` hands stored map output to the
//! scheduler. `storing.rs` adds to the index. `state.rs` is what they all share.

mod maps;
mod packs;
mod restore;
mod stages;
mod state;
mod storing;

pub(super) use state::{ReusedStage, Reusing, clean_up, open};
