//! The maps that can send each row as it comes.

use arrow_array::{BooleanArray, RecordBatch};
use arrow_buffer::BooleanBuffer;
use std::rc::Rc;

use super::plan::Plan;
use super::trial::has_failed_trial;
use crate::cells::ByteRows;
use crate::error::Result;
use crate::groups::{GroupTable, Position};
use crate::shuffled::{RecordSink, RowMap};

/// Makes a record of every row that it is given.
pub(super) struct Sender {
    plan: Rc<Plan>,
    keys: ByteRows,
    values: ByteRows,
}

impl Sender {
    pub fn new(plan: Rc<Plan>) -> Self {
        Self {
            plan,
            keys: ByteRows::default(),
            values: ByteRows::default(),
        }
    }

    pub fn send(
        &mut self,
        batch: &RecordBatch,
        position: Position,
        out: &mut RecordSink,
    ) -> Result<()> {
        self.plan.key.encode(batch, position, &mut self.keys)?;
        self.plan.pack(batch, &mut self.values)?;
        for (key, value) in self.keys.iter().zip(self.values.iter()) {
            out(key, value);
        }
        Ok(())
    }
}

/// With no `limit`.
pub(super) struct AllRows {
    sender: Sender,
    position: Position,
}

impl AllRows {
    pub fn new(plan: Rc<Plan>, position: Position) -> Self {
        Self {
            sender: Sender::new(plan),
            position,
        }
    }
}

impl RowMap for AllRows {
    fn map(&mut self, batch: &RecordBatch, out: &mut RecordSink) -> Result<()> {
        self.sender.send(batch, self.position, out)?;
        self.position.advance(batch);
        Ok(())
    }

    fn finish(&mut self, _: &mut RecordSink) -> Result<()> {
        Ok(())
    }
}

/// With a `limit` and no `orderBy`: sends the first rows of each group.
///
/// Forgetting the groups only lets more rows through, which the reduce then drops.
pub(super) struct FirstRows {
    plan: Rc<Plan>,
    limit: u64,
    position: Position,
    table: GroupTable,
    /// How many rows each group has had.
    counts: Vec<u64>,
    rows: u64,
    values: ByteRows,
}

impl FirstRows {
    pub fn new(plan: Rc<Plan>, limit: u64, position: Position, memory: usize) -> Result<Self> {
        Ok(Self {
            table: GroupTable::new(&plan.group, memory)?,
            plan,
            limit,
            position,
            counts: Vec::new(),
            rows: 0,
            values: ByteRows::default(),
        })
    }
}

impl RowMap for FirstRows {
    fn map(&mut self, batch: &RecordBatch, out: &mut RecordSink) -> Result<()> {
        if self.has_enough() {
            return Ok(());
        }
        self.table.assign(batch, self.position)?;
        self.position.advance(batch);
        self.rows += batch.num_rows() as u64;
        self.counts.resize(self.table.len(), 0);
        let groups = self.table.groups();
        let kept = BooleanBuffer::collect_bool(groups.len(), |row| {
            let count = &mut self.counts[groups[row] as usize];
            *count += 1;
            *count <= self.limit
        });
        let kept = BooleanArray::from(kept);
        self.plan.pack_kept(batch, &kept, &mut self.values)?;
        for (row, value) in kept.values().set_indices().zip(self.values.iter()) {
            out(self.table.keys().get(groups[row] as usize), value);
        }
        let is_full = self.table.is_full(size_of_val(self.counts.as_slice()));
        let key_bytes = self.table.keys().used_bytes();
        let drops_too_few = has_failed_trial(key_bytes, kept.false_count(), kept.len());
        if is_full || drops_too_few || self.table.is_idle() {
            self.table.clear();
            self.counts.clear();
        }
        Ok(())
    }

    fn finish(&mut self, _: &mut RecordSink) -> Result<()> {
        Ok(())
    }

    fn has_enough(&self) -> bool {
        self.limit == 0 || (self.plan.group.is_empty() && self.rows >= self.limit)
    }
}
