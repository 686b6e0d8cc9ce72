//! `groupBy`, `orderBy` and `limit` on whole rows.
//!
//! A record's key is its group and then its order. Its value has the columns that the key cannot
//! give back. The shuffle is stable, so ties keep input order. With a `limit`, the map drops the
//! rows that it can already tell are past it.

mod map;
mod operation;
mod plan;
mod reduce;
mod top;
mod trial;

pub use operation::bind;
