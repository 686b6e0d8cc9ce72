//! Stands in for the shuffle while bad records are sought. It keeps nothing, and fails at once on a
//! record that the hash table or the sorter would fail on later.

use anyhow::Context;
use std::rc::Rc;

use crate::api::record::RecordSlices;
use crate::error::{Result, quote};
use crate::keys::KeyFormat;
use crate::shuffle::{partition::Partitioning, table::AnyFold};

pub(crate) struct Trial {
    fold: Option<Rc<dyn AnyFold>>,
    partitioning: Partitioning,
    sort_key: Vec<u8>,
}

impl Trial {
    pub fn new(fold: Option<Rc<dyn AnyFold>>, partitioning: Partitioning) -> Self {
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
            let added = fold.add_alone(record.value());
            added.with_context(|| format!("at the key {}", quote(key)))?;
        }
        self.partitioning.part(keys.partition_key(key))?;
        self.sort_key.clear();
        keys.sort_key(key, &mut self.sort_key)
    }
}
