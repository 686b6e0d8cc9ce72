//! Which rows and columns of an input a stage gets.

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
    /// Every column that the job names anywhere after this input.
    /// A CSV row gains a folder's column only if it is among them.
    pub named: Vec<String>,
}
