//! Columns that are filled from JSON values.
//!
//! An absent member costs nothing at first: a column is padded with nulls only when it gets its
//! next value, or when the batch ends.

use anyhow::bail;
use arrow_array::{
    ArrayRef, BooleanArray, Decimal128Array, Float64Array, Int64Array, ListArray, NullArray,
    StringArray, StructArray,
};
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, Field, FieldRef, Fields};
use mapreduce_job::table::ColumnType;
use std::sync::Arc;

use super::cursor::{Cursor, Token};
use super::members::{Members, START};
use super::needs::{ITEMS, Need, Needs};
use super::shape::has_only_empty_objects;
use super::typed::Typed;
use crate::cast::bad_value;
use crate::column::{HUGE_INTEGER, is_mixed};
use crate::error::{Error, Result, SchemaOutgrown};

/// What all columns of a decoder share.
pub struct Shared {
    pub needs: Needs,
    /// How many cells the batch will have, with its nulls.
    pub cells: usize,
    /// For a value on its way to the parser of a type.
    pub text: Vec<u8>,
}

/// The columns of a row, or of an object.
pub struct Columns {
    fields: Fields,
    columns: Vec<Column>,
    members: Members,
}

impl Columns {
    /// `prefix` is the object's path and a dot, or nothing for a row.
    pub fn new(prefix: String, fields: &Fields, need: Need, needs: &Needs) -> Result<Self> {
        let mut columns = Vec::new();
        for field in fields {
            let path = format!("{prefix}{}", field.name());
            let need = needs.of(&path, need).unwrap_or(Need::Whole);
            columns.push(Column::new(path, field, need, needs)?);
        }
        Ok(Self {
            fields: fields.clone(),
            columns,
            members: Members::new(prefix, need, fields),
        })
    }

    /// Reads an object's members into the place `row`. Of members with one name, the last counts.
    pub fn read(&mut self, row: usize, cursor: &mut Cursor, shared: &mut Shared) -> Result<()> {
        let mut position = START;
        let mut has_more = cursor.has_first(b'}');
        while has_more {
            match self
                .members
                .read_name(&mut position, cursor, &shared.needs)?
            {
                Some(column) => self.columns[column].read(row, cursor, shared)?,
                None => cursor.skip()?,
            }
            has_more = cursor.has_next(b'}')?;
        }
        Ok(())
    }

    /// How many cells each of its rows takes, outside lists.
    pub fn width(&self) -> usize {
        self.columns.iter().map(|column| column.width).sum()
    }

    /// Drops all that was read into the place `row` or later.
    pub fn truncate(&mut self, row: usize) {
        for column in &mut self.columns {
            column.truncate(row);
        }
    }

    pub fn finish(&mut self, rows: usize) -> Result<Vec<ArrayRef>> {
        self.columns
            .iter_mut()
            .map(|column| column.finish(rows))
            .collect()
    }
}

struct Column {
    path: String,
    need: Need,
    /// How many cells each value takes, outside lists.
    width: usize,
    /// For each value, whether it is not null.
    is_valid: Vec<bool>,
    values: Values,
}

enum Values {
    Null,
    Boolean(Vec<bool>),
    Integer(Vec<i64>),
    HugeInteger(Vec<i128>),
    Float(Vec<f64>),
    Text(Texts, Takes),
    Typed(Typed),
    Object(Columns),
    List {
        field: FieldRef,
        /// Where each list begins among the items, and where the last one ends.
        offsets: Vec<i32>,
        items: Box<Column>,
    },
}

/// Which values a column of text takes.
#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Strings,
    /// Strings as they are, and any other value as JSON.
    AllAsText,
    AllAsJson,
    EmptyObjects,
}

struct Texts {
    /// Where each text begins, and where the last one ends.
    offsets: Vec<i32>,
    bytes: Vec<u8>,
}

impl Values {
    fn new(path: &str, field: &Field, need: Need, needs: &Needs) -> Result<Self> {
        let text = |takes| {
            Self::Text(
                Texts {
                    offsets: vec![0],
                    bytes: Vec::new(),
                },
                takes,
            )
        };
        let column_type = needs.type_of(path).filter(|_| need == Need::Whole);
        Ok(match (column_type, field.data_type()) {
            (Some(ColumnType::Text), _) => text(Takes::AllAsText),
            (Some(column_type), _) => Self::Typed(Typed::new(path, column_type)),
            _ if has_only_empty_objects(field) => text(Takes::EmptyObjects),
            _ if is_mixed(field) => text(Takes::AllAsJson),
            (_, DataType::Utf8) => text(Takes::Strings),
            (_, DataType::Null) => Self::Null,
            (_, DataType::Boolean) => Self::Boolean(Vec::new()),
            (_, DataType::Int64) => Self::Integer(Vec::new()),
            (_, &HUGE_INTEGER) => Self::HugeInteger(Vec::new()),
            (_, DataType::Float64) => Self::Float(Vec::new()),
            (_, DataType::Struct(fields)) => {
                Self::Object(Columns::new(format!("{path}."), fields, need, needs)?)
            }
            (_, DataType::List(item)) => Self::List {
                field: item.clone(),
                offsets: vec![0],
                items: Box::new(Column::new(
                    format!("{path}{ITEMS}"),
                    item,
                    Need::Whole,
                    needs,
                )?),
            },
            (_, other) => bail!("JSON cannot give the column {path:?} the type {other}"),
        })
    }
}

impl Column {
    fn new(path: String, field: &Field, need: Need, needs: &Needs) -> Result<Self> {
        let values = Values::new(&path, field, need, needs)?;
        let width = match &values {
            Values::Object(columns) => 1 + columns.width(),
            _ => 1,
        };
        Ok(Self {
            path,
            need,
            width,
            is_valid: Vec::new(),
            values,
        })
    }

    /// Reads a value into the place `row`.
    #[inline(always)]
    fn read(&mut self, row: usize, cursor: &mut Cursor, shared: &mut Shared) -> Result<()> {
        if self.is_valid.len() != row {
            self.resize(row);
        }
        // The common cases make no token: moving one through memory took a third of the time.
        let path = &self.path;
        let misfit = || outgrown(path);
        match (&mut self.values, cursor.peek()) {
            (Values::Integer(values), _) if let Some(number) = cursor.finite_number() => {
                values.push(number.to_integer().ok_or_else(misfit)?);
            }
            (Values::Float(values), _) if let Some(number) = cursor.finite_number() => {
                values.push(number.to_float().ok_or_else(misfit)?);
            }
            (Values::Text(texts, Takes::Strings | Takes::AllAsText), Some(b'"')) => {
                let text = cursor.quoted()?;
                if !text.is_utf8() {
                    return Err(bad_value(&shown(path), text.raw(), "UTF-8 text"));
                }
                text.decode(&mut texts.bytes);
                texts.offsets.push(texts.bytes.len().try_into()?);
            }
            (Values::Object(columns), Some(b'{')) => {
                cursor.open()?;
                columns.read(row, cursor, shared)?;
            }
            _ => return self.read_other(cursor, shared),
        }
        self.is_valid.push(true);
        Ok(())
    }

    /// The rarer cases of [`Self::read`].
    #[inline(never)]
    fn read_other(&mut self, cursor: &mut Cursor, shared: &mut Shared) -> Result<()> {
        let token = cursor.token()?;
        if matches!(token, Token::Null) {
            return Ok(());
        }
        if self.need == Need::Part && !matches!(token, Token::Object) {
            return cursor.skip_rest(token);
        }
        let is_empty_object = matches!(token, Token::Object) && cursor.ahead().starts_with(b"}");
        match (&mut self.values, token) {
            (Values::Boolean(values), Token::Boolean(value)) => values.push(value),
            (Values::Float(values), Token::Number(not_finite)) => {
                values.push(not_finite.to_float().ok_or_else(|| outgrown(&self.path))?);
            }
            (Values::Text(_, Takes::Strings), _) => return Err(outgrown(&self.path)),
            (Values::Text(_, Takes::EmptyObjects), _) if !is_empty_object => {
                return Err(outgrown(&self.path));
            }
            (Values::Text(texts, _), _) => {
                cursor.write_rest(token, &mut texts.bytes)?;
                texts.offsets.push(texts.bytes.len().try_into()?);
            }
            (Values::HugeInteger(values), Token::Number(number)) => {
                values.push(number.to_decimal().ok_or_else(|| outgrown(&self.path))?);
            }
            (Values::Typed(typed), _) => {
                shared.text.clear();
                match token {
                    Token::Text(text) => text.decode(&mut shared.text),
                    _ => cursor.write_rest(token, &mut shared.text)?,
                }
                typed.push(&shared.text)?;
            }
            (Values::List { offsets, items, .. }, Token::Array) => {
                let mut end = last_offset(offsets);
                let mut has_more = cursor.has_first(b']');
                while has_more {
                    items.read(end, cursor, shared)?;
                    end += 1;
                    shared.cells += items.width;
                    has_more = cursor.has_next(b']')?;
                }
                offsets.push(end.try_into()?);
            }
            _ => return Err(outgrown(&self.path)),
        }
        self.is_valid.push(true);
        Ok(())
    }

    fn truncate(&mut self, length: usize) {
        let length_kept = self.is_valid.len().min(length);
        self.set_length(length_kept);
        // A value that has failed may have left a part of itself behind.
        match &mut self.values {
            Values::Text(texts, _) => texts.bytes.truncate(last_offset(&texts.offsets)),
            Values::Object(columns) => columns.truncate(length),
            Values::List { offsets, items, .. } => items.truncate(last_offset(offsets)),
            _ => {}
        }
    }

    /// Pads it with nulls, or drops its last values.
    #[inline(never)]
    fn resize(&mut self, length: usize) {
        if self.is_valid.len() > length {
            self.truncate(length);
        } else {
            self.set_length(length);
        }
    }

    /// What lies within its values stays as it is.
    fn set_length(&mut self, length: usize) {
        self.is_valid.resize(length, false);
        match &mut self.values {
            Values::Null | Values::Object(_) => {}
            Values::Boolean(values) => values.resize(length, false),
            Values::Integer(values) => values.resize(length, 0),
            Values::HugeInteger(values) => values.resize(length, 0),
            Values::Float(values) => values.resize(length, 0.0),
            Values::Typed(typed) => typed.resize(length),
            Values::Text(Texts { offsets, .. }, _) | Values::List { offsets, .. } => {
                offsets.resize(length + 1, offsets[offsets.len() - 1]);
            }
        }
    }

    fn finish(&mut self, rows: usize) -> Result<ArrayRef> {
        self.resize(rows);
        let mut nulls = None;
        if !self.is_valid.iter().all(|is_valid| *is_valid) {
            nulls = Some(NullBuffer::from(&self.is_valid[..]));
        }
        self.is_valid.clear();
        Ok(match &mut self.values {
            Values::Null => Arc::new(NullArray::new(rows)),
            Values::Boolean(values) => {
                Arc::new(BooleanArray::new(BooleanBuffer::from(take(values)), nulls))
            }
            Values::Integer(values) => Arc::new(Int64Array::new(take(values).into(), nulls)),
            Values::HugeInteger(values) => {
                let array = Decimal128Array::new(take(values).into(), nulls);
                Arc::new(array.with_data_type(HUGE_INTEGER))
            }
            Values::Float(values) => Arc::new(Float64Array::new(take(values).into(), nulls)),
            Values::Text(texts, _) => {
                let offsets = take_offsets(&mut texts.offsets);
                Arc::new(StringArray::try_new(
                    offsets,
                    take(&mut texts.bytes).into(),
                    nulls,
                )?)
            }
            Values::Typed(typed) => typed.finish()?,
            Values::Object(columns) => {
                let members = columns.finish(rows)?;
                let fields = columns.fields.clone();
                Arc::new(StructArray::try_new_with_length(
                    fields, members, nulls, rows,
                )?)
            }
            Values::List {
                field,
                offsets,
                items,
            } => {
                let items = items.finish(last_offset(offsets))?;
                Arc::new(ListArray::try_new(
                    field.clone(),
                    take_offsets(offsets),
                    items,
                    nulls,
                )?)
            }
        })
    }
}

fn last_offset(offsets: &[i32]) -> usize {
    offsets[offsets.len() - 1] as usize
}

/// Takes the values, and leaves room for a few more than as many.
fn take<T>(values: &mut Vec<T>) -> Vec<T> {
    let room = values.len() + values.len() / 8;
    std::mem::replace(values, Vec::with_capacity(room))
}

fn take_offsets(offsets: &mut Vec<i32>) -> OffsetBuffer<i32> {
    let taken = take(offsets);
    offsets.push(0);
    OffsetBuffer::new(taken.into())
}

fn shown(path: &str) -> String {
    path.replace(ITEMS, "[]")
}

#[cold]
fn outgrown(path: &str) -> Error {
    SchemaOutgrown(shown(path)).into()
}
