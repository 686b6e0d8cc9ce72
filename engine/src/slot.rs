//! The process that a worker starts for each slot. It takes assignments from the socket on its
//! stdin.
//!
//! The main thread runs one attempt at a time. A second thread listens to the worker, and a third
//! reports the attempt's progress.

use anyhow::{Context, bail};
use mapreduce_job::Job;
use mapreduce_protocol::slot::{self, Assignment, FromSlot, ToSlot};
use mapreduce_protocol::{Boundary, Fault, ReadRequest, TaskError, wire};
use std::io::{self, Read, Write};
use std::os::{fd::AsFd, unix::net::UnixStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::{fs::File, process::ExitCode, thread, time::Duration};

use crate::error::Result;
use crate::functions::Functions;
use crate::progress::Progress;
use crate::task::attempt::Slot;

const REPORT_INTERVAL: Duration = Duration::from_millis(200);
const USAGE_ERROR: u8 = 2;

impl Functions {
    /// Runs the tasks that a worker sends. Return this from `main`.
    pub fn main(self) -> ExitCode {
        if std::env::var_os(slot::VARIABLE).is_none() {
            eprintln!(
                "This program holds MapReduce functions. \
             Name it in a job file's spec.executable, then use `mapreduce run`."
            );
            return ExitCode::from(USAGE_ERROR);
        }
        match serve(&self) {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => {
                eprintln!("{error:#}");
                ExitCode::FAILURE
            }
        }
    }
}

fn serve(functions: &Functions) -> Result<()> {
    let mut socket = take_socket()?;
    mapreduce_process::adopt_orphans()?;
    let ToSlot::Greeting(greeting) = receive(&mut socket)? else {
        bail!("the worker did not greet")
    };
    mapreduce_memory::keep_freed_memory(greeting.memory);
    let sender = Sender(Arc::new(Mutex::new(socket.try_clone()?)));
    sender.send(&FromSlot::Version(slot::VERSION));
    let job: Job = serde_json::from_str(&greeting.job.spec)
        .context("the job is newer than this program's mapreduce library")?;

    let messages = listen(socket);
    let progress = Arc::<Progress>::default();
    let busy = Arc::<AtomicBool>::default();
    report_while_busy(progress.clone(), busy.clone(), sender.clone());

    let slot = Slot {
        functions,
        greeting: &greeting,
        job: &job,
        progress,
        ask_peer: &|request| ask_peer(request, &sender, &messages),
        enters_folders: job.runs_users_code(),
    };
    let mut boundaries = Vec::new();
    while let Some(mut assignment) = next_assignment(&messages, &mut boundaries) {
        slot.progress.begin(0);
        busy.store(true, Ordering::Relaxed);
        assignment.batch.boundaries = boundaries;
        let done = slot.run(&assignment);
        boundaries = assignment.batch.boundaries;
        end_all_children();
        // What a function has printed belongs to this attempt's log.
        let _ = io::stdout().flush();
        busy.store(false, Ordering::Relaxed);
        sender.send(&FromSlot::Done(Box::new(done)));
    }
    Ok(())
}

/// Notes any new boundaries on the way. There is none once the worker is gone.
fn next_assignment(
    messages: &mpsc::Receiver<ToSlot>,
    boundaries: &mut Vec<Boundary>,
) -> Option<Box<Assignment>> {
    loop {
        match messages.recv().ok()? {
            ToSlot::Boundaries(new) => *boundaries = new,
            ToSlot::Assignment(assignment) => return Some(assignment),
            ToSlot::Greeting(_) | ToSlot::Read(_) => return None,
        }
    }
}

/// Moves the socket off stdin, so that nothing that a function starts inherits it.
fn take_socket() -> Result<UnixStream> {
    let socket = io::stdin().as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    Ok(socket.into())
}

/// Passes on the worker's messages. Once the worker is gone it ends this process, even in the
/// middle of an attempt.
fn listen(mut socket: UnixStream) -> mpsc::Receiver<ToSlot> {
    let (inbox, messages) = mpsc::channel();
    thread::spawn(move || {
        while let Ok(message) = receive(&mut socket) {
            if inbox.send(message).is_err() {
                break;
            }
        }
        end_all_children();
        std::process::exit(0);
    });
    messages
}

fn report_while_busy(progress: Arc<Progress>, busy: Arc<AtomicBool>, sender: Sender) {
    thread::spawn(move || {
        loop {
            thread::sleep(REPORT_INTERVAL);
            if busy.load(Ordering::Relaxed) {
                sender.send(&FromSlot::Activity(progress.message()));
            }
        }
    });
}

fn ask_peer(
    request: ReadRequest,
    sender: &Sender,
    messages: &mpsc::Receiver<ToSlot>,
) -> Result<Vec<u8>, TaskError> {
    sender.send(&FromSlot::Read(request));
    match messages.recv() {
        Ok(ToSlot::Read(reply)) => Ok(reply?.into_vec()),
        _ => Err(TaskError::new(
            Fault::Transient,
            "the worker did not answer a read",
        )),
    }
}

fn end_all_children() {
    mapreduce_process::end_children(|_| false);
}

fn receive(socket: &mut UnixStream) -> Result<ToSlot> {
    let mut length = [0; size_of::<u32>()];
    socket.read_exact(&mut length)?;
    let mut bytes = vec![0; u32::from_be_bytes(length) as usize];
    socket.read_exact(&mut bytes)?;
    Ok(wire::decode(&bytes)?)
}

/// The sending half of the socket, which two threads share.
#[derive(Clone)]
struct Sender(Arc<Mutex<UnixStream>>);

impl Sender {
    fn send(&self, message: &FromSlot) {
        let bytes = wire::encode(message);
        let length = (bytes.len() as u32).to_be_bytes();
        let frame = [&length, &bytes[..]].concat();
        // If the worker is gone, the listening thread ends this process.
        let _ = self.0.lock().expect("no holder panics").write_all(&frame);
    }
}
