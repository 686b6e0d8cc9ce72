//! What comparisons mean.

use mapreduce_job::table::Comparison;
use std::cmp::Ordering;

/// Whether a comparison is true of a cell that is so ordered beside the constant.
#[inline]
pub fn holds(comparison: Comparison, ordering: Ordering) -> bool {
    match comparison {
        Comparison::Equal => ordering.is_eq(),
        Comparison::NotEqual => ordering.is_ne(),
        Comparison::Less => ordering.is_lt(),
        Comparison::LessOrEqual => ordering.is_le(),
        Comparison::Greater => ordering.is_gt(),
        Comparison::GreaterOrEqual => ordering.is_ge(),
    }
}

/// NaN equals itself and is greater than any number, as in DuckDB and PostgreSQL.
#[inline]
pub fn order_floats(cell: f64, constant: f64) -> Ordering {
    cell.partial_cmp(&constant)
        .unwrap_or_else(|| cell.is_nan().cmp(&constant.is_nan()))
}
