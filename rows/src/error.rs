//! Errors that the engine must tell apart. Any other error is a mistake in the job or in its data,
//! and fails the job at once.

pub use anyhow::{Error, Result};

/// A file cannot be decoded, so `skipBadFiles` may leave it out. The engine adds its name.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadFile(pub String);

/// A JSON row does not fit the schema that the first rows gave.
/// The stage is then planned again, with the schema of all rows.
#[derive(Debug, thiserror::Error)]
#[error("the column {0:?} has values of more types than its first rows showed")]
pub struct SchemaOutgrown(pub String);
