//! Drops the files whose folders rule them out by the input's `where`.
//!
//! A folder's value is untyped text, unless the files have its column too. Only the files that are
//! kept can show that, so their schema may bring back others.

use mapreduce_job::table::{InputSchema, Selection};
use mapreduce_protocol::FileRange;
use mapreduce_rows::select::{Path, may_match};
use mapreduce_rows::{Schema, folders, schema};

use super::schemas::failed;
use crate::halt::Halt;

pub(crate) struct Pruning<'a> {
    url: &'a str,
    selection: &'a Selection,
    files: &'a [FileRange],
    /// One for each file.
    is_kept: Vec<bool>,
}

impl<'a> Pruning<'a> {
    pub fn new(
        url: &'a str,
        selection: &'a Selection,
        files: &'a [FileRange],
    ) -> Result<Self, Halt> {
        let no_columns = Schema::empty();
        let mut is_kept = Vec::new();
        for range in files {
            let values = folders::values_of(url, &range.file.url);
            let in_file = |error: anyhow::Error| failed(error.context(range.file.url.clone()));
            is_kept.push(may_match(selection, &no_columns, &values).map_err(in_file)?);
        }
        // With no file, nothing would tell the result's schema.
        if !is_kept.contains(&true)
            && let Some(first) = is_kept.first_mut()
        {
            *first = true;
        }
        Ok(Self {
            url,
            selection,
            files,
            is_kept,
        })
    }

    pub fn kept_files(&self) -> Vec<FileRange> {
        let files = self.files.iter().zip(&self.is_kept);
        let kept = files.filter(|(_, is_kept)| **is_kept);
        kept.map(|(range, _)| range.clone()).collect()
    }

    /// Brings back the files whose folders pass in the types of `found`. Returns whether any do.
    pub fn reconsider(&mut self, found: &InputSchema) -> Result<bool, Halt> {
        let file_schema = schema::from_bytes(&found.files).map_err(failed)?;
        let is_in_files =
            |column: &String| Path::find_known(file_schema.fields(), column).is_some();
        if !found.folder_columns.iter().any(is_in_files) {
            return Ok(false);
        }
        let mut has_grown = false;
        for (range, is_kept) in self.files.iter().zip(&mut self.is_kept) {
            let values = folders::values_of(self.url, &range.file.url);
            // A value that is not of the files' type cannot pass in it.
            if !*is_kept && may_match(self.selection, &file_schema, &values).unwrap_or(false) {
                *is_kept = true;
                has_grown = true;
            }
        }
        Ok(has_grown)
    }
}
