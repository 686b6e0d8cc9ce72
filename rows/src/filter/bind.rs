//! Chooses how a column is tested, and converts the constants for it.

use anyhow::{anyhow, bail};
use arrow_array::{ArrayRef, StringArray};
use arrow_cast::parse::string_to_time_nanoseconds;
use arrow_schema::{DataType, Field, TimeUnit};
use mapreduce_job::table::{Comparison, Condition, Constant};
use mapreduce_number::{Digits, Units};
use std::{collections::HashSet, sync::Arc};

use super::reading::Reading;
use super::test::Test;
use crate::cast::text;
use crate::column::{is_mixed, is_untyped};
use crate::error::{Error, Result};
use crate::schema::describe;

const NANOS_PER_SECOND: i128 = 1_000_000_000;
const NANOS_PER_DAY: i128 = 86_400 * NANOS_PER_SECOND;
/// Up to this many constants of an `in` are compared one by one, which is faster than a search.
const SHORT_LIST: usize = 4;

/// Binds a condition that is no `and`, `or` or `not`.
pub fn bind_test(condition: &Condition, field: &Field) -> Result<Test> {
    match condition {
        Condition::IsNull(_) => Ok(Test::IsNull),
        Condition::Compare {
            comparison,
            constant,
            ..
        } => bind_comparison(field, *comparison, constant),
        Condition::In { constants, .. } => bind_list(field, constants),
        Condition::Like { pattern, .. } => bind_like(field, pattern),
        Condition::Not(_) | Condition::And(_) | Condition::Or(_) => {
            unreachable!("these join tests")
        }
    }
}

pub fn bind_comparison(field: &Field, comparison: Comparison, constant: &Constant) -> Result<Test> {
    let data_type = field.data_type();
    let refuse = || senseless(field, constant);
    if let Constant::Date(time) | Constant::Timestamp(time) = constant
        && text::instant(time.as_bytes()).is_none()
    {
        bail!("`where` has {}, which is no date or time", spell(constant));
    }
    Ok(match (data_type, constant) {
        (DataType::Null, _) | (_, Constant::Null) => Test::Null,
        _ if is_mixed(field) => Test::Json(comparison, reading(constant).ok_or_else(refuse)?),
        (
            DataType::Utf8 | DataType::Binary | DataType::FixedSizeBinary(_),
            Constant::Text(text),
        ) => Test::Bytes(comparison, text.as_bytes().to_vec()),
        // JSON has no other way to hold a time than as text.
        (DataType::Utf8, Constant::Date(_) | Constant::Timestamp(_))
        | (DataType::Decimal256(..), Constant::Number(_)) => {
            Test::Cells(comparison, reading(constant).ok_or_else(refuse)?)
        }
        _ if is_untyped(field) => Test::Cells(comparison, reading(constant).ok_or_else(refuse)?),
        (DataType::Boolean, Constant::Boolean(value)) => Test::Boolean(comparison, *value),
        (DataType::Boolean, Constant::Text(word)) => Test::Boolean(
            comparison,
            text::boolean(word.as_bytes()).ok_or_else(refuse)?,
        ),
        (_, Constant::Number(number) | Constant::Text(number)) if data_type.is_floating() => {
            // The constant is rounded as the column's values were, so that 0.1 equals 0.1.
            let nearest = match data_type {
                DataType::Float64 => number.trim().parse(),
                _ => number.trim().parse::<f32>().map(f64::from),
            };
            Test::Float(comparison, nearest.map_err(|_| refuse())?)
        }
        _ => range(
            comparison,
            in_units(data_type, constant).ok_or_else(refuse)?,
        ),
    })
}

/// How text is read beside this constant.
fn reading(constant: &Constant) -> Option<Reading> {
    Some(match constant {
        Constant::Null => return None,
        Constant::Boolean(value) => Reading::Boolean(*value),
        Constant::Text(text) => Reading::Text(text.clone()),
        Constant::Number(digits) => {
            Digits::parse(digits.as_bytes()).ok()?;
            Reading::Number(digits.clone())
        }
        Constant::Date(time) | Constant::Timestamp(time) => {
            Reading::Time(text::instant(time.as_bytes())?)
        }
    })
}

/// A constant in the unit of a column that is stored as whole numbers.
fn in_units(data_type: &DataType, constant: &Constant) -> Option<Units> {
    use Constant::{Date, Text, Timestamp};
    let number =
        |digits: &str, scale: i8| Some(Digits::parse(digits.as_bytes()).ok()?.units(scale.into()));
    match (data_type, constant) {
        (DataType::Decimal128(_, scale), Constant::Number(digits) | Text(digits)) => {
            number(digits, *scale)
        }
        (_, Constant::Number(digits) | Text(digits)) if data_type.is_integer() => number(digits, 0),
        (DataType::Date32, Text(time) | Date(time) | Timestamp(time)) => {
            Some(divide(nanos_since_1970(time)?, NANOS_PER_DAY))
        }
        (DataType::Timestamp(unit, _), Text(time) | Date(time) | Timestamp(time)) => {
            Some(divide(nanos_since_1970(time)?, nanos_in(*unit)))
        }
        (DataType::Time32(unit) | DataType::Time64(unit), Text(time)) => Some(divide(
            string_to_time_nanoseconds(time).ok()?.into(),
            nanos_in(*unit),
        )),
        _ => None,
    }
}

fn nanos_since_1970(time: &str) -> Option<i128> {
    let time = text::instant(time.as_bytes())?;
    let nanos = i128::from(time.timestamp_subsec_nanos());
    Some(i128::from(time.timestamp()) * NANOS_PER_SECOND + nanos)
}

fn nanos_in(unit: TimeUnit) -> i128 {
    match unit {
        TimeUnit::Second => NANOS_PER_SECOND,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1000,
        TimeUnit::Nanosecond => 1,
    }
}

fn divide(nanos: i128, unit: i128) -> Units {
    Units {
        floor: nanos.div_euclid(unit),
        is_exact: nanos % unit == 0,
    }
}

/// The whole numbers for which a comparison holds. Beside 1.5, `<` means `<= 1`, and none is equal.
fn range(comparison: Comparison, constant: Units) -> Test {
    let floor = constant.floor;
    let ceiling = floor.saturating_add((!constant.is_exact).into());
    match comparison {
        Comparison::Equal if constant.is_exact => Test::Within(floor..=floor),
        Comparison::Equal => Test::Among(Vec::new()),
        Comparison::LessOrEqual => Test::Within(i128::MIN..=floor),
        Comparison::GreaterOrEqual => Test::Within(ceiling..=i128::MAX),
        Comparison::NotEqual => Test::Not(range(Comparison::Equal, constant).into()),
        Comparison::Greater => Test::Not(range(Comparison::LessOrEqual, constant).into()),
        Comparison::Less => Test::Not(range(Comparison::GreaterOrEqual, constant).into()),
    }
}

fn bind_list(field: &Field, constants: &[Constant]) -> Result<Test> {
    let is_long = constants.len() > SHORT_LIST;
    let mut tests = Vec::new();
    let mut numbers = Vec::new();
    let mut texts = HashSet::default();
    for constant in constants {
        match bind_comparison(field, Comparison::Equal, constant)? {
            Test::Within(only) if is_long => numbers.push(*only.start()),
            Test::Bytes(_, text) if is_long => {
                texts.insert(text);
            }
            test => tests.push(test),
        }
    }
    if !numbers.is_empty() {
        numbers.sort_unstable();
        tests.push(Test::Among(numbers));
    }
    if !texts.is_empty() {
        tests.push(Test::AmongBytes(texts));
    }
    Ok(Test::Any(tests))
}

fn bind_like(field: &Field, pattern: &str) -> Result<Test> {
    // In SQL a backslash is a character like any other, but Arrow takes it for an escape.
    let pattern: ArrayRef = Arc::new(StringArray::from(vec![pattern.replace('\\', "\\\\")]));
    match field.data_type() {
        DataType::Null => Ok(Test::Null),
        DataType::Utf8 if is_mixed(field) => Ok(Test::JsonLike(pattern)),
        DataType::Utf8 => Ok(Test::Like(pattern)),
        _ => bail!(
            "`like` needs text, but the column {:?} is {}; `types` can make it Text",
            field.name(),
            describe(field)
        ),
    }
}

fn senseless(field: &Field, constant: &Constant) -> Error {
    let advice = match field.data_type() {
        DataType::Utf8 => "; quote the constant, or give the column a type with `types`",
        _ => "",
    };
    anyhow!(
        "`where` cannot compare the column {:?}, which is {}, with {}{advice}",
        field.name(),
        describe(field),
        spell(constant)
    )
}

fn spell(constant: &Constant) -> String {
    match constant {
        Constant::Null => "null".into(),
        Constant::Boolean(value) => value.to_string(),
        Constant::Number(digits) => digits.clone(),
        Constant::Text(text) => format!("'{text}'"),
        Constant::Date(date) => format!("date '{date}'"),
        Constant::Timestamp(time) => format!("timestamp '{time}'"),
    }
}
