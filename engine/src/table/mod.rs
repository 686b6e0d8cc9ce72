//! Runs the operations of `mapreduce_rows` as ordinary maps, reducers and partitioners.

pub(crate) mod decoding;
pub(crate) mod grouped;
pub(crate) mod inspect;
pub(crate) mod operations;
