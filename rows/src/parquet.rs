//! NOT WRITTEN YET: its owner replaces this whole file.
#![allow(missing_docs, unused)]
use crate::{error::Result, flow::*};
use arrow_array::*;
use arrow_schema::*;
use mapreduce_job::table::*;
pub enum Extent {
    All,
    Sample,
}
pub fn schema_of(file: &dyn RangeRead, needed: Option<&[String]>) -> Result<Schema> {
    todo!()
}
pub fn read(
    file: &dyn RangeRead,
    bytes: std::ops::Range<u64>,
    file_schema: &SchemaRef,
    selection: &Selection,
    extent: Extent,
    out: &mut RowSink,
) -> Result<()> {
    todo!()
}
