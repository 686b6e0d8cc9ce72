//! The command that starts a job's slots, and what to say if it does not.

use mapreduce_job::Job;
use mapreduce_protocol::{Fault, TaskError};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{python::Interpreter, scratch::Scratch};

/// How to start a slot of one job.
pub(crate) struct Launch<'a> {
    job: &'a Job,
    scratch: &'a Scratch,
    /// The `mapreduce` program.
    engine: &'a Path,
}

impl<'a> Launch<'a> {
    pub fn new(job: &'a Job, scratch: &'a Scratch, engine: &'a Path) -> Self {
        Self {
            job,
            scratch,
            engine,
        }
    }

    /// Whether the command is the `mapreduce` program, with nothing added.
    pub(super) fn is_plain(&self) -> bool {
        self.job.executable.is_none() && !self.job.needs_python()
    }

    pub(super) fn command(&self) -> Command {
        if self.job.has_python_programs() {
            let folders = [self.scratch.files(), self.scratch.packages()];
            return self.python().run_module("mapreduce._slot", &folders);
        }
        let mut command = Command::new(self.executable());
        if self.job.needs_python() {
            let folders = [self.scratch.packages()];
            self.python().set_variables(&mut command, &folders);
        }
        command
    }

    fn python(&self) -> Interpreter {
        Interpreter::beside(self.engine)
    }

    fn executable(&self) -> PathBuf {
        if let Some(name) = self.job.executable_file() {
            self.scratch.files().join(name)
        } else if let Some(path) = &self.job.executable {
            path.into()
        } else {
            self.engine.into()
        }
    }

    /// The process could not be made.
    pub(super) fn cannot_start(&self, error: &io::Error) -> TaskError {
        if mapreduce_process::is_shortage(error) || error.kind() == io::ErrorKind::Interrupted {
            let message = format!("cannot start a process for the task: {error}");
            return TaskError::new(Fault::Transient, message);
        }
        if self.job.has_python_programs() {
            return TaskError::new(Fault::Permanent, self.python().cannot_start(error));
        }
        let message = format!(
            "the executable {} cannot start: {error}; it must be in spec.files or in the image, \
             and be built for that image or statically",
            self.executable().display()
        );
        TaskError::new(Fault::Permanent, message)
    }

    /// The process did not answer its greeting.
    pub(super) async fn unfit(&self) -> TaskError {
        if self.job.has_python_programs() {
            let python = self.python();
            if let Ok(Err(flaw)) = tokio::task::spawn_blocking(move || python.examine()).await {
                return TaskError::new(Fault::Permanent, flaw);
            }
            let message = "Python did not answer as this release expects; the mapreduce package \
                           must be of the command's release, and no file of the job may have the \
                           name of a module that it imports";
            return TaskError::new(Fault::Permanent, message);
        }
        let message = format!(
            "the executable {} did not answer as this release expects; build it again with this \
             release's mapreduce library, from a main that calls mapreduce::Functions::main",
            self.executable().display()
        );
        TaskError::new(Fault::Permanent, message)
    }
}
