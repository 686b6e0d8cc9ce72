//! One key's values as a Python iterator, which reads them from the merge as they are asked for.

#![expect(
    unsafe_code,
    reason = "Python may keep an object for longer than any borrow"
)]

use anyhow::Result;
use mapreduce::Values;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use std::cell::RefCell;
use std::{ptr::NonNull, rc::Rc};

use crate::objects::unpack::{self, Unpacker};
use crate::packed::value::Value;

/// The values of one key, in order. They can be read once, and only while the reducer runs.
#[pyclass(unsendable, name = "Values", module = "mapreduce")]
struct Stream {
    /// None once the reducer has returned.
    values: Option<NonNull<Values<'static>>>,
    /// None if the values are text.
    unpacker: Option<Rc<RefCell<Unpacker>>>,
}

#[pymethods]
impl Stream {
    fn __iter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let Some(values) = &mut self.values else {
            return Err(PyRuntimeError::new_err(
                "a key's values can be read only while its reducer runs; keep list(values)",
            ));
        };
        // SAFETY: `lend` holds the exclusive borrow for as long as the pointer is set.
        let Some(record) = unsafe { values.as_mut() }.next() else {
            return Ok(None);
        };
        let value = match &self.unpacker {
            Some(unpacker) => unpacker
                .borrow_mut()
                .unpack(py, Value::read(record.value())),
            None => unpack::line(py, record.value()),
        };
        value.map(Some)
    }
}

/// Takes the values away from their iterator, also after a panic.
struct Loan<'py>(Bound<'py, Stream>);

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.0.borrow_mut().values = None;
    }
}

/// Calls `reduce` with an iterator over the current group.
pub fn lend<'py>(
    py: Python<'py>,
    values: &mut Values,
    unpacker: Option<Rc<RefCell<Unpacker>>>,
    reduce: impl FnOnce(&Bound<'py, PyAny>) -> Result<()>,
) -> Result<()> {
    let stream = Stream {
        values: Some(NonNull::from(values).cast()),
        unpacker,
    };
    let loan = Loan(Bound::new(py, stream)?);
    reduce(loan.0.as_any())
}
