//! Any record as `bytes` and back, so that it can pass through a step on rows inside one cell.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::pack::{Use, pack};
use super::unpack::Unpacker;
use crate::packed::value::Value;

/// The bytes that a [`ParcelOpener`] makes the record from.
#[pyfunction]
pub fn parcel<'py>(record: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyBytes>> {
    let mut packed = Vec::new();
    pack(record, Use::Exact, &mut packed)
        .map_err(|error| PyValueError::new_err(format!("{error:#}")))?;
    Ok(PyBytes::new(record.py(), &packed))
}

/// Makes records of parcels. Their dicts share their keys.
#[pyclass(module = "mapreduce._engine")]
pub struct ParcelOpener(Unpacker);

#[pymethods]
impl ParcelOpener {
    #[new]
    fn new() -> Self {
        Self(Unpacker::default())
    }

    fn open<'py>(&mut self, py: Python<'py>, parcel: &[u8]) -> PyResult<Bound<'py, PyAny>> {
        self.0.unpack(py, Value::read(parcel))
    }
}
