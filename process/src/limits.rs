//! The system's limits on a process.

use rustix::io::Errno;
use rustix::process::{Resource, getrlimit, setrlimit};
use std::io;

/// Some programs loop over every possible descriptor, and containers allow a billion.
const ENOUGH_FILES: u64 = 65_536;
const UNLIMITED: u64 = u64::MAX;

/// Allows more open files, as far as the system does. A merge is fastest with one for each map.
pub fn raise_file_limit() -> io::Result<()> {
    let mut limit = getrlimit(Resource::Nofile);
    let wanted = limit.maximum.unwrap_or(UNLIMITED).min(ENOUGH_FILES);
    limit.current = Some(file_limit().max(wanted));
    Ok(setrlimit(Resource::Nofile, limit)?)
}

/// How many files this process may have open at once.
pub fn file_limit() -> u64 {
    getrlimit(Resource::Nofile).current.unwrap_or(UNLIMITED)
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
