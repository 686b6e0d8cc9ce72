//! Finds the one schema that holds the rows of several.

use anyhow::anyhow;
use arrow_schema::{DECIMAL128_MAX_PRECISION, DataType, Field, Fields, Schema};
use std::{collections::HashMap, sync::Arc};

use super::names::describe;
use crate::column::{huge_integer, is_huge_integer, is_mixed};
use crate::error::{Error, Result};

/// Two types that no third holds.
struct Clash {
    column: String,
    earlier: String,
    later: String,
}

/// Matches columns by name, in the order of their first appearance, and widens their types.
/// Each schema comes with the URL of its file, for errors.
pub fn unify(files: Vec<(String, Schema)>) -> Result<Schema> {
    let mut united = Fields::empty();
    for (index, (url, schema)) in files.iter().enumerate() {
        united = unify_fields(&united, schema.fields())
            .map_err(|clash| explain(clash, &files[..index], url, schema))?;
    }
    Ok(Schema::new(united))
}

fn explain(clash: Clash, earlier: &[(String, Schema)], url: &str, schema: &Schema) -> Error {
    let direct = earlier.iter().find_map(|(other_url, other)| {
        let clash = unify_fields(other.fields(), schema.fields()).err()?;
        Some((other_url.as_str(), clash))
    });
    let (other_url, clash) = direct.unwrap_or(("the files before it", clash));
    anyhow!(
        "the column {:?} is {} in {other_url}, but {} in {url}; \
         read them as separate inputs, and give it one type with `types`",
        clash.column,
        clash.earlier,
        clash.later
    )
}

fn unify_fields(earlier: &Fields, later: &Fields) -> Result<Fields, Clash> {
    if earlier == later {
        return Ok(earlier.clone());
    }
    let mut united = earlier.to_vec();
    let names = earlier.iter().map(|field| field.name());
    let positions: HashMap<_, _> = names.zip(0..).collect();
    for field in later {
        match positions.get(field.name()) {
            Some(&position) => {
                let widened = unify_field(&earlier[position], field)?;
                united[position] = Arc::new(widened);
            }
            None => united.push(field.clone()),
        }
    }
    Ok(united.into())
}

fn unify_field(earlier: &Field, later: &Field) -> Result<Field, Clash> {
    let clash = || Clash {
        column: earlier.name().clone(),
        earlier: describe(earlier),
        later: describe(later),
    };
    let within = |inner: Clash| Clash {
        column: format!("{}.{}", earlier.name(), inner.column),
        ..inner
    };
    let data_type = match (earlier.data_type(), later.data_type()) {
        (_, DataType::Null) => return Ok(earlier.clone()),
        (DataType::Null, _) => return Ok(later.clone().with_name(earlier.name())),
        _ if is_mixed(earlier) != is_mixed(later) => return Err(clash()),
        (ours, theirs)
            if (is_huge_integer(earlier) && theirs.is_integer())
                || (ours.is_integer() && is_huge_integer(later)) =>
        {
            return Ok(huge_integer(earlier.name()));
        }
        (DataType::Struct(ours), DataType::Struct(theirs)) => {
            DataType::Struct(unify_fields(ours, theirs).map_err(within)?)
        }
        (DataType::List(ours), DataType::List(theirs)) => {
            DataType::List(Arc::new(unify_field(ours, theirs).map_err(|_| clash())?))
        }
        (DataType::Map(ours, _), DataType::Map(theirs, _)) => DataType::Map(
            Arc::new(unify_field(ours, theirs).map_err(|_| clash())?),
            false,
        ),
        (ours, theirs) => widen(ours, theirs)
            .or_else(|| widen(theirs, ours))
            .ok_or_else(clash)?,
    };
    let is_nullable = earlier.is_nullable() || later.is_nullable();
    let field = Field::new(earlier.name(), data_type, is_nullable);
    if earlier.metadata() == later.metadata() {
        return Ok(field.with_metadata(earlier.metadata().clone()));
    }
    Ok(field)
}

/// A type that holds both. The caller also tries them the other way round.
pub(crate) fn widen(one: &DataType, other: &DataType) -> Option<DataType> {
    use DataType::*;
    Some(match (one, other) {
        _ if one == other => one.clone(),
        _ if one.is_integer() && other.is_integer() => widen_integers(one, other),
        _ if one.is_floating() && other.is_numeric() => Float64,
        (Decimal128(..), _) => widen_decimals(one, other)?,
        (Timestamp(unit, zone), Timestamp(other_unit, other_zone)) => {
            let zone = if zone == other_zone {
                zone.clone()
            } else {
                Some("UTC".into())
            };
            Timestamp(*unit.max(other_unit), zone)
        }
        (Timestamp(..), Date32) | (Time64(_), Time32(_)) => one.clone(),
        (Time32(unit), Time32(other_unit)) => Time32(*unit.max(other_unit)),
        (Time64(unit), Time64(other_unit)) => Time64(*unit.max(other_unit)),
        (Duration(unit), Duration(other_unit)) => Duration(*unit.max(other_unit)),
        (Binary, Utf8) | (Binary | FixedSizeBinary(_), FixedSizeBinary(_)) => Binary,
        _ => return None,
    })
}

fn widen_integers(one: &DataType, other: &DataType) -> DataType {
    if one.is_signed_integer() == other.is_signed_integer() {
        return std::cmp::max_by_key(one, other, |integer| integer.primitive_width()).clone();
    }
    if [one, other].contains(&&DataType::UInt64) {
        return DataType::Decimal128(20, 0);
    }
    DataType::Int64
}

fn widen_decimals(one: &DataType, other: &DataType) -> Option<DataType> {
    let (whole, scale) = digits(one)?;
    let (other_whole, other_scale) = digits(other)?;
    let scale = scale.max(other_scale);
    // A value that does not fit the most digits is an error when it is read.
    let precision = (whole.max(other_whole) + scale).min(DECIMAL128_MAX_PRECISION.into());
    Some(DataType::Decimal128(precision as u8, scale as i8))
}

/// How many digits an exact number may have before its point, and after it.
fn digits(number: &DataType) -> Option<(i16, i16)> {
    Some(match *number {
        DataType::Decimal128(precision, scale) => {
            (i16::from(precision) - i16::from(scale), scale.into())
        }
        DataType::Int8 | DataType::UInt8 => (3, 0),
        DataType::Int16 | DataType::UInt16 => (5, 0),
        DataType::Int32 | DataType::UInt32 => (10, 0),
        DataType::Int64 => (19, 0),
        DataType::UInt64 => (20, 0),
        _ => return None,
    })
}
