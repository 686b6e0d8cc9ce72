//! What a stage does with its input.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a stage does. A step with row fields becomes up to three stages: its map, its join and its
/// grouping.
#[derive(Clone, Debug, PartialEq)]
pub enum Operation {
    /// Runs the step's `map`, `combine` and `reduce` on records.
    Programs,
    /// Passes rows on as they are, with no shuffle.
    Copy,
    /// Gives one row for each group.
    Aggregate(Grouping, Vec<Aggregate>),
    /// Gives each group's rows in order, or only so many of its first ones.
    Arrange(Grouping, Option<u64>),
    /// Hands each group's rows to the step's `reduce`, in order.
    Reduce(Grouping),
    /// Joins the stage's last input, which is the right side, to all the others.
    Join(Vec<JoinKey>, JoinKind),
}

/// A step's `groupBy` and `orderBy`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grouping {
    /// The columns that make a group. With none, all rows are one group.
    pub columns: Vec<String>,
    /// The order of a group's rows. Ties keep input order.
    pub order: Vec<OrderKey>,
}

/// An entry of `orderBy`.
#[derive(Clone, Debug, PartialEq)]
pub enum OrderKey {
    /// By a column, with nulls last.
    Column {
        /// The column.
        name: String,
        /// Whether the largest value comes first.
        descending: bool,
    },
    /// In a random order that depends on this seed.
    Random(u64),
}

/// An entry of `aggregate`.
#[derive(Clone, Debug, PartialEq)]
pub struct Aggregate {
    /// What to compute.
    pub function: AggregateFunction,
    /// Of which column. Only `count(*)` has none.
    pub column: Option<String>,
    /// The name of the result's column.
    pub name: String,
}

/// What an aggregate computes. All skip nulls.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "docs/tables.md explains them to users")]
pub enum AggregateFunction {
    Count,
    CountDistinct,
    Sum,
    Min,
    Max,
    Mean,
    First,
    Last,
    Collect,
    /// With the fraction, from 0 to 1.
    Quantile(f64),
}

/// An entry of a join's `using`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JoinKey {
    /// The column of the left side. The result has the key under this name.
    pub left: String,
    /// The column of the right side.
    pub right: String,
}

/// Which rows a join gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum JoinKind {
    /// Each pair of rows that match.
    #[default]
    Inner,
    /// Those, and each left row with no match.
    Left,
    /// Those, and each row of either side with no match.
    Full,
    /// Each left row that has a match, once.
    Semi,
    /// Each left row that has none.
    Anti,
}
