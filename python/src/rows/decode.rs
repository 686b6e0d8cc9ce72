//! Gathers the records that Python has stored into batches, for a stage that needs rows.

use anyhow::Result;
use arrow_array::RecordBatch;
use arrow_schema::{DataType, Field, Schema};
use mapreduce::Record;
use mapreduce::embedding::{Inspect, Pushed, RowDecoder, permanent};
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

/// A batch that cannot be made is a permanent error: the earlier stage's result is what it is.
pub struct ObjectsAsRows {
    input: Rc<BoundInput>,
    /// The packed dicts that wait for their batch, and how many they are.
    rows: Vec<u8>,
    count: usize,
    /// How many make a batch.
    most_rows: usize,
}

impl ObjectsAsRows {
    pub fn new(input: Rc<BoundInput>) -> Self {
        let columns = input.file_schema.flattened_fields().len();
        Self {
            most_rows: (BATCH_CELLS / columns.max(1)).clamp(1, BATCH_ROWS),
            input,
            rows: Vec::new(),
            count: 0,
        }
    }

    /// Makes a batch of packed dicts.
    fn build(&self, packed: &[u8]) -> Result<RecordBatch> {
        if packed.is_empty() {
            return Ok(RecordBatch::new_empty(self.input.file_schema.clone()));
        }
        let rows: Vec<_> = Items(packed).collect();
        let mut inference = Inference::new(&self.input.selection);
        for row in &rows {
            inference.add_row(*row)?;
        }
        self.check_fit(&inference)?;
        build::batch(&self.input.file_schema, &rows)
    }

    /// Gives a stored batch the input's schema.
    fn convert(&self, rows: RecordBatch) -> Result<RecordBatch> {
        let schema = &self.input.file_schema;
        let differs_in_json = |field: &Field| {
            let own = rows.schema_ref().field_with_name(field.name());
            holds_json(field) && own.is_ok_and(|own| own != field)
        };
        if schema.fields().iter().any(|field| differs_in_json(field)) {
            // A column has other types in other batches, and only packed values can become JSON.
            let members = Members::of(&rows)?;
            let mut packed = Vec::new();
            for row in 0..rows.num_rows() {
                members.pack(row, &mut packed)?;
            }
            return self.build(&packed);
        }
        let mut inference = Inference::new(&self.input.selection);
        inference.add_batch(&rows);
        self.check_fit(&inference)?;
        conform(rows, schema)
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
}

fn holds_json(field: &Field) -> bool {
    match field.data_type() {
        DataType::List(item) => holds_json(item),
        DataType::Struct(members) => members.iter().any(|member| holds_json(member)),
        _ => is_mixed(field),
    }
}

impl RowDecoder for ObjectsAsRows {
    #[inline]
    fn push(&mut self, record: Record) -> Result<Pushed> {
        match Stored::read(record.key())? {
            Stored::Value(value) => pack_as_row(value, &mut self.rows)?,
            Stored::Json(text) => json::pack(text, &mut self.rows)?,
            Stored::Rows(rows) => {
                let batch = self.convert(rows).map_err(permanent)?;
                return Ok(Pushed::Batch(batch));
            }
        }
        self.count += 1;
        if self.count == self.most_rows || self.rows.len() >= BATCH_BYTES {
            return Ok(Pushed::Full);
        }
        Ok(Pushed::HasRoom)
    }

    fn take(&mut self) -> Result<RecordBatch> {
        let built = self.build(&self.rows);
        self.rows.clear();
        self.count = 0;
        built.map_err(permanent)
    }
}
