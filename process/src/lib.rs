//! Process trees, through Linux's `/proc`: find them, weigh them and end them.

mod memory;
mod tree;

use rustix::io::Errno;
use rustix::process::{Pid, Resource, Signal};
use std::{fs, io, os::unix::process::ExitStatusExt, process::ExitStatus};

pub use memory::{machine_memory, tree_memory, tree_memory_exceeds};
pub use tree::{adopt_orphans, children, end_children};

/// Allows as many open files as the system does; a merge opens one for each map.
pub fn raise_file_limit() -> io::Result<()> {
    let mut limit = rustix::process::getrlimit(Resource::Nofile);
    // Some programs loop over every possible descriptor, and containers allow a billion.
    limit.current = limit
        .current
        .max(Some(limit.maximum.unwrap_or(u64::MAX).min(65_536)));
    Ok(rustix::process::setrlimit(Resource::Nofile, limit)?)
}

/// How many files this process may have open at once.
pub fn file_limit() -> u64 {
    let unlimited = u64::MAX;
    let limit = rustix::process::getrlimit(Resource::Nofile);
    limit.current.unwrap_or(unlimited)
}

/// Whether a system call failed for lack of descriptors, memory or processes.
///
/// Such a failure says nothing about the file or the program that the call was given.
pub fn is_shortage(error: &io::Error) -> bool {
    matches!(
        Errno::from_io_error(error),
        Some(Errno::MFILE | Errno::NFILE | Errno::NOMEM | Errno::AGAIN)
    )
}

/// How a process ended, as a shell's exit status and in words.
pub fn describe_exit(status: ExitStatus) -> (i32, String) {
    let signal = status.signal().unwrap_or(0);
    let names = [
        (Signal::ABORT, " (abort)"),
        (Signal::KILL, " (kill)"),
        (Signal::SEGV, " (segmentation fault)"),
    ];
    let name = names
        .iter()
        .find(|(known, _)| known.as_raw() == signal)
        .map_or("", |(_, name)| name);
    match status.code() {
        Some(code) => (code, format!("exited with status {code}")),
        None => (128 + signal, format!("was ended by signal {signal}{name}")),
    }
}

fn machine() -> Option<String> {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    Some(format!(
        "{} {} ",
        boot.trim(),
        fs::read_link("/proc/self/ns/pid").ok()?.display()
    ))
}

/// Names this process, for [`has_ended`].
pub fn identity() -> String {
    machine()
        .map(|machine| format!("{machine}{}", std::process::id()))
        .unwrap_or_default()
}

/// Whether the process of an [`identity`] is known to be gone. One on another machine never is.
pub fn has_ended(identity: &str) -> bool {
    let pid =
        machine().and_then(|machine| Pid::from_raw(identity.strip_prefix(&machine)?.parse().ok()?));
    pid.is_some_and(|pid| rustix::process::test_kill_process(pid) == Err(Errno::SRCH))
}
