//! No change to a Parquet file's bytes may give anything but rows or a `BadFile`.

use arrow_array::builder::{Int32Builder, ListBuilder};
use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use bytes::Bytes;
use mapreduce_job::table::{Condition, Selection};
use mapreduce_rows::error::{BadFile, Result};
use mapreduce_rows::flow::RangeRead;
use mapreduce_rows::parquet::{Extent, read, schema_of};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::{WriterProperties, WriterVersion};
use std::{ops::Range, sync::Arc};

const ROWS: usize = 60;

struct InMemory(Bytes);

impl RangeRead for InMemory {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    fn read(&self, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        let slice = |range: &Range<u64>| self.0.slice(range.start as usize..range.end as usize);
        Ok(ranges.iter().map(slice).collect())
    }
}

fn sound_file(properties: WriterProperties) -> Vec<u8> {
    let numbers = Int64Array::from_iter((0..ROWS as i64).map(|n| Some(n).filter(|n| n % 7 != 0)));
    let words = StringArray::from_iter_values((0..ROWS).map(|n| "ab".repeat(n % 5)));
    let mut lists = ListBuilder::new(Int32Builder::new());
    for n in 0..ROWS {
        lists.append_value(vec![Some(n as i32); n % 3]);
    }
    let columns: [(_, ArrayRef); 3] = [
        ("number", Arc::new(numbers)),
        ("word", Arc::new(words)),
        ("list", Arc::new(lists.finish())),
    ];
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties)).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

fn count_rows(bytes: Vec<u8>) -> Result<usize> {
    let file = InMemory(bytes.into());
    let schema = Arc::new(schema_of(&file, None)?);
    let selection = Selection {
        filter: Some(Condition::parse("number > 3 or word = 'ab'").unwrap()),
        ..Selection::default()
    };
    let mut rows = 0;
    let mut count = |batch: RecordBatch| {
        rows += batch.num_rows();
        Ok(())
    };
    read(
        &file,
        0..file.size(),
        &schema,
        &selection,
        Extent::All,
        &mut count,
    )?;
    Ok(rows)
}

#[test]
fn damage_at_any_offset_is_a_bad_file_or_goes_unseen() {
    let with_dictionaries = WriterProperties::builder().set_compression(Compression::SNAPPY);
    let with_deltas = WriterProperties::builder()
        .set_writer_version(WriterVersion::PARQUET_2_0)
        .set_dictionary_enabled(false);
    let huge_numbers: [&[u8]; 2] = [b"\xfe\xff\xff\xff\x0f", b"\xfe\xff\xff\xff\xff\xff\x0f"];
    for properties in [with_dictionaries, with_deltas] {
        let sound = sound_file(properties.build());
        assert_eq!(count_rows(sound.clone()).unwrap(), ROWS);
        let mut refusals = 0;
        for offset in 0..sound.len() {
            let flipped = [sound[offset] ^ 1];
            for damage in [&flipped[..], b"\0", b"\xff"]
                .into_iter()
                .chain(huge_numbers)
            {
                let mut bytes = sound.clone();
                let end = sound.len().min(offset + damage.len());
                bytes[offset..end].copy_from_slice(&damage[..end - offset]);
                if let Err(error) = count_rows(bytes) {
                    assert!(error.is::<BadFile>(), "{damage:?} at {offset}: {error:#}");
                    refusals += 1;
                }
            }
        }
        assert!(refusals > sound.len());
    }
}
