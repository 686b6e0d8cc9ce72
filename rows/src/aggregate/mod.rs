//! A step's `aggregate`: one row for each group.
//!
//! Most functions are folds. The map keeps a small state for each group in a hash table, and the
//! reduce merges the states. `count(distinct)`, `quantile` and `collect` need every value, which
//! may not fit in memory. So the shuffle sorts their values, and the reduce sees them as a stream.
//!
//! | Record | Key | Value |
//! |---|---|---|
//! | States | group | Each quantile's count of values, then each fold's state |
//! | Of a sorted stream | group, the stream's tag, value | How often the value came |
//! | Of `collect` | group, the stream's tag, order | The packed value |
//!
//! A group's states sort before its streams, since their key is the start of the others.

mod exact;
mod fold;
mod functions;
mod map;
mod operation;
mod picks;
mod plan;
mod reduce;
mod streams;
mod sums;

pub use exact::Exact;
pub use operation::bind;
