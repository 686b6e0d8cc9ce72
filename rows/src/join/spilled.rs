//! The join with no shuffle, when the build side does not fit the memory.
//!
//! The probe side waits in files. The build side is loaded one chunk at a time, and each chunk's
//! matches are written as a run: the probe row's number, then the build row. Merging the runs by
//! that number, earlier chunks first, gives the order that one large table would.

use arrow_array::{ArrayRef, RecordBatch};
use arrow_buffer::BooleanBuffer;
use std::{cmp::Reverse, collections::BinaryHeap, ops::Range};

use super::index::NO_ROW;
use super::pairs::{Joiner, Pairs, Payload};
use super::spool::{BUFFER_BYTES, BatchFile, BatchSpool, RowReader, RowSpool, unnamed};
use super::table::{Chunk, Table};
use crate::cells::{ByteRows, Decoder};
use crate::error::Result;
use crate::flow::{Resources, RowSink};

const LEAST_BUFFER_BYTES: usize = 512;

pub(super) struct SpilledProbe {
    joiner: Joiner,
    resources: Resources,
    /// Apart from the payload, since they are read again for each chunk.
    keys: BatchSpool,
    payload: BatchSpool,
}

impl SpilledProbe {
    pub fn new(joiner: Joiner, resources: Resources) -> Self {
        Self {
            joiner,
            resources,
            keys: BatchSpool::default(),
            payload: BatchSpool::default(),
        }
    }

    pub fn add(&mut self, keys: ArrayRef, payload: Vec<ArrayRef>) -> Result<()> {
        let rows = keys.len();
        self.keys
            .push(&unnamed(vec![keys], rows)?, &self.resources)?;
        self.payload.push(&unnamed(payload, rows)?, &self.resources)
    }

    /// Each chunk of the build side takes about `memory`.
    pub fn join(self, build: &BatchFile, memory: usize, out: &mut RowSink) -> Result<()> {
        let (Some(keys), Some(payload)) = (self.keys.finish()?, self.payload.finish()?) else {
            return Ok(());
        };
        let mut runs = Runs::new(&self.joiner, &self.resources)?;
        let mut chunk = Chunk::default();
        let mut batches = build.read()?.peekable();
        while let Some(batch) = batches.next() {
            (self.resources.tick)();
            chunk.push(batch?)?;
            if chunk.exceeds(memory) || batches.peek().is_none() {
                runs.add(&std::mem::take(&mut chunk).into_table(false)?, &keys)?;
            }
        }
        let mut merge = runs.merge()?;
        for batch in payload.read()? {
            (self.resources.tick)();
            if self.joiner.plan.is_filter() {
                merge.filter(&batch?, out)?;
            } else {
                merge.join(&batch?, out)?;
            }
        }
        Ok(())
    }
}

/// The matches of each chunk, one run after the other in one file.
struct Runs<'a> {
    joiner: &'a Joiner,
    resources: &'a Resources,
    spool: RowSpool,
    ranges: Vec<Range<u64>>,
    packed: ByteRows,
}

impl<'a> Runs<'a> {
    fn new(joiner: &'a Joiner, resources: &'a Resources) -> Result<Self> {
        Ok(Self {
            joiner,
            resources,
            spool: RowSpool::new(resources)?,
            ranges: Vec::new(),
            packed: ByteRows::default(),
        })
    }

    fn add(&mut self, table: &Table, probe_keys: &BatchFile) -> Result<()> {
        let start = self.spool.flush()?;
        let mut first_number = 0;
        for batch in probe_keys.read()? {
            (self.resources.tick)();
            let keys = batch?.column(0).clone();
            if self.joiner.plan.is_filter() {
                self.write_numbers(table.index.find(&keys), first_number)?;
            } else {
                table.pair(&keys, |pairs| self.write_pairs(&pairs, table, first_number))?;
            }
            first_number += keys.len() as u64;
        }
        self.ranges.push(start..self.spool.flush()?);
        Ok(())
    }

    /// Notes only which probe rows have a match.
    fn write_numbers(&mut self, first_rows: Vec<u32>, first_number: u64) -> Result<()> {
        for (number, build_row) in (first_number..).zip(first_rows) {
            if build_row != NO_ROW {
                self.spool.push(&number.to_le_bytes())?;
            }
        }
        Ok(())
    }

    fn write_pairs(&mut self, pairs: &Pairs, table: &Table, first_number: u64) -> Result<()> {
        (self.resources.tick)();
        let packer = self.joiner.plan.packer(self.joiner.build_side);
        let mut record = Vec::new();
        for range in pairs.batches(&Payload::unmeasured(Vec::new()), &table.payload) {
            let columns = table.payload.take(&pairs.build_rows[range.clone()])?;
            packer.encode(&columns, range.len(), &mut self.packed)?;
            for (probe_row, packed) in pairs.probe_rows[range].iter().zip(self.packed.iter()) {
                let number = first_number + u64::from(*probe_row);
                record.clear();
                record.extend_from_slice(&number.to_le_bytes());
                record.extend_from_slice(packed);
                self.spool.push(&record)?;
            }
        }
        Ok(())
    }

    fn merge(&self) -> Result<Merge<'_>> {
        let share = self.resources.memory / self.ranges.len();
        let buffer_bytes = share.clamp(LEAST_BUFFER_BYTES, BUFFER_BYTES);
        let read = |range: &Range<u64>| self.spool.read(range.clone(), buffer_bytes);
        let mut merge = Merge {
            joiner: self.joiner,
            runs: self.ranges.iter().map(read).collect(),
            heads: BinaryHeap::new(),
            next_number: 0,
        };
        for run in 0..self.ranges.len() {
            merge.advance(run)?;
        }
        Ok(merge)
    }
}

/// The probe row's number, and the packed build row.
fn split_record(record: &[u8]) -> (u64, &[u8]) {
    let (number, packed) = record.split_first_chunk().expect("a match has a number");
    (u64::from_le_bytes(*number), packed)
}

/// Reads the runs side by side with the probe side.
struct Merge<'a> {
    joiner: &'a Joiner,
    runs: Vec<RowReader<'a>>,
    /// The probe row's number in each run's current record, and that run.
    heads: BinaryHeap<Reverse<(u64, usize)>>,
    /// The number of the next probe row.
    next_number: u64,
}

impl Merge<'_> {
    fn advance(&mut self, run: usize) -> Result<()> {
        if self.runs[run].advance()? {
            let (number, _) = split_record(self.runs[run].current());
            self.heads.push(Reverse((number, run)));
        }
        Ok(())
    }

    /// Visits the matches of the next probe row, and returns whether it had any.
    fn next_row(&mut self, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<bool> {
        let mut has_match = false;
        while let Some(&Reverse((number, run))) = self.heads.peek() {
            if number != self.next_number {
                break;
            }
            has_match = true;
            visit(split_record(self.runs[run].current()).1)?;
            self.heads.pop();
            self.advance(run)?;
        }
        self.next_number += 1;
        Ok(has_match)
    }

    fn filter(&mut self, left: &RecordBatch, out: &mut RowSink) -> Result<()> {
        let has_match = (0..left.num_rows()).map(|_| self.next_row(|_| Ok(())));
        let has_match = has_match.collect::<Result<BooleanBuffer>>()?;
        self.joiner
            .write_kept(left.columns().to_vec(), has_match, out)
    }

    fn join(&mut self, batch: &RecordBatch, out: &mut RowSink) -> Result<()> {
        let joiner = self.joiner;
        let packer = joiner.plan.packer(joiner.build_side);
        let null_row = packer.null_row();
        let keeps_unmatched = joiner.plan.keeps_unmatched(joiner.probe_side());
        let mut matches = Matches {
            joiner,
            probe: Payload::measured(batch.columns().to_vec()),
            build: packer.decoder(),
            pairs: Pairs::new(),
        };
        for row in 0..batch.num_rows() as u32 {
            let has_match = self.next_row(|packed| matches.push(row, packed, out))?;
            if !has_match && keeps_unmatched {
                matches.push(row, &null_row, out)?;
            }
        }
        matches.flush(out)
    }
}

/// Gathers the matches of one batch of the probe side.
struct Matches<'a> {
    joiner: &'a Joiner,
    probe: Payload,
    build: Decoder,
    pairs: Pairs,
}

impl Matches<'_> {
    fn push(&mut self, probe_row: u32, packed: &[u8], out: &mut RowSink) -> Result<()> {
        self.pairs.probe_rows.push(probe_row);
        self.pairs.build_rows.push(self.build.rows() as u32);
        self.build.push(packed);
        if self.build.is_full() {
            self.flush(out)?;
        }
        Ok(())
    }

    fn flush(&mut self, out: &mut RowSink) -> Result<()> {
        let pairs = std::mem::replace(&mut self.pairs, Pairs::new());
        let build = Payload::unmeasured(self.build.take()?);
        self.joiner.write(&pairs, &self.probe, &build, out)
    }
}
