//! A store with conditional puts that may lose a request or its reply.

use mapreduce_storage::{Condition, Error, Kind, Objects, Result};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

#[derive(Default)]
struct State {
    objects: HashMap<String, (Vec<u8>, String)>,
    writes: u64,
    /// Set if writes go wrong.
    rng: Option<fastrand::Rng>,
    just_failed: bool,
}

#[derive(Clone, Default)]
pub struct Store(Arc<Mutex<State>>);

impl Store {
    pub fn new(lossy: Option<u64>) -> Self {
        Self(Arc::new(Mutex::new(State {
            rng: lossy.map(fastrand::Rng::with_seed),
            ..State::default()
        })))
    }
}

impl Objects for Store {
    fn read(&self, path: &str) -> Result<Option<(Vec<u8>, String)>> {
        Ok(self.0.lock().unwrap().objects.get(path).cloned())
    }

    fn write(&self, path: &str, bytes: Vec<u8>, condition: Condition) -> Result<String> {
        let state = &mut *self.0.lock().unwrap();
        let present = state.objects.get(path).map(|(_, version)| version);
        let (allowed, conditional) = match &condition {
            Condition::Any => (true, false),
            Condition::Absent => (present.is_none(), true),
            Condition::Version(version) => (present == Some(version), true),
        };
        let luck = state
            .rng
            .as_mut()
            .filter(|_| conditional && !state.just_failed)
            .map_or(9, |rng| rng.u8(..10));
        state.just_failed = luck == 0;
        if luck == 0 {
            return Err(Error::new(Kind::Unavailable, "the request was lost"));
        } else if !allowed {
            return Err(Error::new(Kind::Conflict, "the condition does not hold"));
        }
        state.writes += 1;
        state
            .objects
            .insert(path.into(), (bytes, state.writes.to_string()));
        match luck {
            1 => Err(Error::new(Kind::Unavailable, "the reply was lost")),
            2 => Err(Error::new(
                Kind::Conflict,
                "the client's retry met its own write",
            )),
            _ => Ok(state.writes.to_string()),
        }
    }
}
