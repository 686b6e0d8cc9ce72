//! Turns whatever goes wrong while decoding into a [`BadFile`].

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::error::{BadFile, Error, Result};

pub fn damaged(cause: impl Display) -> Error {
    BadFile(format!(
        "is damaged, or is Parquet of an unknown kind: {cause}"
    ))
    .into()
}

/// Runs a decoder. The Parquet library panics on some kinds of damage.
pub fn guarded<T, E: Display>(decode: impl FnOnce() -> Result<T, E>) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(decode)) {
        Ok(result) => result.map_err(damaged),
        Err(_) => Err(damaged("its parts contradict each other")),
    }
}
