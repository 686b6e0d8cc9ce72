//! Finds the parts of a file's columns that a stage needs.

use arrow_schema::{DataType, Field, Fields};

use super::types::leaf_count;
use crate::select::is_within;

/// Keeps the fields that `needed` names, and of a struct only the members that it reaches for.
pub fn keep_needed(fields: &Fields, needed: &[&str]) -> Fields {
    let keep = |field: &Field| {
        let name = field.name();
        if needed.contains(&name.as_str()) {
            return Some(field.clone());
        }
        let reaching = needed.iter().filter(|path| is_within(path, name));
        let inner: Vec<_> = reaching.map(|path| &path[name.len() + 1..]).collect();
        match field.data_type() {
            _ if inner.is_empty() => None,
            DataType::Struct(members) => {
                let members = DataType::Struct(keep_needed(members, &inner));
                Some(field.clone().with_data_type(members))
            }
            _ => Some(field.clone()),
        }
    };
    fields.iter().filter_map(|field| keep(field)).collect()
}

/// The numbers of the file's leaf columns that make up `wanted`.
pub fn leaves_of(in_file: &Fields, wanted: &Fields) -> Vec<usize> {
    let mut leaves = Vec::new();
    add_leaves(in_file, wanted, 0, &mut leaves);
    leaves
}

fn add_leaves(in_file: &Fields, wanted: &Fields, mut first: usize, leaves: &mut Vec<usize>) {
    for field in in_file {
        let count = leaf_count(field.data_type());
        let wanted_type = wanted
            .find(field.name())
            .map(|(_, wanted)| wanted.data_type());
        match (field.data_type(), wanted_type) {
            (_, None) => {}
            (DataType::Struct(members), Some(DataType::Struct(wanted))) => {
                add_leaves(members, wanted, first, leaves);
            }
            _ => leaves.extend(first..first + count),
        }
        first += count;
    }
}

/// The number of the first leaf column at these positions of a column and its members.
pub fn leaf_at(fields: &Fields, positions: &[usize]) -> usize {
    let before = fields[..positions[0]]
        .iter()
        .map(|field| leaf_count(field.data_type()))
        .sum();
    match fields[positions[0]].data_type() {
        DataType::Struct(members) if positions.len() > 1 => {
            before + leaf_at(members, &positions[1..])
        }
        _ => before,
    }
}
