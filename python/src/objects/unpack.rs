//! Makes Python's objects from packed values and from lines.

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use pyo3::{ffi, intern};
use std::ffi::CStr;

use super::library::{self, EPOCH_ORDINAL};
use crate::packed::value::{Items, Value};

type Object<'py> = Bound<'py, PyAny>;

/// How many of dicts' keys are kept. It must be a power of two.
const NAMES: usize = 1024;
/// A longer key is hardly a column's name.
const NAME_BYTES: usize = 64;
/// The prime of the FNV hash.
const NAME_HASH_FACTOR: u32 = 16_777_619;

/// A line as a `str`. Bytes that are not UTF-8 become lone surrogates, and are written back as
/// they were.
#[inline]
pub fn line<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<Object<'py>> {
    decode(py, bytes, c"surrogateescape")
}

#[inline(always)]
#[expect(
    unsafe_code,
    reason = "the safe calls take no error handler, or copy twice"
)]
fn decode<'py>(py: Python<'py>, bytes: &[u8], errors: &CStr) -> PyResult<Object<'py>> {
    let length = bytes.len() as ffi::Py_ssize_t;
    // SAFETY: the pointers are valid for the call, which returns a new reference or null.
    unsafe {
        let text = ffi::PyUnicode_DecodeUTF8(bytes.as_ptr().cast(), length, errors.as_ptr());
        Bound::from_owned_ptr_or_err(py, text)
    }
}

struct Name {
    bytes: Box<[u8]>,
    interned: Py<PyAny>,
}

/// It keeps dicts' keys, so that all rows share the `str` of each column, and its hash.
#[derive(Default)]
pub struct Unpacker {
    /// By a hash. The first key to reach a place keeps it.
    names: Vec<Option<Name>>,
}

impl Unpacker {
    #[inline(always)]
    pub fn unpack<'py>(&mut self, py: Python<'py>, value: Value) -> PyResult<Object<'py>> {
        match value {
            Value::Int(number) => Ok(PyInt::new(py, number).into_any()),
            Value::Text(text) => decode(py, text, c"surrogatepass"),
            other => self.unpack_other(py, other),
        }
    }

    fn unpack_other<'py>(&mut self, py: Python<'py>, value: Value) -> PyResult<Object<'py>> {
        let duration = |micros: i64| library::MICROSECOND.get(py)?.mul(micros);
        Ok(match value {
            Value::Int(_) | Value::Text(_) => unreachable!("the caller makes these"),
            Value::None => py.None().into_bound(py),
            Value::Bool(truth) => PyBool::new(py, truth).to_owned().into_any(),
            Value::Float(float) => PyFloat::new(py, float).into_any(),
            Value::Bytes(bytes) => PyBytes::new(py, bytes).into_any(),
            Value::Tuple(items) => self.tuple(py, items)?,
            Value::List(items) => self.list(py, items)?.into_any(),
            Value::Dict(items) => self.dict(py, items)?,
            Value::BigInt(digits) => py.get_type::<PyInt>().call1((digits,))?,
            Value::Decimal(text) => library::DECIMAL.get(py)?.call1((text,))?,
            Value::Date(days) => {
                let date = library::DATE.get(py)?;
                date.call_method1(intern!(py, "fromordinal"), (days + EPOCH_ORDINAL,))?
            }
            Value::Timestamp { micros, is_utc } => {
                let epoch = if is_utc {
                    &library::UTC_EPOCH
                } else {
                    &library::EPOCH
                };
                epoch.get(py)?.add(duration(micros)?)?
            }
            Value::Time(micros) => {
                let on_first_day = library::EPOCH.get(py)?.add(duration(micros)?)?;
                on_first_day.call_method0(intern!(py, "time"))?
            }
            Value::Duration(micros) => duration(micros)?,
            Value::Pickled(Items(items)) => {
                let pickle = self.unpack_other(py, Value::read(items))?;
                library::UNPICKLE.get(py)?.call1((pickle,))?
            }
        })
    }

    fn tuple<'py>(&mut self, py: Python<'py>, items: Items) -> PyResult<Object<'py>> {
        let mut rest = items;
        if let (Some(first), Some(second), None) = (rest.next(), rest.next(), rest.next()) {
            let pair = [self.unpack(py, first)?, self.unpack(py, second)?];
            return Ok(PyTuple::new(py, pair)?.into_any());
        }
        Ok(self.list(py, items)?.to_tuple().into_any())
    }

    fn list<'py>(&mut self, py: Python<'py>, items: Items) -> PyResult<Bound<'py, PyList>> {
        let list = PyList::empty(py);
        for item in items {
            list.append(self.unpack(py, item)?)?;
        }
        Ok(list)
    }

    fn dict<'py>(&mut self, py: Python<'py>, items: Items) -> PyResult<Object<'py>> {
        let dict = PyDict::new(py);
        for (key, value) in items.pairs() {
            let key = match key {
                Value::Text(text) if text.len() <= NAME_BYTES => self.name(py, text)?,
                other => self.unpack(py, other)?,
            };
            dict.set_item(key, self.unpack(py, value)?)?;
        }
        Ok(dict.into_any())
    }

    #[inline]
    fn name<'py>(&mut self, py: Python<'py>, text: &[u8]) -> PyResult<Object<'py>> {
        if self.names.is_empty() {
            self.names.resize_with(NAMES, || None);
        }
        let mix = |hash: u32, byte: &u8| (hash ^ u32::from(*byte)).wrapping_mul(NAME_HASH_FACTOR);
        let place = &mut self.names[text.iter().fold(0, mix) as usize % NAMES];
        if let Some(known) = place
            && *known.bytes == *text
        {
            return Ok(known.interned.bind(py).clone());
        }
        let (None, Ok(name)) = (&place, str::from_utf8(text)) else {
            return self.unpack(py, Value::Text(text));
        };
        let interned = PyString::intern(py, name).into_any();
        *place = Some(Name {
            bytes: text.into(),
            interned: interned.clone().unbind(),
        });
        Ok(interned)
    }
}
