//! The task timeout: it ends an attempt that shows no sign of life.

use mapreduce_protocol::{Fault, TaskError, slot::Activity};
use std::time::Duration;
use tokio::time::Instant;

/// Storage has retries of its own, so a task that waits for it gets at least this long.
const STORAGE_PATIENCE: Duration = Duration::from_secs(600);
/// Stands for no timeout. It is over a century, and still can be added to an instant.
const NEVER: Duration = Duration::from_secs(u32::MAX as u64);

pub(crate) struct Watchdog {
    timeout: Duration,
    last_sign_of_life: Instant,
    /// From the slot's last report.
    ticks: Option<u64>,
    waits_for_storage: bool,
    input: Option<String>,
}

impl Watchdog {
    /// 0 seconds means no timeout.
    pub fn new(seconds: u32) -> Self {
        Self {
            timeout: match seconds {
                0 => NEVER,
                _ => Duration::from_secs(seconds.into()),
            },
            last_sign_of_life: Instant::now(),
            ticks: None,
            waits_for_storage: false,
            input: None,
        }
    }

    pub fn reset(&mut self) {
        self.last_sign_of_life = Instant::now();
    }

    /// A slot reports at a fixed pace, so only a report that differs is a sign of life.
    pub fn observe(&mut self, activity: &Activity) {
        if self.ticks != Some(activity.ticks) {
            self.ticks = Some(activity.ticks);
            self.reset();
        }
        self.waits_for_storage = activity.waiting;
        self.input.clone_from(&activity.input);
    }

    pub fn deadline(&self) -> Instant {
        if self.waits_for_storage {
            self.last_sign_of_life + self.timeout.max(STORAGE_PATIENCE)
        } else {
            self.last_sign_of_life + self.timeout
        }
    }

    /// Why the attempt fails, once the deadline has passed.
    pub fn error(&self) -> TaskError {
        if self.waits_for_storage {
            return TaskError::new(Fault::StoreUnavailable, "storage does not answer");
        }
        let message = format!(
            "the task neither read, wrote nor reported for {} s; \
             print to stderr or add to a counter while it works, \
             or raise faults.taskTimeoutSeconds",
            self.timeout.as_secs()
        );
        TaskError {
            input: self.input.clone(),
            ..TaskError::new(Fault::Program, message)
        }
    }
}
