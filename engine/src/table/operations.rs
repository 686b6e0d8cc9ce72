//! The maps and the reducer of row operations.
//!
//! Their errors are permanent. They come from the data as a whole, as when a sum overflows, so
//! neither a second attempt nor a skipped record could help.

use arrow_array::RecordBatch;
use mapreduce_rows::join::{Build, Probe};
use mapreduce_rows::shuffled::{RowMap, RowReduce};
use std::{cell::RefCell, rc::Rc};

use crate::api::emitter::Emitter;
use crate::api::programs::{Map, Reduce};
use crate::api::values::Values;
use crate::error::{Result, permanent};
use crate::input::feed::Enough;
use crate::record::Record;

/// What a map of rows does with each batch.
pub(crate) enum RowsMap {
    /// Passes it on.
    Copy,
    /// Makes records for the shuffle. With `may_stop`, the input is left unread once it cannot
    /// matter.
    Shuffle {
        map: Box<dyn RowMap>,
        may_stop: bool,
    },
    /// Adds it to the side of a join that every task reads.
    Build(Rc<RefCell<Build>>),
    /// Joins it to that side. It is gone once the map has finished.
    Probe(Option<Box<Probe>>),
}

impl Map for RowsMap {
    fn map(&mut self, _: Record, _: &mut Emitter) -> Result<()> {
        unreachable!("records are decoded into rows before they get here")
    }

    fn map_rows(&mut self, rows: &RecordBatch, out: &mut Emitter) -> Result<()> {
        match self {
            Self::Copy => out.write_rows(rows).map_err(permanent),
            Self::Shuffle { map, may_stop } => {
                map.map(rows, &mut |key, value| out.emit(key, value))
                    .map_err(permanent)?;
                if *may_stop && map.has_enough() {
                    return Err(Enough.into());
                }
                Ok(())
            }
            Self::Build(build) => build.borrow_mut().add(rows).map_err(permanent),
            Self::Probe(probe) => {
                let probe = probe.as_mut().expect("no rows follow the end");
                probe
                    .add(rows, &mut |joined| out.write_rows(&joined))
                    .map_err(permanent)
            }
        }
    }

    fn finish(&mut self, out: &mut Emitter) -> Result<()> {
        let finished = match self {
            Self::Copy | Self::Build(_) => Ok(()),
            Self::Shuffle { map, .. } => map.finish(&mut |key, value| out.emit(key, value)),
            Self::Probe(probe) => {
                let probe = probe.take().expect("a map finishes once");
                probe.finish(&mut |joined| out.write_rows(&joined))
            }
        };
        finished.map_err(permanent)
    }
}

/// Reduces a whole part in one pass. The operation knows where its groups end.
pub(crate) struct RowsReduce(pub Box<dyn RowReduce>);

impl Reduce for RowsReduce {
    fn reduce(&mut self, _: &[u8], _: &mut Values, _: &mut Emitter) -> Result<()> {
        unreachable!("reduce_all takes all records")
    }

    fn reduce_all(&mut self, values: &mut Values, out: &mut Emitter) -> Result<()> {
        let mut write = |rows: RecordBatch| out.write_rows(&rows);
        values
            .for_each_ungrouped(|record| self.0.reduce(record.key(), record.value(), &mut write))
            .map_err(permanent)?;
        let groups = self.0.finish(&mut write).map_err(permanent)?;
        values.set_group_count(groups);
        Ok(())
    }
}
