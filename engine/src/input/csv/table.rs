//! Reads a CSV file as a table: its header as a schema, and its rows straight into Arrow batches.

use arrow_array::builder::BinaryBuilder;
use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions, StringArray, new_null_array};
use arrow_schema::{Field, Schema, SchemaRef};
use mapreduce_job::Input;
use mapreduce_job::table::{ColumnType, Selection};
use mapreduce_rows::cast::{Builder, arrow_type};
use mapreduce_rows::column::untyped;
use mapreduce_rows::flow::{BATCH_BYTES, BATCH_ROWS};
use mapreduce_rows::select::needed_columns;
use mapreduce_rows::stage::BoundInput;
use std::sync::Arc;

use super::header::Header;
use super::records::feed_objects;
use super::rows::Rows;
use super::tokenizer::Cell;
use crate::error::{Error, Result};
use crate::input::feed::Feed;

/// This many rows are cut into cells before their columns are built, one column after the other.
/// They are few enough to stay in the processor's first cache.
const GROUP_ROWS: usize = 128;

/// Tells the feed which of the needed columns the file has.
pub(super) fn state_schema(
    input: &Input,
    mut rows: Rows,
    selection: &Selection,
    feed: &mut Feed,
) -> Result<()> {
    let Some(header) = Header::read(&mut rows, input)? else {
        return Ok(());
    };
    let needed = needed_columns(selection);
    let is_only_a_number = |name: &String| {
        let is_missing = header.find(name).is_none() && !selection.optional.contains(name);
        is_missing && header.find_by_number(name).is_some()
    };
    if input.header.is_none() && needed.iter().flatten().any(is_only_a_number) {
        return Err(header.may_be_data(rows.url()));
    }
    let mut fields = Vec::new();
    for (column, name) in header.names[..header.used].iter().enumerate() {
        if needed.as_ref().is_some_and(|needed| !needed.contains(name)) {
            continue;
        }
        header.check_name(column, &rows)?;
        fields.push(match selection.types.get(name) {
            Some(column_type) => Field::new(name, arrow_type(*column_type), true),
            None => untyped(name),
        });
    }
    feed.state_schema(Schema::new(fields));
    Ok(())
}

pub(super) fn feed_rows(
    rows: &mut Rows,
    header: &Header,
    input: &BoundInput,
    feed: &mut Feed,
) -> Result<()> {
    rows.table_width = Some(header.names.len());
    let fields = input.file_schema.fields().iter();
    let needed: Vec<_> = fields
        .filter_map(|field| header.find(field.name()))
        .collect();
    if feed.is_filtering() || feed.reads_only_first_records() {
        let names = input.selection.types.keys();
        let typed: Vec<_> = names.filter_map(|name| header.find(name)).collect();
        return feed_objects(rows, header, &needed, &typed, b"", feed);
    }
    // A failure in a batch is no one row's.
    feed.forget_position();
    let mut batch = Batch::new(input, header);
    let mut group = Group::default();
    loop {
        group.read(rows, header, &needed)?;
        if let Err(misfit) = batch.add(&group, rows) {
            feed.sink.progress.set_position(misfit.offset);
            let place = format!("{} {}", rows.url(), rows.place(misfit.offset));
            return Err(misfit.error.context(place));
        }
        let is_last = group.offsets.len() < GROUP_ROWS && !rows.read_block()?;
        if batch.is_full() || (is_last && batch.rows > 0) {
            feed.rows(batch.take()?)?;
            if feed.is_sampling() {
                return Ok(());
            }
        }
        if is_last {
            return Ok(());
        }
    }
}

/// Some rows of one block.
#[derive(Default)]
struct Group {
    /// All cells, row after row.
    cells: Vec<Cell>,
    /// Each row's offset in the file.
    offsets: Vec<u64>,
    bytes: usize,
}

impl Group {
    /// Takes the next rows. Fewer than [`GROUP_ROWS`] mean that the block has ended.
    fn read(&mut self, rows: &mut Rows, header: &Header, needed: &[usize]) -> Result<()> {
        self.cells.clear();
        self.offsets.clear();
        self.bytes = 0;
        while self.offsets.len() < GROUP_ROWS && rows.advance_in_block()? {
            if header.admit(rows)? {
                rows.check_utf8(needed)?;
                self.cells.extend_from_slice(rows.cells());
                self.offsets.push(rows.offset());
                self.bytes += rows.raw().len();
            }
        }
        Ok(())
    }
}

/// A value that does not fit its column's type.
struct Misfit {
    /// Its row's offset in the file.
    offset: u64,
    error: Error,
}

/// A column that is being built. `position` is its place among the file's columns.
enum Column {
    /// The file lacks it.
    Absent,
    /// It is checked for UTF-8 as a whole, which is much faster than value by value.
    Text {
        position: usize,
        is_empty_null: bool,
        values: BinaryBuilder,
    },
    Parsed {
        position: usize,
        values: Builder,
    },
}

/// The rows that are not yet handed on.
struct Batch {
    schema: SchemaRef,
    columns: Vec<Column>,
    cells_per_row: usize,
    rows: usize,
    bytes: usize,
}

impl Batch {
    fn new(input: &BoundInput, header: &Header) -> Self {
        let mut columns = Vec::new();
        for field in input.file_schema.fields() {
            let name = field.name();
            columns.push(match (header.find(name), input.selection.types.get(name)) {
                (None, _) => Column::Absent,
                (Some(position), stated @ (None | Some(ColumnType::Text))) => Column::Text {
                    position,
                    is_empty_null: stated.is_some(),
                    values: BinaryBuilder::with_capacity(0, 0),
                },
                (Some(position), Some(column_type)) => Column::Parsed {
                    position,
                    values: Builder::new(name, *column_type),
                },
            });
        }
        Self {
            schema: input.file_schema.clone(),
            columns,
            cells_per_row: header.names.len(),
            rows: 0,
            bytes: 0,
        }
    }

    fn add(&mut self, group: &Group, rows: &Rows) -> Result<(), Misfit> {
        let values_at = |position: usize| {
            let cells_of_rows = group.cells.chunks_exact(self.cells_per_row);
            cells_of_rows.map(move |cells| rows.tokenizer.value(cells[position]))
        };
        for column in &mut self.columns {
            match column {
                Column::Absent => {}
                Column::Text {
                    position,
                    is_empty_null,
                    values,
                } => {
                    for value in values_at(*position) {
                        if *is_empty_null && value.is_empty() {
                            values.append_null();
                        } else {
                            values.append_value(value);
                        }
                    }
                }
                Column::Parsed { position, values } => {
                    for (value, &offset) in values_at(*position).zip(&group.offsets) {
                        values
                            .push_text(value)
                            .map_err(|error| Misfit { offset, error })?;
                    }
                }
            }
        }
        self.rows += group.offsets.len();
        self.bytes += group.bytes;
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.rows + GROUP_ROWS > BATCH_ROWS || self.bytes >= BATCH_BYTES
    }

    fn take(&mut self) -> Result<RecordBatch> {
        let mut arrays = Vec::<ArrayRef>::new();
        for (column, field) in self.columns.iter_mut().zip(self.schema.fields()) {
            arrays.push(match column {
                Column::Absent => new_null_array(field.data_type(), self.rows),
                Column::Text { values, .. } => {
                    let bytes = values.finish();
                    // The next batch is likely to be a little larger or smaller.
                    let with_room = |count: usize| count + count / 8;
                    let length = bytes.values().len();
                    *values = BinaryBuilder::with_capacity(with_room(self.rows), with_room(length));
                    Arc::new(StringArray::try_from_binary(bytes)?)
                }
                Column::Parsed { values, .. } => values.finish(),
            });
        }
        let options = RecordBatchOptions::new().with_row_count(Some(self.rows));
        self.rows = 0;
        self.bytes = 0;
        Ok(RecordBatch::try_new_with_options(
            self.schema.clone(),
            arrays,
            &options,
        )?)
    }
}
