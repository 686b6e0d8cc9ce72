//! Finds the processes below this one, and ends them.

use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, WaitOptions, waitid};
use std::{fs, io, path::PathBuf};

/// Makes orphans below this process its children, so that none can slip away by forking twice.
pub fn adopt_orphans() -> io::Result<()> {
    let this_process = rustix::process::getpid();
    Ok(rustix::process::set_child_subreaper(Some(this_process))?)
}

/// Kills and reaps this process's children, except those that `keep` picks, and all below them.
///
/// It needs [`adopt_orphans`]: each round's orphans are the next round's children. An unreaped
/// child keeps its id, so no other process can be hit.
pub fn end_children(keep: impl Fn(u32) -> bool) {
    while has_children() {
        let mut killed = Vec::new();
        for child in children(std::process::id()) {
            if !keep(child)
                && let Some(pid) = Pid::from_raw(child as i32)
                && rustix::process::kill_process(pid, Signal::KILL).is_ok()
            {
                killed.push(pid);
            }
        }
        if killed.is_empty() {
            return;
        }
        for pid in killed {
            let _ = rustix::process::waitpid(Some(pid), WaitOptions::empty());
        }
    }
}

/// One system call, where a list of the children takes several for each thread.
fn has_children() -> bool {
    let only_look = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    !matches!(waitid(WaitId::All, only_look), Err(Errno::CHILD))
}

/// The direct children of a process.
fn children(pid: u32) -> Vec<u32> {
    threads(pid).iter().flat_map(Thread::children).collect()
}

/// A thread of some process. It may end at any time, and then has no children.
pub(crate) struct Thread {
    folder: PathBuf,
}

/// The threads of a process. One that is gone has none.
pub(crate) fn threads(pid: u32) -> Vec<Thread> {
    let Ok(entries) = fs::read_dir(format!("/proc/{pid}/task")) else {
        return Vec::new();
    };
    let thread = |entry: fs::DirEntry| Thread {
        folder: entry.path(),
    };
    entries.flatten().map(thread).collect()
}

impl Thread {
    /// The processes that this thread started.
    pub fn children(&self) -> Vec<u32> {
        let Ok(list) = fs::read_to_string(self.folder.join("children")) else {
            return Vec::new();
        };
        list.split_whitespace()
            .filter_map(|pid| pid.parse().ok())
            .collect()
    }

    /// Whether it is in an uninterruptible sleep.
    pub fn is_blocked(&self) -> bool {
        fs::read_to_string(self.folder.join("status"))
            .is_ok_and(|status| status.contains("\nState:\tD"))
    }
}
