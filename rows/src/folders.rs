//! Hive-style folders: a file below `dt=2026-03-01/` has that value in the column `dt`.

use arrow_array::{ArrayRef, StringArray};
use mapreduce_job::table::NULL_FOLDER_VALUE;
use std::sync::Arc;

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
