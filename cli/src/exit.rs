//! How a command ends.

use std::fmt::Display;

/// The process's exit status.
#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Done = 0,
    JobFailed = 1,
    WrongCall = 2,
    /// The job may still be running, or may be continued.
    Unknown = 3,
    Interrupted = 130,
}

/// An error that ends the command, and the exit status that goes with it.
pub struct Fatal {
    pub exit: Exit,
    pub error: anyhow::Error,
}

pub type CommandResult = Result<Exit, Fatal>;

impl Fatal {
    pub fn new(exit: Exit, message: impl Display) -> Self {
        let error = anyhow::anyhow!("{message:#}");
        Self { exit, error }
    }

    /// Whether our reader has gone, as `head` does when it has had enough.
    pub fn is_closed_pipe(&self) -> bool {
        self.error
            .chain()
            .filter_map(|cause| cause.downcast_ref::<std::io::Error>())
            .any(|error| error.kind() == std::io::ErrorKind::BrokenPipe)
    }
}

impl<E: Into<anyhow::Error>> From<E> for Fatal {
    fn from(error: E) -> Self {
        Self {
            exit: Exit::JobFailed,
            error: error.into(),
        }
    }
}

/// A mistake in a file that the command was given.
pub fn mistake_in(file_name: impl Display, message: impl Display) -> Fatal {
    wrong_call(format!("{file_name}: {message:#}"))
}

/// A mistake in the command line or the job file.
pub fn wrong_call(message: impl Display) -> Fatal {
    Fatal::new(Exit::WrongCall, message)
}
