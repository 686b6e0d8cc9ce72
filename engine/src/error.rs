//! Whose fault an error is.
//!
//! Errors travel as `anyhow::Error`. Where the engine or storage knows the cause, a [`TaskError`]
//! or a storage error lies in the chain. Any other error is the program's.

use mapreduce_job::limits;
use mapreduce_protocol::{Fault, TaskError};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{fmt::Display, io};

pub(crate) use mapreduce_number::quote;

pub(crate) use anyhow::{Error, Result};

pub(crate) fn fault(fault: Fault, message: impl Display) -> Error {
    TaskError::new(fault, message).into()
}

/// For `map_err`: trying again cannot help, unless the error is known to be of another kind.
#[cfg(feature = "rows")]
pub fn permanent(error: Error) -> Error {
    match known(&error) {
        Some(_) => error,
        None => fault(Fault::Permanent, error),
    }
}

/// A file that cannot be decoded. `why` goes on from the URL, as in "is cut short".
pub(crate) fn bad_file(url: &str, why: impl Display) -> Error {
    let mut error = TaskError::new(Fault::BadFile, format!("{url} {why}"));
    error.input = Some(url.into());
    error.into()
}

/// For `map_err` on scratch files: another worker may do better.
pub(crate) fn scratch(error: io::Error) -> Error {
    TaskError::of_scratch(&error).into()
}

pub(crate) fn too_large(limit: usize) -> Error {
    let message = format!(
        "a record is larger than the limit of {limit} bytes, \
         which is an eighth of a slot's memory and at most {} MiB",
        limits::RECORD_BYTES >> 20
    );
    fault(Fault::Permanent, message)
}

/// Runs users' code, and turns its panic into an error.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let panic = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => return result,
        Err(panic) => panic,
    };
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let literal = panic.downcast_ref::<&str>().copied();
    let message = formatted.or(literal).unwrap_or("with no message");
    anyhow::bail!("a function panicked: {message}")
}

/// The engine's own verdict on an error, if it made one.
pub(crate) fn known(error: &Error) -> Option<TaskError> {
    for mut cause in error.chain() {
        // An `io::Error` leaves the error that it wraps out of the chain.
        if let Some(inner) = cause.downcast_ref().and_then(io::Error::get_ref) {
            cause = inner;
        }
        if let Some(known) = cause.downcast_ref::<TaskError>() {
            return Some(known.clone());
        }
        if let Some(storage) = cause.downcast_ref::<mapreduce_storage::Error>() {
            return Some(storage.clone().into());
        }
        #[cfg(feature = "rows")]
        if cause.is::<mapreduce_rows::error::SchemaOutgrown>() {
            return Some(TaskError::new(Fault::SchemaOutgrown, cause));
        }
    }
    None
}

/// The error as a worker reports it.
pub(crate) fn classify(error: &Error) -> TaskError {
    match known(error) {
        None => TaskError::new(Fault::Program, error),
        // A command's failure has nothing to do with the key that was being written to it.
        Some(known) if known.exit_code.is_some() => known,
        Some(known) => TaskError {
            message: format!("{error:#}"),
            ..known
        },
    }
}
