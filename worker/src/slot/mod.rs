//! The slot processes.
//!
//! Each runs one attempt at a time, and is replaced if it crashes or its attempt is cancelled.

mod family;
mod launch;
mod pool;
mod process;

pub(crate) use launch::Launch;
pub(crate) use pool::Slots;
pub(crate) use process::Slot;
