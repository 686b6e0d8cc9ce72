//! SQL's three truth values, for many rows at once.

use arrow_buffer::{BooleanBuffer, NullBuffer};

/// For each row: true, false, or neither, which is null.
pub struct Truth {
    pub is_true: BooleanBuffer,
    pub is_false: BooleanBuffer,
}

impl Truth {
    /// `holds` tells true from false in the rows that are not null.
    pub fn new(holds: BooleanBuffer, nulls: Option<&NullBuffer>) -> Self {
        let fails = !&holds;
        match nulls {
            None => Self {
                is_true: holds,
                is_false: fails,
            },
            Some(nulls) => Self {
                is_true: &holds & nulls.inner(),
                is_false: &fails & nulls.inner(),
            },
        }
    }

    /// The same value for every row.
    pub fn repeat(value: Option<bool>, rows: usize) -> Self {
        let all = |wanted| {
            if value == Some(wanted) {
                BooleanBuffer::new_set(rows)
            } else {
                BooleanBuffer::new_unset(rows)
            }
        };
        Self {
            is_true: all(true),
            is_false: all(false),
        }
    }

    /// Asks for the value of each row in turn.
    pub fn try_collect<E>(
        rows: usize,
        mut value_of: impl FnMut(usize) -> Result<Option<bool>, E>,
    ) -> Result<Self, E> {
        let mut values = Vec::with_capacity(rows);
        for row in 0..rows {
            values.push(value_of(row)?);
        }
        let all = |wanted| BooleanBuffer::collect_bool(rows, |row| values[row] == Some(wanted));
        Ok(Self {
            is_true: all(true),
            is_false: all(false),
        })
    }

    pub fn value(&self, row: usize) -> Option<bool> {
        let is_true = self.is_true.value(row);
        if is_true || self.is_false.value(row) {
            Some(is_true)
        } else {
            None
        }
    }

    pub fn not(self) -> Self {
        Self {
            is_true: self.is_false,
            is_false: self.is_true,
        }
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            is_true: &self.is_true & &other.is_true,
            is_false: &self.is_false | &other.is_false,
        }
    }

    pub fn or(self, other: Self) -> Self {
        self.not().and(other.not()).not()
    }
}
