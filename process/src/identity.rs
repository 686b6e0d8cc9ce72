//! Names a process so that another one, perhaps on another machine, can ask whether it is gone.

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use std::fs;

/// Names this process, for [`has_ended`]. Without `/proc` the name is empty, and proves nothing.
pub fn identity() -> String {
    match id_space() {
        Some(space) => format!("{space} {}", std::process::id()),
        None => String::new(),
    }
}

/// Whether the process of an [`identity`] is known to be gone. One on another machine never is.
pub fn has_ended(identity: &str) -> bool {
    local_pid(identity).is_some_and(|pid| test_kill_process(pid) == Err(Errno::SRCH))
}

/// The process's id, if that has a meaning here.
fn local_pid(identity: &str) -> Option<Pid> {
    let (space, pid) = identity.rsplit_once(' ')?;
    if space != id_space()? {
        return None;
    }
    Pid::from_raw(pid.parse().ok()?)
}

/// A process's id is unique within one namespace, in one boot of one machine.
fn id_space() -> Option<String> {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    let namespace = fs::read_link("/proc/self/ns/pid").ok()?;
    Some(format!("{} {}", boot.trim(), namespace.display()))
}
