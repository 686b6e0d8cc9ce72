//! The process that a worker starts for each slot: it takes assignments from the socket on its stdin.

use mapreduce_protocol::{
    Fault, FromSlot, Message, SLOT_VARIABLE, SLOT_VERSION, TaskError, ToSlot, from_slot, to_slot,
};
use std::io::{self, Read, Write};
use std::os::{fd::AsFd, unix::net::UnixStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::{fs::File, process::ExitCode, thread, time::Duration};

use crate::{Context, Functions, Result, bail, progress::Progress, task::attempt::Slot};

const PULSE: Duration = Duration::from_millis(200);

pub(crate) fn main(functions: &Functions) -> ExitCode {
    if std::env::var_os(SLOT_VARIABLE).is_none() {
        eprintln!(
            "This program holds MapReduce functions. Name it in a job file's spec.executable, then use `mapreduce run`."
        );
        return ExitCode::from(2);
    }
    let served = serve(functions);
    served
        .inspect_err(|error| eprintln!("{error:#}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn receive(socket: &mut UnixStream) -> Result<to_slot::Message> {
    let mut length = [0; 4];
    socket.read_exact(&mut length)?;
    let mut bytes = vec![0; u32::from_be_bytes(length) as usize];
    socket.read_exact(&mut bytes)?;
    ToSlot::decode(&bytes[..])?
        .message
        .context("an unknown message")
}

fn send(socket: &Mutex<UnixStream>, message: from_slot::Message) {
    let bytes = FromSlot {
        message: Some(message),
    }
    .encode_to_vec();
    // If the worker is gone, the listening thread ends this process.
    let _ = socket
        .lock()
        .expect("no holder panics")
        .write_all(&[&(bytes.len() as u32).to_be_bytes(), &bytes[..]].concat());
}

fn serve(functions: &Functions) -> Result<()> {
    // Nothing that a function starts may inherit the socket.
    let mut socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    mapreduce_process::adopt_orphans()?;
    let to_slot::Message::Greeting(greeting) = receive(&mut socket)? else {
        bail!("the worker did not greet")
    };
    let sender = Arc::new(Mutex::new(socket.try_clone()?));
    send(&sender, from_slot::Message::Version(SLOT_VERSION));
    let info = greeting.job.clone().unwrap_or_default();
    let job = serde_json::from_str(&info.spec)
        .context("the job is newer than this program's mapreduce library")?;

    let (inbox, messages) = mpsc::channel();
    thread::spawn(move || {
        while receive(&mut socket).is_ok_and(|message| inbox.send(message).is_ok()) {}
        mapreduce_process::end_children(|_| false);
        std::process::exit(0);
    });
    let (progress, busy) = (Arc::<Progress>::default(), Arc::<AtomicBool>::default());
    thread::spawn({
        let (progress, busy, sender) = (progress.clone(), busy.clone(), sender.clone());
        move || {
            loop {
                thread::sleep(PULSE);
                if busy.load(Ordering::Relaxed) {
                    send(&sender, from_slot::Message::Pulse(progress.message()));
                }
            }
        }
    });

    let ask_peer = |request| {
        send(&sender, from_slot::Message::Read(request));
        match messages.recv() {
            Ok(to_slot::Message::Read(reply)) => reply.error.map_or(Ok(reply.data.into()), Err),
            _ => Err(TaskError::new(
                Fault::Transient,
                "the worker did not answer a read",
            )),
        }
    };
    let slot = Slot {
        functions,
        greeting: &greeting,
        job: &job,
        job_id: &info.id,
        progress,
        ask_peer: &ask_peer,
    };
    while let Ok(to_slot::Message::Assignment(assignment)) = messages.recv() {
        slot.progress.begin(0);
        busy.store(true, Ordering::Relaxed);
        let done = slot.run(&assignment);
        mapreduce_process::end_children(|_| false);
        let _ = io::stdout().flush();
        busy.store(false, Ordering::Relaxed);
        send(&sender, from_slot::Message::Done(done));
    }
    Ok(())
}
