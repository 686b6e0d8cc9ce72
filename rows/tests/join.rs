//! Both methods of joining, against nested loops.

use arrow_array::*;
use arrow_schema::{DataType, Field, Schema};
use mapreduce_job::table::{JoinKey, JoinKind};
use mapreduce_rows::column;
use mapreduce_rows::flow::{BATCH_BYTES, BATCH_ROWS, Resources};
use mapreduce_rows::join::Join;
use mapreduce_rows::shuffled::{Shuffled, Side};
use serde_json::{Value, json};
use std::{collections::HashSet, rc::Rc, sync::Arc};

const KINDS: [JoinKind; 5] = [
    JoinKind::Inner,
    JoinKind::Left,
    JoinKind::Full,
    JoinKind::Semi,
    JoinKind::Anti,
];
const TINY: usize = 300;
const AMPLE: usize = 1 << 28;

fn resources(memory: usize) -> Resources {
    Resources {
        memory,
        record_limit: mapreduce_job::limits::RECORD_BYTES,
        temporary: Rc::new(|| Ok(tempfile::tempfile()?)),
        tick: Rc::new(|| ()),
    }
}

fn table(columns: Vec<(&str, ArrayRef)>) -> RecordBatch {
    let nullable = columns.into_iter().map(|(name, array)| (name, array, true));
    RecordBatch::try_from_iter_with_nullable(nullable).unwrap()
}

fn integers(values: impl IntoIterator<Item = i64>) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(values))
}

fn texts(values: &[&str]) -> ArrayRef {
    Arc::new(StringArray::from(values.to_vec()))
}

fn rows_of(batches: &[RecordBatch]) -> Vec<Value> {
    let mut lines = Vec::new();
    for batch in batches {
        mapreduce_rows::json::write_lines(batch, &mut lines).unwrap();
    }
    let rows = serde_json::Deserializer::from_slice(&lines).into_iter();
    rows.map(Result::unwrap).collect()
}

fn sorted(mut rows: Vec<Value>) -> Vec<Value> {
    rows.sort_by_cached_key(Value::to_string);
    rows
}

struct Case {
    left: RecordBatch,
    right: RecordBatch,
    keys: Vec<JoinKey>,
    kind: JoinKind,
}

impl Case {
    fn new(left: RecordBatch, right: RecordBatch, keys: &[(&str, &str)], kind: JoinKind) -> Self {
        let key = |(left, right): &(&str, &str)| JoinKey {
            left: left.to_string(),
            right: right.to_string(),
        };
        Self {
            left,
            right,
            keys: keys.iter().map(key).collect(),
            kind,
        }
    }

    fn bind(&self) -> anyhow::Result<Join> {
        Join::bind(
            self.left.schema(),
            self.right.schema(),
            &self.keys,
            self.kind,
        )
    }

    fn refusal(&self) -> String {
        format!("{:#}", self.bind().err().expect("it is refused"))
    }

    fn batches(&self, side: Side, rows: usize) -> Vec<RecordBatch> {
        let all = match side {
            Side::Left => &self.left,
            Side::Right => &self.right,
        };
        let slice = |start| all.slice(start, rows.min(all.num_rows() - start));
        (0..all.num_rows()).step_by(rows).map(slice).collect()
    }

    fn records(&self, batch_rows: usize) -> Vec<(Vec<u8>, Vec<u8>)> {
        let join = self.bind().unwrap();
        let mut records = Vec::new();
        let mut keep = |key: &[u8], value: &[u8]| records.push((key.to_vec(), value.to_vec()));
        for (task, side) in (0..).zip([Side::Left, Side::Right]) {
            let mut map = join.map(side, task, resources(AMPLE)).unwrap();
            for batch in self.batches(side, batch_rows) {
                map.map(&batch, &mut keep).unwrap();
            }
            map.finish(&mut keep).unwrap();
        }
        records.sort_by(|one, other| one.0.cmp(&other.0));
        records
    }

    fn shuffled(&self, memory: usize, batch_rows: usize) -> Vec<RecordBatch> {
        let mut result = Vec::new();
        let mut keep = |batch| {
            result.push(batch);
            Ok(())
        };
        let mut reduce = self.bind().unwrap().reduce(resources(memory)).unwrap();
        for (key, value) in self.records(batch_rows) {
            reduce.reduce(&key, &value, &mut keep).unwrap();
        }
        reduce.finish(&mut keep).unwrap();
        result
    }

    fn broadcast(&self, side: Side, memory: usize, batch_rows: usize) -> Vec<RecordBatch> {
        let mut build = self.bind().unwrap().build(side, resources(memory)).unwrap();
        for batch in self.batches(side, batch_rows) {
            build.add(&batch).unwrap();
        }
        let lookup = Rc::new(build.finish().unwrap());
        let mut result = Vec::new();
        let mut keep = |batch| {
            result.push(batch);
            Ok(())
        };
        let other = if side == Side::Left {
            Side::Right
        } else {
            Side::Left
        };
        // Several tasks share the lookup.
        for task in self.batches(other, batch_rows).chunks(3) {
            let mut probe = lookup.probe(resources(memory));
            for batch in task {
                probe.add(batch, &mut keep).unwrap();
            }
            probe.finish(&mut keep).unwrap();
        }
        result
    }

    /// The sorted rows, once every method has given the same.
    fn agreed_rows(&self) -> Value {
        let rows = sorted(rows_of(&self.shuffled(AMPLE, 100)));
        for side in [Side::Left, Side::Right] {
            if self.bind().unwrap().can_broadcast(side) {
                assert_eq!(sorted(rows_of(&self.broadcast(side, AMPLE, 100))), rows);
                assert_eq!(sorted(rows_of(&self.broadcast(side, 0, 1))), rows);
            }
        }
        rows.into()
    }

    fn matches(&self, left: &Value, right: &Value) -> bool {
        let is_equal =
            |key: &JoinKey| !left[&key.left].is_null() && left[&key.left] == right[&key.right];
        self.keys.iter().all(is_equal)
    }

    fn joined(&self, left: &Value, right: &Value) -> Value {
        let mut row = json!({});
        for field in self.left.schema().fields() {
            row[field.name()] = left[field.name()].clone();
        }
        for field in self.right.schema().fields() {
            match self.keys.iter().find(|key| key.right == *field.name()) {
                Some(key) if left.is_null() => row[&key.left] = right[&key.right].clone(),
                Some(_) => {}
                None => row[field.name()] = right[field.name()].clone(),
            }
        }
        row
    }

    /// In the order of the side that is not `build_side`.
    fn expected(&self, build_side: Side) -> Vec<Value> {
        let lefts = rows_of(std::slice::from_ref(&self.left));
        let rights = rows_of(std::slice::from_ref(&self.right));
        let mut rows = Vec::new();
        if build_side == Side::Right {
            for left in &lefts {
                let found: Vec<_> = rights
                    .iter()
                    .filter(|right| self.matches(left, right))
                    .collect();
                match (self.kind, found.is_empty()) {
                    (JoinKind::Semi, false) | (JoinKind::Anti, true) => rows.push(left.clone()),
                    (JoinKind::Semi | JoinKind::Anti, _) => {}
                    (JoinKind::Left | JoinKind::Full, true) => {
                        rows.push(self.joined(left, &Value::Null))
                    }
                    _ => rows.extend(found.iter().map(|right| self.joined(left, right))),
                }
            }
        }
        for right in &rights {
            let found: Vec<_> = lefts
                .iter()
                .filter(|left| self.matches(left, right))
                .collect();
            if build_side == Side::Left {
                rows.extend(found.iter().map(|left| self.joined(left, right)));
            } else if self.kind == JoinKind::Full && found.is_empty() {
                rows.push(self.joined(&Value::Null, right));
            }
        }
        rows
    }
}

/// Makes a column of some type from small numbers.
type Maker = fn(Vec<Option<i64>>) -> ArrayRef;

fn mapped<T, A: FromIterator<Option<T>>>(values: Vec<Option<i64>>, make: fn(i64) -> T) -> A {
    values.into_iter().map(|value| value.map(make)).collect()
}

const MAKERS: [Maker; 9] = [
    |values| Arc::new(Int64Array::from(values)),
    |values| {
        Arc::new(mapped::<_, Int64Array>(values, |n| {
            n.wrapping_mul(i64::MAX / 3)
        }))
    },
    |values| {
        Arc::new(mapped::<_, StringArray>(values, |n| {
            "é\0".repeat(n.unsigned_abs() as usize)
        }))
    },
    |values| Arc::new(mapped::<_, Float64Array>(values, |n| n as f64 / 4.0)),
    |values| Arc::new(mapped::<_, Decimal128Array>(values, i128::from)),
    |values| Arc::new(mapped::<_, Date32Array>(values, |n| n as i32)),
    |values| Arc::new(mapped::<_, BooleanArray>(values, |n| n > 0)),
    |values| Arc::new(NullArray::new(values.len())),
    |values| {
        let lists = values
            .into_iter()
            .map(|value| value.map(|n| [Some(n), None]));
        Arc::new(ListArray::from_iter_primitive::<types::Int64Type, _, _>(
            lists,
        ))
    },
];

fn random_side(random: &mut fastrand::Rng, columns: &[(&str, Maker)]) -> RecordBatch {
    let rows = random.choice([0, 1, 5, 30, 70]).unwrap();
    let spread = random.choice([1, 4, 40]).unwrap();
    let nulls = random.choice([0.0, 0.2]).unwrap();
    let mut made = Vec::new();
    for (name, make) in columns {
        let draw = |_| Some(random.i64(-spread..=spread)).filter(|_| random.f64() >= nulls);
        made.push((*name, make((0..rows).map(draw).collect())));
    }
    table(made)
}

fn random_case(seed: u64) -> Case {
    let mut random = fastrand::Rng::with_seed(seed);
    let [first, second, of_left, of_right] = [(); 4].map(|()| random.choice(MAKERS).unwrap());
    let mut left = vec![("l", of_left), ("k", first)];
    let mut right = vec![("other", first), ("r", of_right)];
    right.truncate(random.usize(1..=2));
    let mut keys = vec![("k", "other")];
    if random.u8(..3) == 0 {
        left.push(("j", second));
        right.push(("j", second));
        keys.push(("j", "j"));
    }
    let left = random_side(&mut random, &left);
    let right = random_side(&mut random, &right);
    Case::new(left, right, &keys, random.choice(KINDS).unwrap())
}

#[test]
fn random_joins_give_the_rows_of_nested_loops_in_one_order_for_any_memory() {
    for seed in 0..600 {
        let case = random_case(seed);
        let shuffled = rows_of(&case.shuffled(AMPLE, 1000));
        assert_eq!(rows_of(&case.shuffled(TINY, 7)), shuffled, "seed {seed}");
        assert_eq!(
            sorted(shuffled),
            sorted(case.expected(Side::Right)),
            "seed {seed}"
        );
        for side in [Side::Left, Side::Right] {
            if !case.bind().unwrap().can_broadcast(side) {
                continue;
            }
            let expected = case.expected(side);
            for (memory, batch_rows) in [(AMPLE, 1000), (AMPLE, 9), (TINY, 4)] {
                let rows = rows_of(&case.broadcast(side, memory, batch_rows));
                assert_eq!(rows, expected, "seed {seed}, {side:?}, memory {memory}");
            }
        }
    }
}

fn keys_only(left: ArrayRef, right: ArrayRef, kind: JoinKind) -> Case {
    let left = table(vec![("k", left)]);
    Case::new(left, table(vec![("k", right)]), &[("k", "k")], kind)
}

fn decimals(values: Vec<i128>, scale: i8) -> ArrayRef {
    let decimals = Decimal128Array::from(values);
    Arc::new(decimals.with_precision_and_scale(38, scale).unwrap())
}

fn keyed_by(field: Field, values: &[&str]) -> RecordBatch {
    RecordBatch::try_new(Arc::new(Schema::new(vec![field])), vec![texts(values)]).unwrap()
}

#[test]
fn numbers_of_different_types_join_by_value() {
    let rounded = 1 << 53;
    let others: [ArrayRef; 4] = [
        Arc::new(Int8Array::from(vec![2, 3])),
        Arc::new(UInt64Array::from(vec![2, u64::MAX])),
        Arc::new(Float64Array::from(vec![
            2.0,
            -1.5,
            f64::NAN,
            rounded as f64,
        ])),
        decimals(vec![2 * 10_i128.pow(30), -1], 30),
    ];
    for right in others {
        let case = keys_only(integers([-1, 2, rounded + 1]), right, JoinKind::Inner);
        assert_eq!(case.agreed_rows(), json!([{"k": 2}]));
    }
    let sums = keyed_by(column::number("k"), &["2.00", "2.5"]);
    let left = table(vec![("k", integers([2, 3]))]);
    let case = Case::new(left, sums, &[("k", "k")], JoinKind::Inner);
    assert_eq!(case.agreed_rows(), json!([{"k": 2}]));
}

#[test]
fn a_full_join_widens_its_key_to_hold_both_sides() {
    let case = keys_only(integers([1, 2]), decimals(vec![20, 25], 1), JoinKind::Full);
    assert_eq!(
        case.agreed_rows(),
        json!([{"k": 1.0}, {"k": 2.0}, {"k": 2.5}])
    );
}

#[test]
fn both_zeros_match_and_so_do_nans() {
    let left = Arc::new(Float64Array::from(vec![-0.0, f64::NAN, 1.0]));
    let right = Arc::new(Float32Array::from(vec![0.0, -f32::NAN]));
    assert_eq!(
        keys_only(left, right, JoinKind::Anti).agreed_rows(),
        json!([{"k": 1.0}])
    );
}

#[test]
fn a_key_that_is_always_null_joins_to_any_type() {
    let nulls = || Arc::new(NullArray::new(1));
    let full = keys_only(nulls(), texts(&["a"]), JoinKind::Full);
    assert_eq!(full.agreed_rows(), json!([{"k": "a"}, {"k": null}]));
    let left = keys_only(integers([0]), nulls(), JoinKind::Anti);
    assert_eq!(left.agreed_rows(), json!([{"k": 0}]));
}

#[test]
fn a_key_may_be_a_member_of_an_object() {
    let id = Arc::new(Field::new("id", DataType::Int64, true));
    let users = StructArray::from(vec![(id, integers([1]))]);
    let left = table(vec![("user", Arc::new(users))]);
    let right = table(vec![("id", integers([1, 2])), ("name", texts(&["a", "b"]))]);
    let mut case = Case::new(left, right, &[("user.id", "id")], JoinKind::Inner);
    assert_eq!(
        case.agreed_rows(),
        json!([{"user": {"id": 1}, "name": "a"}])
    );
    case.kind = JoinKind::Full;
    let rows = case.agreed_rows();
    let unmatched = json!({"user": null, "user.id": 2, "name": "b"});
    assert!(rows.as_array().unwrap().contains(&unmatched), "{rows}");
}

#[test]
fn text_is_not_joined_to_a_number() {
    for field in [column::untyped("k"), Field::new("k", DataType::Utf8, true)] {
        let right = table(vec![("k", integers([1]))]);
        let case = Case::new(
            keyed_by(field, &["1"]),
            right,
            &[("k", "k")],
            JoinKind::Inner,
        );
        assert!(case.refusal().contains("`types`"), "{}", case.refusal());
    }
}

#[test]
fn names_may_clash_only_if_the_result_has_one_side() {
    let side = || table(vec![("k", integers([1])), ("note", texts(&["a"]))]);
    let mut case = Case::new(side(), side(), &[("k", "k")], JoinKind::Left);
    assert!(case.refusal().contains("\"note\""), "{}", case.refusal());
    case.kind = JoinKind::Semi;
    assert_eq!(case.agreed_rows(), json!([{"k": 1, "note": "a"}]));
}

#[test]
fn rows_with_null_keys_are_spread_over_groups() {
    let nulls = new_null_array(&DataType::Int64, 100);
    let case = keys_only(nulls, integers([]), JoinKind::Left);
    let group_of = case.bind().unwrap().group_of();
    let records = case.records(10);
    let groups: HashSet<_> = records.iter().map(|(key, _)| group_of(key)).collect();
    assert_eq!(groups.len(), 100);
}

#[test]
fn batches_stay_small_when_a_key_has_many_matches() {
    for (text_bytes, matches) in [(1, 3 * BATCH_ROWS), (100_000, 200)] {
        let left = table(vec![
            ("k", integers([7])),
            ("text", texts(&[&"x".repeat(text_bytes)])),
        ]);
        let right = table(vec![("k", integers(vec![7; matches]))]);
        let case = Case::new(left, right, &[("k", "k")], JoinKind::Inner);
        for memory in [0, AMPLE] {
            for batches in [
                case.shuffled(memory, BATCH_ROWS),
                case.broadcast(Side::Left, memory, BATCH_ROWS),
                case.broadcast(Side::Right, memory, BATCH_ROWS),
            ] {
                let rows = || batches.iter().map(RecordBatch::num_rows);
                assert_eq!(rows().sum::<usize>(), matches);
                let most = rows().max().unwrap();
                assert!(most <= BATCH_ROWS && most * text_bytes <= 2 * BATCH_BYTES);
            }
        }
    }
}
