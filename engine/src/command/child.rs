//! A running command. One thread serves its three pipes as each gets ready, so they cannot deadlock.

use mapreduce_protocol::{Fault, TaskError};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::process::{self, Stdio};
use std::{path::Path, sync::Arc};

use crate::{Emitter, Result, Text, error, progress::Progress};

/// How long the pipes may be quiet after the command has exited, when something it started holds them open.
const QUIET: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 250_000_000,
};
const READ: usize = 64 << 10;

/// A pipe from the command, read in whole lines.
struct Incoming {
    pipe: Option<File>,
    buffer: Vec<u8>,
    filled: usize,
}

impl Incoming {
    fn new(pipe: Option<impl Into<OwnedFd>>) -> Self {
        Self {
            pipe: pipe.map(|pipe| pipe.into().into()),
            buffer: Vec::new(),
            filled: 0,
        }
    }

    /// Reads once and hands over the lines that are now whole; at the end, the rest too.
    fn read(&mut self, take: impl FnOnce(&[u8])) -> io::Result<()> {
        let held = self.filled;
        self.buffer.resize(self.buffer.len().max(held + READ), 0);
        let count = self
            .pipe
            .as_mut()
            .map_or(Ok(0), |pipe| pipe.read(&mut self.buffer[held..]))?;
        self.pipe.take_if(|_| count == 0);
        self.filled += count;
        let whole = if count == 0 {
            Some(held)
        } else {
            memchr::memrchr(b'\n', &self.buffer[held..self.filled])
                .map(|newline| held + newline + 1)
        };
        if let Some(whole) = whole {
            self.hand_over(whole, take);
        }
        Ok(())
    }

    fn hand_over(&mut self, length: usize, take: impl FnOnce(&[u8])) {
        take(&self.buffer[..length]);
        self.buffer.copy_within(length..self.filled, 0);
        self.filled -= length;
    }
}

pub(super) struct Child {
    process: process::Child,
    shown: String,
    stdin: Option<File>,
    stdout: Incoming,
    stderr: Incoming,
    record_limit: usize,
    progress: Arc<Progress>,
}

impl Child {
    pub fn spawn(
        argv: &[String],
        variables: impl Iterator<Item = (String, String)>,
        record_limit: usize,
        progress: Arc<Progress>,
    ) -> Result<Self> {
        let shown = shlex::try_join(argv.iter().map(String::as_str))
            .unwrap_or_else(|_| format!("{argv:?}"));
        let here = !argv[0].contains('/') && Path::new(&argv[0]).is_file();
        let program = if here {
            format!("./{}", argv[0])
        } else {
            argv[0].clone()
        };
        let mut command = process::Command::new(&program);
        command
            .args(&argv[1..])
            .envs(variables)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut process = command
            .spawn()
            .map_err(|error| cannot_start(&shown, &program, &error))?;
        let stdin = process
            .stdin
            .take()
            .map(|pipe| File::from(OwnedFd::from(pipe)));
        stdin
            .iter()
            .try_for_each(|pipe| rustix::io::ioctl_fionbio(pipe, true))?;
        let (stdout, stderr) = (
            Incoming::new(process.stdout.take()),
            Incoming::new(process.stderr.take()),
        );
        Ok(Self {
            process,
            shown,
            stdin,
            stdout,
            stderr,
            record_limit,
            progress,
        })
    }

    /// Writes input while taking output. A command that has succeeded without it gets no more.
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
        while (self.stdout.pipe.is_some() || self.stderr.pipe.is_some()) && self.serve(out)? {}
        (self.stdout.pipe, self.stderr.pipe) = (None, None);
        self.take_stdout(out)?;
        self.take_stderr(out)?;
        let status = self.process.wait()?;
        if status.success() {
            return Ok(());
        }
        let (code, how) = mapreduce_process::describe_exit(status);
        Err(TaskError {
            exit_code: Some(code),
            ..TaskError::new(
                Fault::Program,
                format!("the command `{}` {how}", self.shown),
            )
        }
        .into())
    }

    /// Waits for a pipe to get ready and reads what has come. False once the command is gone and all is quiet.
    fn serve(&mut self, out: &mut Emitter) -> Result<bool> {
        let pipes = [
            (&self.stdout.pipe, PollFlags::IN),
            (&self.stderr.pipe, PollFlags::IN),
            (&self.stdin, PollFlags::OUT),
        ];
        let open = pipes
            .iter()
            .filter_map(|(pipe, flags)| Some(PollFd::new(pipe.as_ref()?, *flags)));
        let mut polled: Vec<_> = open.collect();
        // Asked before the poll: output written just before the exit then still shows in it.
        let had_exited = self.stdin.is_none() && self.process.try_wait()?.is_some();
        if rustix::io::retry_on_intr(|| poll(&mut polled, Some(&QUIET)))? == 0 {
            return Ok(if self.stdin.is_some() {
                self.process.try_wait()?.is_none()
            } else {
                !had_exited
            });
        }
        let mut events = polled.iter().map(|polled| !polled.revents().is_empty());
        let [stdout, stderr, _] =
            pipes.map(|(pipe, _)| pipe.is_some() && events.next() == Some(true));
        if stdout {
            self.take_stdout(out)?;
        }
        if stderr {
            self.take_stderr(out)?;
        }
        if !had_exited {
            self.progress.tick();
        }
        out.check().map(|()| true)
    }

    fn take_stdout(&mut self, out: &mut Emitter) -> Result<()> {
        self.stdout.read(|text| out.whole_lines(text))?;
        if self.stdout.filled > self.record_limit {
            Err(error::too_large(self.record_limit))
        } else {
            Ok(())
        }
    }

    fn take_stderr(&mut self, out: &mut Emitter) -> Result<()> {
        self.stderr.read(|text| report(text, out))?;
        if self.stderr.filled > READ {
            self.stderr
                .hand_over(self.stderr.filled, |text| report(text, out));
        }
        Ok(())
    }
}

/// Acts on `reporter:` lines and passes the rest to this slot's stderr, which the worker keeps.
fn report(text: &[u8], out: &mut Emitter) {
    let mut log = Vec::new();
    for line in Text(text).lines() {
        let report = line
            .strip_prefix(b"reporter:")
            .map(String::from_utf8_lossy)
            .unwrap_or_default();
        let counter = report
            .strip_prefix("counter:")
            .map(|counter| counter.split(',').map(str::trim).collect::<Vec<_>>());
        if let Some(status) = report.strip_prefix("status:") {
            out.status(status.trim());
        } else if let Some([group, name, amount]) = counter.as_deref()
            && let Ok(amount) = amount.parse()
        {
            out.count(&format!("{group}.{name}"), amount);
        } else {
            let warning = if counter.is_some() {
                &b"not of the form group,name,amount: "[..]
            } else {
                b""
            };
            log.extend([warning, line, b"\n"].concat());
        }
    }
    let _ = io::stderr().write_all(&log);
}

fn cannot_start(shown: &str, program: &str, error: &io::Error) -> crate::Error {
    if mapreduce_process::is_shortage(error) || error.kind() == io::ErrorKind::ExecutableFileBusy {
        let message = format!("cannot start the command `{shown}`: {error}");
        return error::fault(Fault::Transient, message);
    }
    let mut start = Vec::new();
    let exists = File::open(program)
        .and_then(|file| file.take(256).read_to_end(&mut start))
        .is_ok();
    let first_line = start
        .split(|byte| *byte == b'\n')
        .next()
        .unwrap_or_default();
    let hint = match error.kind() {
        _ if !exists && program.contains(' ') => {
            "there is no shell; list each argument by itself, or use [sh, -c, ...]"
        }
        _ if !exists => "it must be in spec.files or on the PATH",
        _ if first_line.starts_with(b"\xef\xbb\xbf") => {
            "the script starts with a byte order mark; save it as UTF-8 without one"
        }
        _ if first_line.ends_with(b"\r") => "the script has Windows line endings; save it with LF",
        io::ErrorKind::NotFound => "the interpreter or loader that it names is missing",
        io::ErrorKind::PermissionDenied => "it is not executable",
        _ => "a script needs a #! line",
    };
    error::fault(
        Fault::Permanent,
        format!("cannot start the command `{shown}`: {error}; {hint}"),
    )
}
