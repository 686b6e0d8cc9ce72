//! Errors that name the place and say whether trying again can help.

use mapreduce_protocol::{Fault, TaskError};
use std::{fmt::Display, io};

/// What went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// No such file or bucket.
    NotFound,
    /// A condition did not hold.
    Conflict,
    /// The store is away or busy. The request has changed nothing, and never will.
    Unavailable,
    /// A change was sent and got no clear answer. It may have happened, or may happen yet.
    InDoubt,
    /// The store refused a change because its fence had expired.
    Expired,
    /// The disk is full.
    Full,
    /// Anything that will fail again.
    Invalid,
}

/// A failed storage operation.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// What went wrong.
    pub kind: Kind,
    message: String,
}

/// The result of a storage operation.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// An error with its whole message.
    pub fn new(kind: Kind, message: impl Display) -> Self {
        Self {
            kind,
            message: message.to_string(),
        }
    }

    /// For `map_err`: names the path of a failed file operation.
    pub fn at(path: impl Display) -> impl FnOnce(io::Error) -> Self {
        move |error| {
            let kind = match error.kind() {
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Kind::NotFound,
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Kind::Full,
                _ => Kind::Invalid,
            };
            error
                .downcast()
                .unwrap_or_else(|error| Self::new(kind, format!("{path}: {error}")))
        }
    }

    /// Whether the same request may succeed later.
    pub fn is_transient(&self) -> bool {
        matches!(self.kind, Kind::Unavailable | Kind::InDoubt | Kind::Expired)
    }

    pub(crate) fn invalid(message: impl Display) -> Self {
        Self::new(Kind::Invalid, message)
    }

    pub(crate) fn changed(url: &str) -> Self {
        Self::invalid(format!(
            "the input {url} changed or vanished while the job ran"
        ))
    }
}

/// Turns [`Kind::NotFound`] into none.
pub(crate) fn unless_missing<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind == Kind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

impl From<Error> for TaskError {
    fn from(error: Error) -> Self {
        let fault = match error.kind {
            Kind::Unavailable | Kind::InDoubt | Kind::Expired => Fault::StoreUnavailable,
            Kind::Full => Fault::Exhausted,
            Kind::NotFound | Kind::Conflict | Kind::Invalid => Fault::Permanent,
        };
        Self::new(fault, error)
    }
}
