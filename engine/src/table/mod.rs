//! Runs the operations of `mapreduce_rows` as ordinary maps, reducers and partitioners.

pub(crate) mod decoding;
pub(crate) mod grouped;
pub(crate) mod inspect;
mod json_rows;
pub(crate) mod operations;
pub(crate) mod row_decoder;
