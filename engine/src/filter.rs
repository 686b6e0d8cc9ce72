//! Leaves out records by their number in the task's input: those that are skipped, and those
//! outside a probe's window.

use mapreduce_protocol::Skipped;
use std::{collections::VecDeque, ops::Range};

use crate::record::Record;

/// How much of a skipped record is kept.
const KEPT_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Verdict {
    Keep,
    Drop,
    /// No later record is wanted.
    Stop,
}

#[derive(Default)]
pub(crate) struct Filter {
    /// The numbers of the records that are yet to be skipped, ascending.
    skip: VecDeque<u64>,
    window: Option<Range<u64>>,
    /// How many records have been judged.
    pub seen: u64,
    pub skipped: Vec<Skipped>,
    /// Makes the text of a skipped record, where the records are not text already.
    pub spell: Option<fn(Record) -> Vec<u8>>,
}

impl Filter {
    /// Numbers every record, and leaves out only those in `skip`.
    pub fn numbering(skip: &[u64]) -> Self {
        Self::new(skip, Some(0..u64::MAX))
    }
    pub fn new(skip: &[u64], window: Option<Range<u64>>) -> Self {
        Self {
            skip: skip.iter().copied().collect(),
            window,
            ..Self::default()
        }
    }

    /// Whether records must be judged. Once that has begun it goes on, so that they stay numbered.
    #[inline(always)]
    pub fn is_active(&self) -> bool {
        self.window.is_some() || !self.skip.is_empty() || self.seen > 0
    }

    /// The empty probe reads on, since it is there to count the records.
    pub fn has_stopped(&self) -> bool {
        self.window
            .as_ref()
            .is_some_and(|window| window.end > 0 && self.seen >= window.end)
    }

    /// The rows of a batch that are kept.
    #[cfg(feature = "rows")]
    pub fn judge_rows(
        &mut self,
        rows: &arrow_array::RecordBatch,
        source: &str,
    ) -> crate::error::Result<arrow_array::RecordBatch> {
        let mut kept = Vec::with_capacity(rows.num_rows());
        let mut line = Vec::new();
        for row in 0..rows.num_rows() {
            // Only a row that is skipped is reported, so only that one needs its text.
            line.clear();
            if self.skip.front() == Some(&self.seen) {
                mapreduce_rows::json::write_lines(&rows.slice(row, 1), &mut line)?;
            }
            let record = Record::bare(line.trim_ascii_end());
            kept.push(self.judge(record, source, None) == Verdict::Keep);
        }
        Ok(arrow_select::filter::filter_record_batch(
            rows,
            &kept.into(),
        )?)
    }

    /// Judges the next record. One that is skipped is noted, with where it came from.
    pub fn judge(&mut self, record: Record, source: &str, offset: Option<u64>) -> Verdict {
        if self.has_stopped() {
            return Verdict::Stop;
        }
        let number = self.seen;
        self.seen += 1;
        if self.skip.pop_front_if(|next| *next == number).is_some() {
            let text = match self.spell {
                Some(spell) => spell(record).into(),
                None => record.line(),
            };
            let record = text.iter().take(KEPT_BYTES).copied().collect();
            self.skipped.push(Skipped {
                source: source.into(),
                offset,
                record,
                ..Skipped::default()
            });
            return Verdict::Drop;
        }
        if self
            .window
            .as_ref()
            .is_none_or(|window| window.contains(&number))
        {
            Verdict::Keep
        } else {
            Verdict::Drop
        }
    }
}
