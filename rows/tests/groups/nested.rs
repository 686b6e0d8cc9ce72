//! Lists, maps and objects come back from the shuffle unchanged, and their size is known there.

use arrow_array::*;
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, Field, FieldRef};
use fastrand::Rng;
use mapreduce_rows::cells::ByteRows;
use mapreduce_rows::packed::Packer;
use std::sync::Arc;

use crate::table::random_table;

fn field_of(name: &str, array: &dyn Array) -> FieldRef {
    Arc::new(Field::new(name, array.data_type().clone(), true))
}

/// A null list or object may hide values.
fn random_nulls(rng: &mut Rng, rows: usize) -> Option<NullBuffer> {
    let nulls = (0..rows).map(|_| rng.u8(..4) > 0).collect();
    rng.bool().then_some(nulls)
}

/// Returns the number of items too.
fn random_offsets(rng: &mut Rng, rows: usize) -> (OffsetBuffer<i32>, usize) {
    let offsets = OffsetBuffer::from_lengths((0..rows).map(|_| rng.usize(..4)));
    let items = offsets[rows] as usize;
    (offsets, items)
}

fn random_leaf(rng: &mut Rng, rows: usize) -> ArrayRef {
    if rng.u8(..4) == 0 {
        // On both sides of the lengths at which a string is copied and counted in another way.
        let length = |_| rng.choice([0, 1, 64, 65, 253, 254, 255, 600]).unwrap();
        let texts = (0..rows).map(length).map(|length| "x".repeat(length));
        return Arc::new(StringArray::from_iter_values(texts));
    }
    let table = random_table(rng, rows);
    rng.choice(table.columns()).unwrap().clone()
}

fn random_object(rng: &mut Rng, rows: usize, depth: u32) -> ArrayRef {
    let count = rng.usize(..4);
    let members: Vec<_> = (0..count).map(|_| random(rng, rows, depth)).collect();
    let named = members.iter().zip(["a", "b", "c"]);
    let fields = named.map(|(member, name)| field_of(name, member)).collect();
    let nulls = random_nulls(rng, rows);
    Arc::new(StructArray::try_new_with_length(fields, members, nulls, rows).unwrap())
}

fn random_list(rng: &mut Rng, rows: usize, depth: u32) -> ArrayRef {
    let (offsets, count) = random_offsets(rng, rows);
    let items = random(rng, count, depth);
    let item = field_of("item", &items);
    let nulls = random_nulls(rng, rows);
    Arc::new(ListArray::new(item, offsets, items, nulls))
}

fn random_map(rng: &mut Rng, rows: usize, depth: u32) -> ArrayRef {
    let (offsets, count) = random_offsets(rng, rows);
    let keys: ArrayRef = Arc::new(Int64Array::from_iter_values(0..count as i64));
    let values = random(rng, count, depth);
    let key = Arc::new(Field::new("key", keys.data_type().clone(), false));
    let entries = StructArray::from(vec![(key, keys), (field_of("value", &values), values)]);
    let entry = Arc::new(Field::new("entries", entries.data_type().clone(), false));
    let nulls = random_nulls(rng, rows);
    Arc::new(MapArray::new(entry, offsets, entries, nulls, false))
}

/// A slice of a longer column, so that its offsets need not begin at 0.
fn random(rng: &mut Rng, rows: usize, depth: u32) -> ArrayRef {
    let skipped = rng.usize(..3);
    let all = skipped + rows + 1;
    let column = match (depth, rng.u8(..3)) {
        (0, _) => random_leaf(rng, all),
        (_, 0) => random_object(rng, all, depth - 1),
        (_, 1) => random_list(rng, all, depth - 1),
        _ => random_map(rng, all, depth - 1),
    };
    column.slice(skipped, rows)
}

#[test]
fn random_nested_columns_are_packed_and_unpacked() {
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let rows = rng.choice([0, 1, 9, 150]).unwrap();
        let depth = rng.u32(1..4);
        let columns = [random(&mut rng, rows, depth), random(&mut rng, rows, 1)];
        let fields = [field_of("a", &columns[0]), field_of("b", &columns[1])];

        let packer = Packer::new(&fields).unwrap();
        let mut packed = ByteRows::default();
        packer.encode(&columns, rows, &mut packed).unwrap();
        let mut decoder = packer.decoder();
        for row in packed.iter() {
            decoder.push(row);
        }
        assert!(decoder.take().unwrap() == columns, "seed {seed}");
    }
}

#[test]
fn nulls_count_for_the_memory_that_they_take() {
    const ROWS: usize = 100;
    let member = |number| Field::new(format!("m{number}"), DataType::Int64, true);
    let object = DataType::Struct((0..200).map(member).collect());
    let list_of_nulls = |data_type: &DataType| -> ArrayRef {
        let items = new_null_array(data_type, 10 * ROWS);
        let offsets = OffsetBuffer::from_lengths([10; ROWS]);
        Arc::new(ListArray::new(
            field_of("item", &items),
            offsets,
            items,
            None,
        ))
    };
    let holding = |member: ArrayRef| -> ArrayRef {
        Arc::new(StructArray::from(vec![(field_of("a", &member), member)]))
    };
    for column in [
        new_null_array(&object, ROWS),
        holding(new_null_array(&object, ROWS)),
        list_of_nulls(&object),
        holding(list_of_nulls(&object)),
        list_of_nulls(&DataType::FixedSizeBinary(1000)),
    ] {
        let packer = Packer::new(&[field_of("a", &column)]).unwrap();
        let mut packed = ByteRows::default();
        packer.encode(&[column], ROWS, &mut packed).unwrap();
        let mut decoder = packer.decoder();
        for row in packed.iter() {
            decoder.push(row);
        }
        let counted = decoder.bytes();
        let decoded = decoder.take().unwrap().remove(0).to_data();
        let taken = decoded.get_slice_memory_size().unwrap();
        assert!(taken < 2 * counted, "{taken} bytes count as {counted}");
    }
}
