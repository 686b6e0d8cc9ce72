//! Reads Parquet files by ranges, fetching only the columns and row groups that a stage needs.

mod chunk;
mod claims;
mod damage;
mod decode;
mod fetch;
mod footer;
mod pages;
mod projection;
mod scan;
mod statistics;
mod types;

pub use scan::{Extent, Scan, read, schema_of};
