//! A running command.
//!
//! One thread serves its three pipes as each gets ready, so they cannot deadlock.

use mapreduce_protocol::{Fault, TaskError};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::process::{self, Stdio};
use std::{path::Path, sync::Arc};

use super::pipe::{LineReader, PIPE_BYTES};
use super::{diagnose::cannot_start, reporter::handle_stderr};
use crate::api::emitter::Emitter;
use crate::error::{self, Result};
use crate::progress::Progress;

/// Something that the command started may hold its pipes open after it has exited. They are then
/// given up once they have been quiet for this long.
const QUIET: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 250_000_000,
};

pub(super) struct Child {
    process: process::Child,
    /// The command, as errors show it.
    shown: String,
    /// It is `None` once the input has ended.
    stdin: Option<File>,
    stdout: LineReader,
    stderr: LineReader,
    record_limit: usize,
    progress: Arc<Progress>,
}

/// Which of a command's output pipes can be read.
struct Readable {
    stdout: bool,
    stderr: bool,
}

impl Child {
    pub fn spawn(
        argv: &[String],
        variables: Vec<(String, String)>,
        record_limit: usize,
        progress: Arc<Progress>,
    ) -> Result<Self> {
        let shown = shlex::try_join(argv.iter().map(String::as_str))
            .unwrap_or_else(|_| format!("{argv:?}"));
        // A file in the working folder comes before one on the PATH.
        let name = &argv[0];
        let program = if !name.contains('/') && Path::new(name).is_file() {
            format!("./{name}")
        } else {
            name.clone()
        };
        let mut process = process::Command::new(&program)
            .args(&argv[1..])
            .envs(variables)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|error| cannot_start(&shown, &program, &error))?;

        let stdin = File::from(OwnedFd::from(process.stdin.take().expect("it is piped")));
        // A write must not block while the command waits for its output to be read.
        rustix::io::ioctl_fionbio(&stdin, true)?;
        Ok(Self {
            stdin: Some(stdin),
            stdout: LineReader::new(process.stdout.take().expect("it is piped")),
            stderr: LineReader::new(process.stderr.take().expect("it is piped")),
            process,
            shown,
            record_limit,
            progress,
        })
    }

    /// Writes input while taking output. A command that has already succeeded gets no more.
    pub fn send(&mut self, mut bytes: &[u8], out: &mut Emitter) -> Result<()> {
        while !bytes.is_empty()
            && let Some(stdin) = &mut self.stdin
        {
            match stdin.write(bytes) {
                Ok(count) => {
                    bytes = &bytes[count..];
                    self.progress.tick();
                    if bytes.is_empty() {
                        break;
                    }
                }
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                // It has stopped reading, as `head` does. Its exit status decides.
                Err(_) => return self.close(out),
            }
            if !self.serve(out)? {
                return self.close(out);
            }
        }
        Ok(())
    }

    /// Ends the input, takes the rest of the output, and judges the exit status.
    pub fn close(&mut self, out: &mut Emitter) -> Result<()> {
        self.stdin = None;
        while self.stdout.pipe().is_some() || self.stderr.pipe().is_some() {
            if !self.serve(out)? {
                break;
            }
        }
        self.stdout.close();
        self.stderr.close();
        // The last lines may have no ending.
        self.take_stdout(out)?;
        self.take_stderr(out)?;

        let status = self.process.wait()?;
        if status.success() {
            return Ok(());
        }
        let (code, how) = mapreduce_process::describe_exit(status);
        let message = format!("the command `{}` {how}", self.shown);
        let error = TaskError {
            exit_code: Some(code),
            ..TaskError::new(Fault::Program, message)
        };
        Err(error.into())
    }

    /// Waits for a pipe to get ready, and reads what has come.
    /// Returns false once the command is gone and its pipes are quiet.
    fn serve(&mut self, out: &mut Emitter) -> Result<bool> {
        // Asked before the poll, so that output from just before the exit still shows in the poll.
        let had_exited = self.stdin.is_none() && self.has_exited()?;
        let Some(readable) = self.poll()? else {
            let is_gone = had_exited || (self.stdin.is_some() && self.has_exited()?);
            return Ok(!is_gone);
        };
        if readable.stdout {
            self.take_stdout(out)?;
        }
        if readable.stderr {
            self.take_stderr(out)?;
        }
        // What a command has left running must not hold off the task timeout.
        if !had_exited {
            self.progress.tick();
        }
        out.check()?;
        Ok(true)
    }

    fn has_exited(&mut self) -> io::Result<bool> {
        Ok(self.process.try_wait()?.is_some())
    }

    /// Waits until any open pipe is ready, stdin too. It gives `None` if all stay [`QUIET`].
    fn poll(&self) -> io::Result<Option<Readable>> {
        let mut polled = Vec::new();
        let mut add = |pipe, flags| {
            polled.push(PollFd::new(pipe, flags));
            polled.len() - 1
        };
        let stdout = self.stdout.pipe().map(|pipe| add(pipe, PollFlags::IN));
        let stderr = self.stderr.pipe().map(|pipe| add(pipe, PollFlags::IN));
        if let Some(stdin) = &self.stdin {
            add(stdin, PollFlags::OUT);
        }
        if rustix::io::retry_on_intr(|| poll(&mut polled, Some(&QUIET)))? == 0 {
            return Ok(None);
        }
        let is_ready = |index: usize| !polled[index].revents().is_empty();
        Ok(Some(Readable {
            stdout: stdout.is_some_and(is_ready),
            stderr: stderr.is_some_and(is_ready),
        }))
    }

    fn take_stdout(&mut self, out: &mut Emitter) -> Result<()> {
        self.stdout.read(|text| out.whole_lines(text))?;
        if self.stdout.unfinished() > self.record_limit {
            return Err(error::too_large(self.record_limit));
        }
        Ok(())
    }

    fn take_stderr(&mut self, out: &mut Emitter) -> Result<()> {
        self.stderr.read(|text| handle_stderr(text, out))?;
        // A line that never ends, such as a progress bar's, must not fill the memory.
        if self.stderr.unfinished() > PIPE_BYTES {
            self.stderr.flush(|text| handle_stderr(text, out));
        }
        Ok(())
    }
}
