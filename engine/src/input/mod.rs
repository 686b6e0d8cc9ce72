//! From a split's bytes to a map's records.
//!
//! [`open`] gets the bytes of a piece, [`stream`] decompresses them, [`file`] cuts them into
//! records by the input's format, and [`feed`] hands those to the map.

mod codec;
mod csv;
pub(crate) mod feed;
pub(crate) mod file;
mod fixed;
pub(crate) mod json;
mod lines;
pub(crate) mod open;
#[cfg(feature = "rows")]
mod parquet;
mod plain;
pub(crate) mod records;
mod signature;
pub(crate) mod stream;
#[cfg(feature = "rows")]
pub(crate) mod table;
