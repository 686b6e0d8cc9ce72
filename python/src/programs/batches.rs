//! The map that hands Python batches of rows.

use anyhow::{Result, anyhow};
use arrow_array::RecordBatch;
use mapreduce::{Emitter, Map, Record, Source};
use mapreduce_protocol::{Fault, TaskError};
use mapreduce_rows::write::Rebatcher;
use pyo3::prelude::*;

use super::calls::{Call, Calls, iterate};
use super::map::{RecordMap, in_python};
use crate::rows::capsule::{self, Batch};

// A batch ends at either limit, or with its piece of input. Neither follows the memory, so a
// function that looks across rows gives one answer.
const BATCH_ROWS: usize = 128 << 10;
const BATCH_BYTES: usize = 16 << 20;

const CURE: &str = "return Arrow data, such as a Polars DataFrame or a pyarrow Table, \
                    a list or generator of those, or None";

pub struct BatchMap {
    calls: Calls,
    batches: Rebatcher,
    /// The maps and filters that follow.
    then: RecordMap,
}

impl BatchMap {
    pub fn new(calls: Calls, then: RecordMap) -> Self {
        Self {
            calls,
            batches: Rebatcher::with_rows(BATCH_ROWS, BATCH_BYTES),
            then,
        }
    }
}

fn map_batch(
    calls: &Calls,
    rows: RecordBatch,
    then: &mut RecordMap,
    out: &mut Emitter,
) -> Result<()> {
    in_python(out, |py, out| {
        run(py, calls.load(py)?, rows, &mut |rows| {
            then.map_arrow(py, &rows, out)
        })
    })
}

/// Runs a batch through `calls`, and hands over what comes out at their end.
fn run(
    py: Python,
    calls: &[Call],
    rows: RecordBatch,
    take: &mut dyn FnMut(RecordBatch) -> Result<()>,
) -> Result<()> {
    let Some((call, later)) = calls.split_first() else {
        return take(rows);
    };
    let batch = Bound::new(py, Batch(rows))?.into_any();
    let subject = ("the batch", &batch);
    let mut pass_on = |given: &Bound<PyAny>| {
        let imported = capsule::import(given).map_err(|cause| match cause.downcast::<PyErr>() {
            Ok(raised) => call
                .checked::<()>(Err(raised), subject)
                .expect_err("it is one"),
            Err(cause) => call.blame(given, subject, cause),
        });
        let Some(batches) = imported? else {
            return Ok(false);
        };
        for rows in batches {
            // No function gets an empty batch, but the result may need its columns.
            if rows.num_rows() > 0 || later.is_empty() {
                run(py, later, rows, take)?;
            }
        }
        anyhow::Ok(true)
    };
    let returned = call.call(subject, None)?;
    if returned.is_none() || pass_on(&returned)? {
        return Ok(());
    }
    let Some(mut items) = call.checked(iterate(&returned), subject)? else {
        return Err(call.wrong_type(&returned, subject, CURE));
    };
    while let Some(item) = call.checked(items.next().transpose(), subject)? {
        if !pass_on(&item)? {
            return Err(call.wrong_type(&item, subject, CURE));
        }
    }
    Ok(())
}

impl Map for BatchMap {
    fn map(&mut self, _: Record, _: &mut Emitter) -> Result<()> {
        let why = anyhow!("map_batches needs rows; read them with mr.parquet, mr.json or mr.csv");
        Err(TaskError::new(Fault::Permanent, why).into())
    }

    fn map_rows(&mut self, rows: &RecordBatch, out: &mut Emitter) -> Result<()> {
        let mut map = |rows| map_batch(&self.calls, rows, &mut self.then, out);
        self.batches.push(rows, &mut map)
    }

    fn begin_file(&mut self, source: Source, out: &mut Emitter) -> Result<()> {
        in_python(out, |py, _| self.calls.load(py).map(drop))?;
        self.then.begin_file(source, out)
    }

    fn end_file(&mut self, out: &mut Emitter) -> Result<()> {
        let mut map = |rows| map_batch(&self.calls, rows, &mut self.then, out);
        self.batches.flush(&mut map)
    }
}
