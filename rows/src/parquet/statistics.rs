//! Rules out row groups by their statistics.

use arrow_array::{Array, ArrayRef, BooleanArray, new_null_array};
use arrow_array::{cast::AsArray, types::Float64Type};
use arrow_schema::{DataType, Field, Fields};
use arrow_select::{concat::concat, nullif::nullif};
use mapreduce_job::table::{Condition, Constant, Selection};
use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use parquet::basic::{ColumnOrder, SortOrder, Type as PhysicalType};
use parquet::file::metadata::{FileMetaData, RowGroupMetaData};
use parquet::file::statistics::Statistics;

use super::damage::guarded;
use super::projection::leaf_at;
use crate::cast::cast_strictly;
use crate::column::is_mixed;
use crate::error::Result;
use crate::filter::{Bounds, Outcomes, possible_outcomes};
use crate::folders::FolderValues;
use crate::schema::conform_column;
use crate::select::Path;

pub struct Pruner<'a> {
    pub file: &'a FileMetaData,
    /// This file's columns.
    pub in_file: &'a Fields,
    /// The columns of all the input's files, in whose types `where` compares.
    pub united: &'a Fields,
    pub selection: &'a Selection,
    pub folders: &'a FolderValues,
}

impl Pruner<'_> {
    /// Whether any row of the group could pass the input's `where`.
    pub fn may_match(&self, group: &RowGroupMetaData) -> bool {
        let Some(filter) = &self.selection.filter else {
            return true;
        };
        let of_test = |column: &str, test: &Condition| self.outcomes(group, column, test);
        // Statistics that cannot be decoded rule nothing out.
        guarded(|| possible_outcomes(filter, &of_test))
            .map_or(true, |outcomes| outcomes.may_be_true)
    }

    fn outcomes(
        &self,
        group: &RowGroupMetaData,
        column: &str,
        test: &Condition,
    ) -> Result<Outcomes> {
        let is_folder = self.folders.iter().any(|(name, _)| name == column);
        let paths = Path::find(self.in_file, column).zip(Path::find(self.united, column));
        let Some((own, united)) = paths else {
            return Ok(Outcomes::ANY);
        };
        let field = &united.field;
        let is_changed = is_folder || self.selection.types.contains_key(column);
        let is_reread = is_mixed(field) || reads_text_as_other(field, test);
        // Where a column is called `user.id` in one file, it may not mean the member in another.
        let is_other = own.field.name() != field.name();
        if is_changed || is_reread || is_other || field.data_type().is_nested() {
            return Ok(Outcomes::ANY);
        }
        let leaf = leaf_at(self.in_file, &own.positions);
        let Some(statistics) = group.column(leaf).statistics() else {
            return Ok(Outcomes::ANY);
        };
        let nulls = statistics.null_count_opt();
        let extremes = if self.are_ordered(leaf, statistics) {
            self.extremes(group, leaf, &own.field, statistics)?
        } else {
            new_null_array(own.field.data_type(), 2)
        };
        let bounds = Bounds {
            may_have_nulls: nulls != Some(0),
            may_have_values: nulls != Some(group.num_rows() as u64),
            extremes: conform_column(&extremes, field)?,
        };
        Outcomes::of_bounds(test, field, &bounds)
    }

    /// Old writers have ordered everything as signed numbers or bytes.
    fn are_ordered(&self, leaf: usize, statistics: &Statistics) -> bool {
        let column = self.file.schema_descr().column(leaf);
        let is_bytes = matches!(
            column.physical_type(),
            PhysicalType::BYTE_ARRAY | PhysicalType::FIXED_LEN_BYTE_ARRAY
        );
        let is_old = statistics.is_min_max_deprecated()
            || self.file.column_order(leaf) == ColumnOrder::UNDEFINED;
        match column.sort_order() {
            SortOrder::UNDEFINED => false,
            _ if self.file.column_order(leaf) == ColumnOrder::UNKNOWN => false,
            order if is_old => order != SortOrder::UNSIGNED && !is_bytes,
            _ => true,
        }
    }

    /// The least and the greatest value. Text that has been cut short is still a bound.
    fn extremes(
        &self,
        group: &RowGroupMetaData,
        leaf: usize,
        field: &Field,
        statistics: &Statistics,
    ) -> Result<ArrayRef> {
        let converter =
            StatisticsConverter::from_column_index(leaf, field, self.file.schema_descr())?;
        let least = converter.row_group_mins([group])?;
        let greatest = converter.row_group_maxes([group])?;
        let extremes = concat(&[&least, &greatest])?;
        if !field.data_type().is_floating() {
            return Ok(extremes);
        }
        // Writers leave NaN out, though it is the greatest value. Those who do not, get both wrong.
        let has_nan = has_nan(&extremes)?;
        let may_hide_nan = statistics.nan_count_opt() != Some(0);
        Ok(nullif(
            &extremes,
            &BooleanArray::from(vec![has_nan, has_nan || may_hide_nan]),
        )?)
    }
}

fn has_nan(floats: &dyn Array) -> Result<bool> {
    let floats = cast_strictly(floats, &DataType::Float64)?;
    Ok(floats
        .as_primitive::<Float64Type>()
        .iter()
        .flatten()
        .any(f64::is_nan))
}

/// Text that is read as numbers or times has another order than its statistics.
fn reads_text_as_other(field: &Field, test: &Condition) -> bool {
    let is_other = |constant: &Constant| !matches!(constant, Constant::Text(_));
    *field.data_type() == DataType::Utf8
        && match test {
            Condition::Compare { constant, .. } => is_other(constant),
            Condition::In { constants, .. } => constants.iter().any(is_other),
            _ => false,
        }
}
