//! Makes rows into records for the shuffle: the join key and a tag for the side, then the payload.

use arrow_array::RecordBatch;
use std::rc::Rc;

use super::plan::Plan;
use crate::cells::ByteRows;
use crate::error::Result;
use crate::shuffled::{RecordSink, RowMap, Side};

// A key's right rows sort first, so that its left rows can stream past them.
const RIGHT_TAG: u8 = 0;
const LEFT_TAG: u8 = 1;

/// The group of a record's key, and its side.
#[inline]
pub(super) fn split_key(key: &[u8]) -> (&[u8], Side) {
    match key.split_last().expect("a key ends with its tag") {
        (&RIGHT_TAG, group) => (group, Side::Right),
        (_, group) => (group, Side::Left),
    }
}

pub(super) struct JoinMap {
    plan: Rc<Plan>,
    side: Side,
    keys: ByteRows,
    values: ByteRows,
    /// Counts the rows with a null key, to spread them over the parts.
    salt: u16,
}

impl JoinMap {
    pub fn new(plan: Rc<Plan>, side: Side, task: u32) -> Self {
        Self {
            plan,
            side,
            keys: ByteRows::default(),
            values: ByteRows::default(),
            salt: task as u16,
        }
    }
}

impl RowMap for JoinMap {
    fn map(&mut self, batch: &RecordBatch, out: &mut RecordSink) -> Result<()> {
        let plan = &self.plan;
        let nulls = plan.keys.encode(self.side, batch, &mut self.keys)?;
        let payload = plan.payload(self.side, batch)?;
        let packer = plan.packer(self.side);
        packer.encode(&payload, batch.num_rows(), &mut self.values)?;
        let tag = match self.side {
            Side::Left => LEFT_TAG,
            Side::Right => RIGHT_TAG,
        };
        let mut key = Vec::new();
        for row in 0..batch.num_rows() {
            key.clear();
            key.extend_from_slice(self.keys.get(row));
            if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
                if !plan.keeps_unmatched(self.side) {
                    continue;
                }
                self.salt = self.salt.wrapping_add(1);
                key.extend_from_slice(&self.salt.to_be_bytes());
                // With the tag in its group too, it meets no row of the other side.
                key.push(tag);
            }
            key.push(tag);
            out(&key, self.values.get(row));
        }
        Ok(())
    }

    fn finish(&mut self, _: &mut RecordSink) -> Result<()> {
        Ok(())
    }
}
