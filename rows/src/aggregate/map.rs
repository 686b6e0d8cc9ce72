//! The map of an aggregation.

use arrow_array::RecordBatch;
use std::rc::Rc;

use super::fold::{Fold, Rows};
use super::plan::{Plan, Planned};
use crate::cells::ByteRows;
use crate::error::Result;
use crate::groups::{ByteIndex, GroupTable, Position};
use crate::packed::write_integer;
use crate::shuffled::{RecordSink, RowMap};

/// A feed's values are no longer counted in the map if more than half of the first so many differ.
const TRIAL_VALUES: u64 = 1 << 16;

pub(super) struct AggregateMap {
    plan: Rc<Plan>,
    table: GroupTable,
    folds: Vec<Box<dyn Fold>>,
    /// One for each of the plan's feeds.
    feeds: Vec<FeedState>,
    /// The feed of each stream that needs the number of its values.
    counted_tags: Vec<u8>,
    position: Position,
    /// Of the batch in hand.
    orders: ByteRows,
    values: ByteRows,
}

/// What is held of one feed's values.
#[derive(Default)]
struct FeedState {
    /// How many each group has had.
    totals: Vec<u64>,
    /// Whole keys that wait to be sent, and how often each came.
    waiting: ByteIndex,
    repeats: Vec<u64>,
    /// How many values those stand for.
    waiting_values: u64,
    seldom_repeats: bool,
}

impl FeedState {
    #[inline]
    fn count(&mut self, key: &[u8]) {
        self.waiting_values += 1;
        match self.repeats.get_mut(self.waiting.number(key) as usize) {
            Some(repeats) => *repeats += 1,
            None => self.repeats.push(1),
        }
    }

    fn send_waiting(&mut self, out: &mut RecordSink) {
        let mut value = Vec::new();
        for (key, repeats) in self.waiting.keys().iter().zip(self.repeats.drain(..)) {
            value.clear();
            write_integer(repeats.into(), &mut value);
            out(key, &value);
        }
        self.waiting.clear();
        self.waiting_values = 0;
    }

    fn used_bytes(&self) -> usize {
        self.waiting.used_bytes() + (self.totals.len() + self.repeats.len()) * size_of::<u64>()
    }
}

impl AggregateMap {
    pub fn new(plan: Rc<Plan>, task: u32, memory: usize) -> Result<Self> {
        let mut folds = Vec::new();
        let mut counted_tags = Vec::new();
        for method in &plan.methods {
            match method {
                Planned::Fold(fold) => folds.push(fold.fresh()),
                Planned::Stream { tag, stream } if stream.needs_count() => counted_tags.push(*tag),
                Planned::Stream { .. } => {}
            }
        }
        Ok(Self {
            table: GroupTable::new(&plan.group, memory)?,
            folds,
            feeds: plan.feeds.iter().map(|_| FeedState::default()).collect(),
            counted_tags,
            position: Position::start_of(task),
            orders: ByteRows::default(),
            values: ByteRows::default(),
            plan,
        })
    }

    /// Sends every group's states, and forgets the groups.
    fn flush(&mut self, out: &mut RecordSink) {
        let mut states = Vec::new();
        for (group, key) in self.table.keys().iter().enumerate() {
            states.clear();
            for tag in &self.counted_tags {
                let total = self.feeds[usize::from(*tag)].totals[group];
                write_integer(total.into(), &mut states);
            }
            for fold in &self.folds {
                fold.save(group, &mut states);
            }
            out(key, &states);
        }
        self.table.clear();
        for fold in &mut self.folds {
            fold.clear();
        }
        for feed in &mut self.feeds {
            feed.send_waiting(out);
            feed.totals.clear();
        }
    }

    fn used_bytes(&self) -> usize {
        let folds = self.folds.iter().map(|fold| fold.used_bytes());
        folds
            .chain(self.feeds.iter().map(FeedState::used_bytes))
            .sum()
    }
}

impl RowMap for AggregateMap {
    fn map(&mut self, batch: &RecordBatch, out: &mut RecordSink) -> Result<()> {
        self.table.assign(batch, self.position)?;
        let mut orders = None;
        if !self.plan.order.is_empty() {
            self.plan
                .order
                .encode(batch, self.position, &mut self.orders)?;
            orders = Some(&self.orders);
        }
        self.position.advance(batch);
        let rows = Rows {
            batch,
            groups: self.table.groups(),
            orders,
        };
        for fold in &mut self.folds {
            fold.add(&rows, self.table.len())?;
        }
        for (tag, state) in self.feeds.iter_mut().enumerate() {
            let sender = Sender {
                plan: &self.plan,
                tag,
                group_keys: self.table.keys(),
                rows: &rows,
            };
            sender.send(state, &mut self.values, out)?;
        }
        if self.table.is_full(self.used_bytes()) || self.table.is_idle() {
            self.flush(out);
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut RecordSink) -> Result<()> {
        self.flush(out);
        Ok(())
    }
}

/// Sends a batch's values for one feed.
struct Sender<'a> {
    plan: &'a Plan,
    tag: usize,
    group_keys: &'a ByteRows,
    rows: &'a Rows<'a>,
}

impl Sender<'_> {
    fn send(
        &self,
        state: &mut FeedState,
        values: &mut ByteRows,
        out: &mut RecordSink,
    ) -> Result<()> {
        let feed = &self.plan.feeds[self.tag];
        let nulls = feed.encode(self.rows.batch, values)?;
        state.totals.resize(self.group_keys.len(), 0);
        let mut key = Vec::new();
        let mut once = Vec::new();
        write_integer(1, &mut once);
        for (row, group) in self.rows.groups.iter().enumerate() {
            if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
                continue;
            }
            state.totals[*group as usize] += 1;
            key.clear();
            key.extend_from_slice(self.group_keys.get(*group as usize));
            key.push(self.tag as u8);
            if !feed.is_sorted() {
                key.extend_from_slice(self.rows.order(row));
                out(&key, values.get(row));
                continue;
            }
            key.extend_from_slice(values.get(row));
            if state.seldom_repeats {
                out(&key, &once);
            } else {
                state.count(&key);
            }
        }
        let distinct = state.repeats.len() as u64;
        if state.waiting_values >= TRIAL_VALUES && 2 * distinct > state.waiting_values {
            state.send_waiting(out);
            state.seldom_repeats = true;
        }
        Ok(())
    }
}
