//! Runs an operation as the engine does: maps, a stable sort and a reduce.

use arrow_array::RecordBatch;
use arrow_select::concat::concat_batches;
use fastrand::Rng;
use mapreduce_rows::error::Result;
use mapreduce_rows::flow::Resources;
use mapreduce_rows::shuffled::{Shuffled, Side};
use std::rc::Rc;

pub const AMPLE_MEMORY: usize = 64 << 20;

/// How the input is cut, and what a map may hold.
#[derive(Clone, Copy, Debug)]
pub struct Cuts {
    pub task_rows: usize,
    pub batch_rows: usize,
    pub memory: usize,
}

impl Cuts {
    pub const WHOLE: Self = Self {
        task_rows: usize::MAX,
        batch_rows: 8192,
        memory: AMPLE_MEMORY,
    };

    pub fn random(rng: &mut Rng) -> Self {
        Self {
            task_rows: rng.choice([37, 200, usize::MAX]).unwrap(),
            batch_rows: rng.choice([7, 50, 8192]).unwrap(),
            memory: rng.choice([0, 20_000, AMPLE_MEMORY]).unwrap(),
        }
    }
}

fn resources(memory: usize) -> Resources {
    Resources {
        memory,
        record_limit: mapreduce_job::limits::RECORD_BYTES,
        temporary: Rc::new(|| Ok(tempfile::tempfile()?)),
        tick: Rc::new(|| ()),
    }
}

fn slices(table: &RecordBatch, rows: usize) -> impl Iterator<Item = RecordBatch> {
    let starts = (0..table.num_rows()).step_by(rows);
    starts.map(move |start| table.slice(start, rows.min(table.num_rows() - start)))
}

/// The records that the maps send, sorted.
pub fn shuffle(
    operation: &dyn Shuffled,
    table: &RecordBatch,
    cuts: Cuts,
) -> Result<Vec<(Vec<u8>, Vec<u8>)>> {
    let mut records = Vec::new();
    let mut out = |key: &[u8], value: &[u8]| records.push((key.to_vec(), value.to_vec()));
    for (rows, task) in slices(table, cuts.task_rows).zip(0..) {
        let mut map = operation.map(Side::Left, task, resources(cuts.memory))?;
        for batch in slices(&rows, cuts.batch_rows) {
            map.map(&batch, &mut out)?;
            if map.has_enough() {
                break;
            }
        }
        map.finish(&mut out)?;
    }
    records.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(records)
}

/// It also checks that the records of each group would go to one part.
pub fn run(operation: &dyn Shuffled, table: &RecordBatch, cuts: Cuts) -> Result<RecordBatch> {
    let records = shuffle(operation, table, cuts)?;
    let mut batches = Vec::new();
    let mut out = |batch| {
        batches.push(batch);
        Ok(())
    };
    let mut reduce = operation.reduce(resources(AMPLE_MEMORY))?;
    for (key, value) in &records {
        reduce.reduce(key, value, &mut out)?;
    }
    let groups = reduce.finish(&mut out)?;
    if !records.is_empty() {
        let group_of = operation.group_of();
        let spread = records.chunk_by(|a, b| group_of(&a.0) == group_of(&b.0));
        assert_eq!(spread.count() as u64, groups);
    }
    Ok(concat_batches(&operation.schema(), &batches)?)
}
