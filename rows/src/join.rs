//! NOT WRITTEN YET: its owner replaces this whole file.
#![allow(missing_docs, unused)]
use crate::{error::Result, flow::*};
use arrow_array::*;
use arrow_schema::*;
use mapreduce_job::table::*;
pub struct Join;
pub struct Build;
pub struct Lookup;
pub struct Probe;
impl Join {
    pub fn bind(
        left: SchemaRef,
        right: SchemaRef,
        keys: &[JoinKey],
        kind: JoinKind,
    ) -> Result<Self> {
        todo!()
    }
    pub fn can_broadcast(&self, side: Side) -> bool {
        todo!()
    }
    pub fn build(&self, side: Side, resources: Resources) -> Result<Build> {
        todo!()
    }
}
impl Shuffled for Join {
    fn schema(&self) -> SchemaRef {
        todo!()
    }
    fn spread(&self) -> Spread {
        todo!()
    }
    fn group_of(&self) -> Box<dyn for<'k> Fn(&'k [u8]) -> &'k [u8]> {
        todo!()
    }
    fn map(&self, side: Side, task: u32, resources: Resources) -> Result<Box<dyn RowMap>> {
        todo!()
    }
    fn reduce(&self, resources: Resources) -> Result<Box<dyn RowReduce>> {
        todo!()
    }
}
impl Build {
    pub fn add(&mut self, batch: &RecordBatch) -> Result<()> {
        todo!()
    }
    pub fn finish(self) -> Result<Lookup> {
        todo!()
    }
}
impl Lookup {
    pub fn probe(self: &std::rc::Rc<Self>, resources: Resources) -> Probe {
        todo!()
    }
}
impl Probe {
    pub fn add(&mut self, batch: &RecordBatch, out: &mut RowSink) -> Result<()> {
        todo!()
    }
    pub fn finish(self, out: &mut RowSink) -> Result<()> {
        todo!()
    }
}
