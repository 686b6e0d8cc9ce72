//! Gathers the records that Python has stored into batches, for a stage that needs rows.

use anyhow::Result;
use arrow_array::RecordBatch;
use arrow_schema::{DataType, Field, Schema};
use mapreduce::embedding::{Enough, Inspect};
use mapreduce::{Emitter, Map, Record, Source};
use mapreduce_protocol::{Fault, TaskError};
use mapreduce_rows::error::SchemaOutgrown;
use mapreduce_rows::flow::{BATCH_BYTES, BATCH_ROWS};
use mapreduce_rows::stage::BoundInput;
use mapreduce_rows::{column::is_mixed, json::unify, schema::conform};
use std::rc::Rc;

use super::build;
use super::cells::Members;
use super::infer::{Inference, pack_as_row};
use crate::packed::json;
use crate::packed::record::Stored;
use crate::packed::value::Items;

/// Sparse rows take little room while they are packed, but each null takes a cell in their batch.
const BATCH_CELLS: usize = 256 << 10;

pub struct ObjectsAsRows {
    input: Rc<BoundInput>,
    map: Box<dyn Map>,
    /// The packed dicts that wait for their batch, and how many they are.
    rows: Vec<u8>,
    count: usize,
    /// How many make a batch.
    most_rows: usize,
}

impl ObjectsAsRows {
    pub fn new(input: Rc<BoundInput>, map: Box<dyn Map>) -> Self {
        let columns = input.file_schema.flattened_fields().len();
        Self {
            most_rows: (BATCH_CELLS / columns.max(1)).clamp(1, BATCH_ROWS),
            input,
            map,
            rows: Vec::new(),
            count: 0,
        }
    }

    fn flush(&mut self, out: &mut Emitter) -> Result<()> {
        if std::mem::take(&mut self.count) == 0 {
            return Ok(());
        }
        let built = self.build();
        self.rows.clear();
        self.pass_on(built?, out)
    }

    fn build(&self) -> Result<RecordBatch> {
        let rows: Vec<_> = Items(&self.rows).collect();
        let mut inference = Inference::new(&self.input.selection);
        for row in &rows {
            inference.add_row(*row).map_err(permanent)?;
        }
        self.check_fit(&inference)?;
        build::batch(&self.input.file_schema, &rows).map_err(permanent)
    }

    fn add_batch(&mut self, rows: RecordBatch, out: &mut Emitter) -> Result<()> {
        self.flush(out)?;
        let schema = &self.input.file_schema;
        let differs_in_json = |field: &Field| {
            let own = rows.schema_ref().field_with_name(field.name());
            holds_json(field) && own.is_ok_and(|own| own != field)
        };
        if schema.fields().iter().any(|field| differs_in_json(field)) {
            // A column has other types in other batches, and only packed values can become JSON.
            let members = Members::of(&rows)?;
            for row in 0..rows.num_rows() {
                members.pack(row, &mut self.rows)?;
            }
            self.count = rows.num_rows();
            return self.flush(out);
        }
        let mut inference = Inference::new(&self.input.selection);
        inference.add_batch(&rows);
        self.check_fit(&inference)?;
        let rows = conform(rows, schema).map_err(permanent)?;
        self.pass_on(rows, out)
    }

    /// Fails if the planner would have found another schema, had it seen these rows.
    fn check_fit(&self, inference: &Inference) -> Result<()> {
        if !self.input.must_check_all_rows {
            return Ok(());
        }
        let planned = &self.input.file_schema;
        let found = inference.schema().expect("it has seen rows");
        let joined = unify(vec![Schema::clone(planned), found]);
        let mut fields = joined.fields().iter().enumerate();
        match fields.find(|(position, field)| planned.fields().get(*position) != Some(field)) {
            Some((_, field)) => Err(SchemaOutgrown(field.name().clone()).into()),
            None => Ok(()),
        }
    }

    fn pass_on(&mut self, rows: RecordBatch, out: &mut Emitter) -> Result<()> {
        if rows.num_rows() == 0 {
            return Ok(());
        }
        let no_folders = Default::default();
        let selected = self.input.select(rows, &no_folders).map_err(permanent)?;
        self.map.map_rows(&selected, out)
    }
}

fn holds_json(field: &Field) -> bool {
    match field.data_type() {
        DataType::List(item) => holds_json(item),
        DataType::Struct(members) => members.iter().any(|member| holds_json(member)),
        _ => is_mixed(field),
    }
}

/// The earlier stage's result is what it is, so a second attempt cannot help.
fn permanent(error: anyhow::Error) -> anyhow::Error {
    TaskError::new(Fault::Permanent, error).into()
}

impl Map for ObjectsAsRows {
    fn map(&mut self, record: Record, out: &mut Emitter) -> Result<()> {
        match Stored::read(record.key())? {
            Stored::Value(value) => pack_as_row(value, &mut self.rows)?,
            Stored::Json(text) => json::pack(text, &mut self.rows)?,
            Stored::Rows(rows) => return self.add_batch(rows, out),
        }
        self.count += 1;
        if self.count == self.most_rows || self.rows.len() >= BATCH_BYTES {
            self.flush(out)?;
        }
        Ok(())
    }

    fn begin_file(&mut self, source: Source, out: &mut Emitter) -> Result<()> {
        self.map.begin_file(source, out)
    }

    fn end_file(&mut self, out: &mut Emitter) -> Result<()> {
        match self.flush(out) {
            Err(error) if !error.is::<Enough>() => Err(error),
            _ => self.map.end_file(out),
        }
    }

    fn finish(&mut self, out: &mut Emitter) -> Result<()> {
        self.map.finish(out)
    }
}
