//! The slot processes.
//!
//! Each runs one attempt at a time, and is replaced if it crashes or its attempt is cancelled.

mod family;
mod pool;
mod process;

pub(crate) use pool::Slots;
pub(crate) use process::Slot;
