//! Chooses how a function is computed on its column's type, and the type of its result.

use anyhow::bail;
use arrow_schema::{DECIMAL128_MAX_PRECISION, DataType, Field, Schema};
use mapreduce_job::table::{Aggregate, AggregateFunction};
use std::sync::Arc;

use super::exact::{Fraction, Numeric};
use super::fold::{Fold, fold_of};
use super::picks::{End, Extreme, Pick, Rank};
use super::streams::{Collect, CountDistinct, Feed, Quantile, Stream};
use super::sums::{Count, FloatSum, IntegerSum, TextSum, Total};
use crate::cells::layout::{Kind, Layout};
use crate::error::Result;
use crate::groups::Column;
use crate::{column, schema};

pub(super) enum Method {
    Fold(Box<dyn Fold>),
    Stream(Feed, Box<dyn Stream>),
}

/// The result's field, which still lacks its name, and how to compute it.
pub(super) fn bind(input: &Schema, aggregate: &Aggregate) -> Result<(Field, Method)> {
    let Some(name) = &aggregate.column else {
        return Ok((plain(DataType::Int64), Method::Fold(fold_of(Count(None)))));
    };
    let column = Column::find(input, name)?;
    let own_field = Field::clone(&column.field);
    let pick = |column, rank, end| -> Result<_> {
        let fold = fold_of(Pick::new(column, rank, end)?);
        Ok((own_field.clone(), Method::Fold(fold)))
    };
    let extreme = |column: Column, function, end| -> Result<_> {
        column.check_order(function)?;
        if matches!(Layout::of(&column.field)?.kind, Kind::Text | Kind::Binary) {
            return pick(column, Rank::ByValue, end);
        }
        let fold = fold_of(Extreme::new(column, end)?);
        Ok((own_field.clone(), Method::Fold(fold)))
    };
    match aggregate.function {
        AggregateFunction::Count => {
            let fold = fold_of(Count(Some(column)));
            Ok((plain(DataType::Int64), Method::Fold(fold)))
        }
        AggregateFunction::CountDistinct => {
            let stream = Box::<CountDistinct>::default();
            let method = Method::Stream(Feed::sorted(column)?, stream);
            Ok((plain(DataType::Int64), method))
        }
        AggregateFunction::Sum => {
            let numeric = numeric(&column, "sum")?;
            let field = field_of_sum(&column.field, numeric);
            total(column, numeric, Total::Sum, field)
        }
        AggregateFunction::Mean => {
            let numeric = numeric(&column, "mean")?;
            total(column, numeric, Total::Mean, plain(DataType::Float64))
        }
        AggregateFunction::Min => extreme(column, "min", End::First),
        AggregateFunction::Max => extreme(column, "max", End::Last),
        AggregateFunction::First => pick(column, Rank::ByOrder, End::First),
        AggregateFunction::Last => pick(column, Rank::ByOrder, End::Last),
        AggregateFunction::Collect => {
            let item = Arc::new(own_field.clone().with_name(Field::LIST_FIELD_DEFAULT_NAME));
            let stream = Box::new(Collect::new(&column, item.clone())?);
            let method = Method::Stream(Feed::in_order(column)?, stream);
            Ok((plain(DataType::List(item)), method))
        }
        AggregateFunction::Quantile(fraction) => {
            let numeric = numeric(&column, "quantile")?;
            let feed = match numeric {
                Numeric::Text => Feed::sorted_numbers(column)?,
                _ => Feed::sorted(column)?,
            };
            let stream = Box::new(Quantile::new(&feed, numeric, Fraction::new(fraction)?)?);
            Ok((plain(DataType::Float64), Method::Stream(feed, stream)))
        }
    }
}

fn plain(data_type: DataType) -> Field {
    Field::new("", data_type, true)
}

fn numeric(column: &Column, function: &str) -> Result<Numeric> {
    use DataType::*;
    let field = &column.field;
    Ok(match *field.data_type() {
        Null | Boolean => Numeric::Scaled(0),
        ref integer if integer.is_integer() => Numeric::Scaled(0),
        Decimal32(_, scale) | Decimal64(_, scale) | Decimal128(_, scale) => Numeric::Scaled(scale),
        Float16 | Float32 | Float64 => Numeric::Float,
        Decimal256(..) => Numeric::Text,
        Utf8 if column::is_untyped(field) || column::is_mixed(field) => Numeric::Text,
        _ => bail!(
            "{function} needs numbers, but the column {:?} is {}; \
             if it holds numbers, say so in the input's types",
            column.name(),
            schema::describe(field)
        ),
    })
}

fn field_of_sum(field: &Field, numeric: Numeric) -> Field {
    match (numeric, field.data_type()) {
        (Numeric::Text, _) => column::number(""),
        (Numeric::Float, _) => plain(DataType::Float64),
        _ if column::is_huge_integer(field) => column::huge_integer(""),
        (Numeric::Scaled(scale), decimal) if decimal.is_decimal() => {
            plain(DataType::Decimal128(DECIMAL128_MAX_PRECISION, scale))
        }
        // The type stays unknown, so that the result fits beside sums of any type.
        (Numeric::Scaled(_), DataType::Null) => plain(DataType::Null),
        (Numeric::Scaled(_), DataType::UInt64) => plain(DataType::UInt64),
        (Numeric::Scaled(_), _) => plain(DataType::Int64),
    }
}

fn total(column: Column, numeric: Numeric, total: Total, field: Field) -> Result<(Field, Method)> {
    let layout = Layout::of(&column.field)?;
    let fold = match numeric {
        Numeric::Scaled(scale) => fold_of(IntegerSum {
            column,
            layout,
            total,
            scale,
            result: field.clone(),
        }),
        Numeric::Float => fold_of(FloatSum {
            column,
            layout,
            total,
        }),
        Numeric::Text => fold_of(TextSum { column, total }),
    };
    Ok((field, Method::Fold(fold)))
}
