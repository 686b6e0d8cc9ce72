//! The bytes of a part depend only on its rows.

use arrow_array::builder::{ListBuilder, StringBuilder};
use arrow_array::{ArrayRef, Date32Array, Float64Array, Int64Array, RecordBatch, StringArray};
use arrow_schema::{DataType, Field, Schema};
use arrow_select::take::take_record_batch;
use mapreduce_job::Job;
use mapreduce_rows::error::Result;
use mapreduce_rows::flow::Resources;
use mapreduce_rows::write::{Files, Layout, TableWriter, json};
use serde_json::{Value, json};
use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

const ROWS: usize = 40_000;

/// Each file's folder and bytes.
#[derive(Default, PartialEq)]
struct InMemory(Vec<(String, Vec<u8>)>);

impl Files for InMemory {
    type File = Vec<u8>;

    fn begin(&mut self, folder: &str) -> Result<Vec<u8>> {
        self.0.push((folder.into(), Vec::new()));
        Ok(Vec::new())
    }

    fn size(file: &Vec<u8>) -> u64 {
        file.len() as u64
    }

    fn end(&mut self, file: Vec<u8>) -> Result<()> {
        self.0.last_mut().unwrap().1 = file;
        Ok(())
    }
}

fn table() -> RecordBatch {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut lists = ListBuilder::new(StringBuilder::new());
    let mut texts = Vec::new();
    for _ in 0..ROWS {
        let count = rng.u8(..4);
        let items = (0..count).map(|item| Some(item.to_string()));
        lists.append_value(items.map(|item| item.filter(|_| rng.u16(..9000) > 0)));
        let text = format!("{:0width$}", rng.u32(..), width = rng.usize(..600));
        texts.push(Some(text).filter(|_| rng.u16(..2000) > 0));
    }
    let folders = Int64Array::from_iter_values((0..ROWS).map(|_| rng.i64(0..3)));
    let floats = (0..ROWS).map(|row| Some(rng.f64()).filter(|_| row % 9000 > 0));
    let columns: [(&str, ArrayRef); 4] = [
        ("folder", Arc::new(folders)),
        ("float", Arc::new(Float64Array::from_iter(floats))),
        ("text", Arc::new(StringArray::from(texts))),
        ("list", Arc::new(lists.finish())),
    ];
    RecordBatch::try_from_iter_with_nullable(columns.map(|(name, array)| (name, array, true)))
        .unwrap()
}

/// Returns the files, and whether rows were spilled.
fn write(output: &Value, batches: &[RecordBatch], memory: usize) -> (InMemory, bool) {
    let job =
        json!({"inputs": [{"url": "in", "format": "Parquet"}], "steps": [{}], "output": output});
    let job: Job = serde_json::from_value(job).unwrap();
    let stage = job.stages().pop().unwrap();
    let layout = Layout::bind(&stage, batches[0].schema_ref(), &Schema::empty()).unwrap();
    let has_spilled = Rc::new(Cell::new(false));
    let note = has_spilled.clone();
    let resources = Resources {
        memory,
        record_limit: mapreduce_job::limits::RECORD_BYTES,
        temporary: Rc::new(move || {
            note.set(true);
            Ok(tempfile::tempfile()?)
        }),
        tick: Rc::new(|| {}),
    };
    let mut files = InMemory::default();
    let mut writer = TableWriter::new(layout.unwrap(), resources);
    for batch in batches {
        writer.push(batch, &mut files).unwrap();
    }
    writer.finish(true, &mut files).unwrap();
    (files, has_spilled.get())
}

#[test]
fn bytes_depend_neither_on_memory_nor_on_where_batches_end() {
    let table = table();
    let mut rng = fastrand::Rng::with_seed(2);
    let mut pieces = Vec::new();
    let mut start = 0;
    while start < ROWS {
        let end = (start + rng.usize(..3000)).min(ROWS);
        let rows = Int64Array::from_iter_values(start as i64..end as i64);
        pieces.push(take_record_batch(&table, &rows).unwrap());
        start = end;
    }
    for output in [
        json!({"url": "out", "format": "Parquet"}),
        json!({"url": "out", "format": "Parquet", "partitionBy": ["folder"]}),
        json!({"url": "out", "format": "Parquet", "partSize": "100k"}),
        json!({"url": "out", "format": "Csv", "partitionBy": ["folder"], "partSize": "1M"}),
    ] {
        let (whole, _) = write(&output, std::slice::from_ref(&table), 1 << 30);
        let (in_pieces, has_spilled) = write(&output, &pieces, 3 << 20);
        assert!(whole == in_pieces, "{output}");
        assert_eq!(has_spilled, output.get("partitionBy").is_some());
    }
}

#[test]
fn every_date_is_spelled_as_arrow_spells_it() {
    let days: ArrayRef = Arc::new(Date32Array::from_iter_values(
        (-900_000..3_100_000).step_by(13),
    ));
    let spelled = arrow_cast::cast(&days, &DataType::Utf8).unwrap();
    let lines = |array: ArrayRef| {
        let schema = Schema::new(vec![Field::new("day", array.data_type().clone(), true)]);
        let batch = RecordBatch::try_new(Arc::new(schema), vec![array]).unwrap();
        let mut text = Vec::new();
        json::write_lines(&batch, &mut text).unwrap();
        text
    };
    assert!(lines(days) == lines(spelled));
}
