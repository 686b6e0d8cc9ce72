//! One task, from a worker's assignment to its result.
//!
//! Start at [`attempt`]. It makes a [`context`], whose [`programs`] the records [`flow`] through.

pub(crate) mod attempt;
pub(crate) mod context;
mod describe;
mod flow;
mod hot_keys;
#[cfg(feature = "rows")]
mod in_process;
mod programs;
mod python;
mod python_stage;
mod reading;
mod restore;
#[cfg_attr(not(feature = "rows"), path = "no_rows.rs")]
mod rows;
mod split;
mod staging;
mod sweep;
#[cfg(test)]
mod tests;
mod variables;
