use arrow_array::{Decimal128Array, Float64Array, Int64Array, RecordBatch, StringArray};
use arrow_schema::DataType;
use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive, num_bigint::BigInt};
use fastrand::Rng;
use mapreduce_job::table::{Aggregate, AggregateFunction, Grouping, OrderKey};
use mapreduce_rows::{aggregate, arrange, column};
use std::collections::BTreeSet;
use std::sync::Arc;

use crate::shuffle::{Cuts, run, shuffle};
use crate::table::*;

const NUMERIC: [&str; 9] = [
    "small", "integer", "unsigned", "decimal", "float", "wild", "single", "nothing", "cell",
];

/// The float that is nearest to `number` divided by `count`, by way of more digits than any has.
fn rounded(number: BigDecimal, count: usize) -> Value {
    let (digits, scale) = number.into_bigint_and_exponent();
    let quotient = digits * BigInt::from(10).pow(1100) / count;
    Value::Float(Float(
        format!("{quotient}e{}", -scale - 1100).parse().unwrap(),
    ))
}

/// The float itself, if it is not finite.
fn exact(value: &Value, scale: i64) -> Result<BigDecimal, f64> {
    match value {
        Value::Integer(units) => Ok(BigDecimal::new((*units).into(), scale)),
        Value::Float(Float(float)) => BigDecimal::try_from(*float).map_err(|_| *float),
        Value::Bytes(text) => Ok(str::from_utf8(text).unwrap().parse().unwrap()),
        _ => unreachable!("it is a number"),
    }
}

fn sum_of_not_finite(numbers: &[Result<BigDecimal, f64>]) -> Option<Value> {
    let floats = numbers.iter().filter_map(|number| number.clone().err());
    floats
        .reduce(|a, b| a + b)
        .map(|sum| Value::Float(Float(sum)))
}

fn numeric_reference(function: AggregateFunction, mut values: Vec<Value>, scale: i64) -> Value {
    values.retain(|value| *value != Value::Bytes(Vec::new()));
    values.sort();
    let mut numbers: Vec<_> = values.iter().map(|value| exact(value, scale)).collect();
    let Some(example) = values.first() else {
        return Value::Null;
    };
    if let AggregateFunction::Quantile(fraction) = function {
        if matches!(example, Value::Bytes(_)) {
            numbers.sort_by_key(|number| number.clone().unwrap());
        }
        let fraction: BigDecimal = fraction.to_string().parse().unwrap();
        let place = fraction * BigDecimal::from(numbers.len() as u64 - 1);
        let whole = |mode| place.with_scale_round(0, mode);
        let around = [RoundingMode::Floor, RoundingMode::Ceiling]
            .map(|mode| numbers[whole(mode).to_usize().unwrap()].clone());
        return sum_of_not_finite(&around).unwrap_or_else(|| {
            let [low, high] = around.map(Result::unwrap);
            rounded(
                &low + (high - &low) * (&place - whole(RoundingMode::Floor)),
                1,
            )
        });
    }
    if let Some(sum) = sum_of_not_finite(&numbers) {
        return sum;
    }
    let sum: BigDecimal = numbers.into_iter().flatten().sum();
    match example {
        _ if function == AggregateFunction::Mean => rounded(sum, values.len()),
        Value::Float(_) => rounded(sum, 1),
        Value::Bytes(_) => Value::Bytes(sum.normalized().to_plain_string().into()),
        _ => Value::Integer(
            sum.with_scale(scale)
                .into_bigint_and_scale()
                .0
                .to_i128()
                .unwrap(),
        ),
    }
}

/// `values` are a group's, in order and with no nulls.
fn reference(function: AggregateFunction, values: Vec<Value>, scale: i64) -> Value {
    use AggregateFunction::*;
    let or_null = |value: Option<&Value>| value.cloned().unwrap_or(Value::Null);
    match function {
        Count => Value::Integer(values.len() as i128),
        CountDistinct => Value::Integer(BTreeSet::from_iter(values).len() as i128),
        Min => or_null(values.iter().min()),
        Max => or_null(values.iter().max()),
        First => or_null(values.first()),
        Last => or_null(values.last()),
        Collect if values.is_empty() => Value::Null,
        Collect => Value::List(values),
        Sum | Mean | Quantile(_) => numeric_reference(function, values, scale),
    }
}

fn check(table: &RecordBatch, grouping: &Grouping, aggregates: &[Aggregate], cuts: Cuts) {
    let operation = aggregate::bind(table.schema(), grouping, aggregates).unwrap();
    let got = run(&*operation, table, cuts).unwrap();
    let mut groups = groups(table, grouping);
    if grouping.columns.is_empty() {
        groups.resize(1, Vec::new());
    }
    for name in &grouping.columns {
        let column = named(table, name);
        let expected: Vec<_> = groups.iter().map(|rows| column[rows[0]].clone()).collect();
        assert_eq!(named(&got, name), expected, "{grouping:?} {cuts:?}");
    }
    for aggregate in aggregates {
        let name = aggregate.column.as_deref().unwrap_or("id");
        let column = named(table, name);
        let scale = match table[name].data_type() {
            DataType::Decimal128(_, scale) => i64::from(*scale),
            _ => 0,
        };
        let results = named(&got, &aggregate.name);
        assert_eq!(results.len(), groups.len());
        for (rows, result) in groups.iter().zip(results) {
            let values = rows.iter().map(|row| column[*row].clone());
            let values = values.filter(|value| *value != Value::Null).collect();
            let expected = reference(aggregate.function, values, scale);
            assert_eq!(result, expected, "{aggregate:?} {grouping:?} {cuts:?}");
        }
    }
}

fn parse(calls: &[impl AsRef<str>]) -> Vec<Aggregate> {
    let parse = |(number, call)| Aggregate::parse(&format!("{call} as result{number}")).unwrap();
    calls
        .iter()
        .map(AsRef::as_ref)
        .enumerate()
        .map(parse)
        .collect()
}

fn random_call(rng: &mut Rng) -> String {
    let any = rng.choice(TYPED).unwrap();
    let numeric = rng.choice(NUMERIC).unwrap();
    let fraction = rng.choice([0.0, 0.001, 0.5, 0.95, 1.0 / 3.0, 1.0]).unwrap();
    match rng.usize(..12) {
        0 => "count(*)".into(),
        1 => format!("count(distinct {any})"),
        2..4 => format!("sum({numeric})"),
        4 => format!("mean({numeric})"),
        5..7 => format!("quantile({numeric}, {fraction})"),
        _ => {
            let function = rng.choice(["count", "min", "max", "first", "last", "collect"]);
            format!("{}({any})", function.unwrap())
        }
    }
}

#[test]
fn random_tables_give_the_exact_results() {
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let rows = rng.choice([0, 1, 60, 300]).unwrap();
        let table = random_table(rng, rows);
        let calls: Vec<_> = (0..rng.usize(1..8)).map(|_| random_call(rng)).collect();
        check(
            &table,
            &random_grouping(rng),
            &parse(&calls),
            Cuts::random(rng),
        );
    }
}

#[test]
fn many_groups_and_many_values_give_the_exact_results() {
    let column = |value: fn(i64) -> i64| Int64Array::from_iter_values((0..80_000).map(value));
    // The keys stop being short after the first batches.
    let names = (0..80_000).map(|row| "x".repeat(row % (3 + row / 1000)));
    let table = table_of(vec![
        plain("id", column(|row| row)),
        plain("rising", column(|row| row / 3)),
        plain("name", StringArray::from_iter_values(names)),
    ]);
    let by = |name: &str| Grouping {
        columns: vec![name.into()],
        order: Vec::new(),
    };
    check(
        &table,
        &by("rising"),
        &parse(&["count(*)", "last(id)"]),
        Cuts::WHOLE,
    );
    let streams = parse(&[
        "count(distinct rising)",
        "quantile(id, 0.3)",
        "quantile(id, 0.9)",
    ]);
    check(&table, &by("name"), &streams, Cuts::WHOLE);
}

#[test]
fn a_map_sends_each_group_and_each_distinct_value_once() {
    let values = Int64Array::from_iter_values((0..20_000).map(|row| row % 10));
    let table = table_of(vec![plain("v", values)]);
    let aggregates = parse(&["sum(v)", "count(distinct v)", "quantile(v, 0.5)"]);
    let operation = aggregate::bind(table.schema(), &Grouping::default(), &aggregates).unwrap();
    assert_eq!(
        shuffle(&*operation, &table, Cuts::WHOLE).unwrap().len(),
        1 + 10
    );
}

/// The result over the whole table, which must be the same if each row has a task of its own.
fn result_of(call: &str, table: &RecordBatch) -> Result<Value, String> {
    let results = [1, usize::MAX].map(|task_rows| {
        let cuts = Cuts {
            task_rows,
            ..Cuts::WHOLE
        };
        aggregate::bind(table.schema(), &Grouping::default(), &parse(&[call]))
            .and_then(|operation| run(&*operation, table, cuts))
            .map(|result| values(result.column(0)).remove(0))
            .map_err(|error| format!("{error:#}"))
    });
    assert_eq!(results[0], results[1]);
    results[0].clone()
}

fn assert_fails(call: &str, table: &RecordBatch, words: &[&str]) {
    let error = result_of(call, table).unwrap_err();
    assert!(words.iter().all(|word| error.contains(word)), "{error}");
}

#[test]
fn only_a_final_sum_can_overflow() {
    let most = 10i128.pow(38) - 1;
    let table = table_of(vec![
        plain("i", Int64Array::from(vec![i64::MAX, i64::MAX, -i64::MAX])),
        plain("d", Decimal128Array::from(vec![most, most, -most])),
        plain("f", Float64Array::from(vec![f64::MAX, f64::MAX, -f64::MAX])),
    ]);
    assert_eq!(
        result_of("sum(i)", &table),
        Ok(Value::Integer(i64::MAX.into()))
    );
    assert_eq!(result_of("sum(d)", &table), Ok(Value::Integer(most)));
    assert_eq!(
        result_of("sum(f)", &table),
        Ok(Value::Float(Float(f64::MAX)))
    );
    let two = table.slice(0, 2);
    for name in ["i", "d", "f"] {
        assert_fails(
            &format!("sum({name})"),
            &two,
            &["overflows", &format!("{name:?}")],
        );
    }
    assert_eq!(result_of("mean(d)", &two), Ok(Value::Float(Float(1e28))));
}

fn cells(texts: &[&str]) -> RecordBatch {
    let texts = StringArray::from(texts.to_vec());
    table_of(vec![(column::untyped("v"), Arc::new(texts))])
}

#[test]
fn untyped_text_is_read_as_exact_numbers() {
    let sum = |texts| result_of("sum(v)", &cells(texts)).unwrap();
    assert_eq!(sum(&["1", "", "2"]), Value::Bytes("3".into()));
    assert_eq!(sum(&["0.1", "0.2"]), Value::Bytes("0.3".into()));
    for call in ["sum(v)", "mean(v)", "quantile(v, 0.5)"] {
        assert_fails(call, &cells(&["1", "n/a"]), &["\"v\"", "\"n/a\""]);
    }
    for call in ["min(v)", "max(v)"] {
        assert_fails(call, &cells(&[]), &["\"v\"", "types"]);
    }
    let text = table_of(vec![plain("v", StringArray::from(vec!["1"]))]);
    assert_fails("sum(v)", &text, &["\"v\"", "types"]);
}

#[test]
fn sums_of_untyped_text_are_ordered_as_numbers() {
    let table = cells(&["9", "10", "-0.5", "", "1e30", "-20", "0"]);
    let by_value = Grouping {
        columns: vec!["v".into()],
        order: Vec::new(),
    };
    let summing = aggregate::bind(table.schema(), &by_value, &parse(&["sum(v)"])).unwrap();
    let sums = run(&*summing, &table, Cuts::WHOLE).unwrap();
    assert_eq!(
        result_of("min(result0)", &sums),
        Ok(Value::Bytes("-20".into()))
    );
    let by_sum = Grouping {
        columns: Vec::new(),
        order: vec![OrderKey::parse("result0 desc").unwrap()],
    };
    let sorting = arrange::bind(sums.schema(), &by_sum, None).unwrap();
    let sorted = run(&*sorting, &sums, Cuts::WHOLE).unwrap();
    let expected = cells(&["1e30", "10", "9", "0", "-0.5", "-20", ""]);
    assert_eq!(named(&sorted, "v"), named(&expected, "v"));
    assert_eq!(named(&sorted, "result0")[4], Value::Bytes("-0.5".into()));
}
