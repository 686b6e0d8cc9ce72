//! JSON rows: their schema, and their values beside those of `serde_json`.

use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Decimal128Type, Float64Type, Int64Type};
use arrow_array::{Array, RecordBatch};
use arrow_schema::{DataType, Field, Schema};
use fastrand::Rng;
use mapreduce_job::table::{ColumnType, Selection};
use mapreduce_rows::column::is_mixed;
use mapreduce_rows::error::SchemaOutgrown;
use mapreduce_rows::json::{self, Decoder, Inference};
use serde_json::{Map, Value, json};

const NAMES: [&str; 5] = [
    "a",
    "b",
    "200",
    "é\"\n",
    "a name of more than sixteen bytes",
];
const TEXTS: [&str; 5] = [
    "",
    "null",
    "é😀\u{1}",
    "a \"b\" \\ c/\n\t",
    "plain text of some length",
];

fn found(rows: &[impl AsRef<[u8]>], selection: &Selection) -> Schema {
    let mut inference = Inference::new(selection);
    for row in rows {
        // A bad row must leave no trace.
        inference.add(row.as_ref()).ok();
    }
    inference.finish()
}

fn infer(rows: &[impl AsRef<[u8]>], selection: &Selection) -> Schema {
    json::unify(vec![found(rows, selection)])
}

fn decode(rows: &[impl AsRef<[u8]>], selection: &Selection) -> RecordBatch {
    let mut decoder = Decoder::new(infer(rows, selection).into(), selection).unwrap();
    for row in rows {
        decoder.push(row.as_ref()).unwrap();
    }
    decoder.take().unwrap()
}

fn using(names: &[&str]) -> Selection {
    let used = names.iter().map(ToString::to_string).collect();
    Selection {
        used: Some(used),
        ..Selection::default()
    }
}

fn value_at(field: &Field, array: &dyn Array, row: usize) -> Value {
    match field.data_type() {
        _ if array.is_null(row) => Value::Null,
        _ if is_mixed(field) => serde_json::from_str(array.as_string::<i32>().value(row)).unwrap(),
        DataType::Null => Value::Null,
        DataType::Boolean => array.as_boolean().value(row).into(),
        DataType::Int64 => array.as_primitive::<Int64Type>().value(row).into(),
        DataType::Date32 => array.as_primitive::<Date32Type>().value(row).into(),
        DataType::Float64 => array.as_primitive::<Float64Type>().value(row).into(),
        DataType::Decimal128(..) => {
            u64::try_from(array.as_primitive::<Decimal128Type>().value(row)).map_or_else(
                |_| {
                    i64::try_from(array.as_primitive::<Decimal128Type>().value(row))
                        .unwrap()
                        .into()
                },
                Value::from,
            )
        }
        DataType::Utf8 => array.as_string::<i32>().value(row).into(),
        DataType::List(item) => {
            let items = array.as_list::<i32>().value(row);
            (0..items.len())
                .map(|at| value_at(item, &items, at))
                .collect()
        }
        DataType::Struct(fields) => {
            let members = fields.iter().zip(array.as_struct().columns());
            members
                .map(|(field, array)| (field.name().clone(), value_at(field, array, row)))
                .collect()
        }
        other => panic!("JSON gave {other}"),
    }
}

/// Drops null members, and makes whole floats integers.
fn normal(value: Value) -> Value {
    match value {
        Value::Object(members) => {
            let present = members.into_iter().filter(|(_, member)| !member.is_null());
            present
                .map(|(name, member)| (name, normal(member)))
                .collect()
        }
        Value::Array(items) => items.into_iter().map(normal).collect(),
        Value::Number(number) if number.is_f64() => match number.as_f64().unwrap() {
            float if float.fract() == 0.0 && float.abs() < 1e18 => (float as i64).into(),
            float => float.into(),
        },
        other => other,
    }
}

fn values(batch: RecordBatch) -> Vec<Value> {
    let rows = arrow_array::StructArray::from(batch);
    let field = Field::new("row", rows.data_type().clone(), true);
    (0..rows.len())
        .map(|row| normal(value_at(&field, &rows, row)))
        .collect()
}

/// A value that mostly has the type which `kind` stands for.
fn random_value(rng: &mut Rng, kind: u64, depth: u32) -> Value {
    let choices = if depth < 3 { 9 } else { 6 };
    match if rng.u8(..25) == 0 { rng.u64(..) } else { kind } % choices {
        _ if rng.u8(..8) == 0 => Value::Null,
        0 => rng.bool().into(),
        1 => rng.i64(-1000..1000).into(),
        2 => (f64::from(rng.i32(..)) / 1000.0).into(),
        3 => json!(rng.choice([
            json!(1),
            json!(i64::MIN),
            json!((1_u64 << 53) + 1),
            json!(u64::MAX)
        ])),
        4 => json!(rng.choice([json!(7), json!(1_u64 << 53), json!(0.5), json!(1e-7)])),
        5 => json!(rng.choice(TEXTS)),
        6 => (0..rng.u8(..4))
            .map(|_| random_value(rng, kind / 9, depth + 1))
            .collect(),
        _ => random_object(rng, kind / 9, depth + 1),
    }
}

fn random_object(rng: &mut Rng, kind: u64, depth: u32) -> Value {
    let mut kinds = Rng::with_seed(kind);
    let mut members = Map::new();
    let is_empty = rng.u8(..6) == 0;
    for name in NAMES {
        let kind = kinds.u64(..);
        if !is_empty && rng.u8(..3) > 0 {
            members.insert(name.into(), random_value(rng, kind, depth));
        }
    }
    members.into()
}

fn random_rows(rng: &mut Rng) -> Vec<String> {
    let kind = rng.u64(..);
    let mut rows = Vec::new();
    for _ in 0..rng.usize(1..12) {
        let row = random_object(rng, kind, 0);
        rows.push(match rng.u8(..4) {
            0 => format!("{row:#}"),
            1 => row
                .to_string()
                .replace('é', "\\u00e9")
                .replace('😀', "\\ud83d\\ude00"),
            _ => row.to_string(),
        });
    }
    rows
}

fn random_selection(rng: &mut Rng) -> Selection {
    match rng.u8(..4) {
        0 => using(&["a.b", "200"]),
        1 => using(&["a", "a.a", "b.a.200"]),
        _ => Selection::default(),
    }
}

fn damage(row: &str, rng: &mut Rng) -> Vec<u8> {
    let mut bytes = row.as_bytes().to_vec();
    let at = rng.usize(..bytes.len());
    match rng.u8(..3) {
        0 => bytes.truncate(at.max(1)),
        _ if !bytes[at].is_ascii() => {}
        1 => drop(bytes.remove(at)),
        _ => bytes[at] = *rng.choice(b"{}[]\",:\\0.-x \t").unwrap(),
    }
    bytes
}

fn is_object(text: &[u8]) -> bool {
    let is_json = serde_json::from_slice::<serde::de::IgnoredAny>(text).is_ok();
    is_json && text.trim_ascii().starts_with(b"{")
}

#[test]
fn values_are_those_of_serde_json_and_bad_rows_leave_no_trace() {
    let mut rng = Rng::with_seed(1);
    let selection = Selection::default();
    for _ in 0..1000 {
        let rows = random_rows(&mut rng);
        let mut decoder = Decoder::new(infer(&rows, &selection).into(), &selection).unwrap();
        let mut decoded = Vec::new();
        for row in &rows {
            let damaged = damage(row, &mut rng);
            if !is_object(&damaged) {
                assert!(!decoder.push(&damaged).unwrap_err().is::<SchemaOutgrown>());
            }
            decoder.push(row.as_bytes()).unwrap();
            if rng.u8(..5) == 0 {
                decoded.extend(values(decoder.take().unwrap()));
            }
        }
        decoded.extend(values(decoder.take().unwrap()));
        let parse = |row: &String| normal(serde_json::from_str(row).unwrap());
        assert_eq!(decoded, Vec::from_iter(rows.iter().map(parse)));
    }
}

#[test]
fn a_row_outgrows_a_schema_just_if_it_changes_the_inferred_one() {
    let mut rng = Rng::with_seed(2);
    let mut outcomes = [0, 0];
    for _ in 0..1000 {
        let selection = random_selection(&mut rng);
        let mut rows = Vec::new();
        for row in random_rows(&mut rng) {
            let before = infer(&rows, &selection);
            let row = if rng.u8(..5) == 0 {
                damage(&row, &mut rng)
            } else {
                row.into_bytes()
            };
            let pushed = Decoder::new(before.clone().into(), &selection)
                .unwrap()
                .push(&row);
            assert_eq!(
                Inference::new(&selection).add(&row).is_ok(),
                is_object(&row)
            );
            rows.push(row);
            let is_outgrown = pushed.is_err_and(|error| error.is::<SchemaOutgrown>());
            assert_eq!(
                is_outgrown,
                infer(&rows, &selection) != before,
                "{before:?}"
            );
            outcomes[usize::from(is_outgrown)] += 1;
        }
    }
    assert!(outcomes.iter().all(|count| *count > 1000), "{outcomes:?}");
}

#[test]
fn the_schema_does_not_depend_on_how_rows_are_split() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..1000 {
        let selection = random_selection(&mut rng);
        let rows = random_rows(&mut rng);
        let parts = rows
            .chunks(rng.usize(1..4))
            .map(|part| found(part, &selection));
        assert_eq!(json::unify(parts.collect()), infer(&rows, &selection));
    }
}

#[test]
fn numbers_keep_their_digits() {
    let column = |numbers: &[&str]| {
        let rows = Vec::from_iter(numbers.iter().map(|number| format!("{{\"n\":{number}}}")));
        let batch = decode(&rows, &Selection::default());
        (batch.schema().field(0).clone(), batch.column(0).clone())
    };
    let (_, floats) = column(&[
        "9007199254740992",
        "0.1",
        "-1E+2",
        "0.12345678901234567890",
        "-Infinity",
    ]);
    let expected = [
        9007199254740992.0,
        0.1,
        -100.0,
        0.12345678901234568,
        f64::NEG_INFINITY,
    ];
    assert_eq!(floats.as_primitive::<Float64Type>().values(), &expected);

    let (_, decimals) = column(&["1", &format!("-{}", "9".repeat(38))]);
    assert_eq!(
        decimals.as_primitive::<Decimal128Type>().value(1),
        1 - 10_i128.pow(38)
    );

    for long in ["9007199254740993", &"9".repeat(39)] {
        let (field, texts) = column(&["0.5", long]);
        assert!(is_mixed(&field));
        assert_eq!(texts.as_string::<i32>().value(1), long);
    }
}

#[test]
fn awkward_members() {
    let rows = [
        r#"{"k":"x","k":"a","o":{"p":1,"q":[1]},"o":{"q":[2,3]},"t":"cut \ud83d"}"#,
        "  ",
        r#"{"\u006b":"b","k":null,"t":"\ude00\ud83d\ud83d\ude00\/"}"#,
    ];
    let expected = [
        json!({"k": "a", "o": {"q": [2, 3]}, "t": "cut \u{fffd}"}),
        json!({"t": "\u{fffd}\u{fffd}😀/"}),
    ];
    assert_eq!(values(decode(&rows, &Selection::default())), expected);
    assert_eq!(
        values(decode(&rows, &using(&["o.q"])))[0],
        json!({"o": {"q": [2, 3]}})
    );
    assert_eq!(decode(&rows, &using(&[])).num_rows(), 2);
}

#[test]
fn text_must_be_utf8_only_where_it_is_used() {
    let rows = [b"{\"k\":1,\"t\":\"caf\xe9\"}"];
    assert_eq!(values(decode(&rows, &using(&["k"]))), [json!({"k": 1})]);
    let selection = using(&["t"]);
    let mut decoder = Decoder::new(infer(&rows, &selection).into(), &selection).unwrap();
    assert!(
        decoder
            .push(rows[0])
            .unwrap_err()
            .to_string()
            .contains("not UTF-8")
    );
}

#[test]
fn dictionaries_and_deep_values_are_kept_as_json() {
    let selection = Selection::default();
    let rows = Vec::from_iter((0..600).map(|key| format!("{{\"m\":{{\"k{key}\":1}}}}")));
    assert!(is_mixed(infer(&rows, &selection).field(0)));
    assert_eq!(
        values(decode(&rows, &using(&["m.k7"])))[7],
        json!({"m": {"k7": 1}})
    );

    let nested = |depth| format!("{{\"a\":{}1{}}}", "[".repeat(depth), "]".repeat(depth));
    let schema = infer(&[nested(100)], &selection);
    let bytes = mapreduce_rows::schema::to_bytes(&schema);
    assert_eq!(mapreduce_rows::schema::from_bytes(&bytes).unwrap(), schema);
    assert_eq!(
        values(decode(&[nested(100)], &selection))[0].to_string(),
        nested(100)
    );
    assert!(
        Inference::new(&selection)
            .add(nested(100_000).as_bytes())
            .is_err()
    );
}

#[test]
fn types_are_applied_and_a_misfit_leaves_no_trace() {
    let mut selection = Selection::default();
    selection
        .types
        .insert("user.id".into(), ColumnType::Integer);
    selection.types.insert("day".into(), ColumnType::Date);
    selection.types.insert("zip".into(), ColumnType::Text);
    let rows = [
        r#"{"user":{"id":"7"},"day":"1970-01-03","zip":1.50}"#,
        r#"{"user":{"id":8},"zip":"x","day":"soon"}"#,
        r#"{"zip":""}"#,
        r#"{"user":{"id":9},"day":""}"#,
    ];
    let mut decoder = Decoder::new(infer(&rows, &selection).into(), &selection).unwrap();
    let errors = Vec::from_iter(
        rows.iter()
            .filter_map(|row| decoder.push(row.as_bytes()).err()),
    );
    assert!(
        errors[0]
            .to_string()
            .contains(r#""day" has the value "soon""#)
    );
    let expected = [
        json!({"user": {"id": 7}, "day": 2, "zip": "1.50"}),
        json!({"zip": ""}),
        json!({"user": {"id": 9}}),
    ];
    assert_eq!(values(decoder.take().unwrap()), expected);
}

#[test]
fn the_values_of_pairs_are_numbers_only_if_all_are() {
    let column = |texts: &[&str]| {
        let selection = Selection::default();
        let mut rows = vec![Vec::new(); texts.len()];
        for (text, row) in texts.iter().zip(&mut rows) {
            json::pair_as_object(b"1", Some(text.as_bytes()), row).unwrap();
        }
        let schema = json::schema_of_pairs(&infer(&rows, &selection));
        let mut decoder = Decoder::for_pairs(schema.into(), &selection).unwrap();
        for row in &rows {
            decoder.push(row).unwrap();
        }
        let rows = values(decoder.take().unwrap());
        assert_eq!(rows[0]["key"], "1");
        Value::from_iter(rows.iter().map(|row| row["value"].clone()))
    };
    assert_eq!(column(&["2", "-3"]), json!([2, -3]));
    assert_eq!(column(&["2", "0.5"]), json!([2, 0.5]));
    assert_eq!(
        column(&["1.50", "007", "NaN", "", "true"]),
        json!(["1.50", "007", "NaN", "", "true"])
    );
}
