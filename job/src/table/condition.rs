//! An input's `where`.

/// A condition on a row. As in SQL it is true, false or null, and only a true one keeps the row.
///
/// `between`, `not in`, `not like` and `is not null` are spelled out in these terms.
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    /// A column beside a constant.
    Compare {
        /// The left side.
        column: String,
        /// The operator.
        comparison: Comparison,
        /// The right side.
        constant: Constant,
    },
    /// A column equals one of some constants.
    In {
        /// The column.
        column: String,
        /// The constants.
        constants: Vec<Constant>,
    },
    /// A column's text matches a pattern with `%` and `_`.
    Like {
        /// The column.
        column: String,
        /// The pattern.
        pattern: String,
    },
    /// This column is null.
    IsNull(String),
    /// The opposite.
    Not(Box<Condition>),
    /// All of these hold.
    And(Vec<Condition>),
    /// One of these holds.
    Or(Vec<Condition>),
}

/// How two values are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the operators' names")]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// A constant, as it was written.
#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    /// `null`
    Null,
    /// `true` or `false`
    Boolean(bool),
    /// The digits of a number, with any sign, point and exponent.
    Number(String),
    /// Quoted text. Beside a date or a timestamp, it is read as one.
    Text(String),
    /// `date '2026-03-01'`
    Date(String),
    /// `timestamp '2026-03-01 12:00:00'`
    Timestamp(String),
}

impl Condition {
    /// The columns that it looks at. One may come more than once.
    pub fn columns(&self) -> Vec<&str> {
        match self {
            Self::Compare { column, .. }
            | Self::In { column, .. }
            | Self::Like { column, .. }
            | Self::IsNull(column) => vec![column],
            Self::Not(condition) => condition.columns(),
            Self::And(all) | Self::Or(all) => all.iter().flat_map(Self::columns).collect(),
        }
    }
}
