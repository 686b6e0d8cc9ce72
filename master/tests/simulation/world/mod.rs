//! Everything around the masters. `state.rs` has the data, and each other file a part of the rules.

mod drains;
mod faults;
mod launcher;
mod masters;
mod packs;
mod requests;
mod run;
mod sessions;
mod state;
mod tasks;
mod verdict;

pub use run::run;
pub use state::Report;
