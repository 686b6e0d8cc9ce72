//! What a condition may give for rows that have not been read, so that they need not be.

use arrow_array::ArrayRef;
use arrow_schema::Field;
use mapreduce_job::table::{Comparison, Condition, Constant};
use std::cmp::Ordering;

use super::bind::{bind_comparison, bind_test};
use super::ordering::holds;
use crate::error::Result;

/// What a condition may be for some rows. It may always be null.
#[derive(Clone, Copy, Debug)]
pub struct Outcomes {
    pub may_be_true: bool,
    pub may_be_false: bool,
}

/// What statistics tell of one column of some rows.
pub struct Bounds {
    pub may_have_nulls: bool,
    pub may_have_values: bool,
    /// Two cells between which all values lie. One that is null is not known.
    pub extremes: ArrayRef,
}

/// `of_test` gets each part of the condition that looks at one column, with that column's name.
pub fn possible_outcomes(
    condition: &Condition,
    of_test: &dyn Fn(&str, &Condition) -> Result<Outcomes>,
) -> Result<Outcomes> {
    let of = |condition| possible_outcomes(condition, of_test);
    match condition {
        Condition::Not(inner) => Ok(of(inner)?.not()),
        Condition::And(all) => {
            let always = Outcomes::NEVER.not();
            all.iter()
                .try_fold(always, |outcomes, next| Ok(outcomes.and(of(next)?)))
        }
        Condition::Or(all) => all
            .iter()
            .try_fold(Outcomes::NEVER, |outcomes, next| Ok(outcomes.or(of(next)?))),
        test => of_test(test.columns()[0], test),
    }
}

impl Outcomes {
    /// Nothing is known.
    pub const ANY: Self = Self {
        may_be_true: true,
        may_be_false: true,
    };
    const NEVER: Self = Self {
        may_be_true: false,
        may_be_false: true,
    };
    const ONLY_NULL: Self = Self {
        may_be_true: false,
        may_be_false: false,
    };

    /// For rows that all have the one value of `cell`.
    pub fn of_cell(test: &Condition, field: &Field, cell: &ArrayRef) -> Result<Self> {
        let value = bind_test(test, field)?
            .evaluate(field.name(), cell)?
            .value(0);
        Ok(Self {
            may_be_true: value == Some(true),
            may_be_false: value == Some(false),
        })
    }

    /// For rows within `bounds`.
    pub fn of_bounds(test: &Condition, field: &Field, bounds: &Bounds) -> Result<Self> {
        let compare = |comparison, constant| compare_bounds(field, bounds, comparison, constant);
        match test {
            Condition::IsNull(_) => Ok(Self {
                may_be_true: bounds.may_have_nulls,
                may_be_false: bounds.may_have_values,
            }),
            _ if !bounds.may_have_values => Ok(Self::ONLY_NULL),
            Condition::Compare {
                comparison,
                constant,
                ..
            } => compare(*comparison, constant),
            Condition::In { constants, .. } => constants
                .iter()
                .try_fold(Self::NEVER, |outcomes, constant| {
                    Ok(outcomes.or(compare(Comparison::Equal, constant)?))
                }),
            _ => Ok(Self::ANY),
        }
    }

    fn not(self) -> Self {
        Self {
            may_be_true: self.may_be_false,
            may_be_false: self.may_be_true,
        }
    }

    fn or(self, other: Self) -> Self {
        Self {
            may_be_true: self.may_be_true || other.may_be_true,
            may_be_false: self.may_be_false && other.may_be_false,
        }
    }

    fn and(self, other: Self) -> Self {
        self.not().or(other.not()).not()
    }
}

fn compare_bounds(
    field: &Field,
    bounds: &Bounds,
    comparison: Comparison,
    constant: &Constant,
) -> Result<Outcomes> {
    if *constant == Constant::Null {
        return Ok(Outcomes::ONLY_NULL);
    }
    let evaluate = |comparison| {
        bind_comparison(field, comparison, constant)?.evaluate(field.name(), &bounds.extremes)
    };
    let is_less = evaluate(Comparison::Less)?;
    let is_greater = evaluate(Comparison::Greater)?;
    let ordering = |extreme| match (is_less.value(extreme)?, is_greater.value(extreme)?) {
        (true, _) => Some(Ordering::Less),
        (_, true) => Some(Ordering::Greater),
        _ => Some(Ordering::Equal),
    };
    let possible = ordering(0).unwrap_or(Ordering::Less)..=ordering(1).unwrap_or(Ordering::Greater);
    let may_be = |wanted| {
        let all = [Ordering::Less, Ordering::Equal, Ordering::Greater];
        all.iter()
            .any(|one| possible.contains(one) && holds(comparison, *one) == wanted)
    };
    if possible.is_empty() {
        // The least value is greater than the greatest, so the statistics are wrong.
        return Ok(Outcomes::ANY);
    }
    Ok(Outcomes {
        may_be_true: may_be(true),
        may_be_false: may_be(false),
    })
}
