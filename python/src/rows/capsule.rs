//! Hands batches to Python's libraries and takes theirs, by Arrow's PyCapsule interface.
//!
//! Both sides share the buffers, so nothing is copied.

#![expect(unsafe_code, reason = "a capsule holds a raw pointer")]

use anyhow::Result;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, to_ffi};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{Array, RecordBatch, RecordBatchIterator, StructArray};
use pyo3::exceptions::PyAttributeError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use std::ffi::CStr;

use super::import;

const STREAM: &CStr = c"arrow_array_stream";
const SCHEMA: &CStr = c"arrow_schema";
const ARRAY: &CStr = c"arrow_array";

/// Rows in Arrow's format. Pass it to `polars.DataFrame`, `pyarrow.table` or DuckDB.
#[pyclass(frozen, module = "mapreduce")]
pub struct Batch(pub RecordBatch);

type Capsule<'py> = Bound<'py, PyCapsule>;

#[pymethods]
impl Batch {
    // The interface lets a producer ignore the schema that is asked for.
    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Capsule<'py>> {
        drop(requested_schema);
        let reader = RecordBatchIterator::new([Ok(self.0.clone())], self.0.schema());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(reader)), STREAM)
    }

    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_array__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> Result<(Capsule<'py>, Capsule<'py>)> {
        drop(requested_schema);
        let (array, schema) = to_ffi(&StructArray::from(self.0.clone()).into_data())?;
        let schema = PyCapsule::new_with_value(py, schema, SCHEMA)?;
        Ok((schema, PyCapsule::new_with_value(py, array, ARRAY)?))
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> Result<Capsule<'py>> {
        let schema = FFI_ArrowSchema::try_from(self.0.schema_ref().as_ref())?;
        Ok(PyCapsule::new_with_value(py, schema, SCHEMA)?)
    }

    fn __len__(&self) -> usize {
        self.0.num_rows()
    }

    /// Python calls it only for a name that a batch lacks.
    fn __getattr__(&self, name: &str) -> PyResult<()> {
        Err(PyAttributeError::new_err(format!(
            "a Batch has no {name}; first pass it to pyarrow.table or polars.DataFrame"
        )))
    }

    fn __repr__(&self) -> String {
        let fields = self.0.schema_ref().fields().iter();
        let names: Vec<_> = fields.map(|field| field.name().as_str()).collect();
        format!("<{} rows of {}>", self.0.num_rows(), names.join(", "))
    }
}

/// The rows of an object that speaks the interface, in at least one batch. None for any other.
pub fn import(object: &Bound<PyAny>) -> Result<Option<Vec<RecordBatch>>> {
    let batches = if let Some(export) = object.getattr_opt("__arrow_c_stream__")? {
        import_stream(&export.call0()?)?
    } else if let Some(export) = object.getattr_opt("__arrow_c_array__")? {
        let (schema, array) = export.call0()?.extract()?;
        vec![import_array(&schema, &array)?]
    } else {
        return Ok(None);
    };
    Ok(Some(batches))
}

fn pointer<T>(capsule: &Bound<PyAny>, name: &CStr) -> PyResult<*mut T> {
    let pointer = capsule.cast::<PyCapsule>()?.pointer_checked(Some(name))?;
    Ok(pointer.as_ptr().cast())
}

fn import_stream(capsule: &Bound<PyAny>) -> Result<Vec<RecordBatch>> {
    // SAFETY: a capsule of this name holds a stream, which its consumer may move out.
    let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer(capsule, STREAM)?) };
    // A lazy producer may compute on other threads, which call back into Python.
    capsule.py().detach(|| import::stream(stream))
}

fn import_array(schema: &Bound<PyAny>, array: &Bound<PyAny>) -> Result<RecordBatch> {
    // SAFETY: capsules of these names hold a schema and an array. The array is moved out, and the
    // schema is only read while its capsule lives.
    unsafe {
        let schema = &*pointer::<FFI_ArrowSchema>(schema, SCHEMA)?;
        import::batch(FFI_ArrowArray::from_raw(pointer(array, ARRAY)?), schema)
    }
}
