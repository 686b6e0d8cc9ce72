//! Compares text by first reading it as the constant's type.

use arrow_array::{Array, ArrayRef, cast::AsArray};
use arrow_schema::DataType;
use chrono::{DateTime, Utc};
use mapreduce_job::table::Comparison;
use mapreduce_number::{Digits, Units};
use std::{borrow::Cow, cmp::Ordering};

use super::ordering::{holds, order_floats};
use super::truth::Truth;
use crate::cast::{bad_value, cast_strictly, text};
use crate::error::Result;

/// A constant, by whose type the text beside it is read.
pub enum Reading {
    Text(String),
    Number(String),
    Boolean(bool),
    Time(DateTime<Utc>),
}

/// A number with which many others are compared.
struct Threshold<'a> {
    digits: Digits<'a>,
    units: Units,
}

impl<'a> Threshold<'a> {
    /// Most numbers are a count of millionths that fits 64 bits, and those compare quickly.
    const SCALE: i64 = 6;

    fn new(digits: Digits<'a>) -> Self {
        let units = digits.units(Self::SCALE);
        Self { digits, units }
    }

    #[inline]
    fn order(&self, cell: &Digits) -> Ordering {
        let units = cell.units(Self::SCALE);
        match units.floor.cmp(&self.units.floor) {
            Ordering::Equal if !(units.is_exact && self.units.is_exact) => {
                cell.compare(&self.digits)
            }
            ordering => ordering,
        }
    }
}

impl Reading {
    /// A function that orders a cell beside the constant. It gives none for text of another type.
    fn orderer(&self) -> impl Fn(&[u8]) -> Option<Ordering> {
        let number = match self {
            Self::Number(digits) => Digits::parse(digits.as_bytes()).ok().map(Threshold::new),
            _ => None,
        };
        move |cell| match self {
            Self::Text(constant) => Some(cell.cmp(constant.as_bytes())),
            Self::Boolean(constant) => Some(text::boolean(cell)?.cmp(constant)),
            Self::Time(constant) => Some(text::instant(cell)?.cmp(constant)),
            Self::Number(_) => match Digits::parse(cell) {
                Ok(cell) => Some(number.as_ref()?.order(&cell)),
                // What is left is NaN or an infinity, which lies beyond every constant.
                Err(_) => Some(order_floats(text::float(cell)?, 0.0)),
            },
        }
    }

    fn type_name(&self) -> &'static str {
        match self {
            Self::Text(_) => "text",
            Self::Number(_) => "a number",
            Self::Boolean(_) => "true or false",
            Self::Time(_) => "a date or time",
        }
    }
}

pub fn compare_cells(
    name: &str,
    array: &ArrayRef,
    comparison: Comparison,
    reading: &Reading,
) -> Result<Truth> {
    let texts = cast_strictly(array, &DataType::Utf8)?;
    let cells = texts.as_string::<i32>();
    let order = reading.orderer();
    Truth::try_collect(cells.len(), |row| {
        let cell = cells.value(row).as_bytes();
        if cells.is_null(row) || cell.is_empty() {
            return Ok(None);
        }
        let ordering = order(cell).ok_or_else(|| bad_value(name, cell, reading.type_name()))?;
        Ok(Some(holds(comparison, ordering)))
    })
}

pub fn compare_json(array: &ArrayRef, comparison: Comparison, reading: &Reading) -> Result<Truth> {
    let cells = array.as_string::<i32>();
    let order = reading.orderer();
    Truth::try_collect(cells.len(), |row| {
        if cells.is_null(row) {
            return Ok(None);
        }
        let json = cells.value(row);
        let ordering = match reading {
            Reading::Text(_) | Reading::Time(_) => {
                json_string(json).and_then(|text| order(text.as_bytes()))
            }
            Reading::Boolean(_) if json != "true" && json != "false" => None,
            Reading::Boolean(_) | Reading::Number(_) => order(json.as_bytes()),
        };
        Ok(match (ordering, comparison) {
            (Some(ordering), _) => Some(holds(comparison, ordering)),
            (None, Comparison::Equal) => Some(false),
            (None, Comparison::NotEqual) => Some(true),
            (None, _) => None,
        })
    })
}

pub fn json_string(json: &str) -> Option<Cow<'_, str>> {
    let inner = json.strip_prefix('"')?.strip_suffix('"')?;
    if inner.contains('\\') {
        return serde_json::from_str(json).ok().map(Cow::Owned);
    }
    Some(Cow::Borrowed(inner))
}
