//! Chooses the Arrow types of a file's columns.

use arrow_schema::{DECIMAL128_MAX_PRECISION, DataType, Field, FieldRef, Fields, TimeUnit};
use parquet::arrow::parquet_to_arrow_schema;
use parquet::basic::Type as PhysicalType;
use parquet::file::metadata::FileMetaData;
use parquet::schema::types::ColumnDescPtr;
use std::{slice::Iter, sync::Arc};

use super::damage::{damaged, guarded};
use crate::column::{
    huge_integer, is_huge_integer, is_mixed, is_number, is_untyped, mixed, number, untyped,
};
use crate::error::Result;

/// Even a null takes this much room in a column of fixed width, so no greater width is believed.
const MAX_FIXED_WIDTH: i32 = 16 << 20;

/// The fields that the library is asked to decode. They have the file's own names and nullability.
///
/// Arrow's writers leave their schema in the file. It tells time zones, but its dictionaries, views
/// and large types only say how the writer held the rows.
pub fn decoded_fields(file: &FileMetaData) -> Result<Fields> {
    let schema = file.schema_descr();
    if let Some(leaf) = schema
        .columns()
        .iter()
        .find(|leaf| leaf.type_length() > MAX_FIXED_WIDTH)
    {
        return Err(damaged(format!("the column {} is too wide", leaf.path())));
    }
    guarded(|| {
        // A tool may have changed the columns and kept the writer's schema.
        let hinted = parquet_to_arrow_schema(schema, file.key_value_metadata())
            .or_else(|_| parquet_to_arrow_schema(schema, None));
        let mut leaves = schema.columns().iter();
        hinted.map(|hinted| {
            hinted
                .fields()
                .iter()
                .map(|field| plain(field, &mut leaves))
                .collect()
        })
    })
}

fn plain(field: &Field, leaves: &mut Iter<ColumnDescPtr>) -> FieldRef {
    Arc::new(
        field
            .clone()
            .with_data_type(plain_type(field.data_type(), leaves)),
    )
}

fn plain_type(data_type: &DataType, leaves: &mut Iter<ColumnDescPtr>) -> DataType {
    use DataType::*;
    match data_type {
        Dictionary(_, values) => plain_type(values, leaves),
        Struct(members) => Struct(members.iter().map(|member| plain(member, leaves)).collect()),
        Map(entry, _) => Map(plain(entry, leaves), false),
        List(item)
        | LargeList(item)
        | ListView(item)
        | LargeListView(item)
        | FixedSizeList(item, _) => List(plain(item, leaves)),
        _ => plain_leaf(data_type, leaves.next().map(|leaf| leaf.physical_type())),
    }
}

fn plain_leaf(data_type: &DataType, physical_type: Option<PhysicalType>) -> DataType {
    use DataType::*;
    match data_type {
        // Nanoseconds would not reach Spark's dates, such as the year 9999.
        Timestamp(_, zone) if physical_type == Some(PhysicalType::INT96) => {
            Timestamp(TimeUnit::Microsecond, zone.clone())
        }
        LargeUtf8 | Utf8View => Utf8,
        LargeBinary | BinaryView => Binary,
        Decimal32(precision, scale) | Decimal64(precision, scale) => Decimal128(*precision, *scale),
        other => other.clone(),
    }
}

/// A decoded field as stages get it: nullable, with the same inner names whoever wrote it.
pub fn given_field(field: &Field) -> Field {
    let data_type = match field.data_type() {
        DataType::Utf8 if is_untyped(field) => return untyped(field.name()),
        DataType::Utf8 if is_number(field) => return number(field.name()),
        DataType::Utf8 if is_mixed(field) => return mixed(field.name()),
        _ if is_huge_integer(field) => return huge_integer(field.name()),
        DataType::Struct(members) => members_type(members.iter().map(|member| given_field(member))),
        DataType::List(item) => DataType::List(Arc::new(given_field(item).with_name("item"))),
        DataType::Map(entry, _) => {
            let DataType::Struct(pair) = entry.data_type() else {
                unreachable!("a map's entry is a struct")
            };
            let key = given_field(&pair[0]).with_name("key").with_nullable(false);
            let value = given_field(&pair[1]).with_name("value");
            let entry = Field::new("entries", members_type([key, value].into_iter()), false);
            DataType::Map(Arc::new(entry), false)
        }
        DataType::Date64 => DataType::Date32,
        DataType::Decimal256(precision, scale) if *precision <= DECIMAL128_MAX_PRECISION => {
            DataType::Decimal128(*precision, *scale)
        }
        other => other.clone(),
    };
    Field::new(field.name(), data_type, true)
}

fn members_type(members: impl Iterator<Item = Field>) -> DataType {
    DataType::Struct(members.collect())
}

/// How many of Parquet's leaf columns hold a value of this type.
pub fn leaf_count(data_type: &DataType) -> usize {
    match data_type {
        DataType::Struct(members) => members
            .iter()
            .map(|member| leaf_count(member.data_type()))
            .sum(),
        DataType::List(inner) | DataType::Map(inner, _) => leaf_count(inner.data_type()),
        _ => 1,
    }
}
