//! Takes over rows through Arrow's C interface.
//!
//! Polars gives a column of the type Null a buffer, which arrow-rs refuses. Its stream reader
//! leaves no room to mend that, so this module calls a stream by itself.

#![expect(unsafe_code, reason = "it is a C interface")]

use anyhow::{Context, Result, bail, ensure};
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchOptions, StructArray};
use arrow_schema::{DataType, Field, FieldRef, Fields, Schema};
use mapreduce_rows::cast::cast_strictly;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::Arc;

const NULL_FORMAT: &str = "n";
const NOT_A_TABLE: &str = "it is one column; return a table or a data frame";

/// The leading fields of the interface's `ArrowArrayStream`.
#[repr(C)]
struct RawStream {
    get_schema: Option<unsafe extern "C" fn(*mut Self, *mut FFI_ArrowSchema) -> c_int>,
    get_next: Option<unsafe extern "C" fn(*mut Self, *mut FFI_ArrowArray) -> c_int>,
    get_last_error: Option<unsafe extern "C" fn(*mut Self) -> *const c_char>,
}

/// The leading fields of the interface's `ArrowArray`.
#[repr(C)]
struct RawArray {
    length: i64,
    null_count: i64,
    offset: i64,
    n_buffers: i64,
    n_children: i64,
    buffers: *mut *const c_void,
    children: *mut *mut Self,
}

/// All of a stream's batches, and at least one.
pub fn stream(mut stream: FFI_ArrowArrayStream) -> Result<Vec<RecordBatch>> {
    ensure!(stream.release().is_some(), "its stream was read already");
    let raw = (&raw mut stream).cast::<RawStream>();
    let mut schema = FFI_ArrowSchema::empty();
    let mut batches = Vec::new();
    // SAFETY: the stream is not released, the interface fixes its layout, and each array that it
    // gives has its schema.
    unsafe {
        let get_schema = (*raw).get_schema.context("its stream has no schema")?;
        let get_next = (*raw).get_next.context("its stream has no batches")?;
        check(raw, get_schema(raw, &mut schema))?;
        loop {
            let mut array = FFI_ArrowArray::empty();
            check(raw, get_next(raw, &mut array))?;
            if array.is_released() {
                break;
            }
            batches.push(batch(array, &schema)?);
        }
    }
    if batches.is_empty() {
        let columns = Schema::try_from(&schema).ok().context(NOT_A_TABLE)?;
        let plain = Schema::new(plain_fields(columns.fields()));
        batches.push(RecordBatch::new_empty(Arc::new(plain)));
    }
    Ok(batches)
}

/// # Safety
/// The stream must not be released, and `status` must be that of its last call.
unsafe fn check(stream: *mut RawStream, status: c_int) -> Result<()> {
    if status == 0 {
        return Ok(());
    }
    // SAFETY: after a call has failed, the stream gives a C string or null.
    unsafe {
        match (*stream).get_last_error.map(|get| get(stream)) {
            Some(message) if !message.is_null() => {
                bail!("{}", CStr::from_ptr(message).to_string_lossy())
            }
            _ => bail!("its stream has failed with the error number {status}"),
        }
    }
}

/// # Safety
/// The array must be valid, and have this schema.
pub unsafe fn batch(mut array: FFI_ArrowArray, schema: &FFI_ArrowSchema) -> Result<RecordBatch> {
    // SAFETY: the interface fixes the array's layout, and the caller vouches for the rest.
    let data = unsafe {
        drop_buffers_of_nulls((&raw mut array).cast(), schema);
        from_ffi(array, schema)?
    };
    let is_table = matches!(data.data_type(), DataType::Struct(_)) && data.null_count() == 0;
    ensure!(is_table, NOT_A_TABLE);
    in_plain_types(&StructArray::from(data).into())
}

/// # Safety
/// As for [`batch`].
unsafe fn drop_buffers_of_nulls(array: *mut RawArray, schema: &FFI_ArrowSchema) {
    // SAFETY: an array has as many children as its schema.
    unsafe {
        if schema.format() == NULL_FORMAT {
            (*array).n_buffers = 0;
        }
        for (position, child) in schema.children().enumerate() {
            drop_buffers_of_nulls(*(*array).children.add(position), child);
        }
    }
}

/// Views, dictionaries and large types only say how a library holds its rows.
fn in_plain_types(rows: &RecordBatch) -> Result<RecordBatch> {
    let fields = plain_fields(rows.schema_ref().fields());
    let mut columns = Vec::new();
    for (column, field) in rows.columns().iter().zip(&fields) {
        columns.push(cast_strictly(column, field.data_type())?);
    }
    let options = RecordBatchOptions::new().with_row_count(Some(rows.num_rows()));
    let schema = Arc::new(Schema::new(fields));
    Ok(RecordBatch::try_new_with_options(
        schema, columns, &options,
    )?)
}

fn plain_fields(fields: &Fields) -> Fields {
    let nullable = |field: &FieldRef| plain_field(field).with_nullable(true);
    fields.iter().map(nullable).collect()
}

fn plain_field(field: &Field) -> Field {
    field.clone().with_data_type(plain_type(field.data_type()))
}

fn plain_type(data_type: &DataType) -> DataType {
    use DataType::*;
    match data_type {
        LargeUtf8 | Utf8View => Utf8,
        LargeBinary | BinaryView => Binary,
        Date64 => Date32,
        Decimal32(precision, scale) | Decimal64(precision, scale) => Decimal128(*precision, *scale),
        Dictionary(_, values) => plain_type(values),
        Struct(members) => Struct(plain_fields(members)),
        List(item)
        | LargeList(item)
        | ListView(item)
        | LargeListView(item)
        | FixedSizeList(item, _) => List(Arc::new(
            plain_field(item).with_name("item").with_nullable(true),
        )),
        Map(entry, _) => {
            let Struct(pair) = entry.data_type() else {
                unreachable!("a map's entry is a struct")
            };
            let pair = Struct(pair.iter().map(|field| plain_field(field)).collect());
            Map(Arc::new(Field::clone(entry).with_data_type(pair)), false)
        }
        other => other.clone(),
    }
}
