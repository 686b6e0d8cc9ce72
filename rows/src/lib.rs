//! Tables for MapReduce: Arrow batches to and from files, and to and from the shuffle's bytes.
//!
//! Nothing here knows of tasks or stores. The engine brings the bytes and takes the results,
//! through the traits in [`flow`].

pub mod column;
pub mod error;
pub mod flow;
