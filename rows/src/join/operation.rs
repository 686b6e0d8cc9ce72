//! A join, bound to the schemas of its sides.

use anyhow::ensure;
use arrow_schema::SchemaRef;
use mapreduce_job::table::{JoinKey, JoinKind};
use std::rc::Rc;

use super::broadcast::Build;
use super::map::{JoinMap, split_key};
use super::plan::Plan;
use super::reduce::JoinReduce;
use crate::error::Result;
use crate::flow::Resources;
use crate::key::KeyCodec;
use crate::shuffled::{GroupFinder, RowMap, RowReduce, Shuffled, Side, Spread};

/// A join that knows its columns.
pub struct Join {
    plan: Rc<Plan>,
}

impl Join {
    /// Fails if a key is missing or cannot be compared, or if the sides' other names clash.
    pub fn bind(
        left: SchemaRef,
        right: SchemaRef,
        keys: &[JoinKey],
        kind: JoinKind,
    ) -> Result<Self> {
        let plan = Rc::new(Plan::new(&left, &right, keys, kind)?);
        Ok(Self { plan })
    }

    /// Whether every task may read all of this side. No task knows what the others matched, so this
    /// rules out a side whose rows are kept or dropped by whether they have any match.
    pub fn can_broadcast(&self, side: Side) -> bool {
        match side {
            Side::Left => self.plan.kind == JoinKind::Inner,
            Side::Right => self.plan.kind != JoinKind::Full,
        }
    }

    /// Starts to gather the side that every task reads.
    pub fn build(&self, side: Side, resources: Resources) -> Result<Build> {
        ensure!(self.can_broadcast(side), "this join needs a shuffle");
        Ok(Build::new(self.plan.clone(), side, resources))
    }
}

impl Shuffled for Join {
    fn schema(&self) -> SchemaRef {
        self.plan.schema.clone()
    }

    fn spread(&self) -> Spread {
        Spread::ByGroup
    }

    fn group_of(&self) -> GroupFinder {
        Box::new(|key| split_key(key).0)
    }

    fn group_codec(&self) -> &KeyCodec {
        &self.plan.keys.codec
    }

    fn map(&self, side: Side, task: u32, _: Resources) -> Result<Box<dyn RowMap>> {
        Ok(Box::new(JoinMap::new(self.plan.clone(), side, task)))
    }

    fn reduce(&self, resources: Resources) -> Result<Box<dyn RowReduce>> {
        Ok(Box::new(JoinReduce::new(self.plan.clone(), resources)))
    }
}
