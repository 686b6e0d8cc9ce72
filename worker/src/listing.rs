//! The planning tasks that look at this worker's node. They need no slot.

use mapreduce_job::{Source, StageInput};
use mapreduce_protocol::{Fault, Product, TaskError};
use mapreduce_storage::{Stores, cache::Cache, input};

use crate::config::Config;

/// This node's files of an input.
pub(crate) fn node_files(input: &StageInput) -> Result<Product, TaskError> {
    let Source::NodeFiles { url, .. } = &input.source else {
        let message = "the master asked for a node's files of an input that lies on no node";
        return Err(TaskError::new(Fault::Permanent, message));
    };
    let files = input::list(Stores::of_process(), url, None, None)?;
    Ok(Product::Files(files))
}

/// The names of an input's pieces in this node's cache.
pub(crate) fn cached_names(input: &StageInput, config: &Config) -> Result<Product, TaskError> {
    // A local run has no caches.
    let Some(cache) = Cache::of(&input.settings, config.cache_root.as_deref()) else {
        return Ok(Product::CachedNames(Vec::new()));
    };
    let names = cache.names().map_err(|error| {
        let node = &config.hello.node;
        let message =
            format!("the cache volume on {node} cannot be written by the pod's user: {error}");
        TaskError::new(Fault::Permanent, message)
    })?;
    Ok(Product::CachedNames(names))
}
