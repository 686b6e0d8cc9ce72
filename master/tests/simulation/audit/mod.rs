//! Judges what the masters do to the store.

pub mod content;
pub mod landings;
pub mod watch;
