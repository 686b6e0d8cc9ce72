//! Tables for MapReduce: Arrow batches to and from files, and to and from the shuffle's bytes.
//!
//! Nothing here knows of tasks or stores. The engine brings the bytes and takes the results,
//! through the traits in [`flow`] and [`shuffled`].

pub mod aggregate;
pub mod arrange;
mod canonical;
pub mod cast;
pub mod cells;
pub mod column;
pub mod error;
mod filter;
pub mod flow;
pub mod folders;
pub mod group_name;
pub mod grouped;
mod groups;
pub mod input_schema;
pub mod join;
pub mod json;
pub mod key;
pub mod leaves;
mod number;
pub mod packed;
pub mod parquet;
pub mod schema;
pub mod select;
pub mod shuffled;
pub mod stage;
pub mod write;

pub use arrow_schema::Schema;
