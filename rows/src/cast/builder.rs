//! Builds a column of any of the types of `types` from text.

use anyhow::anyhow;
use arrow_array::ArrayRef;
use arrow_array::builder::{
    ArrayBuilder, BooleanBuilder, Date32Builder, Decimal128Builder, Float64Builder, Int64Builder,
    StringBuilder, TimestampMicrosecondBuilder,
};
use arrow_schema::{DataType, TimeUnit};
use mapreduce_job::table::ColumnType;
use mapreduce_number::quote;

use super::text;
use crate::error::{Error, Result};

/// The Arrow type that holds a column of this type.
pub fn arrow_type(column_type: ColumnType) -> DataType {
    match column_type {
        ColumnType::Text => DataType::Utf8,
        ColumnType::Integer => DataType::Int64,
        ColumnType::Float => DataType::Float64,
        ColumnType::Decimal { precision, scale } => DataType::Decimal128(precision, scale as i8),
        ColumnType::Boolean => DataType::Boolean,
        ColumnType::Date => DataType::Date32,
        ColumnType::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, None),
    }
}

/// The error for a value that is not what its column needs, such as "a number".
#[cold]
pub fn bad_value(column: &str, value: &[u8], needed: &str) -> Error {
    let value = quote(value);
    anyhow!("the column {column:?} has the value {value}, which is not {needed}")
}

/// A column that is being read from text.
pub struct Builder {
    name: String,
    column_type: ColumnType,
    values: Values,
}

enum Values {
    Text(StringBuilder),
    Integer(Int64Builder),
    Float(Float64Builder),
    Decimal {
        values: Decimal128Builder,
        scale: u8,
        limit: u128,
    },
    Boolean(BooleanBuilder),
    Date(Date32Builder),
    Timestamp(TimestampMicrosecondBuilder),
}

impl Values {
    fn with_capacity(column_type: ColumnType, rows: usize) -> Self {
        match column_type {
            ColumnType::Text => Self::Text(StringBuilder::with_capacity(rows, rows)),
            ColumnType::Integer => Self::Integer(Int64Builder::with_capacity(rows)),
            ColumnType::Float => Self::Float(Float64Builder::with_capacity(rows)),
            ColumnType::Decimal { precision, scale } => Self::Decimal {
                values: Decimal128Builder::with_capacity(rows)
                    .with_data_type(arrow_type(column_type)),
                scale,
                limit: 10_u128.pow(precision.into()),
            },
            ColumnType::Boolean => Self::Boolean(BooleanBuilder::with_capacity(rows)),
            ColumnType::Date => Self::Date(Date32Builder::with_capacity(rows)),
            ColumnType::Timestamp => {
                Self::Timestamp(TimestampMicrosecondBuilder::with_capacity(rows))
            }
        }
    }

    /// None if the text is no value of this type.
    #[inline]
    fn push(&mut self, cell: &[u8]) -> Option<()> {
        match self {
            Self::Text(values) => values.append_value(str::from_utf8(cell).ok()?),
            Self::Integer(values) => values.append_value(text::integer(cell)?),
            Self::Float(values) => values.append_value(text::float(cell)?),
            Self::Decimal {
                values,
                scale,
                limit,
            } => {
                values.append_value(text::decimal(cell, *scale, *limit)?);
            }
            Self::Boolean(values) => values.append_value(text::boolean(cell)?),
            Self::Date(values) => values.append_value(text::date(cell)?),
            Self::Timestamp(values) => values.append_value(text::timestamp(cell)?),
        }
        Some(())
    }
}

impl Builder {
    /// `name` is the column's, for errors.
    pub fn new(name: &str, column_type: ColumnType) -> Self {
        Self {
            name: name.to_owned(),
            column_type,
            values: Values::with_capacity(column_type, 0),
        }
    }

    /// Empty text is null. Text that does not fit the type is an error, and adds nothing.
    #[inline]
    pub fn push_text(&mut self, text: &[u8]) -> Result<()> {
        if text.is_empty() {
            self.push_null();
            return Ok(());
        }
        self.values.push(text).ok_or_else(|| self.misfit(text))
    }

    /// Adds a null.
    #[inline]
    pub fn push_null(&mut self) {
        match &mut self.values {
            Values::Text(values) => values.append_null(),
            Values::Integer(values) => values.append_null(),
            Values::Float(values) => values.append_null(),
            Values::Decimal { values, .. } => values.append_null(),
            Values::Boolean(values) => values.append_null(),
            Values::Date(values) => values.append_null(),
            Values::Timestamp(values) => values.append_null(),
        }
    }

    /// Takes the values so far, and makes room for as many again.
    pub fn finish(&mut self) -> ArrayRef {
        let values: &mut dyn ArrayBuilder = match &mut self.values {
            Values::Text(values) => values,
            Values::Integer(values) => values,
            Values::Float(values) => values,
            Values::Decimal { values, .. } => values,
            Values::Boolean(values) => values,
            Values::Date(values) => values,
            Values::Timestamp(values) => values,
        };
        let array = values.finish();
        self.values = Values::with_capacity(self.column_type, array.len());
        array
    }

    #[cold]
    fn misfit(&self, text: &[u8]) -> Error {
        let needed = match self.column_type {
            ColumnType::Text => "UTF-8 text".to_owned(),
            ColumnType::Integer => "an Integer".to_owned(),
            ColumnType::Decimal { precision, scale } => format!("a Decimal({precision},{scale})"),
            ColumnType::Date => "a Date such as 2026-03-01".to_owned(),
            ColumnType::Timestamp => "a Timestamp such as 2026-03-01 12:00:00".to_owned(),
            other => format!("a {other:?}"),
        };
        bad_value(&self.name, text, &needed)
    }
}
