//! NOT WRITTEN YET: its owner replaces this whole file.
#![allow(missing_docs, unused)]
use crate::{error::Result, flow::*};
use arrow_array::*;
use arrow_schema::*;
use mapreduce_job::table::*;
pub fn bind(
    input: SchemaRef,
    grouping: &Grouping,
    limit: Option<u64>,
) -> Result<Box<dyn Shuffled>> {
    todo!()
}
