//! What users call columns and their types.

use arrow_schema::{DataType, Field, Fields, Schema};
use mapreduce_job::nearest;

use crate::column::{is_mixed, is_untyped};

/// A column's type, as `types` spells it where it can.
pub fn describe(field: &Field) -> String {
    match field.data_type() {
        _ if is_mixed(field) => "Json".into(),
        _ if is_untyped(field) => "Text (untyped)".into(),
        DataType::Utf8 => "Text".into(),
        DataType::Binary | DataType::FixedSizeBinary(_) => "Bytes".into(),
        integer if integer.is_integer() => "Integer".into(),
        float if float.is_floating() => "Float".into(),
        DataType::Decimal128(precision, scale) | DataType::Decimal256(precision, scale) => {
            format!("Decimal({precision},{scale})")
        }
        DataType::Date32 => "Date".into(),
        DataType::Timestamp(..) => "Timestamp".into(),
        DataType::Time32(_) | DataType::Time64(_) => "Time".into(),
        DataType::List(item) => format!("List({})", describe(item)),
        DataType::Map(entry, _) => match entry.data_type() {
            DataType::Struct(pair) => {
                format!("Map({}, {})", describe(&pair[0]), describe(&pair[1]))
            }
            _ => "Map".into(),
        },
        DataType::Struct(members) => {
            let members: Vec<_> = members.iter().map(describe_named).collect();
            format!("Object({})", members.join(", "))
        }
        other => other.to_string(),
    }
}

fn describe_named(field: &arrow_schema::FieldRef) -> String {
    format!("{}: {}", field.name(), describe(field))
}

/// Every column's name, and `user.id` for each member of a struct.
pub fn column_paths(schema: &Schema) -> Vec<String> {
    let mut paths = Vec::new();
    add_paths("", schema.fields(), &mut paths);
    paths
}

fn add_paths(prefix: &str, fields: &Fields, paths: &mut Vec<String>) {
    for field in fields {
        let path = format!("{prefix}{}", field.name());
        paths.push(path.clone());
        if let DataType::Struct(members) = field.data_type() {
            add_paths(&format!("{path}."), members, paths);
        }
    }
}

/// What to tell a user who has named a column that is not among the `known` ones.
/// If none is near, they are listed after `opening`, such as "it has".
pub fn advise_on(name: &str, known: &[String], opening: &str) -> String {
    match nearest(name, known.iter().map(String::as_str)) {
        Some(near) => format!("did you mean {near:?}?"),
        None => format!("{opening} {}", list_names(known)),
    }
}

fn list_names(names: &[String]) -> String {
    const SHOWN: usize = 30;
    let mut shown: Vec<_> = names
        .iter()
        .take(SHOWN)
        .map(|name| format!("{name:?}"))
        .collect();
    match names.len() {
        0 => shown.push("none".into()),
        1..=SHOWN => {}
        count => shown.push(format!("and {} more", count - SHOWN)),
    }
    shown.join(", ")
}
