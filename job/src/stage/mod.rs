//! A job as a graph of stages.
//!
//! A step of programs is one stage for each round. A step that works on rows may be several:
//! its map, its join and its grouping. `outline.rs` decides which stages there are, and `build.rs`
//! spells each one out.

mod build;
mod columns;
mod outline;
mod rounds;
mod types;

pub use types::{Destination, ListingId, RoundEnd, Source, Stage, StageInput};
