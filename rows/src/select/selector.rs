//! Applies a selection to batches.

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions, UInt32Array};
use arrow_schema::{Fields, Schema, SchemaRef};
use arrow_select::filter::{FilterBuilder, FilterPredicate};
use arrow_select::take::take;
use mapreduce_job::table::Selection;
use std::sync::Arc;

use super::path::{Path, is_within};
use super::source::{NoSuchColumn, Source, Values};
use crate::column::{UNKNOWN, position_of_unknown};
use crate::error::Result;
use crate::filter::Predicate;
use crate::folders::FolderValues;

/// The columns that readers must decode, if the files have them. None means all.
pub fn needed_columns(selection: &Selection) -> Option<Vec<String>> {
    let kept = selection.used.as_ref().or(selection.listed.as_ref())?;
    let kept = kept.iter().map(String::as_str);
    let all = without_repeats(kept.chain(tested_columns(selection)).chain([UNKNOWN]));
    Some(all.into_iter().map(str::to_owned).collect())
}

fn tested_columns(selection: &Selection) -> Vec<&str> {
    without_repeats(selection.filter.iter().flat_map(|filter| filter.columns()))
}

fn without_repeats<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = std::collections::HashSet::new();
    names.filter(|name| seen.insert(*name)).collect()
}

/// A [`Selection`] that knows its input's columns.
pub struct Selector {
    schema: SchemaRef,
    kept: Vec<Source>,
    /// The columns that the predicate looks at.
    tested: Vec<Source>,
    predicate: Option<Predicate>,
}

impl Selector {
    /// It fails with [`NoSuchColumn`], or if `where` or `types` asks what a column cannot do.
    pub fn bind(
        selection: &Selection,
        file_schema: &SchemaRef,
        folder_columns: &[String],
    ) -> Result<Self> {
        let bind_all = |names: Vec<&str>| -> Result<Vec<_>> {
            let bind = |name| Source::bind(name, selection, file_schema, folder_columns);
            names.into_iter().map(bind).collect()
        };
        let kept = bind_all(kept_columns(selection, file_schema, folder_columns)?)?;
        let tested = bind_all(tested_columns(selection))?;
        let predicate = match &selection.filter {
            Some(filter) => Some(Predicate::bind(filter, &fields_of(&tested))?),
            None => None,
        };
        let schema = Arc::new(Schema::new(fields_of(&kept)));
        Ok(Self {
            schema,
            kept,
            tested,
            predicate,
        })
    }

    /// The schema of what [`Self::apply`] gives.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// Takes rows in the file schema, from a file in these folders.
    pub fn apply(&self, batch: RecordBatch, folders: &FolderValues) -> Result<RecordBatch> {
        let filter = self.filter(&batch, folders)?;
        let rows = filter
            .as_ref()
            .map_or(batch.num_rows(), FilterPredicate::count);
        let mut columns = Vec::with_capacity(self.kept.len());
        for source in &self.kept {
            columns.push(match (source.read(&batch, folders)?, &filter) {
                (Values::Same(cell), _) => repeat(&cell, rows)?,
                (Values::Each(array), Some(filter)) => source.convert(filter.filter(&array)?)?,
                (Values::Each(array), None) => source.convert(array)?,
            });
        }
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        Ok(RecordBatch::try_new_with_options(
            self.schema(),
            columns,
            &options,
        )?)
    }

    fn filter(
        &self,
        batch: &RecordBatch,
        folders: &FolderValues,
    ) -> Result<Option<FilterPredicate>> {
        let Some(predicate) = &self.predicate else {
            return Ok(None);
        };
        let mut columns = Vec::with_capacity(self.tested.len());
        for source in &self.tested {
            columns.push(match source.read(batch, folders)? {
                Values::Same(cell) => cell,
                Values::Each(array) => source.convert(array)?,
            });
        }
        let passing = predicate.passing(&columns, batch.num_rows())?;
        let mut filter = FilterBuilder::new(&passing);
        if self.kept.len() > 1 {
            filter = filter.optimize();
        }
        Ok(Some(filter.build()))
    }
}

fn kept_columns<'a>(
    selection: &'a Selection,
    file_schema: &'a Schema,
    folder_columns: &'a [String],
) -> Result<Vec<&'a str>> {
    if let (Some(used), Some(listed)) = (&selection.used, &selection.listed) {
        let is_listed = |name: &str| listed.iter().any(|column| is_within(name, column));
        if let Some(name) = used.iter().find(|name| !is_listed(name)) {
            return Err(NoSuchColumn { name: name.clone() }.into());
        }
    }
    let is_absent = |name: &&String| Path::find_known(file_schema.fields(), name).is_none();
    let has_unknown = position_of_unknown(file_schema.fields()).is_some();
    // The other side of a join may have such a column, and then this one must not.
    let stays_unknown = |name: &String| {
        let is_stated = selection.listed.is_some()
            || selection.types.contains_key(name)
            || folder_columns.contains(name);
        has_unknown && selection.optional.contains(name) && !is_stated && is_absent(&name)
    };
    if let Some(names) = selection.used.as_ref().or(selection.listed.as_ref()) {
        let kept_name = |name: &'a String| if stays_unknown(name) { UNKNOWN } else { name };
        return Ok(without_repeats(names.iter().map(kept_name)));
    }
    let in_files = file_schema.fields().iter().map(|field| field.name());
    let only_typed = selection.types.keys().filter(is_absent);
    let all = in_files.chain(folder_columns).chain(only_typed);
    Ok(without_repeats(all.map(String::as_str)))
}

fn fields_of(sources: &[Source]) -> Fields {
    sources.iter().map(|source| source.field.clone()).collect()
}

fn repeat(cell: &ArrayRef, rows: usize) -> Result<ArrayRef> {
    Ok(take(cell, &UInt32Array::from_value(0, rows), None)?)
}
