//! Hive-style folders: the rows of a file below `dt=2026-03-01/` have that value in the column `dt`.

use arrow_array::{ArrayRef, StringArray};
use arrow_schema::Field;
use mapreduce_job::table::{ColumnType, Condition, Constant, Selection};
use percent_encoding::percent_decode_str;
use std::sync::Arc;

use crate::cast::to_type;
use crate::column::untyped;
use crate::error::Result;
use crate::filter::{Outcomes, possible_outcomes};

/// The columns that one file's folders give, from the outermost inwards.
pub type FolderValues = Vec<(String, Option<String>)>;

/// What stands for null in a folder's name.
const NULL_VALUE: &str = "__HIVE_DEFAULT_PARTITION__";
/// What Hive escapes besides control characters, and what Windows forbids.
const ESCAPED: &str = "\"#%'*/:=?\\{[]^<>|";

/// Reads the `key=value` folders below an input's URL, and those with which that URL ends.
/// Folders further up have nothing to do with the data.
pub fn values_of(input_url: &str, file_url: &str) -> FolderValues {
    let mut folders: Vec<_> = file_url.split('/').collect();
    folders.pop();
    let pairs = input_url.split('/').zip(&folders);
    let mut start = pairs.take_while(|(input, file)| input == *file).count();
    while start > 0 && parse(folders[start - 1]).is_some() {
        start -= 1;
    }
    let mut values = FolderValues::new();
    for (column, value) in folders[start..].iter().filter_map(|folder| parse(folder)) {
        values.retain(|(outer, _)| *outer != column);
        values.push((column, value));
    }
    values
}

/// The columns that the folders of an input's files give, in the order of their first appearance.
pub fn columns_of<'a>(input_url: &str, file_urls: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut columns = Vec::new();
    for (column, _) in file_urls.flat_map(|file_url| values_of(input_url, file_url)) {
        if !columns.contains(&column) {
            columns.push(column);
        }
    }
    columns
}

fn parse(folder: &str) -> Option<(String, Option<String>)> {
    let (column, value) = folder.split_once('=')?;
    match value {
        _ if column.is_empty() => None,
        // DuckDB has written null as `NULL`.
        NULL_VALUE | "NULL" => Some((unescape(column), None)),
        _ => Some((unescape(column), Some(unescape(value)))),
    }
}

fn unescape(text: &str) -> String {
    match percent_decode_str(text).decode_utf8() {
        Ok(decoded) => decoded.into_owned(),
        Err(_) => text.to_owned(),
    }
}

/// The name of the folder for the rows that have `value` in `column`.
/// Empty text goes with null, as in Hive, because Spark refuses a folder without a value.
pub fn folder_name(column: &str, value: Option<&str>) -> String {
    let value = match value {
        None | Some("") => NULL_VALUE.to_owned(),
        // Escaping a letter keeps this text from being read as null.
        Some(text) if text == NULL_VALUE || text.eq_ignore_ascii_case("null") => {
            format!("%{:02X}{}", text.as_bytes()[0], &text[1..])
        }
        Some(text) => escape(text),
    };
    format!("{}={value}", escape(column))
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_ascii_control() || ESCAPED.contains(character) {
            escaped.push_str(&format!("%{:02X}", character as u8));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// The value that a file's folders give a column, as an array of one untyped cell.
pub(crate) fn cell_of(values: &FolderValues, column: &str) -> Option<ArrayRef> {
    let (_, value) = values.iter().find(|(name, _)| name == column)?;
    Some(Arc::new(StringArray::from(vec![value.as_deref()])))
}

/// Whether any row of a file in these folders could pass the input's `where`.
pub fn may_match(selection: &Selection, values: &FolderValues) -> Result<bool> {
    let Some(filter) = &selection.filter else {
        return Ok(true);
    };
    let outcomes = possible_outcomes(filter, &|column, test| {
        let Some(cell) = cell_of(values, column) else {
            return Ok(Outcomes::ANY);
        };
        if let Some(column_type) = selection.types.get(column) {
            return outcome_as(*column_type, column, &cell, test);
        }
        let mut outcomes = Outcomes::of_cell(test, &untyped(column), &cell)?;
        // The files may give the column a type, and quoted text would then be read as that type.
        if has_quoted_text(test) {
            for column_type in [
                ColumnType::Float,
                ColumnType::Timestamp,
                ColumnType::Boolean,
            ] {
                if let Ok(typed) = outcome_as(column_type, column, &cell, test) {
                    outcomes = outcomes.union(typed);
                }
            }
        }
        Ok(outcomes)
    })?;
    Ok(outcomes.may_be_true)
}

fn outcome_as(to: ColumnType, column: &str, cell: &ArrayRef, test: &Condition) -> Result<Outcomes> {
    let cell = to_type(&untyped(column), cell, to)?;
    Outcomes::of_cell(
        test,
        &Field::new(column, cell.data_type().clone(), true),
        &cell,
    )
}

fn has_quoted_text(test: &Condition) -> bool {
    let is_text = |constant: &Constant| matches!(constant, Constant::Text(_));
    match test {
        Condition::Compare { constant, .. } => is_text(constant),
        Condition::In { constants, .. } => constants.iter().any(is_text),
        _ => false,
    }
}
