//! Rows that match, by their numbers, and the batches that they make.

use arrow_array::{ArrayRef, BooleanArray, UInt32Array};
use arrow_buffer::BooleanBuffer;
use arrow_select::{filter::filter_record_batch, take::take_arrays};
use mapreduce_job::table::JoinKind;
use std::{ops::Range, rc::Rc};

use super::plan::Plan;
use crate::error::Result;
use crate::flow::{BATCH_BYTES, BATCH_ROWS, RowSink};
use crate::shuffled::Side;
use crate::write::row_sizes;

/// Rows of at most this size fit a batch, whichever of them are taken.
const NARROW_ROW_BYTES: usize = BATCH_BYTES / BATCH_ROWS;

/// The columns that the result needs from one side.
pub(super) struct Payload {
    columns: Vec<ArrayRef>,
    /// Each row's bytes, where repeating some rows could make a batch too large.
    sizes: Option<Vec<usize>>,
}

impl Payload {
    /// For rows that are each taken at most once.
    pub fn unmeasured(columns: Vec<ArrayRef>) -> Self {
        let sizes = None;
        Self { columns, sizes }
    }

    pub fn measured(columns: Vec<ArrayRef>) -> Self {
        let mut varying = columns.clone();
        varying.retain(|column| !column.data_type().is_primitive());
        let Some(first) = varying.first() else {
            return Self::unmeasured(columns);
        };
        let sizes = row_sizes(&varying, first.len());
        let has_wide_rows = sizes.iter().any(|size| *size > NARROW_ROW_BYTES);
        let sizes = if has_wide_rows { Some(sizes) } else { None };
        Self { columns, sizes }
    }

    fn size(&self, row: u32) -> usize {
        self.sizes.as_ref().map_or(0, |sizes| sizes[row as usize])
    }

    /// Neighbouring rows in their order are not copied.
    pub fn take(&self, rows: &[u32]) -> Result<Vec<ArrayRef>> {
        let first = rows.first().copied().unwrap_or(0);
        if rows.iter().zip(first..).all(|(row, next)| *row == next) {
            let slice = |column: &ArrayRef| column.slice(first as usize, rows.len());
            return Ok(self.columns.iter().map(slice).collect());
        }
        let rows = UInt32Array::from(rows.to_vec());
        Ok(take_arrays(&self.columns, &rows, None)?)
    }
}

pub(super) struct Pairs {
    pub probe_rows: Vec<u32>,
    pub build_rows: Vec<u32>,
}

impl Pairs {
    pub fn new() -> Self {
        Self {
            probe_rows: Vec::with_capacity(BATCH_ROWS),
            build_rows: Vec::with_capacity(BATCH_ROWS),
        }
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.probe_rows.len() >= BATCH_ROWS
    }

    /// Cuts the pairs into ranges that each make a batch.
    pub fn batches(&self, probe: &Payload, build: &Payload) -> Vec<Range<usize>> {
        let count = self.probe_rows.len();
        let mut ranges = Vec::new();
        let mut start = 0;
        if probe.sizes.is_some() || build.sizes.is_some() {
            let mut bytes = 0;
            for pair in 0..count {
                bytes += probe.size(self.probe_rows[pair]) + build.size(self.build_rows[pair]);
                if bytes >= BATCH_BYTES {
                    ranges.push(start..pair + 1);
                    start = pair + 1;
                    bytes = 0;
                }
            }
        }
        if start < count {
            ranges.push(start..count);
        }
        ranges
    }
}

/// Makes the result's rows in a join with no shuffle.
#[derive(Clone)]
pub(super) struct Joiner {
    pub plan: Rc<Plan>,
    pub build_side: Side,
}

impl Joiner {
    pub fn probe_side(&self) -> Side {
        match self.build_side {
            Side::Left => Side::Right,
            Side::Right => Side::Left,
        }
    }

    pub fn write(
        &self,
        pairs: &Pairs,
        probe: &Payload,
        build: &Payload,
        out: &mut RowSink,
    ) -> Result<()> {
        for range in pairs.batches(probe, build) {
            let probe = probe.take(&pairs.probe_rows[range.clone()])?;
            let build = build.take(&pairs.build_rows[range])?;
            out(match self.build_side {
                Side::Left => self.plan.assemble(build, probe)?,
                Side::Right => self.plan.assemble(probe, build)?,
            })?;
        }
        Ok(())
    }

    /// For a semi or an anti join: writes the left rows that it keeps.
    pub fn write_kept(
        &self,
        left: Vec<ArrayRef>,
        has_match: BooleanBuffer,
        out: &mut RowSink,
    ) -> Result<()> {
        let is_kept = match self.plan.kind {
            JoinKind::Anti => !&has_match,
            _ => has_match,
        };
        let all = self.plan.assemble(left, Vec::new())?;
        let kept = filter_record_batch(&all, &BooleanArray::from(is_kept))?;
        if kept.num_rows() == 0 {
            return Ok(());
        }
        out(kept)
    }
}
