//! Packs Python's objects. Only the exact built-in types have tags, so that subclasses survive.

use anyhow::{Result, bail, ensure};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

use super::library::{self, EPOCH_ORDINAL};
use crate::packed::key::unsortable;
use crate::packed::value::{Container, MOST_DEPTH, Value};

/// What a value is packed for. It decides what becomes of an object that has no tag.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    /// For another Python function, which must get the same object. It is pickled.
    Exact,
    /// For text. A plain value stands in for it.
    Plain,
    /// For a key. A plain value stands in for it, if Python calls the two equal.
    Key,
}

/// Appends the packed value.
#[inline(always)]
pub fn pack(object: &Bound<PyAny>, purpose: Use, out: &mut Vec<u8>) -> Result<()> {
    Packer { purpose, depth: 0 }.pack(object, out)
}

/// The number, if the object is an `int` of 64 bits.
#[inline(always)]
#[expect(
    unsafe_code,
    reason = "the safe call makes an exception for a large int"
)]
pub fn small_int(object: &Bound<PyAny>) -> Option<i64> {
    if !object.is_exact_instance_of::<PyInt>() {
        return None;
    }
    let mut overflow = 0;
    // SAFETY: the object is alive, and with an int the call cannot fail.
    let number = unsafe { pyo3::ffi::PyLong_AsLongLongAndOverflow(object.as_ptr(), &mut overflow) };
    if overflow == 0 { Some(number) } else { None }
}

/// The two items, if the object is a `tuple` of two.
#[inline(always)]
#[expect(
    unsafe_code,
    reason = "the safe calls are not inlined, and cost more than the rest of a count"
)]
pub fn pair<'a, 'py>(object: &'a Bound<'py, PyAny>) -> Option<[Borrowed<'a, 'py, PyAny>; 2]> {
    let tuple = object.cast_exact::<PyTuple>().ok()?.as_ptr();
    // SAFETY: a tuple has a size, holds an object at each index below it, and never changes.
    unsafe {
        if pyo3::ffi::Py_SIZE(tuple) != 2 {
            return None;
        }
        let item =
            |index| Borrowed::from_ptr(object.py(), pyo3::ffi::PyTuple_GetItem(tuple, index));
        Some([item(0), item(1)])
    }
}

/// The object's own UTF-8, if it is a `str` with no lone surrogate.
#[inline(always)]
pub fn utf8<'a>(object: &'a Bound<PyAny>) -> Option<&'a str> {
    object.cast_exact::<PyString>().ok()?.to_str().ok()
}

#[derive(Clone, Copy)]
struct Packer {
    purpose: Use,
    depth: usize,
}

impl Packer {
    #[inline(always)]
    fn pack(self, object: &Bound<PyAny>, out: &mut Vec<u8>) -> Result<()> {
        if let Some(text) = utf8(object) {
            Value::Text(text.as_bytes()).write(out);
        } else if let Some(number) = small_int(object) {
            Value::Int(number).write(out);
        } else {
            self.pack_other(object, out)?;
        }
        Ok(())
    }

    fn pack_other(self, object: &Bound<PyAny>, out: &mut Vec<u8>) -> Result<()> {
        if let Ok(tuple) = object.cast_exact::<PyTuple>() {
            return self.container(Container::Tuple, tuple.iter(), out);
        } else if let Ok(dict) = object.cast_exact::<PyDict>() {
            let items = dict.iter().flat_map(|(key, value)| [key, value]);
            return self.container(Container::Dict, items, out);
        } else if let Ok(list) = object.cast_exact::<PyList>() {
            return self.container(Container::List, list.iter(), out);
        } else if let Ok(float) = object.cast_exact::<PyFloat>() {
            Value::Float(float.value()).write(out);
        } else if object.is_none() {
            Value::None.write(out);
        } else if let Ok(truth) = object.cast_exact::<PyBool>() {
            Value::Bool(truth.is_true()).write(out);
        } else if let Ok(bytes) = object.cast_exact::<PyBytes>() {
            Value::Bytes(bytes.as_bytes()).write(out);
        } else if !pack_rare(object, out)? {
            return self.pack_untagged(object, out);
        }
        Ok(())
    }

    #[inline(always)]
    fn container<'py>(
        self,
        container: Container,
        items: impl Iterator<Item = Bound<'py, PyAny>>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let inner = self.deeper()?;
        container.write(out, |out| {
            for item in items {
                inner.pack(&item, out)?;
            }
            Ok(())
        })
    }

    #[inline(always)]
    fn deeper(self) -> Result<Self> {
        ensure!(
            self.depth < MOST_DEPTH,
            "a value holds itself, or nests over {MOST_DEPTH} deep"
        );
        Ok(Self {
            depth: self.depth + 1,
            ..self
        })
    }

    #[cold]
    fn pack_untagged(self, object: &Bound<PyAny>, out: &mut Vec<u8>) -> Result<()> {
        let py = object.py();
        let type_name = object.get_type().name()?;
        let type_name = type_name.to_str()?;
        let found = library::STAND_IN.get(py)?.call1((object,))?;
        let stand_in = Some(found).filter(|found| !found.is(py.NotImplemented()));
        if self.purpose == Use::Exact {
            let pickle = library::PICKLE.get(py)?.call1((object,))?;
            if let Ok(pickle) = pickle.cast::<PyBytes>() {
                return Container::Pickled.write(out, |out| {
                    Value::Bytes(pickle.as_bytes()).write(out);
                    Value::Text(type_name.as_bytes()).write(out);
                    self.pack_stand_in(stand_in, out);
                    Ok(())
                });
            }
        }
        match (stand_in, self.purpose) {
            (Some(plain), Use::Exact | Use::Plain) => self.deeper()?.pack(&plain, out),
            (Some(plain), Use::Key) if plain.eq(object).unwrap_or(false) => {
                self.deeper()?.pack(&plain, out)
            }
            (_, Use::Key) => bail!(unsortable(type_name)),
            (None, Use::Exact) => bail!(
                "a value of the type {type_name} cannot be pickled; \
                 make it a str, a number, a list or a dict"
            ),
            (None, Use::Plain) => bail!(
                "a value of the type {type_name} cannot be written; \
                 make it a str, a number, a list or a dict"
            ),
        }
    }

    /// A pickle does without a stand-in that cannot be packed, as it may never need one.
    fn pack_stand_in(self, stand_in: Option<Bound<PyAny>>, out: &mut Vec<u8>) {
        let Some(stand_in) = stand_in else { return };
        let start = out.len();
        let plain = Self {
            purpose: Use::Plain,
            ..self
        };
        if plain.pack(&stand_in, out).is_err() {
            out.truncate(start);
        }
    }
}

/// Packs the rarer types that have tags, and says whether the object was of one.
fn pack_rare(object: &Bound<PyAny>, out: &mut Vec<u8>) -> PyResult<bool> {
    let py = object.py();
    if object.is_exact_instance_of::<PyInt>() {
        // Python refuses to spell an int of thousands of digits.
        let Ok(digits) = object.str() else {
            return Ok(false);
        };
        Value::BigInt(digits.to_str()?).write(out);
    } else if object.is_exact_instance_of::<PyString>() {
        let bytes = object.call_method1(intern!(py, "encode"), ("utf-8", "surrogatepass"))?;
        Value::Text(bytes.extract()?).write(out);
    } else if object.is_exact_instance(library::DECIMAL.get(py)?) {
        let text = object.str()?;
        let text = text.to_str()?;
        if text.contains("NaN") || text.contains("Infinity") {
            return Ok(false);
        }
        Value::Decimal(text).write(out);
    } else if let Some(value) = temporal(object)? {
        value.write(out);
    } else {
        return Ok(false);
    }
    Ok(true)
}

/// None for any other type, and for a time in a zone other than UTC.
fn temporal(object: &Bound<PyAny>) -> PyResult<Option<Value<'static>>> {
    let py = object.py();
    let micros = |duration: &Bound<PyAny>| -> PyResult<Option<i64>> {
        let count = duration.floor_div(library::MICROSECOND.get(py)?)?;
        Ok(small_int(&count))
    };
    if object.is_exact_instance(library::DATE.get(py)?) {
        let ordinal: i64 = object.call_method0(intern!(py, "toordinal"))?.extract()?;
        return Ok(Some(Value::Date(ordinal - EPOCH_ORDINAL)));
    }
    if object.is_exact_instance(library::DATETIME.get(py)?) {
        let zone = object.getattr(intern!(py, "tzinfo"))?;
        let is_utc = zone.is(library::UTC.get(py)?);
        let epoch = match is_utc {
            true => &library::UTC_EPOCH,
            false if zone.is_none() => &library::EPOCH,
            false => return Ok(None),
        };
        let since_epoch = micros(&object.sub(epoch.get(py)?)?)?;
        return Ok(since_epoch.map(|micros| Value::Timestamp { micros, is_utc }));
    }
    if object.is_exact_instance(library::TIMEDELTA.get(py)?) {
        return Ok(micros(object)?.map(Value::Duration));
    }
    if object.is_exact_instance(library::TIME.get(py)?)
        && object.getattr(intern!(py, "tzinfo"))?.is_none()
    {
        let since_midnight = library::SINCE_MIDNIGHT.get(py)?.call1((object,))?;
        return Ok(micros(&since_midnight)?.map(Value::Time));
    }
    Ok(None)
}
