//! `ifExists: ReplacePartitions`: which earlier folders stay, and whether new ones fit beside them.

use base64::prelude::*;
use mapreduce_job::table::InputSchema;
use mapreduce_job::{IfExists, Output, OutputFormat, Stage};
use mapreduce_protocol::Staged;
use mapreduce_rows::schema::{describe, from_bytes, to_bytes};
use mapreduce_rows::stage::BoundStage;
use mapreduce_rows::write::public_schema;
use mapreduce_storage::output::{Column, Table};
use mapreduce_storage::{Error, Kind, Result, locate};

/// The type of a column that has had no value yet. It fits any other.
const UNKNOWN_TYPE: &str = "Null";

/// Whether a job keeps the folders that it does not write.
pub(super) fn keeps_folders(output: &Output) -> bool {
    output.if_exists == Some(IfExists::ReplacePartitions)
}

/// The folders that a name lies in, with a slash at their end. Empty for the output itself.
pub(super) fn folder_of(name: &str) -> &str {
    &name[..name.rfind('/').map_or(0, |slash| slash + 1)]
}

/// Each folder that a name lies in, outermost first, with no slash at its end.
pub(super) fn folders_above(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('/').map(|(slash, _)| &name[..slash])
}

/// What a job's last stage writes when it is planned as `batch`. None if that is not a table.
pub(crate) fn table_of(
    stage: &Stage,
    schemas: &[Option<InputSchema>],
    kept_schema: Option<&[u8]>,
) -> Option<Table> {
    if !stage.output.needs_rows() {
        return None;
    }
    let mut bound = BoundStage::bind(stage, schemas).expect("the planner has bound it");
    let fitted = bound.fit_beside(stage, kept_schema);
    fitted.expect("the kept schema was checked when it was read");
    let schema = public_schema(bound.layout?.schema());
    let columns = schema.fields().iter().map(|field| Column {
        name: field.name().clone(),
        type_name: describe(field),
    });
    let mut arrow_schema = None;
    if stage.output.partition_by.is_some() {
        arrow_schema = Some(BASE64_STANDARD.encode(to_bytes(&schema)));
    }
    Some(Table {
        arrow_schema,
        format: stage.output.format.unwrap_or_default(),
        partition_by: stage.output.partition_by.clone().unwrap_or_default(),
        columns: columns.collect(),
    })
}

/// The encoded Arrow schema of an earlier output's folders.
pub(super) fn schema_of(earlier: &Table) -> Result<Option<Vec<u8>>> {
    let Some(text) = &earlier.arrow_schema else {
        return Ok(None);
    };
    match BASE64_STANDARD.decode(text) {
        Ok(bytes) if from_bytes(&bytes).is_ok() => Ok(Some(bytes)),
        _ => Err(clash("the arrowSchema in its _SUCCESS is damaged")),
    }
}

/// Refuses to start a table whose Parquet files have a column of no type. Other readers take the
/// first file's types for all, so they would refuse the folders of later runs.
pub(crate) fn check_types_are_known(
    output: &Output,
    table: &Table,
    files: &[Staged],
) -> Result<()> {
    if !keeps_folders(output) || table.format != OutputFormat::Parquet {
        return Ok(());
    }
    let has_no_type = |column: &&Column| {
        column.type_name == UNKNOWN_TYPE && !table.partition_by.contains(&column.name)
    };
    let Some(Column { name, .. }) = table.columns.iter().find(has_no_type) else {
        return Ok(());
    };
    let location = locate(&output.url)?;
    for file in files {
        let file = locate(&file.url)?;
        let has_rows = location
            .relative(&file)
            .is_some_and(|name| name.contains('/'));
        if has_rows {
            let message = format!(
                "the column {name:?} has only nulls, so nothing tells the type that later runs of \
                 ReplacePartitions will need; give it one, such as output.types: {{{name:?}: Text}}"
            );
            return Err(Error::new(Kind::Invalid, message));
        }
    }
    Ok(())
}

/// Refuses an output whose files or folders are of another kind than the earlier ones.
pub(super) fn check_layout(earlier: Option<&Table>, output: &Output) -> Result<()> {
    let format = output.format.unwrap_or_default();
    let partition_by = output.partition_by.as_deref().unwrap_or_default();
    match earlier.filter(|table| !table.partition_by.is_empty()) {
        None => Err(clash("it was written without partitionBy")),
        Some(table) if table.partition_by != partition_by => Err(clash(format!(
            "its partitionBy is {:?}, and this job's is {partition_by:?}",
            table.partition_by
        ))),
        Some(table) if table.format != format => Err(clash(format!(
            "its format is {:?}, and this job's is {format:?}",
            table.format
        ))),
        Some(_) => Ok(()),
    }
}

/// The table that earlier and new folders make together. They must have the same columns.
pub(super) fn unite(earlier: &Table, new: &Table) -> Result<Table> {
    let mut united = earlier.clone();
    united.arrow_schema.clone_from(&new.arrow_schema);
    for column in &mut united.columns {
        let Column { name, type_name } = column;
        let Some(other) = new.column(name) else {
            return Err(clash(format!("the result lacks its column {name:?}")));
        };
        if type_name == UNKNOWN_TYPE {
            type_name.clone_from(&other.type_name);
        } else if other.type_name != *type_name {
            return Err(clash(format!(
                "its column {name:?} is {type_name}, and the result's is {}, \
                 which an input's types or output.types can change",
                other.type_name
            )));
        }
    }
    let is_added = |column: &&Column| earlier.column(&column.name).is_none();
    if let Some(Column { name, .. }) = new.columns.iter().find(is_added) {
        return Err(clash(format!("it lacks the result's column {name:?}")));
    }
    // Readers match the columns of CSV files by their position.
    if new.format == OutputFormat::Csv && !file_columns(earlier).eq(file_columns(new)) {
        let order: Vec<_> = file_columns(earlier).collect();
        return Err(clash(format!("its columns are in the order {order:?}")));
    }
    Ok(united)
}

fn file_columns(table: &Table) -> impl Iterator<Item = &String> {
    let names = table.columns.iter().map(|column| &column.name);
    names.filter(|name| !table.partition_by.contains(name))
}

fn clash(why: impl std::fmt::Display) -> Error {
    let message = format!(
        "ReplacePartitions cannot add to the earlier output: {why}; \
         to drop all of it, set output.ifExists: Replace"
    );
    Error::new(Kind::Invalid, message)
}
