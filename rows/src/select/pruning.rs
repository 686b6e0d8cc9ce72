//! Tests a file's folders against `where`, before the file is opened.

use arrow_schema::Schema;
use mapreduce_job::table::Selection;

use super::source::Source;
use crate::error::Result;
use crate::filter::{Outcomes, possible_outcomes};
use crate::folders::{FolderValues, cell_of};

/// Whether any row of a file in these folders could pass the input's `where`.
/// A folder's value gets the type that its column has in `file_schema`, if it is there.
pub fn may_match(
    selection: &Selection,
    file_schema: &Schema,
    values: &FolderValues,
) -> Result<bool> {
    let Some(filter) = &selection.filter else {
        return Ok(true);
    };
    let outcomes = possible_outcomes(filter, &|column, test| {
        let Some(cell) = cell_of(values, column) else {
            return Ok(Outcomes::ANY);
        };
        let source = Source::bind(column, selection, file_schema, &[column.to_owned()])?;
        Outcomes::of_cell(test, &source.field, &source.convert_folder(&cell)?)
    })?;
    Ok(outcomes.may_be_true)
}
