//! A condition that knows the types of its columns.

use arrow_array::{ArrayRef, BooleanArray};
use arrow_schema::Fields;
use mapreduce_job::table::Condition;

use super::bind::bind_test;
use super::test::Test;
use super::truth::Truth;
use crate::error::Result;

/// A [`Condition`] whose constants have been converted for its columns.
pub struct Predicate(Node);

enum Node {
    Test {
        column: usize,
        name: String,
        test: Test,
    },
    Not(Box<Node>),
    And(Vec<Node>),
    Or(Vec<Node>),
}

impl Predicate {
    /// `fields` has every column of the condition. It fails if a comparison makes no sense.
    pub fn bind(condition: &Condition, fields: &Fields) -> Result<Self> {
        Ok(Self(Node::bind(condition, fields)?))
    }

    /// Which rows pass. A column of one cell has that value in every row.
    pub fn passing(&self, columns: &[ArrayRef], rows: usize) -> Result<BooleanArray> {
        Ok(BooleanArray::new(
            self.0.evaluate(columns, rows)?.is_true,
            None,
        ))
    }
}

impl Node {
    fn bind(condition: &Condition, fields: &Fields) -> Result<Self> {
        let bind_all = |all: &[Condition]| -> Result<Vec<_>> {
            all.iter()
                .map(|condition| Self::bind(condition, fields))
                .collect()
        };
        Ok(match condition {
            Condition::Not(inner) => Self::Not(Box::new(Self::bind(inner, fields)?)),
            Condition::And(all) => Self::And(bind_all(all)?),
            Condition::Or(all) => Self::Or(bind_all(all)?),
            test => {
                let name = test.columns()[0];
                let (column, field) = fields.find(name).expect("every column is given");
                Self::Test {
                    column,
                    name: name.to_owned(),
                    test: bind_test(test, field)?,
                }
            }
        })
    }

    fn evaluate(&self, columns: &[ArrayRef], rows: usize) -> Result<Truth> {
        match self {
            Self::Test { column, name, test } => {
                let array = &columns[*column];
                let truth = test.evaluate(name, array)?;
                if array.len() == rows {
                    return Ok(truth);
                }
                Ok(Truth::repeat(truth.value(0), rows))
            }
            Self::Not(inner) => Ok(inner.evaluate(columns, rows)?.not()),
            Self::And(all) => all
                .iter()
                .try_fold(Truth::repeat(Some(true), rows), |truth, node| {
                    Ok(truth.and(node.evaluate(columns, rows)?))
                }),
            Self::Or(all) => all
                .iter()
                .try_fold(Truth::repeat(Some(false), rows), |truth, node| {
                    Ok(truth.or(node.evaluate(columns, rows)?))
                }),
        }
    }
}
