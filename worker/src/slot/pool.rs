//! Limits how many slots work at once, and keeps idle ones for the next attempt.

use mapreduce_protocol::{Fault, TaskError, slot::Greeting};
use std::sync::{Arc, Mutex};
use tokio::sync::{Semaphore, SemaphorePermit};

use super::{family::Family, launch::Launch, process::Slot};
use crate::log::Log;

pub(crate) struct Slots {
    /// One permit for each slot.
    permits: Semaphore,
    idle: Mutex<Vec<Slot>>,
    family: Arc<Family>,
}

impl Slots {
    pub fn new(count: u32) -> Self {
        Self {
            permits: Semaphore::new(count as usize),
            idle: Mutex::default(),
            family: Arc::default(),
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
        Slot::start(launch, self.family.clone(), greeting, log).await
    }

    pub fn put_back(&self, slot: Slot) {
        self.idle.lock().expect("no holder panics").push(slot);
    }

    /// Ends all slots and what they started. No new one starts after this.
    pub fn close(&self) {
        self.permits.close();
        self.family.close();
    }
}
