//! The reduce of an aggregation.

use arrow_array::RecordBatch;
use std::rc::Rc;

use super::fold::Fold;
use super::plan::{Plan, Planned};
use super::streams::Stream;
use crate::cells::Decoder;
use crate::error::Result;
use crate::flow::{BATCH_BYTES, Resources, RowSink};
use crate::packed::read_integer;
use crate::shuffled::RowReduce;

pub(super) struct AggregateReduce {
    plan: Rc<Plan>,
    folds: Vec<Box<dyn Fold>>,
    /// With their tags.
    streams: Vec<(u8, Box<dyn Stream>)>,
    /// The keys of the groups that have ended, but have not yet been written.
    keys: Decoder,
    /// The size of their results.
    result_bytes: usize,
    /// The key of the current group, if there is one.
    current: Vec<u8>,
    /// How many groups have begun.
    groups: u64,
}

impl AggregateReduce {
    pub fn new(plan: Rc<Plan>, resources: Resources) -> Self {
        let mut folds = Vec::new();
        let mut streams = Vec::new();
        for method in &plan.methods {
            match method {
                Planned::Fold(fold) => folds.push(fold.fresh()),
                Planned::Stream { tag, stream } => streams.push((
                    *tag,
                    stream.fresh(resources.record_limit / plan.lists().max(1)),
                )),
            }
        }
        Self {
            folds,
            streams,
            keys: plan.group.codec.decoder(),
            result_bytes: 0,
            current: Vec::new(),
            groups: 0,
            plan,
        }
    }

    fn merge_states(&mut self, mut saved: &[u8]) {
        for (_, stream) in &mut self.streams {
            if stream.needs_count() {
                stream.expect(read_integer(&mut saved) as u64);
            }
        }
        for fold in &mut self.folds {
            fold.merge(self.keys.rows(), &mut saved);
        }
    }

    fn end_group(&mut self) {
        self.keys.push(&self.current);
        for fold in &self.folds {
            self.result_bytes += fold.result_bytes();
        }
        for (_, stream) in &mut self.streams {
            self.result_bytes += stream.end_group();
        }
    }

    fn write(&mut self, out: &mut RowSink) -> Result<()> {
        let groups = self.keys.rows();
        let mut columns = self.keys.take()?;
        let mut folds = self.folds.iter_mut();
        let mut streams = self.streams.iter_mut();
        for method in &self.plan.methods {
            let results = match method {
                Planned::Fold(_) => folds.next().map(|fold| fold.finish(groups)),
                Planned::Stream { .. } => streams.next().map(|(_, stream)| stream.finish()),
            };
            columns.push(results.expect("each was made from the plan")?);
        }
        self.result_bytes = 0;
        out(RecordBatch::try_new(self.plan.schema.clone(), columns)?)
    }
}

impl RowReduce for AggregateReduce {
    fn reduce(&mut self, key: &[u8], value: &[u8], out: &mut RowSink) -> Result<()> {
        // No group's key is the start of another's.
        let after_group = key.strip_prefix(self.current.as_slice());
        match after_group.filter(|_| self.groups > 0) {
            Some([]) => self.merge_states(value),
            Some([tag, rest @ ..]) => {
                for (_, stream) in self.streams.iter_mut().filter(|(own, _)| own == tag) {
                    stream.add(rest, value)?;
                }
            }
            None => {
                if self.groups > 0 {
                    self.end_group();
                }
                if self.keys.is_full() || self.result_bytes >= BATCH_BYTES {
                    self.write(out)?;
                }
                // A group's first record holds states, so its key is just the group's.
                key.clone_into(&mut self.current);
                self.groups += 1;
                self.merge_states(value);
            }
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut RowSink) -> Result<u64> {
        // With no `groupBy` there is one group, even if it has no rows.
        if self.plan.group.is_empty() {
            self.groups = 1;
        }
        if self.groups > 0 {
            self.end_group();
            self.write(out)?;
        }
        Ok(self.groups)
    }
}
