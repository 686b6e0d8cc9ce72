//! NOT WRITTEN YET: its owner replaces this whole file.
#![allow(missing_docs, unused)]
use crate::{error::Result, flow::*};
use arrow_array::*;
use arrow_schema::*;
use mapreduce_job::table::*;
pub struct Inference;
impl Inference {
    pub fn new(selection: &Selection) -> Self {
        Self
    }
    pub fn add(&mut self, object: &[u8]) -> Result<()> {
        todo!()
    }
    pub fn finish(self) -> Schema {
        todo!()
    }
}
pub fn unify(schemas: Vec<Schema>) -> Schema {
    todo!()
}
/// An input with no rows at all has every needed column that is no folder's: with its `types`, or else Null.
pub fn schema_of_no_rows(selection: &Selection, folder_columns: &[String]) -> Schema {
    todo!()
}
pub struct Decoder;
impl Decoder {
    pub fn new(file_schema: SchemaRef, selection: &Selection) -> Result<Self> {
        Ok(Self)
    }
    pub fn push(&mut self, object: &[u8]) -> Result<()> {
        todo!()
    }
    pub fn is_full(&self) -> bool {
        todo!()
    }
    pub fn take(&mut self) -> Result<RecordBatch> {
        todo!()
    }
}
pub fn pair_as_object(key: &[u8], value: Option<&[u8]>, out: &mut Vec<u8>) -> Result<()> {
    todo!()
}
pub use crate::write::json::write_lines;
