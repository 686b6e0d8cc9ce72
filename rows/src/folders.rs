//! Hive-style folders: a file below `dt=2026-03-01/` has that value in the column `dt`.

use arrow_array::{ArrayRef, StringArray, cast::AsArray};
use arrow_schema::{DataType, Field, TimeUnit};
use mapreduce_job::table::{ColumnType, Condition, Constant, NULL_FOLDER_VALUE, Selection};
use std::sync::Arc;

use crate::cast::to_type;
use crate::column::untyped;
use crate::error::Result;
use crate::filter::{Outcomes, possible_outcomes};
use crate::schema::conform_column;

pub use mapreduce_job::table::{FolderValues, folder_values as values_of};

/// What Hive escapes besides control characters, and what Windows forbids.
const ESCAPED: &str = "\"#%'*/:=?\\{[]^<>|";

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

/// The name of the folder for the rows that have `value` in `column`.
/// Empty text goes with null, as in Hive, because Spark refuses a folder without a value.
pub fn folder_name(column: &str, value: Option<&str>) -> String {
    let value = match value {
        None | Some("") => NULL_FOLDER_VALUE.to_owned(),
        // Escaping a letter keeps this text from being read as null.
        Some(text) if text == NULL_FOLDER_VALUE || text.eq_ignore_ascii_case("null") => {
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
        for data_type in types_that_matter(test, &cell) {
            let field = Field::new(column, data_type, true);
            let typed = conform_column(&cell, &field);
            if let Ok(typed) = typed.and_then(|typed| Outcomes::of_cell(test, &field, &typed)) {
                outcomes = outcomes.union(typed);
            }
        }
        Ok(outcomes)
    })?;
    Ok(outcomes.may_be_true)
}

/// The files may have the column too, and its folders then get its type. As one of these types, a
/// folder's value may pass a test that it fails as text.
fn types_that_matter(test: &Condition, cell: &ArrayRef) -> Vec<DataType> {
    let mut types = Vec::new();
    if has_quoted_text(test) {
        types.extend([
            DataType::Int64,
            DataType::Float64,
            DataType::Timestamp(TimeUnit::Microsecond, None),
            DataType::Time64(TimeUnit::Nanosecond),
            DataType::Boolean,
        ]);
    }
    // Whole numbers are not tried as Float32. It rounds a day such as 20260301 to its neighbour,
    // whose folder would then be read for nothing.
    let mut texts = cell.as_string::<i32>().iter().flatten();
    if texts.any(|text| text.contains(['.', 'e', 'E'])) {
        types.extend([DataType::Float32, DataType::Float64]);
    }
    types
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
