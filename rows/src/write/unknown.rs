//! Fills in what a result's rows do not tell of its columns, from what the output expects.

use arrow_schema::{DataType, Field, FieldRef, Fields, Schema};
use mapreduce_job::Output;
use std::sync::Arc;

use crate::column;

/// The result's columns as the output gets them. `kept` has those of the output's earlier folders.
pub fn output_fields(result: &Schema, kept: &Schema, output: &Output) -> Vec<FieldRef> {
    let known = typed_as(&column::known(result.fields()), kept.fields());
    if column::position_of_unknown(result.fields()).is_none() {
        return known.to_vec();
    }
    let of_kept = kept
        .fields()
        .iter()
        .map(|field| match known.find(field.name()) {
            Some((_, own)) => own.clone(),
            None => Arc::new(Field::clone(field).with_nullable(true)),
        });
    let named = output.named_columns();
    let named = named.map(|name| Arc::new(Field::new(name, DataType::Null, true)));
    let mut fields: Vec<FieldRef> = Vec::new();
    for field in of_kept.chain(known.iter().cloned()).chain(named) {
        if fields.iter().all(|other| other.name() != field.name()) {
            fields.push(field);
        }
    }
    fields
}

/// Gives what holds only nulls the type that it has in `kept`.
fn typed_as(fields: &Fields, kept: &Fields) -> Fields {
    let with_type = |field: &FieldRef| match kept.find(field.name()) {
        Some((_, kept)) => field_typed_as(field, kept),
        None => field.clone(),
    };
    fields.iter().map(with_type).collect()
}

fn field_typed_as(field: &FieldRef, kept: &Field) -> FieldRef {
    let data_type = match (field.data_type(), kept.data_type()) {
        (DataType::Null, _) => return Arc::new(kept.clone().with_nullable(true)),
        (DataType::List(item), DataType::List(kept)) => DataType::List(field_typed_as(item, kept)),
        (DataType::Struct(members), DataType::Struct(kept)) => {
            DataType::Struct(typed_as(members, kept))
        }
        _ => return field.clone(),
    };
    Arc::new(Field::clone(field).with_data_type(data_type))
}
