//! Tells this worker's slots from the orphans that they leave behind, and ends those.

use std::collections::BTreeSet;
use std::io;
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard};

/// The worker's children. It adopts orphans, so any child that is not a live slot is one.
///
/// The lock is held while a slot starts, so that a new slot is never taken for an orphan.
#[derive(Default)]
pub(super) struct Family(Mutex<Members>);

#[derive(Default)]
struct Members {
    /// The process ids of the live slots.
    slots: BTreeSet<u32>,
    is_closed: bool,
}

impl Family {
    fn members(&self) -> MutexGuard<'_, Members> {
        self.0.lock().expect("no holder panics")
    }

    /// Starts a slot. After [`Self::close`] it fails with `Interrupted`.
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        let mut members = self.members();
        if members.is_closed {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let child = command.spawn()?;
        members.slots.insert(child.id());
        Ok(child)
    }

    /// Ends one slot and all that it started.
    pub fn end(&self, slot: u32) {
        let mut members = self.members();
        members.slots.remove(&slot);
        mapreduce_process::end_children(|child| members.slots.contains(&child));
    }

    /// Ends all slots and all that they started.
    pub fn close(&self) {
        let mut members = self.members();
        members.is_closed = true;
        mapreduce_process::end_children(|_| false);
    }
}
