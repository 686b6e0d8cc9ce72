//! Gathers a reduce's input while maps still run.
//!
//! This needs no slot, so a map that must run again can always get one. `gather` has the loop. It
//! asks the `inventory` what is missing, and the `backlog` whom to ask next. Each `transfer` then
//! adds to the reduce's `download` file.

mod backlog;
mod download;
mod gather;
mod inventory;
mod transfer;

pub(crate) use gather::all;
pub(crate) use inventory::Arrived;
