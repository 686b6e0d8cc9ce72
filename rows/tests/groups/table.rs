//! Seeded tables, and their cells as plain values that the tests' references work on.

use arrow_array::builder::{Int64Builder, ListBuilder};
use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float64Type, Int64Type};
use arrow_array::*;
use arrow_cast::cast;
use arrow_schema::{DataType, Field, Schema};
use fastrand::Rng;
use mapreduce_job::table::{Grouping, OrderKey};
use mapreduce_rows::column;
use std::{cmp::Ordering, sync::Arc};

/// A cell. Two of one column compare as SQL orders them, with null last.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Integer(i128),
    Float(Float),
    Bytes(Vec<u8>),
    List(Vec<Value>),
    Null,
}

#[derive(Clone, Copy, Debug)]
pub struct Float(pub f64);

impl Ord for Float {
    fn cmp(&self, other: &Self) -> Ordering {
        let by_nan = self.0.is_nan().cmp(&other.0.is_nan());
        self.0.partial_cmp(&other.0).unwrap_or(by_nan)
    }
}

impl PartialOrd for Float {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Float {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Float {}

pub fn values(array: &ArrayRef) -> Vec<Value> {
    let as_type = |to| cast(array, &to).unwrap();
    let all: Vec<Value> = match array.data_type() {
        DataType::Null => return vec![Value::Null; array.len()],
        DataType::Float32 | DataType::Float64 => {
            let floats = as_type(DataType::Float64);
            let floats = floats.as_primitive::<Float64Type>().values().iter();
            floats.map(|float| Value::Float(Float(*float))).collect()
        }
        DataType::Decimal128(..) => {
            let units = array.as_primitive::<Decimal128Type>().values().iter();
            units.map(|units| Value::Integer(*units)).collect()
        }
        DataType::UInt64 => return values(&as_type(DataType::Decimal128(20, 0))),
        DataType::Utf8 | DataType::Binary => {
            let strings = as_type(DataType::Binary);
            let strings = strings.as_binary::<i32>();
            let bytes = |row| Value::Bytes(strings.value(row).to_vec());
            (0..array.len()).map(bytes).collect()
        }
        DataType::List(_) => {
            let list = |row| Value::List(values(&array.as_list::<i32>().value(row)));
            (0..array.len()).map(list).collect()
        }
        DataType::Struct(_) => {
            let members: Vec<_> = array.as_struct().columns().iter().map(values).collect();
            let object = |row| Value::List(row_of(&members, row));
            (0..array.len()).map(object).collect()
        }
        _ => {
            let integers = as_type(DataType::Int64);
            let integers = integers.as_primitive::<Int64Type>().values().iter();
            integers
                .map(|value| Value::Integer((*value).into()))
                .collect()
        }
    };
    let or_null = |(row, value)| {
        if array.is_null(row) {
            Value::Null
        } else {
            value
        }
    };
    all.into_iter().enumerate().map(or_null).collect()
}

pub fn row_of(columns: &[Vec<Value>], row: usize) -> Vec<Value> {
    columns.iter().map(|column| column[row].clone()).collect()
}

pub fn named(table: &RecordBatch, name: &str) -> Vec<Value> {
    values(table.column_by_name(name).unwrap())
}

pub fn table_of(columns: Vec<(Field, ArrayRef)>) -> RecordBatch {
    let (fields, columns): (Vec<_>, _) = columns.into_iter().unzip();
    RecordBatch::try_new(Arc::new(Schema::new(fields)), columns).unwrap()
}

pub fn plain(name: &str, array: impl Array + 'static) -> (Field, ArrayRef) {
    let field = Field::new(name, array.data_type().clone(), true);
    (field, Arc::new(array))
}

/// The columns that can be ordered.
pub const TYPED: [&str; 17] = [
    "small", "integer", "unsigned", "decimal", "float", "wild", "single", "nothing", "flag", "day",
    "code", "text", "bytes", "list", "object", "id", "huge",
];

pub fn random_table(rng: &mut Rng, rows: usize) -> RecordBatch {
    fn draw<T, A: FromIterator<Option<T>>>(
        rng: &mut Rng,
        rows: usize,
        value: impl Fn(&mut Rng) -> T,
    ) -> A {
        let nulls = rng.choice([0.0, 0.1, 0.9]).unwrap();
        (0..rows)
            .map(|_| (rng.f64() >= nulls).then(|| value(rng)))
            .collect()
    }
    let text = |rng: &mut Rng| {
        let length = rng
            .choice([0, 1, 1, 2, 2, 3, 15, 16, 17, 253, 254, 300])
            .unwrap();
        let letter = |_| rng.choice(['\0', '\u{1}', 'a', 'é', char::MAX]).unwrap();
        (0..length).map(letter).collect::<String>()
    };
    let wild = |rng: &mut Rng| match rng.u32(..200) {
        0 => rng
            .choice([f64::NAN, -f64::NAN, f64::INFINITY, -f64::INFINITY])
            .unwrap(),
        1..40 => rng
            .choice([0.0, -0.0, 5e-324, -5e-324, 1e300, -1e300, 1.0])
            .unwrap(),
        _ => (rng.f64() - 0.5) * 10f64.powi(rng.i32(-307..300)),
    };
    let cell = |rng: &mut Rng| match rng.u32(..5) {
        0 => String::new(),
        1 => format!("{}e{}", rng.i32(-9..9), rng.i32(-45..45)),
        2 => format!("{}.{}0", rng.i32(-9..9), rng.u8(..)),
        _ => rng.i64(..).to_string(),
    };
    let mut lists = ListBuilder::new(Int64Builder::new());
    for _ in 0..rows {
        let items = (0..rng.usize(..3)).map(|_| rng.bool().then(|| rng.i64(-1..2)));
        let items: Vec<_> = items.collect();
        lists.append_option((rng.u8(..9) > 0).then_some(items));
    }
    let (member, members) = plain(
        "id",
        draw::<_, Int64Array>(rng, rows, |rng| rng.i64(..).signum()),
    );
    let object_nulls = (0..rows).map(|_| rng.u8(..9) > 0).collect();
    let objects = StructArray::new(vec![member].into(), vec![members], Some(object_nulls));
    let decimals: Decimal128Array = draw(rng, rows, |rng| rng.i128(..) >> rng.u32(20..128));
    let cells: StringArray = draw(rng, rows, cell);
    let any_width = |rng: &mut Rng| rng.i64(..) >> rng.u32(..64);
    let bytes = |rng: &mut Rng| [rng.u8(..2), 0xff, rng.u8(..3), 0][rng.usize(..5)..].to_vec();
    table_of(vec![
        plain("id", Int64Array::from_iter_values(0..rows as i64)),
        plain(
            "small",
            draw::<_, Int8Array>(rng, rows, |rng| rng.i8(-2..3)),
        ),
        plain(
            "integer",
            draw::<_, Int64Array>(rng, rows, |rng| any_width(rng) >> 16),
        ),
        plain("huge", draw::<_, Int64Array>(rng, rows, any_width)),
        plain(
            "unsigned",
            draw::<_, UInt64Array>(rng, rows, |rng| rng.u64(..) >> 16),
        ),
        plain(
            "decimal",
            decimals.with_precision_and_scale(38, 22).unwrap(),
        ),
        plain(
            "float",
            draw::<_, Float64Array>(rng, rows, |rng| f64::from(rng.i16(..)) / 10.0),
        ),
        plain("wild", draw::<_, Float64Array>(rng, rows, wild)),
        plain("single", draw::<_, Float32Array>(rng, rows, Rng::f32)),
        plain("nothing", NullArray::new(rows)),
        plain("flag", draw::<_, BooleanArray>(rng, rows, Rng::bool)),
        plain(
            "day",
            draw::<_, Date32Array>(rng, rows, |rng| rng.i32(-300..300)),
        ),
        plain(
            "code",
            draw::<_, StringArray>(rng, rows, |rng| &"ab\0"[rng.usize(..4)..]),
        ),
        plain("text", draw::<_, StringArray>(rng, rows, text)),
        plain("bytes", draw::<_, BinaryArray>(rng, rows, bytes)),
        plain("list", lists.finish()),
        plain("object", objects),
        (column::untyped("cell"), Arc::new(cells)),
    ])
}

pub fn random_grouping(rng: &mut Rng) -> Grouping {
    let count = rng.usize(..3);
    let columns = rng.choose_multiple(TYPED.into_iter().chain(["cell"]), count);
    let order = (0..rng.usize(..3)).map(|_| OrderKey::Column {
        name: rng.choice(TYPED).unwrap().into(),
        descending: rng.bool(),
    });
    Grouping {
        columns: columns.into_iter().map(String::from).collect(),
        order: order.collect(),
    }
}

/// The reference: each group's rows in order, by their numbers. The groups ascend.
pub fn groups(table: &RecordBatch, grouping: &Grouping) -> Vec<Vec<usize>> {
    let mut rows: Vec<_> = (0..table.num_rows()).collect();
    for key in grouping.order.iter().rev() {
        let OrderKey::Column { name, descending } = key else {
            unreachable!("the reference does not shuffle")
        };
        let column = named(table, name);
        rows.sort_by(|a, b| match (&column[*a], &column[*b]) {
            (a, b) if *descending && *a != Value::Null && *b != Value::Null => b.cmp(a),
            (a, b) => a.cmp(b),
        });
    }
    let columns: Vec<_> = grouping
        .columns
        .iter()
        .map(|name| named(table, name))
        .collect();
    let keys: Vec<_> = (0..table.num_rows())
        .map(|row| row_of(&columns, row))
        .collect();
    rows.sort_by_key(|row| &keys[*row]);
    rows.chunk_by(|a, b| keys[*a] == keys[*b])
        .map(<[_]>::to_vec)
        .collect()
}
