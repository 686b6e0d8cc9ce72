//! An arrangement as an operation with a shuffle.

use arrow_schema::SchemaRef;
use mapreduce_job::table::Grouping;
use std::rc::Rc;

use super::map::{AllRows, FirstRows};
use super::plan::Plan;
use super::reduce::ArrangeReduce;
use super::top::TopRows;
use crate::error::Result;
use crate::flow::Resources;
use crate::groups::Position;
use crate::key::KeyCodec;
use crate::shuffled::{GroupFinder, RowMap, RowReduce, Shuffled, Side, Spread};

/// The result has the input's columns.
pub fn bind(
    input: SchemaRef,
    grouping: &Grouping,
    limit: Option<u64>,
) -> Result<Box<dyn Shuffled>> {
    Ok(Box::new(Arrangement(Rc::new(Plan::new(
        input, grouping, limit,
    )?))))
}

struct Arrangement(Rc<Plan>);

impl Shuffled for Arrangement {
    fn schema(&self) -> SchemaRef {
        self.0.schema.clone()
    }

    fn spread(&self) -> Spread {
        if !self.0.group.is_empty() {
            Spread::ByGroup
        } else if self.0.limit.is_some() {
            Spread::SinglePart
        } else {
            Spread::ByRange
        }
    }

    fn group_of(&self) -> GroupFinder {
        if self.0.order.is_empty() {
            Box::new(|key| key)
        } else {
            self.0.group.finder()
        }
    }

    fn group_codec(&self) -> &KeyCodec {
        &self.0.group.codec
    }

    fn map(&self, _: Side, task: u32, resources: Resources) -> Result<Box<dyn RowMap>> {
        let plan = self.0.clone();
        let start = Position::start_of(task);
        Ok(match plan.limit {
            None => Box::new(AllRows::new(plan, start)),
            Some(limit) if plan.order.is_empty() || limit == 0 => {
                Box::new(FirstRows::new(plan, limit, start, resources.memory)?)
            }
            Some(limit) => Box::new(TopRows::new(plan, limit, start, resources.memory)?),
        })
    }

    fn reduce(&self, _: Resources) -> Result<Box<dyn RowReduce>> {
        Ok(Box::new(ArrangeReduce::new(self.0.clone())))
    }
}
