//! NOT WRITTEN YET: its owner replaces this whole file.
#![allow(missing_docs, unused)]
use crate::{error::Result, flow::*};
use arrow_array::*;
use arrow_schema::*;
use mapreduce_job::table::*;
pub fn unify(files: Vec<(String, Schema)>) -> Result<Schema> {
    todo!()
}
pub fn conform(batch: RecordBatch, schema: &SchemaRef) -> Result<RecordBatch> {
    todo!()
}
pub fn to_bytes(schema: &Schema) -> Vec<u8> {
    todo!()
}
pub fn from_bytes(bytes: &[u8]) -> Result<Schema> {
    todo!()
}
/// Every column's name, and `user.id` for each member of a struct.
pub fn column_paths(schema: &Schema) -> Vec<String> {
    todo!()
}
