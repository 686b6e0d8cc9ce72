//! Which rows and columns of an input a stage gets.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

use super::condition::Condition;
use super::types::ColumnType;

/// Which rows and columns of an input a stage gets. A name such as `user.id` is a column of just
/// that name if there is one, and otherwise reaches into an object.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    /// The input's `where`. It may look at columns that are not kept.
    pub filter: Option<Condition>,
    /// The input's `types`.
    pub types: BTreeMap<String, ColumnType>,
    /// The input's `columns`: what it has as far as steps can see, in this order.
    pub listed: Option<Vec<String>>,
    /// The only columns that the stage uses, under the names by which it asks for them.
    /// With none, it passes whole rows on.
    pub used: Option<Vec<String>>,
    /// Those of `used` that the input may lack, since the other side of a join may have them.
    pub optional: Vec<String>,
    /// Every column that the job names anywhere after this input.
    /// A CSV row gains a folder's column only if it is among them.
    pub named: Vec<String>,
}

impl Selection {
    /// Whether the job names this column, in the input's own fields or after it.
    pub fn names(&self, column: &str) -> bool {
        let kept = self.listed.iter().chain(&self.used).flatten();
        let is_tested = |filter: &Condition| filter.columns().contains(&column);
        kept.chain(&self.named).any(|name| name == column)
            || self.types.contains_key(column)
            || self.filter.as_ref().is_some_and(is_tested)
    }
}

/// What planning has found out about an input that is read as rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InputSchema {
    /// The needed columns of its files, as an encoded Arrow schema.
    pub files: Vec<u8>,
    /// The columns that its folders' names give.
    pub folder_columns: Vec<String>,
    /// Whether its records are keys and values, which become the columns `key` and `value`.
    pub has_pairs: bool,
    /// Whether `files` comes from only the first rows, so that tasks must check it against the
    /// rest.
    pub is_from_first_rows: bool,
}
