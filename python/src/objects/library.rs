//! The parts of Python's library that rarer values need. They are imported on first use.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

/// An attribute of `mapreduce._values`.
pub struct Helper {
    name: &'static str,
    object: PyOnceLock<Py<PyAny>>,
}

impl Helper {
    const fn new(name: &'static str) -> Self {
        Self {
            name,
            object: PyOnceLock::new(),
        }
    }

    #[inline]
    pub fn get<'py>(&self, py: Python<'py>) -> PyResult<&Bound<'py, PyAny>> {
        self.object.import(py, "mapreduce._values", self.name)
    }
}

pub static DECIMAL: Helper = Helper::new("Decimal");
pub static DATE: Helper = Helper::new("date");
pub static DATETIME: Helper = Helper::new("datetime");
pub static TIME: Helper = Helper::new("time");
pub static TIMEDELTA: Helper = Helper::new("timedelta");
pub static UTC: Helper = Helper::new("UTC");
pub static EPOCH: Helper = Helper::new("EPOCH");
pub static UTC_EPOCH: Helper = Helper::new("UTC_EPOCH");
pub static MICROSECOND: Helper = Helper::new("MICROSECOND");
pub static SINCE_MIDNIGHT: Helper = Helper::new("since_midnight");
pub static PICKLE: Helper = Helper::new("pickle_if_possible");
pub static UNPICKLE: Helper = Helper::new("loads");
pub static STAND_IN: Helper = Helper::new("stand_in");

/// What `date.toordinal` gives for 1 January 1970.
pub const EPOCH_ORDINAL: i64 = 719_163;
