//! What a job says about rows: column types, conditions, orders, aggregates and joins.

mod condition;
mod folders;
mod operation;
mod selection;
mod syntax;
mod types;

pub use condition::{Comparison, Condition, Constant};
pub use folders::{FolderValues, NULL_FOLDER_VALUE, folder_values, innermost_values};
pub use operation::{
    Aggregate, AggregateFunction, Grouping, JoinKey, JoinKind, Operation, OrderKey,
};
pub use selection::{InputSchema, Selection};
pub use types::ColumnType;
