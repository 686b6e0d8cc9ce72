//! Joins, by either of two methods that give the same rows in different orders.
//!
//! With a shuffle (`map`, `reduce`), both sides are sorted by the key. With none (`broadcast`),
//! each task holds all of one side, the build side, and streams its share of the probe side past
//! it.

mod broadcast;
mod index;
mod keys;
mod map;
mod operation;
mod pairs;
mod plan;
mod reduce;
mod spilled;
mod spool;
mod table;

pub use broadcast::{Build, Lookup, Probe};
pub use operation::Join;
