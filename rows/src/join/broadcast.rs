//! The join with no shuffle. Its rows are in the probe side's order, and the matches of one probe
//! row are in the build side's order.

use arrow_array::{Array, BooleanArray, RecordBatch};
use arrow_buffer::BooleanBuffer;
use arrow_select::filter::filter_record_batch;
use std::rc::Rc;

use super::index::NO_ROW;
use super::pairs::{Joiner, Payload};
use super::plan::Plan;
use super::spilled::SpilledProbe;
use super::spool::{BatchFile, BatchSpool, unnamed};
use super::table::{Chunk, Table};
use crate::cells::ByteRows;
use crate::error::Result;
use crate::flow::{Resources, RowSink};
use crate::shuffled::Side;

/// Gathers the side that every task reads.
pub struct Build {
    joiner: Joiner,
    resources: Resources,
    scratch: ByteRows,
    held: Chunk,
    /// Once the rows exceed the memory, all of them go here.
    spool: BatchSpool,
}

impl Build {
    pub(super) fn new(plan: Rc<Plan>, build_side: Side, resources: Resources) -> Self {
        Self {
            joiner: Joiner { plan, build_side },
            resources,
            scratch: ByteRows::default(),
            held: Chunk::default(),
            spool: BatchSpool::default(),
        }
    }

    /// Takes the side's next rows.
    pub fn add(&mut self, batch: &RecordBatch) -> Result<()> {
        self.held
            .push(keyed(&self.joiner, batch, &mut self.scratch)?)?;
        if !self.spool.is_empty() || self.held.exceeds(self.resources.memory) {
            for batch in std::mem::take(&mut self.held).batches {
                self.spool.push(&batch, &self.resources)?;
            }
        }
        Ok(())
    }

    /// Follows the last rows.
    pub fn finish(mut self) -> Result<Lookup> {
        let plan = &self.joiner.plan;
        let rows = match self.spool.finish()? {
            Some(file) => BuildRows::Spilled(file),
            None => {
                // This gives the table its types even if the side has no rows.
                let none = RecordBatch::new_empty(plan.input_schema(self.joiner.build_side));
                self.held
                    .push(keyed(&self.joiner, &none, &mut self.scratch)?)?;
                let null_row = plan.keeps_unmatched(self.joiner.probe_side());
                BuildRows::Held(Box::new(self.held.into_table(null_row)?))
            }
        };
        Ok(Lookup {
            joiner: self.joiner,
            rows,
            memory: self.resources.memory,
        })
    }
}

/// The keys and the payload of those build rows that can match.
fn keyed(joiner: &Joiner, batch: &RecordBatch, scratch: &mut ByteRows) -> Result<RecordBatch> {
    let side = joiner.build_side;
    let mut columns = joiner.plan.payload(side, batch)?;
    columns.insert(0, joiner.plan.keys.hashable(side, batch, scratch)?);
    let rows = unnamed(columns, batch.num_rows())?;
    let Some(nulls) = rows.column(0).nulls() else {
        return Ok(rows);
    };
    let has_key = BooleanArray::from(nulls.inner().clone());
    Ok(filter_record_batch(&rows, &has_key)?)
}

/// The whole build side. It may serve many tasks.
pub struct Lookup {
    joiner: Joiner,
    rows: BuildRows,
    /// What the build side may take.
    memory: usize,
}

enum BuildRows {
    Held(Box<Table>),
    Spilled(BatchFile),
}

impl Lookup {
    /// Starts to join one task's rows of the other side.
    pub fn probe(self: &Rc<Self>, resources: Resources) -> Probe {
        Probe {
            lookup: self.clone(),
            scratch: ByteRows::default(),
            waiting: SpilledProbe::new(self.joiner.clone(), resources),
        }
    }
}

/// Joins rows to a [`Lookup`].
pub struct Probe {
    lookup: Rc<Lookup>,
    scratch: ByteRows,
    /// If the build side has spilled, all rows wait here until the end.
    waiting: SpilledProbe,
}

impl Probe {
    /// Takes the task's next rows.
    pub fn add(&mut self, batch: &RecordBatch, out: &mut RowSink) -> Result<()> {
        let joiner = &self.lookup.joiner;
        let side = joiner.probe_side();
        let keys = joiner.plan.keys.hashable(side, batch, &mut self.scratch)?;
        let columns = joiner.plan.payload(side, batch)?;
        let BuildRows::Held(table) = &self.lookup.rows else {
            return self.waiting.add(keys, columns);
        };
        if joiner.plan.is_filter() {
            let found = table.index.find(&keys);
            let has_match = BooleanBuffer::collect_bool(found.len(), |row| found[row] != NO_ROW);
            return joiner.write_kept(columns, has_match, out);
        }
        let payload = if table.index.has_repeated_keys() {
            Payload::measured(columns)
        } else {
            Payload::unmeasured(columns)
        };
        table.pair(&keys, |pairs| {
            joiner.write(&pairs, &payload, &table.payload, out)
        })
    }

    /// Follows the last rows.
    pub fn finish(self, out: &mut RowSink) -> Result<()> {
        match &self.lookup.rows {
            BuildRows::Held(_) => Ok(()),
            BuildRows::Spilled(file) => self.waiting.join(file, self.lookup.memory, out),
        }
    }
}
