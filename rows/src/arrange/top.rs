//! The map for a `limit` with an `orderBy`.
//!
//! It gathers candidates, and now and then sorts them to drop those past the limit. A group's last
//! row within the limit is then its cutoff: a later row is a candidate only if it sorts earlier.

use arrow_array::{BooleanArray, RecordBatch};
use arrow_buffer::BooleanBuffer;
use std::rc::Rc;

use super::map::Sender;
use super::plan::Plan;
use super::trial::{has_failed_trial, rows_until_next_trial};
use crate::cells::ByteRows;
use crate::error::Result;
use crate::flow::BATCH_ROWS;
use crate::groups::{GroupTable, Position};
use crate::shuffled::{RecordSink, RowMap};

pub(super) struct TopRows {
    plan: Rc<Plan>,
    limit: usize,
    position: Position,
    table: GroupTable,
    /// How many rows the table has had.
    rows: usize,
    candidates: Candidates,
    /// How many candidates the last pruning left.
    survivors: usize,
    /// For each group, which candidate is its cutoff.
    cutoffs: Vec<Option<u32>>,
    /// After a failed trial, so many rows go to the sender unexamined.
    unexamined_rows: usize,
    sender: Sender,
    /// Of the batch in hand.
    orders: ByteRows,
    values: ByteRows,
}

/// Rows that tie are in input order.
#[derive(Default)]
struct Candidates {
    groups: Vec<u32>,
    orders: ByteRows,
    values: ByteRows,
}

impl Candidates {
    fn len(&self) -> usize {
        self.groups.len()
    }

    fn push(&mut self, group: u32, order: &[u8], value: &[u8]) {
        self.groups.push(group);
        self.orders.push(order);
        self.values.push(value);
    }

    fn used_bytes(&self) -> usize {
        size_of_val(self.groups.as_slice()) + self.orders.used_bytes() + self.values.used_bytes()
    }
}

impl TopRows {
    pub fn new(plan: Rc<Plan>, limit: u64, position: Position, memory: usize) -> Result<Self> {
        Ok(Self {
            // Pruning copies the candidates, so they may take only half.
            table: GroupTable::new(&plan.group, memory / 2)?,
            unexamined_rows: 0,
            sender: Sender::new(plan.clone()),
            plan,
            limit: limit as usize,
            position,
            rows: 0,
            candidates: Candidates::default(),
            survivors: 0,
            cutoffs: Vec::new(),
            orders: ByteRows::default(),
            values: ByteRows::default(),
        })
    }

    fn gather(&mut self, batch: &RecordBatch) -> Result<()> {
        self.table.assign(batch, self.position)?;
        self.plan
            .order
            .encode(batch, self.position, &mut self.orders)?;
        self.position.advance(batch);
        self.cutoffs.resize(self.table.len(), None);
        let groups = self.table.groups();
        let kept = BooleanBuffer::collect_bool(groups.len(), |row| {
            self.cutoffs[groups[row] as usize].is_none_or(|cutoff| {
                self.orders.get(row) < self.candidates.orders.get(cutoff as usize)
            })
        });
        let kept = BooleanArray::from(kept);
        self.plan.pack_kept(batch, &kept, &mut self.values)?;
        for (row, value) in kept.values().set_indices().zip(self.values.iter()) {
            self.candidates
                .push(groups[row], self.orders.get(row), value);
        }
        Ok(())
    }

    fn prune(&mut self) {
        let all = std::mem::take(&mut self.candidates);
        let mut ranking: Vec<usize> = (0..all.len()).collect();
        ranking.sort_by_key(|row| (all.groups[*row], all.orders.get(*row)));
        for rows in ranking.chunk_by(|a, b| all.groups[*a] == all.groups[*b]) {
            let group = all.groups[rows[0]];
            for row in rows.iter().take(self.limit) {
                self.candidates
                    .push(group, all.orders.get(*row), all.values.get(*row));
            }
            if rows.len() >= self.limit {
                self.cutoffs[group as usize] = Some(self.candidates.len() as u32 - 1);
            }
        }
        self.survivors = self.candidates.len();
    }

    /// Sends all candidates, and forgets the groups.
    fn flush(&mut self, out: &mut RecordSink) {
        let all = std::mem::take(&mut self.candidates);
        let mut key = Vec::new();
        for (row, group) in all.groups.iter().enumerate() {
            key.clear();
            key.extend_from_slice(self.table.keys().get(*group as usize));
            key.extend_from_slice(all.orders.get(row));
            out(&key, all.values.get(row));
        }
        self.table.clear();
        self.cutoffs.clear();
        self.survivors = 0;
        self.rows = 0;
    }

    fn used_bytes(&self) -> usize {
        self.candidates.used_bytes() + size_of_val(self.cutoffs.as_slice())
    }
}

impl RowMap for TopRows {
    fn map(&mut self, batch: &RecordBatch, out: &mut RecordSink) -> Result<()> {
        if self.unexamined_rows > 0 {
            self.unexamined_rows = self.unexamined_rows.saturating_sub(batch.num_rows());
            self.sender.send(batch, self.position, out)?;
            self.position.advance(batch);
            return Ok(());
        }
        self.gather(batch)?;
        self.rows += batch.num_rows();
        // Only a row that is not the first of its group can be dropped.
        let repeats = self.rows - self.table.len();
        if has_failed_trial(self.used_bytes(), repeats, self.rows) {
            self.unexamined_rows = rows_until_next_trial(self.rows);
            self.flush(out);
            return Ok(());
        }
        // Waiting until they have doubled keeps the sorts' total cost in step with the rows.
        let have_doubled = self.candidates.len() >= BATCH_ROWS.max(2 * self.survivors);
        let is_idle = self.table.is_idle();
        if have_doubled || is_idle || self.table.is_full(self.used_bytes()) {
            self.prune();
            let cannot_double = self.table.is_full(2 * self.used_bytes());
            if is_idle || cannot_double {
                self.flush(out);
            }
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut RecordSink) -> Result<()> {
        self.prune();
        self.flush(out);
        Ok(())
    }
}
