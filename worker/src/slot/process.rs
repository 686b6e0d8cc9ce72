//! One slot's process, with the socket on its stdin and the pipe on its stdout and stderr.

use bytes::{Bytes, BytesMut};
use futures::{SinkExt, StreamExt};
use mapreduce_protocol::slot::{self, FromSlot, Greeting, ToSlot};
use mapreduce_protocol::{BatchId, Fault, TaskError, transport::MESSAGE_BYTES, wire};
use std::os::{fd::OwnedFd, unix::process::ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::{io, sync::Arc, time::Duration};
use tokio::io::AsyncReadExt;
use tokio::net::{UnixStream, unix::pipe};
use tokio_util::codec::{Framed, LengthDelimitedCodec};

use super::{family::Family, launch::Launch};
use crate::log::Log;

const GREETING_TIME: Duration = Duration::from_secs(30);
/// How often to look whether a program that hung up on the greeting has exited.
const EXIT_POLL: Duration = Duration::from_millis(5);
const READ_BYTES: usize = 16 << 10;
const PIPE_CAPACITY: usize = 64 << 10;

/// Dropping it ends the process and all that it started.
pub(crate) struct Slot {
    child: Child,
    socket: Framed<UnixStream, LengthDelimitedCodec>,
    stderr: pipe::Receiver,
    family: Arc<Family>,
    /// The batch whose boundaries it has been sent.
    pub batch: Option<BatchId>,
}

/// What came of a greeting.
enum Answer {
    Ready,
    /// The program is built on another release's library, or is no slot at all.
    Unfit,
    /// A signal ended it, which says nothing about how it was built.
    Killed(ExitStatus),
}

impl Slot {
    /// Greets a new process, and waits until it has answered.
    pub(super) async fn make_ready(
        mut self,
        launch: &Launch<'_>,
        greeting: Greeting,
        log: &mut Log,
    ) -> Result<Self, TaskError> {
        match tokio::time::timeout(GREETING_TIME, self.greet(greeting, log)).await {
            Ok(Answer::Ready) => Ok(self),
            Ok(Answer::Killed(status)) => Err(crash(status)),
            Ok(Answer::Unfit) | Err(_) => Err(launch.unfit().await),
        }
    }

    /// Starts the process, which then waits for its greeting.
    pub(super) fn spawn(mut command: Command, family: Arc<Family>) -> io::Result<Self> {
        let (our_socket, its_socket) = std::os::unix::net::UnixStream::pair()?;
        our_socket.set_nonblocking(true)?;
        let socket = LengthDelimitedCodec::builder()
            .max_frame_length(MESSAGE_BYTES)
            .new_framed(UnixStream::from_std(our_socket)?);
        let (reader, writer) = io::pipe()?;
        let stderr = pipe::Receiver::from_owned_fd(reader.into())?;

        command
            .env(slot::VARIABLE, "1")
            .stdin(OwnedFd::from(its_socket))
            .stdout(writer.try_clone()?)
            .stderr(writer);
        Ok(Self {
            child: family.spawn(&mut command)?,
            socket,
            stderr,
            family,
            batch: None,
        })
    }

    async fn greet(&mut self, greeting: Greeting, log: &mut Log) -> Answer {
        self.send(&ToSlot::Greeting(greeting)).await;
        if let Some(frame) = self.next_frame(log).await {
            return match wire::decode(&frame) {
                Ok(FromSlot::Version(slot::VERSION)) => Answer::Ready,
                _ => Answer::Unfit,
            };
        }
        // A library that cannot decode the greeting hangs up first and exits later. Killing it now
        // would look like a signal from outside.
        while self.is_alive() {
            tokio::time::sleep(EXIT_POLL).await;
            self.drain_stderr(log);
        }
        self.drain_stderr(log);
        match self.child.try_wait() {
            Ok(Some(status)) if status.signal().is_some() => Answer::Killed(status),
            _ => Answer::Unfit,
        }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub(super) fn is_alive(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// A failure shows in the next [`Self::receive`].
    pub async fn send(&mut self, message: &ToSlot) {
        let _ = self.socket.send(Bytes::from(wire::encode(message))).await;
    }

    /// The next message. All that the slot wrote to stderr before it is then in `log`.
    /// It is safe to cancel.
    pub async fn receive(&mut self, log: &mut Log) -> Result<FromSlot, TaskError> {
        if let Some(frame) = self.next_frame(log).await
            && let Ok(message) = wire::decode(&frame)
        {
            return Ok(message);
        }
        // A process that is exiting keeps its own status. One that only hung up must not hold us.
        let _ = self.child.kill();
        match self.child.wait() {
            Ok(status) => Err(crash(status)),
            Err(error) => Err(TaskError::new(Fault::Transient, error)),
        }
    }

    /// Copies stderr to `log` until a message comes, or until the slot hangs up.
    async fn next_frame(&mut self, log: &mut Log) -> Option<BytesMut> {
        let mut buffer = vec![0; READ_BYTES];
        let mut stderr_is_open = true;
        let frame = loop {
            tokio::select! {
                frame = self.socket.next() => break frame,
                read = self.stderr.read(&mut buffer), if stderr_is_open => match read {
                    Ok(0) | Err(_) => stderr_is_open = false,
                    Ok(count) => log.add(&buffer[..count]),
                },
            }
        };
        self.drain_stderr(log);
        frame?.ok()
    }

    /// Takes what is in the pipe now. It asks the kernel, since the runtime may not know of it yet.
    fn drain_stderr(&self, log: &mut Log) {
        let mut buffer = [0; READ_BYTES];
        for _ in 0..PIPE_CAPACITY / READ_BYTES {
            match rustix::io::read(&self.stderr, &mut buffer) {
                Ok(0) | Err(_) => return,
                Ok(count) => log.add(&buffer[..count]),
            }
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.family.end(self.child.id());
    }
}

fn crash(status: ExitStatus) -> TaskError {
    let (code, how) = mapreduce_process::describe_exit(status);
    TaskError {
        exit_code: Some(code),
        ..TaskError::new(Fault::Program, format!("the task's process {how}"))
    }
}
