//! Process trees, through Linux's `/proc`: find them, weigh them and end them.

use rustix::io::Errno;
use rustix::process::{Pid, Resource, Signal, WaitOptions};
use std::{fs, io, os::unix::process::ExitStatusExt, process::ExitStatus};

/// Makes orphans below this process its children, so that none can slip away by forking twice.
pub fn adopt_orphans() -> io::Result<()> {
    Ok(rustix::process::set_child_subreaper(Some(
        rustix::process::getpid(),
    ))?)
}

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

/// The direct children of a process.
pub fn children(pid: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{pid}/task"))
        .into_iter()
        .flatten()
        .flatten();
    let lists =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
    lists
        .flat_map(|list| {
            list.split_whitespace()
                .filter_map(|pid| pid.parse().ok())
                .collect::<Vec<_>>()
        })
        .collect()
}

/// Kills and reaps this process's children, except those that `keep` picks, and all below them.
///
/// It needs [`adopt_orphans`]: each round's orphans are the next round's children. An unreaped
/// child keeps its id, so no other process can be hit.
pub fn end_children(keep: impl Fn(u32) -> bool) {
    loop {
        let doomed = children(std::process::id())
            .into_iter()
            .filter(|pid| !keep(*pid));
        let doomed = doomed.filter_map(|pid| Pid::from_raw(pid as i32));
        let killed: Vec<_> = doomed
            .filter(|pid| rustix::process::kill_process(*pid, Signal::KILL).is_ok())
            .collect();
        if killed.is_empty() {
            return;
        }
        for pid in killed {
            let _ = rustix::process::waitpid(Some(pid), WaitOptions::empty());
        }
    }
}

/// The bytes of memory that a process and all below it hold, not counting pages of files.
pub fn tree_memory(pid: u32) -> u64 {
    let statm = fs::read_to_string(format!("/proc/{pid}/statm")).unwrap_or_default();
    let pages = |column| {
        statm
            .split(' ')
            .nth(column)
            .and_then(|pages| pages.parse::<u64>().ok())
            .unwrap_or(0)
    };
    let own = pages(1).saturating_sub(pages(2)) * rustix::param::page_size() as u64;
    own + children(pid).into_iter().map(tree_memory).sum::<u64>()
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

/// The bytes of memory that this machine has, or this container if it has less.
pub fn machine_memory() -> u64 {
    let system = rustix::system::sysinfo();
    let limits = [
        "/sys/fs/cgroup/memory.max",
        "/sys/fs/cgroup/memory/memory.limit_in_bytes",
    ];
    let limits = limits
        .into_iter()
        .filter_map(|path| fs::read_to_string(path).ok()?.trim().parse().ok());
    limits.fold(system.totalram * u64::from(system.mem_unit), u64::min)
}
