//! NOT WRITTEN YET: its owner replaces this whole file.
#![allow(missing_docs, unused)]
use crate::{error::Result, flow::*};
use arrow_array::*;
use arrow_schema::*;
use mapreduce_job::table::*;
pub type FolderValues = Vec<(String, Option<String>)>;
pub fn values_of(input_url: &str, file_url: &str) -> FolderValues {
    todo!()
}
pub fn may_match(selection: &Selection, values: &FolderValues) -> Result<bool> {
    todo!()
}
