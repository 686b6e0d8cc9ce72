//! How much memory a tree of processes holds, and how much the machine has.
//!
//! Pages of files are never counted, because the kernel can drop them.

use std::fs;

use crate::tree::{Thread, threads};

/// The bytes that a process and its descendants hold. A page that they share counts once.
///
/// The kernel walks every page table for this, so ask [`tree_memory_exceeds`] where that will do.
pub fn tree_memory(root: u32) -> u64 {
    let shares = address_spaces(root).into_iter().map(|pid| {
        // The kernel hides the shares of a process that has changed its user.
        proportional_bytes(pid).unwrap_or_else(|| resident_bytes(pid))
    });
    shares.sum()
}

/// Whether [`tree_memory`] is above `limit`. This is cheap while the tree is well below it.
pub fn tree_memory_exceeds(root: u32, limit: u64) -> bool {
    let upper_bound: u64 = address_spaces(root).into_iter().map(resident_bytes).sum();
    // A process that exits during a measurement leaves its shares to the others, which counts
    // them twice. So one measurement must confirm the other.
    upper_bound > limit && tree_memory(root) > limit && tree_memory(root) > limit
}

/// One process for each address space in the tree below `root`.
fn address_spaces(root: u32) -> Vec<u32> {
    let mut found = vec![root];
    for thread in threads(root) {
        for child in thread.children() {
            if !borrows_address_space(&thread, root, child) {
                found.extend(address_spaces(child));
            }
        }
    }
    found
}

/// Between `vfork` and `exec`, a child runs in its parent's address space and reports all of it as
/// its own. The thread that made the child is blocked for that time.
fn borrows_address_space(creator: &Thread, parent: u32, child: u32) -> bool {
    creator.is_blocked() && statm(parent) == statm(child)
}

fn statm(pid: u32) -> Option<String> {
    fs::read_to_string(format!("/proc/{pid}/statm")).ok()
}

/// The process's anonymous pages, with each shared one counted in full. One that is gone has none.
fn resident_bytes(pid: u32) -> u64 {
    let anonymous_pages = || {
        let statm = statm(pid)?;
        let mut columns = statm.split(' ').skip(1);
        let resident: u64 = columns.next()?.parse().ok()?;
        let of_files: u64 = columns.next()?.parse().ok()?;
        resident.checked_sub(of_files)
    };
    anonymous_pages().unwrap_or(0) * rustix::param::page_size() as u64
}

/// The process's anonymous pages, with each shared one divided among those that share it.
fn proportional_bytes(pid: u32) -> Option<u64> {
    let rollup = fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).ok()?;
    let line = rollup
        .lines()
        .find_map(|line| line.strip_prefix("Pss_Anon:"))?;
    let kibibytes: u64 = line.strip_suffix("kB")?.trim().parse().ok()?;
    Some(kibibytes << 10)
}

/// The bytes of memory that this machine has, or this container if it has less.
pub fn machine_memory() -> u64 {
    const CGROUP_LIMITS: [&str; 2] = [
        "/sys/fs/cgroup/memory.max",
        "/sys/fs/cgroup/memory/memory.limit_in_bytes",
    ];
    let system = rustix::system::sysinfo();
    let installed = system.totalram * u64::from(system.mem_unit);
    CGROUP_LIMITS
        .into_iter()
        .filter_map(|path| fs::read_to_string(path).ok()?.trim().parse().ok())
        .fold(installed, u64::min)
}
