//! Makes the rows that a reader gives into those that a stage asks for: it adds the folders'
//! columns, reaches into objects, applies `types` and `where`, and drops the other columns.

mod path;
mod pruning;
mod selector;
mod source;

pub use path::{Path, is_within};
pub use pruning::may_match;
pub use selector::{Selector, needed_columns};
pub use source::NoSuchColumn;
