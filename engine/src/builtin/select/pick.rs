//! What `select` is asked to take from a record.

use std::ops::Range;

/// The place of a pick that the record lacks.
pub(super) const MISSING: Range<usize> = usize::MAX..usize::MAX;

/// A column or a JSON field.
pub(super) struct Pick {
    /// As the user wrote it, such as `user.id` or `3`.
    pub name: String,
    /// The column, counted from 1, if the name is a number.
    pub number: Option<usize>,
}

impl Pick {
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            number: name.parse().ok(),
        }
    }
}
