//! Reads a file's schema, or its rows.

use arrow_schema::{Fields, Schema, SchemaRef};
use mapreduce_job::table::Selection;
use std::{collections::HashSet, ops::Range};

use super::decode::Decoder;
use super::footer::Footer;
use super::projection::{keep_needed, leaves_of};
use super::statistics::Pruner;
use super::types::{decoded_fields, given_field};
use crate::error::{BadFile, Result};
use crate::flow::{RangeRead, RowSink};
use crate::folders::FolderValues;
use crate::schema::conform;

/// How much of each row group is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Every row.
    All,
    /// Its first few hundred rows.
    Sample,
}

/// The file's columns, or as much of them as `needed` names.
pub fn schema_of(file: &dyn RangeRead, needed: Option<&[String]>) -> Result<Schema> {
    let footer = Footer::read(file, false)?;
    let decoded = decoded_fields(footer.metadata.file_metadata())?;
    let mut fields: Fields = decoded.iter().map(|field| given_field(field)).collect();
    if let Some(needed) = needed {
        let needed: Vec<_> = needed.iter().map(String::as_str).collect();
        fields = keep_needed(&fields, &needed);
    }
    let mut names = HashSet::new();
    if let Some(repeated) = fields.iter().find(|field| !names.insert(field.name())) {
        return Err(BadFile(format!("has two columns called {:?}", repeated.name())).into());
    }
    Ok(Schema::new(fields))
}

/// What to read of a file.
pub struct Scan<'a> {
    /// The row groups that begin in this range are read.
    pub bytes: Range<u64>,
    /// The columns to give. Those that the file lacks are null.
    pub file_schema: &'a SchemaRef,
    /// Its `where` rules out row groups, but no single rows.
    pub selection: &'a Selection,
    /// The file's statistics say nothing of the columns that its folders give.
    pub folders: &'a FolderValues,
    /// How much of each row group is read.
    pub extent: Extent,
}

impl Scan<'_> {
    /// Damage is a [`BadFile`]. Errors of `file` and `out` pass through unchanged.
    pub fn read(&self, file: &dyn RangeRead, out: &mut RowSink) -> Result<()> {
        let footer = Footer::read(file, self.selection.filter.is_some())?;
        let in_file = decoded_fields(footer.metadata.file_metadata())?;
        let pruner = Pruner {
            file: footer.metadata.file_metadata(),
            in_file: &in_file,
            united: self.file_schema.fields(),
            selection: self.selection,
            folders: self.folders,
        };
        let mut groups = footer.groups_in(&self.bytes)?;
        groups.retain(|group| pruner.may_match(group));
        let leaves = leaves_of(&in_file, self.file_schema.fields());
        let decoder = Decoder::new(&footer, &in_file, leaves, self.extent == Extent::Sample)?;
        decoder.read(file, &groups, &mut |rows| {
            out(conform(rows, self.file_schema)?)
        })
    }
}

/// A [`Scan`] of a file whose folders give no columns.
pub fn read(
    file: &dyn RangeRead,
    bytes: Range<u64>,
    file_schema: &SchemaRef,
    selection: &Selection,
    extent: Extent,
    out: &mut RowSink,
) -> Result<()> {
    let folders = &FolderValues::new();
    Scan {
        bytes,
        file_schema,
        selection,
        folders,
        extent,
    }
    .read(file, out)
}
