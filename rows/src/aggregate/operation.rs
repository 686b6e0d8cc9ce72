//! An aggregation as an operation with a shuffle.

use arrow_schema::SchemaRef;
use mapreduce_job::table::{Aggregate, Grouping};
use std::rc::Rc;

use super::map::AggregateMap;
use super::plan::Plan;
use super::reduce::AggregateReduce;
use crate::error::Result;
use crate::flow::Resources;
use crate::key::KeyCodec;
use crate::shuffled::{GroupFinder, RowMap, RowReduce, Shuffled, Side, Spread};

/// The result has the groups' columns, and then one for each aggregate.
pub fn bind(
    input: SchemaRef,
    grouping: &Grouping,
    aggregates: &[Aggregate],
) -> Result<Box<dyn Shuffled>> {
    let plan = Plan::new(&input, grouping, aggregates)?;
    Ok(Box::new(Aggregation(Rc::new(plan))))
}

struct Aggregation(Rc<Plan>);

impl Shuffled for Aggregation {
    fn schema(&self) -> SchemaRef {
        self.0.schema.clone()
    }

    fn spread(&self) -> Spread {
        if self.0.group.is_empty() {
            Spread::SinglePart
        } else {
            Spread::ByGroup
        }
    }

    fn group_of(&self) -> GroupFinder {
        if self.0.feeds.is_empty() {
            Box::new(|key| key)
        } else {
            self.0.group.finder()
        }
    }

    fn group_codec(&self) -> &KeyCodec {
        &self.0.group.codec
    }

    fn map(&self, _: Side, task: u32, resources: Resources) -> Result<Box<dyn RowMap>> {
        let map = AggregateMap::new(self.0.clone(), task, resources.memory)?;
        Ok(Box::new(map))
    }

    fn reduce(&self, resources: Resources) -> Result<Box<dyn RowReduce>> {
        Ok(Box::new(AggregateReduce::new(self.0.clone(), resources)))
    }
}
