//! Limits how many slots work at once, and keeps idle ones for the next attempt.

use mapreduce_protocol::{Fault, TaskError, slot::Greeting};
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};
use tokio::sync::{Semaphore, SemaphorePermit};

use super::{family::Family, launch::Launch, process::Slot};
use crate::log::Log;

pub(crate) struct Slots {
    /// One permit for each slot.
    permits: Semaphore,
    idle: Mutex<Vec<Slot>>,
    /// A process of the `mapreduce` program that has not been greeted yet.
    spare: Mutex<Option<Slot>>,
    family: Arc<Family>,
}

impl Slots {
    /// Most jobs' slots are `engine`, the `mapreduce` program. So one of those starts now, and
    /// loads while the worker meets its master.
    pub fn new(count: u32, engine: &Path) -> Self {
        let family = Arc::<Family>::default();
        // If it cannot start, the first attempt finds that out again, and reports it.
        let spare = Slot::spawn(Command::new(engine), family.clone()).ok();
        Self {
            permits: Semaphore::new(count as usize),
            idle: Mutex::default(),
            spare: Mutex::new(spare),
            family,
        }
    }

    /// Waits for the right to use one slot.
    pub async fn reserve(&self) -> Result<SemaphorePermit<'_>, TaskError> {
        let closed = |_| TaskError::new(Fault::Transient, "the worker is stopping");
        self.permits.acquire().await.map_err(closed)
    }

    pub fn take_idle(&self) -> Option<Slot> {
        let mut slot = self.idle.lock().expect("no holder panics").pop()?;
        if slot.is_alive() { Some(slot) } else { None }
    }

    /// Starts a new slot, and waits until it is ready.
    pub async fn start(
        &self,
        launch: &Launch<'_>,
        greeting: Greeting,
        log: &mut Log,
    ) -> Result<Slot, TaskError> {
        let slot = match self.take_spare(launch) {
            Some(slot) => slot,
            None => Slot::spawn(launch.command(), self.family.clone())
                .map_err(|error| launch.cannot_start(&error))?,
        };
        slot.make_ready(launch, greeting, log).await
    }

    /// A spare that does not suit the job is ended.
    fn take_spare(&self, launch: &Launch) -> Option<Slot> {
        let mut spare = self.spare.lock().expect("no holder panics").take()?;
        if launch.is_plain() && spare.is_alive() {
            return Some(spare);
        }
        None
    }

    pub fn put_back(&self, slot: Slot) {
        self.idle.lock().expect("no holder panics").push(slot);
    }

    /// Frees the memory of the slots that have no attempt.
    pub fn end_idle(&self) {
        let idle = std::mem::take(&mut *self.idle.lock().expect("no holder panics"));
        drop(idle);
    }

    /// Ends all slots and what they started. No new one starts after this.
    pub fn close(&self) {
        self.permits.close();
        self.family.close();
    }
}
