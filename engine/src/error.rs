//! Whose fault an error is. Errors travel as `anyhow::Error`; one with no known cause is the program's.

use mapreduce_protocol::{Fault, TaskError};
use std::{fmt::Display, io};

use crate::Error;

pub(crate) fn fault(fault: Fault, message: impl Display) -> Error {
    TaskError::new(fault, message).into()
}

/// For `map_err` on scratch files: another worker may do better.
pub(crate) fn scratch(error: io::Error) -> Error {
    TaskError::of_scratch(&error).into()
}

pub(crate) fn too_large(limit: usize) -> Error {
    let most = mapreduce_job::limits::RECORD_BYTES >> 20;
    fault(
        Fault::Permanent,
        format!(
            "a record is larger than the limit of {limit} bytes, which is an eighth of a slot's memory and at most {most} MiB"
        ),
    )
}

/// The engine's own verdict on an error, if it made one.
pub(crate) fn known(error: &Error) -> Option<TaskError> {
    error.chain().find_map(|cause| {
        let cause = cause
            .downcast_ref::<io::Error>()
            .and_then(|io| Some(io.get_ref()? as &dyn std::error::Error))
            .unwrap_or(cause);
        cause.downcast_ref::<TaskError>().cloned().or_else(|| {
            Some(
                cause
                    .downcast_ref::<mapreduce_storage::Error>()?
                    .clone()
                    .into(),
            )
        })
    })
}

pub(crate) fn classify(error: &Error) -> TaskError {
    match known(error) {
        // A command's failure has nothing to do with the key that was being written to it.
        Some(known) if known.exit_code.is_some() => known,
        known => TaskError {
            message: format!("{error:#}"),
            ..known.unwrap_or_default()
        },
    }
}

/// The start of a user's bytes, fit for a message.
pub(crate) fn quote(bytes: &[u8]) -> String {
    const SHOWN: usize = 120;
    format!(
        "{:?}{}",
        String::from_utf8_lossy(&bytes[..bytes.len().min(SHOWN)]),
        if bytes.len() > SHOWN { "..." } else { "" }
    )
}
