//! Finds the store that holds a location.

use mapreduce_job::{Location, S3};
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock, Mutex};

use crate::error::Result;
use crate::local::FileSystem;
use crate::s3::Bucket;
use crate::store::{Connect, Store};

/// The variables that name credentials and endpoints.
#[derive(Clone, Debug, Default)]
pub struct Environment(BTreeMap<String, String>);

impl Environment {
    /// The variables of this process.
    pub fn of_process() -> Self {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        Self(std::env::vars_os().filter_map(text).collect())
    }

    /// Sets a variable.
    pub fn set(&mut self, name: &str, value: &str) {
        self.0.insert(name.into(), value.into());
    }
}

/// How long a request is repeated while the store is away or busy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retries {
    /// A few seconds, because the caller repeats. This is for the master.
    Brief,
    /// About a minute for each request. This is for tasks and commands.
    Patient,
}

/// The stores that one environment can reach. It shares one client for each bucket and settings.
pub struct Stores {
    _environment: Environment,
    _retries: Retries,
    buckets: Mutex<HashMap<(String, S3), Arc<Bucket>>>,
}

impl Stores {
    /// No request is made yet.
    pub fn new(environment: Environment, retries: Retries) -> Self {
        Self {
            _environment: environment,
            _retries: retries,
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
        let key = (name.clone(), settings.cloned().unwrap_or_default());
        let mut buckets = self.buckets.lock().expect("no holder panics");
        if let Some(bucket) = buckets.get(&key) {
            return Ok(bucket.clone());
        }
        let bucket = Arc::new(Bucket::connect(name, &key.1)?);
        buckets.insert(key, bucket.clone());
        Ok(bucket)
    }
}
