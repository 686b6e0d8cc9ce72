//! Where the values of one column come from, and which type they get.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch, StructArray, new_empty_array, new_null_array};
use arrow_schema::{DataType, Field, Schema};
use mapreduce_job::table::{ColumnType, Selection};
use std::{collections::BTreeMap, sync::Arc};

use super::path::{Path, is_within};
use crate::cast::{bad_value, to_type};
use crate::column::{is_mixed, untyped};
use crate::error::Result;
use crate::folders::{FolderValues, cell_of};
use crate::schema::{conform_column, describe};

/// The job names a column that the input lacks.
#[derive(Debug, thiserror::Error)]
#[error("there is no column {name:?}")]
pub struct NoSuchColumn {
    /// As the job spells it.
    pub name: String,
}

type Types = BTreeMap<String, ColumnType>;

/// One column of an input.
pub struct Source {
    /// The column as the stage gets it.
    pub field: Field,
    /// The column before `types`.
    found: Field,
    is_folder: bool,
    /// None if no file has it.
    path: Option<Path>,
    /// The entries of `types` for it and its members.
    types: Types,
}

impl Source {
    pub fn bind(
        name: &str,
        selection: &Selection,
        file_schema: &Schema,
        folder_columns: &[String],
    ) -> Result<Self> {
        let mut types = selection.types.clone();
        types.retain(|typed, _| is_within(typed, name));
        let is_folder = folder_columns.iter().any(|column| column == name);
        let mut path = Path::find(file_schema.fields(), name);
        if is_folder {
            path.take_if(|path| !could_name_a_folder(&path.field));
        }
        let found = match &path {
            Some(path) => path.field.clone().with_name(name).with_nullable(true),
            None if is_folder => untyped(name),
            None if types.contains_key(name) => Field::new(name, DataType::Null, true),
            None => {
                return Err(NoSuchColumn {
                    name: name.to_owned(),
                }
                .into());
            }
        };
        let (field, _) = retype(name, &found, &new_empty_array(found.data_type()), &types)?;
        Ok(Self {
            field,
            found,
            is_folder,
            path,
            types,
        })
    }

    /// Its values in a batch.
    ///
    /// A folder's value goes before the file's own, as in Spark and DuckDB.
    pub fn read(&self, batch: &RecordBatch, folders: &FolderValues) -> Result<Values> {
        if self.is_folder
            && let Some(cell) = cell_of(folders, self.field.name())
        {
            return Ok(Values::Same(self.convert_folder(&cell)?));
        }
        Ok(match &self.path {
            Some(path) => Values::Each(path.follow(batch)?),
            None => Values::Same(new_null_array(self.field.data_type(), 1)),
        })
    }

    /// Applies `types` to values that came from the file.
    pub fn convert(&self, array: ArrayRef) -> Result<ArrayRef> {
        if self.types.is_empty() {
            return Ok(array);
        }
        Ok(retype(self.field.name(), &self.found, &array, &self.types)?.1)
    }

    /// Gives a folder's value the column's type.
    pub fn convert_folder(&self, cell: &ArrayRef) -> Result<ArrayRef> {
        let name = self.field.name();
        if let Some(column_type) = self.types.get(name) {
            return to_type(&untyped(name), cell, *column_type);
        }
        // Where the files have the column too, it has their type.
        let exactly = |column_type| to_type(&untyped(name), cell, column_type);
        let converted = match *self.field.data_type() {
            // Arrow would round the value to fit these.
            DataType::Date32 => exactly(ColumnType::Date),
            DataType::Decimal128(precision, scale @ 0..) => exactly(ColumnType::Decimal {
                precision,
                scale: scale as u8,
            }),
            _ => conform_column(cell, &self.field),
        };
        converted.map_err(|_| {
            let needed = format!("{}, as in the files", describe(&self.field));
            bad_value(name, cell.as_string::<i32>().value(0).as_bytes(), &needed)
        })
    }
}

/// A column's values in one batch.
pub enum Values {
    /// One for each row, before `types`.
    Each(ArrayRef),
    /// One for all rows, in the column's final type.
    Same(ArrayRef),
}

fn could_name_a_folder(field: &Field) -> bool {
    !(field.data_type().is_nested() || field.data_type().is_null() || is_mixed(field))
}

/// Converts the value at `path`, or those of its members that `types` names.
fn retype(path: &str, field: &Field, array: &ArrayRef, types: &Types) -> Result<(Field, ArrayRef)> {
    let array = if let Some(column_type) = types.get(path) {
        to_type(&field.clone().with_name(path), array, *column_type)?
    } else if let Some(object) = array.as_struct_opt()
        && types.keys().any(|typed| is_within(typed, path))
    {
        let mut fields = Vec::new();
        let mut members = Vec::new();
        for (field, member) in object.fields().iter().zip(object.columns()) {
            let (field, member) =
                retype(&format!("{path}.{}", field.name()), field, member, types)?;
            fields.push(field);
            members.push(member);
        }
        let nulls = object.nulls().cloned();
        Arc::new(StructArray::try_new_with_length(
            fields.into(),
            members,
            nulls,
            object.len(),
        )?)
    } else {
        return Ok((field.clone(), array.clone()));
    };
    Ok((
        Field::new(field.name(), array.data_type().clone(), true),
        array,
    ))
}
