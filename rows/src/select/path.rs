//! Finds what a name such as `user.id` means.

use anyhow::Context;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch, StringArray, make_array};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, Field, Fields, Schema};
use std::sync::Arc;

use crate::column::{is_mixed, mixed, position_of_unknown};
use crate::error::Result;
use crate::json::member_text;
use crate::schema::{advise_on, column_paths};

/// The way from a row to one of its values.
pub struct Path {
    /// The column's position, and then that of a member in each struct.
    pub positions: Vec<usize>,
    /// The rest of the name, where the way goes on into a column of mixed JSON values.
    pub in_json: Option<String>,
    /// What is found there.
    pub field: Field,
    /// If not, the way leads to the nulls that stand for all unknown columns.
    pub is_known: bool,
}

/// Whether `name` is `outer`, or reaches into it.
pub fn is_within(name: &str, outer: &str) -> bool {
    name.strip_prefix(outer)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// Each way to cut a name in two at a dot.
fn cuts(name: &str) -> impl Iterator<Item = (&str, &str)> {
    name.match_indices('.')
        .map(|(dot, _)| (&name[..dot], &name[dot + 1..]))
}

impl Path {
    /// As [`Self::find_known`], but where some columns are unknown, any other name is one of them.
    pub fn find(fields: &Fields, name: &str) -> Option<Self> {
        if let Some(path) = Self::find_known(fields, name) {
            return Some(path);
        }
        Some(Self {
            positions: vec![position_of_unknown(fields)?],
            in_json: None,
            field: Field::new(name, DataType::Null, true),
            is_known: false,
        })
    }

    /// As [`Self::find`], for a column that a step names.
    pub fn require(schema: &Schema, name: &str) -> Result<Self> {
        Self::find(schema.fields(), name).with_context(|| {
            let advice = advise_on(name, &column_paths(schema), "the rows have");
            format!("there is no column {name:?}; {advice}")
        })
    }

    /// A column of just that name goes before a member of an object.
    pub fn find_known(fields: &Fields, name: &str) -> Option<Self> {
        if let Some((position, field)) = fields.find(name) {
            let field = Field::clone(field);
            return Some(Self {
                positions: vec![position],
                in_json: None,
                field,
                is_known: true,
            });
        }
        cuts(name).find_map(|(outer, rest)| {
            let (position, field) = fields.find(outer)?;
            let mut path = match field.data_type() {
                DataType::Struct(members) => Self::find_known(members, rest)?,
                _ if is_mixed(field) => Self {
                    positions: Vec::new(),
                    in_json: Some(rest.to_owned()),
                    field: mixed(rest),
                    is_known: true,
                },
                _ => return None,
            };
            path.positions.insert(0, position);
            Some(path)
        })
    }

    /// The values. A member of an object that is null is null.
    pub fn follow(&self, batch: &RecordBatch) -> Result<ArrayRef> {
        let mut array = batch.column(self.positions[0]).clone();
        for position in &self.positions[1..] {
            array = with_nulls_of(&array, array.as_struct().column(*position))?;
        }
        if let Some(name) = &self.in_json {
            let members = array
                .as_string::<i32>()
                .iter()
                .map(|json| json_member(json?, name));
            return Ok(Arc::new(members.collect::<StringArray>()));
        }
        Ok(array)
    }
}

fn with_nulls_of(object: &ArrayRef, member: &ArrayRef) -> Result<ArrayRef> {
    let is_done = match (object.nulls(), member.logical_nulls()) {
        (None, _) => true,
        (Some(outer), Some(inner)) => inner.contains(outer),
        (Some(outer), None) => outer.null_count() == 0,
    };
    if is_done {
        return Ok(member.clone());
    }
    let nulls = NullBuffer::union(object.nulls(), member.nulls());
    Ok(make_array(
        member.to_data().into_builder().nulls(nulls).build()?,
    ))
}

fn json_member<'a>(json: &'a str, name: &str) -> Option<&'a str> {
    match member_text(json, name) {
        Some(member) => Some(member).filter(|json| *json != "null"),
        None => cuts(name).find_map(|(outer, rest)| json_member(member_text(json, outer)?, rest)),
    }
}
