//! What we know of the store's clock. This machine's own time of day plays no part.

use std::sync::Mutex;
use std::time::{Duration, Instant, SystemTime};

/// Two clocks run at slightly different speeds, so an older reading is not trusted.
const SHELF_LIFE: Duration = Duration::from_secs(60);

/// The `Date` of a reply, and when we saw it.
#[derive(Clone, Copy)]
struct Reading {
    date: SystemTime,
    seen: Instant,
}

#[derive(Default)]
pub(super) struct StoreClock(Mutex<Option<Reading>>);

impl StoreClock {
    /// Takes the `Date` of a reply that has arrived.
    pub fn observe(&self, date: SystemTime) {
        let seen = Instant::now();
        *self.0.lock().expect("no holder panics") = Some(Reading { date, seen });
    }

    /// A time that the store's clock has surely reached.
    ///
    /// The store wrote the date before we saw it, and rounded it down. So a slow reply or a pause
    /// of this process can only make the result earlier.
    pub fn lower_bound(&self) -> Option<SystemTime> {
        let reading = (*self.0.lock().expect("no holder panics"))?;
        let age = reading.seen.elapsed();
        if age > SHELF_LIFE {
            return None;
        }
        Some(reading.date + age)
    }
}
