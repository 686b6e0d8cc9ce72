//! What a job says about rows: column types, conditions, orders, aggregates and joins.

mod condition;
mod operation;
mod selection;
mod syntax;
mod types;

pub use condition::{Comparison, Condition, Constant};
pub use operation::{
    Aggregate, AggregateFunction, Grouping, JoinKey, JoinKind, Operation, OrderKey,
};
pub use selection::{InputSchema, Selection};
pub use types::ColumnType;
