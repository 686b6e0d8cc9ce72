//! From a map's output to a reducer's input.
//!
//! A map's records may first be aggregated in a hash [`table`]. They are then [`sort`]ed by
//! [`partition`] and key, and written as [`run`]s. A reduce [`merge`]s its part of every run.

mod budget;
mod entry;
pub(crate) mod merge;
pub(crate) mod partition;
mod prefix;
mod radix;
pub(crate) mod run;
pub(crate) mod sort;
pub(crate) mod table;
#[cfg(test)]
mod tests;
mod ties;
