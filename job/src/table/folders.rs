//! Hive-style folders: a file below `dt=2026-03-01/` has that value in the column `dt`.

use percent_encoding::percent_decode_str;

/// The columns that one file's folders give, from the outermost inwards.
pub type FolderValues = Vec<(String, Option<String>)>;

/// What stands for null in a folder's name.
pub const NULL_FOLDER_VALUE: &str = "__HIVE_DEFAULT_PARTITION__";

/// Reads the `key=value` folders below an input's URL, and those with which that URL ends.
/// Folders further up have nothing to do with the data.
pub fn folder_values(input_url: &str, file_url: &str) -> FolderValues {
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

/// Reads the `key=value` folders among the `count` that a file lies in most nearly.
pub fn innermost_values(file_url: &str, count: usize) -> FolderValues {
    let folders = file_url.rsplit('/').skip(1).take(count);
    let mut values: FolderValues = folders.filter_map(parse).collect();
    values.reverse();
    values
}

fn parse(folder: &str) -> Option<(String, Option<String>)> {
    let (column, value) = folder.split_once('=')?;
    match value {
        _ if column.is_empty() => None,
        // DuckDB has written null as `NULL`.
        NULL_FOLDER_VALUE | "NULL" => Some((unescape(column), None)),
        _ => Some((unescape(column), Some(unescape(value)))),
    }
}

fn unescape(text: &str) -> String {
    match percent_decode_str(text).decode_utf8() {
        Ok(decoded) => decoded.into_owned(),
        Err(_) => text.to_owned(),
    }
}
