//! What a stage's `output` asks of its rows: their types, their folders and their files' format.

use anyhow::{Context, anyhow, ensure};
use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions, new_null_array};
use arrow_schema::{
    DECIMAL128_MAX_PRECISION, DataType, Field, FieldRef, Fields, Schema, SchemaRef,
};
use mapreduce_job::table::ColumnType;
use mapreduce_job::{Destination, OutputFormat, Stage};
use std::sync::Arc;

use super::parquet::Audience;
use super::unknown::output_fields;
use crate::error::Result;
use crate::schema::{advise_on, conform_column};
use crate::{cast, column, json, leaves};

/// Parquet has no type for numbers of any length, so a [`column::number`] is stored as this one.
const NUMBER_TYPE: ColumnType = ColumnType::Decimal {
    precision: DECIMAL128_MAX_PRECISION,
    scale: 18,
};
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
    /// One for each of them.
    origins: Vec<Origin>,
    /// The positions of the columns of `partitionBy`, outermost first.
    pub(super) folder_columns: Vec<usize>,
    /// The positions of all others.
    pub(super) file_columns: Vec<usize>,
    pub(super) encoding: Encoding,
    pub(super) part_size: Option<u64>,
}

/// How a column that is written comes from the result.
#[derive(Clone, Copy)]
struct Origin {
    /// Its position in the result. If the result lacks it, it is null.
    position: Option<usize>,
    conversion: Conversion,
}

#[derive(Clone, Copy)]
enum Conversion {
    None,
    /// To what the output's `types` says.
    Stated(ColumnType),
    /// To [`NUMBER_TYPE`].
    Number,
}

impl Layout {
    /// None if the output's format takes only records.
    /// `kept` has the columns of the earlier folders that the output keeps, if there are any.
    pub fn bind(stage: &Stage, result: &Schema, kept: &Schema) -> Result<Option<Self>> {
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
        let mut fields = match stage.destination {
            Destination::Output => output_fields(result, kept, output),
            // Parquet counts rows only by their columns.
            Destination::Intermediate if result.fields().is_empty() => {
                vec![Arc::new(column::unknown())]
            }
            Destination::Intermediate => result.fields().to_vec(),
        };
        let origin = |field: &FieldRef| Origin {
            position: result.fields().find(field.name()).map(|(at, _)| at),
            conversion: Conversion::None,
        };
        let mut origins: Vec<_> = fields.iter().map(origin).collect();
        for (name, to) in ColumnType::parse_all(output.types.as_ref()) {
            let position = position_of(&fields, "types", &name)?;
            fields[position] = typed(&name, to);
            origins[position].conversion = Conversion::Stated(to);
        }
        let mut folder_columns = Vec::new();
        for name in output.partition_by.iter().flatten() {
            let position = position_of(&fields, "partitionBy", name)?;
            check_folder_column(&fields[position])?;
            folder_columns.push(position);
        }
        let mut file_columns: Vec<_> = (0..fields.len()).collect();
        file_columns.retain(|position| !folder_columns.contains(position));
        for &position in &file_columns {
            if encoding == Encoding::Parquet(Audience::Users)
                && column::is_number(&fields[position])
            {
                fields[position] = typed(fields[position].name(), NUMBER_TYPE);
                origins[position].conversion = Conversion::Number;
            }
        }
        Ok(Some(Self {
            schema: Arc::new(Schema::new(fields)),
            origins,
            folder_columns,
            file_columns,
            encoding,
            part_size: output.part_bytes(),
        }))
    }

    /// All columns that are written, in files or as folders.
    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    /// Gives a batch of the result the columns and the types that are written.
    pub(super) fn convert(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        let mut columns = Vec::with_capacity(self.origins.len());
        for (field, origin) in self.schema.fields().iter().zip(&self.origins) {
            let mut values = origin.values(field, batch)?;
            if self.encoding == Encoding::Parquet(Audience::Users) {
                values = leaves::rewrite(field, &values, column::is_mixed, json::strict)?;
            }
            columns.push(values);
        }
        let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
        let converted = RecordBatch::try_new_with_options(self.schema.clone(), columns, &options);
        Ok(converted?)
    }
}

impl Origin {
    fn values(self, written: &Field, batch: &RecordBatch) -> Result<ArrayRef> {
        let Some(position) = self.position else {
            return Ok(new_null_array(written.data_type(), batch.num_rows()));
        };
        let field = batch.schema_ref().field(position);
        let values = batch.column(position);
        match self.conversion {
            Conversion::None => conform_column(values, written),
            Conversion::Stated(to) => cast::to_type(field, values, to),
            Conversion::Number => cast::to_type(field, values, NUMBER_TYPE).context(
                "Parquet cannot keep all digits of a sum; \
                 give it another Decimal, or Float, in output.types",
            ),
        }
    }
}

fn typed(name: &str, column_type: ColumnType) -> FieldRef {
    Arc::new(Field::new(name, cast::arrow_type(column_type), true))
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

fn position_of(fields: &[FieldRef], setting: &str, name: &str) -> Result<usize> {
    let position = fields.iter().position(|field| field.name() == name);
    position.ok_or_else(|| {
        let names: Vec<_> = fields.iter().map(|field| field.name().clone()).collect();
        let advice = advise_on(name, &names, "it has");
        anyhow!("output.{setting} names the column {name:?}, which the result lacks; {advice}")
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
