//! Joins sorted records. It holds a key's right rows, and pairs each left row with all of them.

use mapreduce_job::table::JoinKind;
use std::rc::Rc;

use super::map::split_key;
use super::plan::Plan;
use super::spool::RowSpool;
use crate::cells::{ByteRows, Decoder};
use crate::error::Result;
use crate::flow::{BATCH_BYTES, BATCH_ROWS, Resources, RowSink};
use crate::shuffled::{RowReduce, Side};

pub(super) struct JoinReduce {
    plan: Rc<Plan>,
    group: Vec<u8>,
    groups: u64,
    has_left: bool,
    has_right: bool,
    right_rows: RightRows,
    null_left: Vec<u8>,
    null_right: Vec<u8>,
    output: Output,
}

impl JoinReduce {
    pub fn new(plan: Rc<Plan>, resources: Resources) -> Self {
        Self {
            group: Vec::new(),
            groups: 0,
            has_left: false,
            has_right: false,
            right_rows: RightRows {
                held: ByteRows::default(),
                spilled: None,
                resources,
            },
            null_left: plan.packer(Side::Left).null_row(),
            null_right: plan.packer(Side::Right).null_row(),
            output: Output {
                left: plan.packer(Side::Left).decoder(),
                right: plan.packer(Side::Right).decoder(),
                plan: plan.clone(),
            },
            plan,
        }
    }

    fn join_left(&mut self, left: &[u8], out: &mut RowSink) -> Result<()> {
        let output = &mut self.output;
        match (self.plan.kind, self.has_right) {
            (JoinKind::Inner | JoinKind::Semi, false) | (JoinKind::Anti, true) => Ok(()),
            (JoinKind::Semi, true) | (_, false) => output.push(left, &self.null_right, out),
            (_, true) => self.right_rows.visit(|right| output.push(left, right, out)),
        }
    }

    fn end_group(&mut self, out: &mut RowSink) -> Result<()> {
        if !self.has_left && self.plan.keeps_unmatched(Side::Right) {
            let alone = |right: &[u8]| self.output.push(&self.null_left, right, out);
            self.right_rows.visit(alone)?;
        }
        self.has_left = false;
        self.has_right = false;
        self.right_rows.clear();
        Ok(())
    }
}

impl RowReduce for JoinReduce {
    fn reduce(&mut self, key: &[u8], value: &[u8], out: &mut RowSink) -> Result<()> {
        let (group, side) = split_key(key);
        if group != self.group {
            self.end_group(out)?;
            group.clone_into(&mut self.group);
            self.groups += 1;
        }
        if side == Side::Left {
            self.has_left = true;
            return self.join_left(value, out);
        }
        self.has_right = true;
        if !self.plan.is_filter() {
            self.right_rows.push(value)?;
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut RowSink) -> Result<u64> {
        self.end_group(out)?;
        self.output.flush(out)?;
        Ok(self.groups)
    }
}

/// The right rows of one key. Those that do not fit the memory are in a file.
struct RightRows {
    held: ByteRows,
    spilled: Option<RowSpool>,
    resources: Resources,
}

impl RightRows {
    fn push(&mut self, row: &[u8]) -> Result<()> {
        if let Some(spool) = &mut self.spilled {
            return spool.push(row);
        }
        self.held.push(row);
        // A growing vector reserves up to twice what it uses.
        if self.held.used_bytes() > self.resources.memory / 2 {
            self.spilled = Some(RowSpool::new(&self.resources)?);
        }
        Ok(())
    }

    #[inline]
    fn visit(&mut self, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        for row in self.held.iter() {
            visit(row)?;
        }
        if let Some(spool) = &mut self.spilled {
            let mut rows = spool.read_all()?;
            while rows.advance()? {
                visit(rows.current())?;
            }
        }
        Ok(())
    }

    fn clear(&mut self) {
        self.held.clear();
        self.spilled = None;
    }
}

/// Gathers pairs of packed rows into batches.
struct Output {
    plan: Rc<Plan>,
    left: Decoder,
    right: Decoder,
}

impl Output {
    #[inline]
    fn push(&mut self, left: &[u8], right: &[u8], out: &mut RowSink) -> Result<()> {
        self.left.push(left);
        self.right.push(right);
        if self.left.rows() >= BATCH_ROWS || self.left.bytes() + self.right.bytes() >= BATCH_BYTES {
            self.flush(out)?;
        }
        Ok(())
    }

    fn flush(&mut self, out: &mut RowSink) -> Result<()> {
        if self.left.rows() == 0 {
            return Ok(());
        }
        out(self.plan.assemble(self.left.take()?, self.right.take()?)?)
    }
}
