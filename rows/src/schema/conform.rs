//! Gives rows the schema that [`super::unify`] found.

use anyhow::Context;
use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, ListArray, MapArray, RecordBatch, RecordBatchOptions, StructArray, make_array,
    new_null_array,
};
use arrow_schema::{DataType, Field, Fields, SchemaRef};
use std::sync::Arc;

use crate::cast::cast_strictly;
use crate::error::Result;

/// Matches columns by name and widens their types. A column that the rows lack is null.
pub fn conform(batch: RecordBatch, schema: &SchemaRef) -> Result<RecordBatch> {
    if batch.schema_ref() == schema {
        return Ok(batch);
    }
    let rows = batch.num_rows();
    let columns = conform_members(&StructArray::from(batch), schema.fields())?;
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(
        schema.clone(),
        columns,
        &options,
    )?)
}

/// Widens one column to the type of `field`.
pub fn conform_column(array: &ArrayRef, field: &Field) -> Result<ArrayRef> {
    let to = field.data_type();
    let nulls = array.nulls().cloned();
    Ok(match (array.data_type(), to) {
        (from, _) if from == to => array.clone(),
        (DataType::Null, _) => new_null_array(to, array.len()),
        (DataType::Struct(_), DataType::Struct(fields)) => {
            let members = conform_members(array.as_struct(), fields)?;
            Arc::new(StructArray::try_new_with_length(
                fields.clone(),
                members,
                nulls,
                array.len(),
            )?)
        }
        (DataType::List(_), DataType::List(item)) => {
            let list = array.as_list::<i32>();
            let items = conform_column(list.values(), item)?;
            Arc::new(ListArray::try_new(
                item.clone(),
                list.offsets().clone(),
                items,
                nulls,
            )?)
        }
        (DataType::Map(..), DataType::Map(entry, is_sorted)) => {
            let map = array.as_map();
            let entries = conform_entries(map, entry)?;
            let offsets = map.offsets().clone();
            Arc::new(MapArray::try_new(
                entry.clone(),
                offsets,
                entries,
                nulls,
                *is_sorted,
            )?)
        }
        (_, DataType::Timestamp(unit, Some(_))) => {
            // Arrow would take a time without a zone for a local one, but here it is in UTC.
            let times = widen(array, field, &DataType::Timestamp(*unit, None))?;
            make_array(
                times
                    .to_data()
                    .into_builder()
                    .data_type(to.clone())
                    .build()?,
            )
        }
        _ => widen(array, field, to)?,
    })
}

fn widen(array: &ArrayRef, field: &Field, to: &DataType) -> Result<ArrayRef> {
    cast_strictly(array, to).with_context(|| {
        format!(
            "the column {:?} has a value that its type in other files cannot hold",
            field.name()
        )
    })
}

fn conform_members(object: &StructArray, fields: &Fields) -> Result<Vec<ArrayRef>> {
    let mut members = Vec::with_capacity(fields.len());
    for (position, field) in fields.iter().enumerate() {
        // Searching for each of thousands of columns would take longer than reading them.
        let member = match object.fields().get(position) {
            Some(found) if found.name() == field.name() => Some(object.column(position)),
            _ => object.column_by_name(field.name()),
        };
        members.push(match member {
            Some(member) => conform_column(member, field)?,
            None => new_null_array(field.data_type(), object.len()),
        });
    }
    Ok(members)
}

/// Writers differ in what they call a map's keys and values, so these are matched by position.
fn conform_entries(map: &MapArray, entry: &Field) -> Result<StructArray> {
    let DataType::Struct(pair) = entry.data_type() else {
        unreachable!("a map's entry is a struct")
    };
    let keys = conform_column(map.keys(), &pair[0])?;
    let values = conform_column(map.values(), &pair[1])?;
    Ok(StructArray::try_new(
        pair.clone(),
        vec![keys, values],
        None,
    )?)
}
