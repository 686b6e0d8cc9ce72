//! NOT WRITTEN YET: its owner replaces this whole file.
#![allow(missing_docs, unused)]
use crate::{error::Result, flow::*};
use arrow_array::*;
use arrow_schema::*;
use mapreduce_job::table::*;
#[derive(Debug, thiserror::Error)]
#[error("there is no column {name:?}")]
pub struct NoSuchColumn {
    pub name: String,
}
pub fn needed_columns(selection: &Selection) -> Option<Vec<String>> {
    todo!()
}
pub struct Selector;
impl Selector {
    pub fn bind(
        selection: &Selection,
        file_schema: &SchemaRef,
        folder_columns: &[String],
    ) -> Result<Self> {
        todo!()
    }
    pub fn schema(&self) -> SchemaRef {
        todo!()
    }
    pub fn apply(
        &self,
        batch: RecordBatch,
        folders: &crate::folders::FolderValues,
    ) -> Result<RecordBatch> {
        todo!()
    }
}
