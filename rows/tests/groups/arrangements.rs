use arrow_array::builder::{Int64Builder, MapBuilder, StringBuilder};
use arrow_array::*;
use arrow_buffer::OffsetBuffer;
use arrow_cast::cast;
use arrow_schema::{DataType, Field, TimeUnit};
use arrow_select::take::take_record_batch;
use fastrand::Rng;
use mapreduce_job::table::{Grouping, OrderKey};
use mapreduce_rows::arrange;
use std::sync::Arc;

use crate::shuffle::{Cuts, run, shuffle};
use crate::table::*;

fn grouping(columns: &[&str], order: &[&str]) -> Grouping {
    Grouping {
        columns: columns.iter().map(|name| name.to_string()).collect(),
        order: order
            .iter()
            .map(|key| OrderKey::parse(key).unwrap())
            .collect(),
    }
}

fn check(table: &RecordBatch, grouping: &Grouping, limit: Option<u64>, cuts: Cuts) {
    let operation = arrange::bind(table.schema(), grouping, limit).unwrap();
    let got = run(&*operation, table, cuts).unwrap();
    let kept = |rows: Vec<usize>| rows.into_iter().take(limit.unwrap_or(u64::MAX) as usize);
    let rows = groups(table, grouping).into_iter().flat_map(kept);
    let rows = UInt64Array::from_iter_values(rows.map(|row| row as u64));
    // Arrow compares floats by their bits, so -0.0 must have survived.
    let expected = take_record_batch(table, &rows).unwrap();
    assert!(got == expected, "{grouping:?} {limit:?} {cuts:?}");
}

#[test]
fn random_tables_are_arranged_as_by_a_stable_sort() {
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let rows = rng.choice([0, 1, 60, 400]).unwrap();
        let table = random_table(rng, rows);
        let limit = rng
            .choice([None, None, Some(0), Some(1), Some(3), Some(90)])
            .unwrap();
        check(&table, &random_grouping(rng), limit, Cuts::random(rng));
    }
}

/// Several batches in which `rising` is sorted, and `turn` comes round again and again.
fn long_table() -> RecordBatch {
    let column = |value: fn(i64) -> i64| Int64Array::from_iter_values((0..40_000).map(value));
    table_of(vec![
        plain("id", column(|row| row)),
        plain("rising", column(|row| row / 2)),
        plain("turn", column(|row| row * 7919 % 101)),
    ])
}

#[test]
fn limits_hold_over_many_batches() {
    let table = long_table();
    for (columns, order) in [
        (&["rising"][..], &[][..]),
        (&["rising"], &["turn"]),
        (&["turn"], &["rising desc"]),
        (&[], &["turn"]),
    ] {
        check(&table, &grouping(columns, order), Some(1), Cuts::WHOLE);
    }
    check(&table, &grouping(&[], &["turn"]), None, Cuts::WHOLE);
}

#[test]
fn a_map_that_could_drop_nothing_tries_again_later() {
    // The first rows fail the trial, as each is a group. All others tie within a few groups.
    const DISTINCT: i64 = 3000;
    const ROWS: i64 = 40_000;
    let group = |row| if row < DISTINCT { row } else { row % 5 };
    let text = |row| "x".repeat(if row < DISTINCT { 3000 } else { 0 });
    let table = table_of(vec![
        plain("id", Int64Array::from_iter_values(0..ROWS)),
        plain("group", Int64Array::from_iter_values((0..ROWS).map(group))),
        plain("text", StringArray::from_iter_values((0..ROWS).map(text))),
    ]);
    let grouping = grouping(&["group"], &["text"]);
    let cuts = Cuts {
        batch_rows: 500,
        ..Cuts::WHOLE
    };
    check(&table, &grouping, Some(2), cuts);

    let operation = arrange::bind(table.schema(), &grouping, Some(2)).unwrap();
    let sent = shuffle(&*operation, &table, cuts).unwrap().len() as i64;
    assert!(2 * DISTINCT < sent && sent < ROWS - DISTINCT, "{sent}");
}

#[test]
fn a_map_sends_no_rows_past_the_limit() {
    let table = long_table();
    for order in [&[][..], &["rising"], &["rising desc"], &["random(1)"]] {
        let operation = arrange::bind(table.schema(), &grouping(&[], order), Some(100)).unwrap();
        assert_eq!(
            shuffle(&*operation, &table, Cuts::WHOLE).unwrap().len(),
            100
        );
    }
}

#[test]
fn a_key_column_is_shuffled_once() {
    let table = table_of(vec![plain(
        "text",
        StringArray::from(vec!["x".repeat(3000)]),
    )]);
    let operation = arrange::bind(table.schema(), &grouping(&["text"], &[]), Some(1)).unwrap();
    let (key, value) = &shuffle(&*operation, &table, Cuts::WHOLE).unwrap()[0];
    assert_eq!(key.len() + value.len(), 3001);
}

#[test]
fn a_random_order_follows_its_seed_alone() {
    let table = long_table().slice(0, 500);
    let shuffled = |order, batch_rows| {
        let operation = arrange::bind(table.schema(), &grouping(&[], &[order]), None).unwrap();
        let cuts = Cuts {
            task_rows: 250,
            batch_rows,
            memory: 0,
        };
        named(&run(&*operation, &table, cuts).unwrap(), "id")
    };
    let mut ids = shuffled("random(7)", 9);
    assert_eq!(ids, shuffled("random(7)", 100));
    assert_ne!(ids, shuffled("random(8)", 100));
    let rises = ids.windows(2).filter(|pair| pair[0] < pair[1]).count();
    assert!((220..280).contains(&rises), "{rises}");
    ids.sort();
    assert_eq!(ids, named(&table, "id"));
}

#[test]
fn a_group_may_be_a_member_of_an_object() {
    let table = random_table(&mut Rng::with_seed(1), 400);
    let operation = arrange::bind(table.schema(), &grouping(&["object.id"], &[]), Some(1)).unwrap();
    let got = run(&*operation, &table, Cuts::WHOLE).unwrap();
    // -1, 1, and null, which a null object has too.
    assert_eq!(got.num_rows(), 3);
}

#[test]
fn mistakes_are_found_in_binding() {
    let schema = random_table(&mut Rng::with_seed(1), 0).schema();
    let error = |order| {
        arrange::bind(schema.clone(), &grouping(&[], &[order]), None)
            .err()
            .unwrap()
    };
    let untyped = error("cell").to_string();
    assert!(
        untyped.contains("\"cell\"") && untyped.contains("types"),
        "{untyped}"
    );
    let absent = error("absent").to_string();
    assert!(absent.contains("there is no column \"absent\""), "{absent}");
}

/// Columns of three rows, of the types that random tables lack.
fn rare_columns() -> Vec<ArrayRef> {
    use DataType::*;
    let integers = Int64Array::from(vec![Some(7), None, Some(3)]);
    let item = Arc::new(Field::new_list_field(Int64, true));
    let types = [
        Int16,
        UInt32,
        Float16,
        Date64,
        Time64(TimeUnit::Nanosecond),
        Timestamp(TimeUnit::Millisecond, Some("UTC".into())),
        Duration(TimeUnit::Second),
        Decimal32(5, 2),
        Decimal64(12, 2),
        Decimal256(50, 2),
        FixedSizeList(item, 1),
    ];
    let mut columns: Vec<_> = types
        .iter()
        .map(|to| cast(&integers, to).unwrap())
        .collect();
    let mut maps = MapBuilder::new(None, StringBuilder::new(), Int64Builder::new());
    for value in &integers {
        maps.keys().append_value("k");
        maps.values().append_option(value);
        maps.append(true).unwrap();
    }
    columns.push(Arc::new(maps.finish()));
    let nothing = Arc::new(Field::new_list_field(Null, true));
    let offsets = OffsetBuffer::from_lengths([2, 0, 1]);
    let nulls = Arc::new(NullArray::new(3));
    columns.push(Arc::new(ListArray::new(
        nothing.clone(),
        offsets,
        nulls.clone(),
        None,
    )));
    let valid = integers.nulls().cloned();
    columns.push(Arc::new(StructArray::new(
        vec![nothing].into(),
        vec![nulls],
        valid.clone(),
    )));
    columns.push(Arc::new(FixedSizeBinaryArray::new(
        1,
        b"b\0a".into(),
        valid,
    )));
    columns
}

#[test]
fn rare_types_travel_as_keys_and_as_values() {
    for column in rare_columns() {
        let field = Field::new("rare", column.data_type().clone(), true);
        let table = table_of(vec![
            plain("id", Int64Array::from(vec![0, 1, 2])),
            (field, column),
        ]);
        for order in [&["id"][..], &["id", "rare"], &["id", "rare desc"]] {
            let operation = arrange::bind(table.schema(), &grouping(&[], order), None).unwrap();
            assert_eq!(run(&*operation, &table, Cuts::WHOLE).unwrap(), table);
        }
    }
}
