//! What the map and the reduce of an aggregation agree on.

use anyhow::{Context, ensure};
use arrow_schema::{Schema, SchemaRef};
use mapreduce_job::table::{Aggregate, Grouping};
use std::sync::Arc;

use super::fold::Fold;
use super::functions::{self, Method};
use super::streams::{Feed, Stream};
use crate::error::Result;
use crate::groups::Keys;

pub(super) struct Plan {
    pub schema: SchemaRef,
    pub group: Keys,
    pub order: Keys,
    /// One for each aggregate.
    pub methods: Vec<Planned>,
    /// The values that are shuffled, by their tags. Streams of the same values share one.
    pub feeds: Vec<Feed>,
}

/// How one aggregate is computed. These have no state: each task makes its own from them.
pub(super) enum Planned {
    Fold(Box<dyn Fold>),
    Stream { tag: u8, stream: Box<dyn Stream> },
}

impl Plan {
    pub fn new(input: &Schema, grouping: &Grouping, aggregates: &[Aggregate]) -> Result<Self> {
        let group = Keys::bind(input, &grouping.columns, &[])?;
        let mut fields = group.fields.clone();
        let mut methods = Vec::new();
        let mut feeds = Vec::new();
        for aggregate in aggregates {
            let name = &aggregate.name;
            ensure!(
                fields.iter().all(|field| field.name() != name),
                "the step gives two columns named {name:?}"
            );
            let (field, method) = functions::bind(input, aggregate)?;
            fields.push(Arc::new(field.with_name(name)));
            methods.push(match method {
                Method::Fold(fold) => Planned::Fold(fold),
                Method::Stream(feed, stream) => {
                    let tag = tag_of(feed, &mut feeds)?;
                    Planned::Stream { tag, stream }
                }
            });
        }
        Ok(Self {
            schema: Arc::new(Schema::new(fields)),
            group,
            order: Keys::bind(input, &[], &grouping.order)?,
            methods,
            feeds,
        })
    }

    /// How many of a result's columns are lists, which share the limit on a row's size.
    pub fn lists(&self) -> usize {
        let is_list = |method: &&Planned| match method {
            Planned::Stream { tag, .. } => !self.feeds[usize::from(*tag)].is_sorted(),
            Planned::Fold(_) => false,
        };
        self.methods.iter().filter(is_list).count()
    }
}

fn tag_of(feed: Feed, feeds: &mut Vec<Feed>) -> Result<u8> {
    let known = feeds.iter().position(|other| other.is_same(&feed));
    let tag = known.unwrap_or(feeds.len());
    if known.is_none() {
        feeds.push(feed);
    }
    u8::try_from(tag)
        .ok()
        .context("a step can use count(distinct), quantile and collect on at most 256 columns")
}
