//! What stands behind an [`Emitter`](crate::Emitter): an optional hash table, then a sorter or a part.

use mapreduce_job::{Counters, limits};
use mapreduce_protocol::Fault;
use std::sync::Arc;

use crate::api::record::RecordSlices;
use crate::sample::Sampler;
use crate::shuffle::sort::Sorter;
use crate::shuffle::table::{AnyFold, Pending, Table};
use crate::trial::Trial;
use crate::{Error, Result, error, keys::KeyFormat, output::PartWriter, progress::Progress};

pub(crate) enum Target {
    Sorter(Box<Sorter>),
    Part(Box<PartWriter>),
    Sample(Sampler),
    Lines(Vec<u8>),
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
    /// There is a table, and a key is one field: one test on the shortest path.
    pub folds_any_key: bool,
    table: Option<Box<dyn Table>>,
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

    pub fn fold_through(&mut self, fold: &dyn AnyFold, memory: usize) {
        (self.table, self.folds_any_key) =
            (Some(fold.table(memory)), !self.cutter.lacks_fields(b""));
    }

    #[inline(always)]
    pub fn folds(&self) -> bool {
        self.table.is_some()
    }

    #[inline(always)]
    pub fn fold_int(&mut self, key: &[u8], block: &[u8], number: i64) {
        if self.pending.push_int(key, block, number) {
            self.absorb();
        }
    }

    #[inline(always)]
    pub fn push(&mut self, record: RecordSlices, block: &[u8]) {
        if record.len() > self.record_limit {
            self.fail(error::too_large(self.record_limit));
        } else if self.folds() {
            if self.pending.push_bytes(
                record.key(),
                block,
                record.value(),
                self.progress.position(),
            ) {
                self.absorb();
            }
        } else {
            self.emitted += 1;
            if let Err(error) = self.target.push(record, &self.keys) {
                self.fail(error);
            }
        }
    }

    #[inline(never)]
    fn absorb(&mut self) {
        let Some(table) = &mut self.table else { return };
        self.emitted += self.pending.len() as u64;
        // After an error the table may have no room left.
        let absorbed = if self.error.is_none() {
            table.absorb(&self.pending)
        } else {
            Ok(false)
        };
        self.pending.clear();
        match absorbed {
            Ok(true) => self.drain(),
            Ok(false) => {}
            Err((error, position)) => {
                self.error = Some((error, position.unwrap_or(self.progress.position())))
            }
        }
    }

    fn drain(&mut self) {
        let Some(table) = &mut self.table else { return };
        let drained = self.progress.waiting(|| {
            table.drain(&mut |key, state| {
                self.target
                    .push(RecordSlices::pair(key, Some(state)), &self.keys)
            })
        });
        drained.unwrap_or_else(|error| self.fail(error));
    }

    pub fn count(&mut self, name: &str, amount: i64) {
        self.progress.tick();
        if let Some(total) = self.counters.get_mut(name) {
            *total = total.saturating_add(amount);
        } else if self.counters.len() < limits::COUNTERS && name.len() <= limits::COUNTER_NAME_BYTES
        {
            self.counters.insert(name.into(), amount);
        } else {
            let (count, bytes) = (limits::COUNTERS, limits::COUNTER_NAME_BYTES);
            let message = format!(
                "the counter {} is past the limit of {count} counters with names of {bytes} bytes",
                error::quote(name.as_bytes())
            );
            self.fail(error::fault(Fault::Permanent, message));
        }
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
    pub fn settle(&mut self) -> Result<()> {
        self.absorb();
        self.check()
    }

    pub fn finish(mut self, counters: &mut Counters) -> Result<Target> {
        self.settle()?;
        self.drain();
        self.check()?;
        for (name, count) in self.counters {
            let total = counters.entry(name).or_default();
            *total = total.saturating_add(count);
        }
        Ok(self.target)
    }
}
