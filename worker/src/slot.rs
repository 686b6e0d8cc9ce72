//! The slot processes. Each runs one attempt at a time, and is replaced if it crashes or is cancelled.

use futures::{SinkExt, StreamExt};
use mapreduce_protocol::{
    Fault, FromSlot, Greeting, Message, SLOT_VARIABLE, SLOT_VERSION, TaskError, ToSlot, from_slot,
    to_slot, transport::MESSAGE_BYTES,
};
use std::collections::BTreeSet;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};
use std::{io, os::fd::OwnedFd, path::Path, time::Duration};
use tokio::net::{UnixStream, unix::pipe};
use tokio::sync::Semaphore;
use tokio_util::codec::{Framed, LengthDelimitedCodec};

const GREETING_TIME: Duration = Duration::from_secs(30);
/// Kept from the start and from the end of an attempt's stderr.
const LOG_HALF: usize = 16 << 10;

pub(crate) struct Slots {
    /// One permit for each slot.
    pub permits: Semaphore,
    idle: Mutex<Vec<Slot>>,
    /// The slots' process ids. Any other child of this process is an orphan of theirs.
    live: Mutex<BTreeSet<u32>>,
}

/// The start and the end of what an attempt wrote to stderr.
#[derive(Default)]
pub(crate) struct Log {
    bytes: Vec<u8>,
    dropped: usize,
    /// Also write it to the worker's own stderr, as a replay does.
    pub echo: bool,
}

impl Log {
    fn add(&mut self, bytes: &[u8]) {
        if self.echo {
            let _ = io::Write::write_all(&mut io::stderr(), bytes);
        }
        self.bytes.extend_from_slice(bytes);
        let excess = self.bytes.len().saturating_sub(2 * LOG_HALF);
        if excess > 0 {
            self.dropped += self.bytes.drain(LOG_HALF..LOG_HALF + excess).len();
        }
    }

    pub fn total(&self) -> usize {
        self.bytes.len() + self.dropped
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        if self.dropped > 0 {
            self.bytes.splice(
                LOG_HALF..LOG_HALF,
                format!("\n[{} bytes left out]\n", self.dropped).into_bytes(),
            );
        }
        self.bytes
    }
}

pub(crate) struct Slot {
    child: Child,
    socket: Framed<UnixStream, LengthDelimitedCodec>,
    stderr: pipe::Receiver,
    slots: Arc<Slots>,
}

impl Slots {
    pub fn new(count: u32) -> Self {
        Self {
            permits: Semaphore::new(count as usize),
            idle: Mutex::default(),
            live: Mutex::default(),
        }
    }

    /// An idle slot, or a new one. The caller holds a permit.
    pub async fn take(
        self: &Arc<Self>,
        program: &Path,
        greeting: impl FnOnce() -> Greeting,
        log: &mut Log,
    ) -> Result<Slot, TaskError> {
        let idle = self.idle.lock().expect("no holder panics").pop();
        if let Some(mut slot) = idle
            && matches!(slot.child.try_wait(), Ok(None))
        {
            return Ok(slot);
        }
        let unfit = |why: String| {
            TaskError::new(
                Fault::Permanent,
                format!("the executable {} {why}", program.display()),
            )
        };
        let mut slot = self.spawn(program).map_err(|error| {
            if mapreduce_process::is_shortage(&error) || error.kind() == io::ErrorKind::Interrupted
            {
                let message = format!("cannot start a process for the task: {error}");
                return TaskError::new(Fault::Transient, message);
            }
            unfit(format!(
                "cannot start: {error}; it must be in spec.files or in the image, \
                 and be built for that image or statically"
            ))
        })?;
        slot.send(to_slot::Message::Greeting(greeting())).await;
        match tokio::time::timeout(GREETING_TIME, slot.receive(log)).await {
            Ok(Ok(from_slot::Message::Version(SLOT_VERSION))) => Ok(slot),
            Ok(Ok(_)) => Err(unfit(
                "is built on a mapreduce library that does not fit this release; build it again"
                    .into(),
            )),
            // Killed from outside: that says nothing about the program.
            Ok(Err(error)) if error.exit_code > Some(128) => Err(error),
            Ok(Err(_)) | Err(_) => Err(unfit(
                "did not answer; its main must call mapreduce::Functions::main".into(),
            )),
        }
    }

    fn spawn(self: &Arc<Self>, program: &Path) -> io::Result<Slot> {
        let ((ours, theirs), (reader, writer)) =
            (std::os::unix::net::UnixStream::pair()?, io::pipe()?);
        ours.set_nonblocking(true)?;
        let socket = LengthDelimitedCodec::builder()
            .max_frame_length(MESSAGE_BYTES)
            .new_framed(UnixStream::from_std(ours)?);
        let stderr = pipe::Receiver::from_owned_fd(reader.into())?;
        let mut command = Command::new(program);
        command
            .env(SLOT_VARIABLE, "1")
            .stdin(OwnedFd::from(theirs))
            .stdout(writer.try_clone()?)
            .stderr(writer);
        let mut live = self.live.lock().expect("no holder panics");
        if self.permits.is_closed() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let child = command.spawn()?;
        live.insert(child.id());
        Ok(Slot {
            child,
            socket,
            stderr,
            slots: self.clone(),
        })
    }

    pub fn put_back(&self, slot: Slot) {
        self.idle.lock().expect("no holder panics").push(slot);
    }

    /// Ends all slots and what they started.
    pub fn close(&self) {
        let _live = self.live.lock().expect("no holder panics");
        self.permits.close();
        mapreduce_process::end_children(|_| false);
    }
}

impl Slot {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// A failure shows in the next [`Self::receive`].
    pub async fn send(&mut self, message: to_slot::Message) {
        let _ = self
            .socket
            .send(bytes::Bytes::from(
                ToSlot {
                    message: Some(message),
                }
                .encode_to_vec(),
            ))
            .await;
    }

    /// The next message. All that the slot wrote to stderr before it is then in `log`. Safe to cancel.
    pub async fn receive(&mut self, log: &mut Log) -> Result<from_slot::Message, TaskError> {
        let (mut buffer, mut open) = (vec![0; 16 << 10], true);
        let frame = loop {
            tokio::select! {
                frame = self.socket.next() => break frame,
                _ = self.stderr.readable(), if open => match self.stderr.try_read(&mut buffer) {
                    Ok(0) => open = false,
                    Ok(count) => log.add(&buffer[..count]),
                    Err(_) => {}
                },
            }
        };
        // Straight from the pipe, since the runtime may not have seen it get ready. A pipe holds 64 KiB.
        for _ in 0..4 {
            log.add(
                rustix::io::read(&self.stderr, &mut buffer)
                    .map_or(&[][..], |count| &buffer[..count]),
            );
        }
        if let Some(message) = frame.and_then(|frame| FromSlot::decode(frame.ok()?).ok()?.message) {
            return Ok(message);
        }
        // A process that is exiting keeps its own status; one that only closed the socket must not hold us.
        let _ = self.child.kill();
        let (code, how) = self
            .child
            .wait()
            .map(mapreduce_process::describe_exit)
            .map_err(|error| TaskError::new(Fault::Transient, error))?;
        Err(TaskError {
            exit_code: Some(code),
            ..TaskError::new(Fault::Program, format!("the task's process {how}"))
        })
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let mut live = self.slots.live.lock().expect("no holder panics");
        live.remove(&self.child.id());
        mapreduce_process::end_children(|pid| live.contains(&pid));
    }
}
