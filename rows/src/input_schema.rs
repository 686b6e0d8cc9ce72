//! The schema of a stage's input, from what tasks have found in its files.

use anyhow::ensure;
use arrow_schema::Schema;
use mapreduce_job::table::{InputSchema, innermost_values};
use mapreduce_job::{InputFormat, Source, StageInput};
use mapreduce_protocol::{FileRange, FoundSchemas};
use std::collections::BTreeSet;

use crate::error::Result;
use crate::{column, folders, json, schema};

/// The columns that the files' folders give. A CSV row gains only those that the job names, and
/// those that one of our jobs has moved out of the files.
pub fn folder_columns(url: &str, input: &StageInput, files: &[FileRange]) -> Vec<String> {
    let mut columns = folders::columns_of(url, files.iter().map(|range| range.file.url.as_str()));
    if let (InputFormat::Csv, Some(selection)) = (input.settings.format(), &input.selection) {
        let mut moved = BTreeSet::new();
        for range in files {
            let count = range.file.table_folders.unwrap_or(0);
            for (column, _) in innermost_values(&range.file.url, count) {
                moved.insert(column);
            }
        }
        columns.retain(|column| selection.names(column) || moved.contains(column));
    }
    columns
}

/// Joins the answers of all tasks that have inspected the input.
pub fn of_input(
    input: &StageInput,
    answers: Vec<FoundSchemas>,
    folder_columns: Vec<String>,
    is_from_first_rows: bool,
) -> Result<InputSchema> {
    let mut stated = Vec::new();
    let mut inferred = Vec::new();
    let mut kinds_of_record = Vec::new();
    for answer in answers {
        match answer {
            FoundSchemas::Stated(files) => {
                for file in files {
                    stated.push((file.url, schema::from_bytes(&file.schema)?));
                }
            }
            FoundSchemas::Inferred { schema, has_pairs } => {
                inferred.push(schema::from_bytes(&schema)?);
                kinds_of_record.push(has_pairs);
            }
        }
    }
    // A file that knows no column says nothing against those that do.
    let no_columns = Schema::new(vec![column::unknown()]);
    stated.retain(|(_, schema)| schema.fields() != no_columns.fields());
    let has_pairs = kinds_of_record.contains(&true);
    ensure!(
        !has_pairs || !kinds_of_record.contains(&false),
        "an earlier step has written both JSON objects and other lines"
    );
    let files = if !stated.is_empty() {
        schema::unify(stated)?
    } else if has_pairs {
        json::schema_of_pairs(&json::unify(inferred))
    } else if !inferred.is_empty() {
        json::unify(inferred)
    } else if would_have_pairs(input) {
        json::schema_of_no_pairs()
    } else {
        no_columns
    };
    Ok(InputSchema {
        files: schema::to_bytes(&files),
        folder_columns,
        has_pairs,
        is_from_first_rows,
    })
}

/// Nothing tells the columns of an input with no rows. But a job that names no column has programs
/// that write keys and values.
fn would_have_pairs(input: &StageInput) -> bool {
    let is_of_programs =
        matches!(input.source, Source::Stage(_)) && input.settings.format() == InputFormat::Records;
    let mut selection = input.selection.iter();
    is_of_programs && selection.all(|selection| selection.named.is_empty())
}
