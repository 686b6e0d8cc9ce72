//! What stands behind an [`Emitter`](crate::Emitter): an optional hash table, and then a target.
//!
//! `emit` returns no result, which keeps users' loops short. So the sink holds on to the first
//! error, and whoever called the function asks for it afterwards.

use mapreduce_job::Counters;
use mapreduce_job::limits::{COUNTER_NAME_BYTES, COUNTERS};
use mapreduce_protocol::Fault;
use std::sync::Arc;

use crate::error::{self, Error, Result};
use crate::keys::KeyFormat;
use crate::output::PartWriter;
use crate::progress::Progress;
use crate::record::RecordSlices;
use crate::sample::Sampler;
use crate::shuffle::sort::Sorter;
use crate::shuffle::table::Table;
use crate::shuffle::table::pending::Pending;
use crate::trial::Trial;

/// Where records end up.
pub(crate) enum Target {
    /// Sorted runs, for the shuffle.
    Sorter(Box<Sorter>),
    /// A part of the stage's result.
    Part(Box<PartWriter>),
    /// A sample of keys, from which the master cuts ranges.
    Sample(Sampler),
    /// Text in memory, for a unit test.
    Lines(Vec<u8>),
    /// Nowhere, while bad records are sought.
    Trial(Box<Trial>),
}

impl Target {
    pub fn into_sorter(self) -> Box<Sorter> {
        let Self::Sorter(sorter) = self else {
            unreachable!("a sink keeps its target")
        };
        sorter
    }

    pub fn into_part(self) -> Box<PartWriter> {
        let Self::Part(part) = self else {
            unreachable!("a sink keeps its target")
        };
        part
    }

    pub fn into_lines(self) -> Vec<u8> {
        let Self::Lines(text) = self else {
            unreachable!("a sink keeps its target")
        };
        text
    }

    pub fn into_sampler(self) -> Sampler {
        let Self::Sample(sampler) = self else {
            unreachable!("a sink keeps its target")
        };
        sampler
    }

    #[inline(always)]
    fn push(&mut self, record: RecordSlices, keys: &KeyFormat) -> Result<()> {
        match self {
            Self::Sorter(sorter) => sorter.push(record, keys),
            Self::Part(part) => part.push(record, keys),
            Self::Sample(sampler) => sampler.push(record.key(), keys),
            Self::Trial(trial) => trial.push(record, keys),
            Self::Lines(text) => keys.write_line(record, text),
        }
    }
}

pub(crate) struct Sink {
    keys: KeyFormat,
    /// How emitted lines are cut, which only for a combiner differs from `keys`.
    pub cutter: KeyFormat,
    pub progress: Arc<Progress>,
    pub target: Target,
    pub emitted: u64,
    pub record_limit: usize,
    /// There is a table and a key is one field. The shortest path then needs only this one test.
    pub folds_any_key: bool,
    table: Option<Box<dyn Table>>,
    /// Records that wait for the table, which takes them a batch at a time.
    pending: Pending,
    counters: Counters,
    /// The first error, and the input offset that it belongs to.
    error: Option<(Error, u64)>,
}

impl Sink {
    pub fn new(
        target: Target,
        keys: KeyFormat,
        record_limit: usize,
        progress: Arc<Progress>,
    ) -> Self {
        Self {
            cutter: keys.clone(),
            keys,
            progress,
            target,
            emitted: 0,
            record_limit,
            folds_any_key: false,
            table: None,
            pending: Pending::default(),
            counters: Counters::new(),
            error: None,
        }
    }

    /// From now on records are folded in `table`, and only their states reach the target.
    pub fn fold_through(&mut self, table: Box<dyn Table>) {
        self.table = Some(table);
        self.folds_any_key = !self.cutter.lacks_fields(b"");
    }

    #[inline(always)]
    pub fn folds(&self) -> bool {
        self.table.is_some()
    }

    #[inline(always)]
    pub fn fold_int(&mut self, key: &[u8], block: &[u8], number: i64) {
        let is_full = self.pending.push_int(key, block, number);
        if is_full {
            self.absorb();
        }
    }

    #[inline(always)]
    pub fn push(&mut self, record: RecordSlices, block: &[u8]) {
        if record.len() > self.record_limit {
            self.fail(error::too_large(self.record_limit));
        } else if self.folds() {
            let position = self.progress.position();
            let is_full = self
                .pending
                .push_bytes(record.key(), block, record.value(), position);
            if is_full {
                self.absorb();
            }
        } else {
            self.emitted += 1;
            if let Err(error) = self.target.push(record, &self.keys) {
                self.fail(error);
            }
        }
    }

    /// Moves the pending records into the table, and drains it if it is then full.
    #[inline(never)]
    fn absorb(&mut self) {
        let Some(table) = &mut self.table else { return };
        self.emitted += self.pending.len() as u64;
        // After an error the table may have no room left.
        let must_drain = if self.error.is_none() {
            table.absorb(&self.pending)
        } else {
            Ok(false)
        };
        self.pending.clear();
        match must_drain {
            Ok(true) => self.drain(),
            Ok(false) => {}
            Err((error, position)) => {
                let position = position.unwrap_or(self.progress.position());
                self.error = Some((error, position));
            }
        }
    }

    /// Empties the table into the target.
    fn drain(&mut self) {
        let Some(table) = &mut self.table else { return };
        let drained = self.progress.waiting(|| {
            table.drain(&mut |key, state| {
                self.target
                    .push(RecordSlices::pair(key, Some(state)), &self.keys)
            })
        });
        if let Err(error) = drained {
            self.fail(error);
        }
    }

    pub fn count(&mut self, name: &str, amount: i64) {
        self.progress.tick();
        if let Some(total) = self.counters.get_mut(name) {
            *total = total.saturating_add(amount);
            return;
        }
        if self.counters.len() < COUNTERS && name.len() <= COUNTER_NAME_BYTES {
            self.counters.insert(name.into(), amount);
            return;
        }
        let message = format!(
            "the counter {} is past the limit of {COUNTERS} counters \
             with names of {COUNTER_NAME_BYTES} bytes",
            error::quote(name.as_bytes())
        );
        self.fail(error::fault(Fault::Permanent, message));
    }

    #[cold]
    pub fn fail(&mut self, error: Error) {
        self.error.get_or_insert((error, self.progress.position()));
    }

    #[inline]
    pub fn has_failed(&self) -> bool {
        self.error.is_some()
    }

    /// Hands over the first error since the last call.
    #[inline]
    pub fn check(&mut self) -> Result<()> {
        let Some((error, position)) = self.error.take() else {
            return Ok(());
        };
        self.progress.set_position(position);
        Err(error)
    }

    /// Folds what is waiting, so that an error in it is charged to the right file.
    pub fn flush_pending(&mut self) -> Result<()> {
        self.absorb();
        self.check()
    }

    /// Passes on all that is held, and adds the functions' counters to `counters`.
    pub fn finish(mut self, counters: &mut Counters) -> Result<Target> {
        self.flush_pending()?;
        self.drain();
        self.check()?;
        for (name, count) in self.counters {
            let total = counters.entry(name).or_default();
            *total = total.saturating_add(count);
        }
        Ok(self.target)
    }
}
