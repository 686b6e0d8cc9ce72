//! What a stage's `output` asks of its rows: their types, their folders and their files' format.

use anyhow::{anyhow, ensure};
use arrow_array::{ArrayRef, NullArray, RecordBatch, RecordBatchOptions};
use arrow_schema::{DataType, Field, FieldRef, Fields, Schema, SchemaRef};
use mapreduce_job::table::ColumnType;
use mapreduce_job::{Destination, OutputFormat, Stage};
use std::sync::Arc;

use super::parquet::Audience;
use crate::cast;
use crate::column;
use crate::error::Result;

/// How the keys of our own metadata begin.
const OWN_NOTES: &str = "mapreduce.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Encoding {
    JsonLines,
    Csv,
    Parquet(Audience),
}

/// A stage's output, bound to the schema of its result.
#[derive(Clone)]
pub struct Layout {
    /// The result's columns, with the output's `types`.
    schema: SchemaRef,
    /// The positions of the columns whose types change.
    casts: Vec<(usize, ColumnType)>,
    /// The positions of the columns of `partitionBy`, outermost first.
    pub(super) folder_columns: Vec<usize>,
    /// The positions of all others.
    pub(super) file_columns: Vec<usize>,
    pub(super) encoding: Encoding,
    pub(super) part_size: Option<u64>,
}

impl Layout {
    /// None if the output's format takes only records.
    pub fn bind(stage: &Stage, result: &Schema) -> Result<Option<Self>> {
        let output = &stage.output;
        let encoding = match (output.format.unwrap_or_default(), stage.destination) {
            (OutputFormat::Lines | OutputFormat::Json, _) => Encoding::JsonLines,
            (OutputFormat::Csv, _) => Encoding::Csv,
            (OutputFormat::Parquet, Destination::Output) => Encoding::Parquet(Audience::Users),
            (OutputFormat::Parquet, _) => Encoding::Parquet(Audience::NextStage),
            (OutputFormat::Fixed | OutputFormat::Records | OutputFormat::Custom, _) => {
                return Ok(None);
            }
        };
        let mut fields = result.fields().to_vec();
        let mut casts = Vec::new();
        for (name, to) in ColumnType::parse_all(output.types.as_ref()) {
            let position = position_of(result, "types", &name)?;
            fields[position] = Arc::new(Field::new(name, cast::arrow_type(to), true));
            casts.push((position, to));
        }
        if encoding == Encoding::Parquet(Audience::Users) {
            // Parquet has no type for numbers of any length, and readers would take them for text.
            for (position, field) in fields.iter_mut().enumerate() {
                if column::is_number(field) {
                    *field = Arc::new(Field::new(field.name(), DataType::Float64, true));
                    casts.push((position, ColumnType::Float));
                }
            }
        }
        if fields.is_empty() && encoding == Encoding::Parquet(Audience::NextStage) {
            fields.push(filler());
        }
        let mut folder_columns = Vec::new();
        for name in output.partition_by.iter().flatten() {
            let position = position_of(result, "partitionBy", name)?;
            check_folder_column(&fields[position])?;
            folder_columns.push(position);
        }
        let file_columns = (0..fields.len()).filter(|column| !folder_columns.contains(column));
        Ok(Some(Self {
            file_columns: file_columns.collect(),
            schema: Arc::new(Schema::new(fields)),
            casts,
            folder_columns,
            encoding,
            part_size: output.part_bytes(),
        }))
    }

    /// All columns that are written, in files or as folders.
    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    /// Gives a batch of the result the output's `types`.
    pub(super) fn convert(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        let mut columns = batch.columns().to_vec();
        for &(position, to) in &self.casts {
            let field = batch.schema_ref().field(position);
            columns[position] = cast::to_type(field, &columns[position], to)?;
        }
        if columns.len() < self.schema.fields().len() {
            let filler: ArrayRef = Arc::new(NullArray::new(batch.num_rows()));
            columns.push(filler);
        }
        let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
        let converted = RecordBatch::try_new_with_options(self.schema.clone(), columns, &options);
        Ok(converted?)
    }
}

/// Parquet counts rows only by their columns, and readers refuse a file with none. It gets this one.
pub(super) fn filler() -> FieldRef {
    Arc::new(Field::new("_", DataType::Null, true))
}

/// The schema as others should see it, without the notes that only our stages understand.
pub fn public_schema(schema: &Schema) -> Schema {
    Schema::new(schema.fields().iter().map(public_field).collect::<Fields>())
}

fn public_field(field: &FieldRef) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::List(item) => DataType::List(public_field(item)),
        DataType::Struct(members) => DataType::Struct(members.iter().map(public_field).collect()),
        other => other.clone(),
    };
    let mut public = Field::clone(field).with_data_type(data_type);
    public
        .metadata_mut()
        .retain(|name, _| !name.starts_with(OWN_NOTES));
    Arc::new(public)
}

fn position_of(result: &Schema, setting: &str, name: &str) -> Result<usize> {
    result.index_of(name).map_err(|_| {
        let names: Vec<_> = result.fields().iter().map(|field| field.name()).collect();
        anyhow!("output.{setting} names the column {name:?}, but the result has only {names:?}")
    })
}

fn check_folder_column(field: &Field) -> Result<()> {
    let name = field.name();
    ensure!(
        !field.data_type().is_nested(),
        "output.partitionBy names the column {name:?}, but a list or an object cannot name a folder"
    );
    ensure!(
        !name.starts_with(['_', '.']),
        "output.partitionBy names the column {name:?}, \
         but readers skip a folder that starts with _ or ."
    );
    Ok(())
}
