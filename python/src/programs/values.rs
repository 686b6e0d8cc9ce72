//! One key's values as a Python iterator, which reads them from the merge as they are asked for.

#![expect(
    unsafe_code,
    reason = "Python may keep an object for longer than any borrow, and on any thread"
)]

use anyhow::Result;
use mapreduce::Values;
use pyo3::exceptions::PyRuntimeError;
use pyo3::ffi::{PyThreadState, PyThreadState_Get};
use pyo3::prelude::*;
use std::cell::Cell;
use std::ptr::NonNull;

use crate::objects::unpack::{self, Unpacker};
use crate::packed::value::Value;

type Object<'py> = Bound<'py, PyAny>;

const TOO_LATE: &str = "a key's values can be read only while its reducer runs; keep list(values)";
const OTHER_THREAD: &str =
    "a key's values can be read only on its reducer's thread; hand another thread list(values)";
const SECOND_LOOP: &str = "a key's values can be read only once, and an earlier loop has read them \
    all; to read them again, begin the reducer with values = list(values); \
    to take slices until one is empty, begin it with values = iter(values)";

/// What a reducer borrows for one call.
#[derive(Clone, Copy)]
struct Lent {
    values: NonNull<Values<'static>>,
    /// None if the values are text.
    unpacker: Option<NonNull<Unpacker>>,
}

/// The values of one key, in order. They can be read once, and only while the reducer runs.
#[pyclass(frozen, name = "Values", module = "mapreduce")]
struct Stream {
    /// The reducer's thread.
    thread: *mut PyThreadState,
    /// None while a value is being read, and once the reducer has returned.
    lent: Cell<Option<Lent>>,
    has_finished_loop: Cell<bool>,
}

// SAFETY: only the reducer's thread touches the cells, and dropping them does nothing.
unsafe impl Send for Stream {}
// SAFETY: as for `Send`.
unsafe impl Sync for Stream {}

fn current_thread(_: Python) -> *mut PyThreadState {
    // SAFETY: the token shows that this thread has a state.
    unsafe { PyThreadState_Get() }
}

impl Stream {
    #[inline(always)]
    fn check_thread(&self, py: Python) -> PyResult<()> {
        if current_thread(py) != self.thread {
            return Err(PyRuntimeError::new_err(OTHER_THREAD));
        }
        Ok(())
    }

    #[inline(always)]
    fn read<'py>(&self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        self.check_thread(py)?;
        let Some(mut lent) = self.lent.take() else {
            return Err(PyRuntimeError::new_err(TOO_LATE));
        };
        // SAFETY: `lend` holds both exclusive borrows for as long as the pointers are set. They
        // are out of their cell meanwhile, so code that a pickle runs cannot reach them.
        let values = unsafe { lent.values.as_mut() };
        // SAFETY: as above.
        let unpacker = lent.unpacker.map(|mut pointer| unsafe { pointer.as_mut() });
        let value = values.next().map(|record| match unpacker {
            Some(unpacker) => unpacker.unpack(py, Value::read(record.value())),
            None => unpack::line(py, record.value()),
        });
        self.lent.set(Some(lent));
        value.transpose()
    }
}

#[pymethods]
impl Stream {
    /// A loop after a finished one would be silently empty, as in `sum(values), list(values)`.
    /// One more `islice` makes the very same calls, so it is refused too.
    fn __iter__(this: Bound<'_, Self>) -> PyResult<Loop> {
        let stream = this.get();
        stream.check_thread(this.py())?;
        if stream.has_finished_loop.get() {
            return Err(PyRuntimeError::new_err(SECOND_LOOP));
        }
        Ok(Loop(this.unbind()))
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        self.read(py)
    }
}

/// What `iter(values)` gives. Code such as `heapq.nlargest` loops over that more than once, and
/// expects it to stay empty after its end.
#[pyclass(frozen, name = "ValuesIterator", module = "mapreduce")]
struct Loop(Py<Stream>);

#[pymethods]
impl Loop {
    fn __iter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        let stream = self.0.get();
        let value = stream.read(py)?;
        if value.is_none() {
            stream.has_finished_loop.set(true);
        }
        Ok(value)
    }
}

/// Takes the values away from their iterator, also after a panic.
struct Loan<'py>(Bound<'py, Stream>);

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.0.get().lent.set(None);
    }
}

/// Calls `reduce` with an iterator over the current group.
pub fn lend<'py>(
    py: Python<'py>,
    values: &mut Values,
    unpacker: Option<&mut Unpacker>,
    reduce: impl FnOnce(&Object<'py>) -> Result<()>,
) -> Result<()> {
    let lent = Lent {
        values: NonNull::from(values).cast(),
        unpacker: unpacker.map(NonNull::from),
    };
    let stream = Stream {
        thread: current_thread(py),
        lent: Cell::new(Some(lent)),
        has_finished_loop: Cell::new(false),
    };
    let loan = Loan(Bound::new(py, stream)?);
    reduce(loan.0.as_any())
}
