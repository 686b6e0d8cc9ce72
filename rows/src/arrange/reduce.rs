//! Turns sorted records back into rows, and drops those past the limit.

use arrow_array::{RecordBatch, RecordBatchOptions};
use std::rc::Rc;

use super::plan::{Place, Plan};
use crate::cells::Decoder;
use crate::error::Result;
use crate::flow::{BATCH_BYTES, BATCH_ROWS, RowSink};
use crate::shuffled::RowReduce;

pub(super) struct ArrangeReduce {
    plan: Rc<Plan>,
    limit: u64,
    keys: Decoder,
    values: Decoder,
    /// The current group's key, and how many rows it has had.
    group: Vec<u8>,
    rows_in_group: u64,
    groups: u64,
}

impl ArrangeReduce {
    pub fn new(plan: Rc<Plan>) -> Self {
        Self {
            limit: plan.limit.unwrap_or(u64::MAX),
            keys: plan.key.codec.decoder(),
            values: plan.packer.decoder(),
            group: Vec::new(),
            rows_in_group: 0,
            groups: 0,
            plan,
        }
    }

    fn write(&mut self, out: &mut RowSink) -> Result<()> {
        let options = RecordBatchOptions::new().with_row_count(Some(self.keys.rows()));
        let keys = self.keys.take()?;
        let values = self.values.take()?;
        let columns = self.plan.places.iter().map(|place| match place {
            Place::Key(position) => keys[*position].clone(),
            Place::Value(position) => values[*position].clone(),
        });
        let schema = self.plan.schema.clone();
        out(RecordBatch::try_new_with_options(
            schema,
            columns.collect(),
            &options,
        )?)
    }
}

impl RowReduce for ArrangeReduce {
    fn reduce(&mut self, key: &[u8], value: &[u8], out: &mut RowSink) -> Result<()> {
        // No group's key is the start of another's.
        if self.groups == 0 || !(self.group.is_empty() || key.starts_with(&self.group)) {
            key[..self.plan.group.codec.length(key)].clone_into(&mut self.group);
            self.rows_in_group = 0;
            self.groups += 1;
        }
        self.rows_in_group += 1;
        if self.rows_in_group > self.limit {
            return Ok(());
        }
        self.keys.push(key);
        self.values.push(value);
        if self.keys.rows() >= BATCH_ROWS || self.keys.bytes() + self.values.bytes() >= BATCH_BYTES
        {
            self.write(out)?;
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut RowSink) -> Result<u64> {
        if self.keys.rows() > 0 {
            self.write(out)?;
        }
        Ok(self.groups)
    }
}
