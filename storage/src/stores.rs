//! Finds the store that holds a location.

use mapreduce_job::{Location, S3};
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use crate::environment::Environment;
use crate::error::Result;
use crate::local::FileSystem;
use crate::retries::Retries;
use crate::s3::Bucket;
use crate::store::{Connect, Store};

/// The stores that one environment can reach. It shares one client for each bucket and settings.
pub struct Stores {
    environment: Environment,
    retries: Retries,
    buckets: Mutex<HashMap<(String, S3), Arc<Bucket>>>,
}

impl Stores {
    /// No request is made yet.
    pub fn new(environment: Environment, retries: Retries) -> Self {
        Self {
            environment,
            retries,
            buckets: Mutex::default(),
        }
    }

    /// The stores of this process's environment, with patient retries.
    pub fn of_process() -> &'static Self {
        static STORES: LazyLock<Stores> =
            LazyLock::new(|| Stores::new(Environment::of_process(), Retries::Patient));
        &STORES
    }
}

impl Connect for Stores {
    fn open(&self, location: &Location, settings: Option<&S3>) -> Result<Arc<dyn Store>> {
        let Some(name) = &location.bucket else {
            return Ok(Arc::new(FileSystem));
        };
        let settings = settings.cloned().unwrap_or_default();
        let key = (name.clone(), settings.clone());
        let mut buckets = self.buckets.lock().expect("no holder panics");
        if let Some(bucket) = buckets.get(&key) {
            return Ok(bucket.clone());
        }
        let bucket = Bucket::new(name, &settings, &self.environment, self.retries)?;
        let bucket = Arc::new(bucket);
        buckets.insert(key, bucket.clone());
        Ok(bucket)
    }
}
