//! Stands in for the shuffle while bad records are sought. It keeps nothing, and fails at once on a
//! record that the hash table or the sorter would fail on later.

use anyhow::Context;

use crate::error::{Result, quote};
use crate::keys::KeyFormat;
use crate::record::RecordSlices;
use crate::shuffle::partition::Partitioning;

/// Fails if the map's fold would fail on a value.
pub(crate) type TryValue = Box<dyn Fn(&[u8]) -> Result<()>>;

pub(crate) struct Trial {
    fold: Option<TryValue>,
    partitioning: Partitioning,
    sort_key: Vec<u8>,
}

impl Trial {
    pub fn new(fold: Option<TryValue>, partitioning: Partitioning) -> Self {
        Self {
            fold,
            partitioning,
            sort_key: Vec::new(),
        }
    }

    #[cold]
    #[inline(never)]
    pub fn push(&mut self, record: RecordSlices, keys: &KeyFormat) -> Result<()> {
        let key = record.key();
        if let Some(fold) = &self.fold {
            let added = fold(record.value());
            added.with_context(|| format!("at the key {}", quote(key)))?;
        }
        self.partitioning.part(keys.partition_key(key))?;
        self.sort_key.clear();
        keys.sort_key(key, &mut self.sort_key)
    }
}
