//! Calls users' functions, takes apart what they return, and says what went wrong.

use anyhow::{Error, Result, anyhow};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyDict, PyIterator, PyList, PyString, PyTuple};
use std::cell::OnceCell;

use crate::attempt::is_forked_child;

type Object<'py> = Bound<'py, PyAny>;

/// What a function was called for, such as "the record", and that object.
pub type Subject<'a, 'py> = (&'static str, &'a Object<'py>);

pub const RECORD: &str = "the record";
pub const KEY: &str = "the key";

/// The module that does what is easier in Python.
pub fn runtime(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    let import = || py.import("mapreduce._runtime").map(Bound::unbind);
    Ok(MODULE.get_or_try_init(py, import)?.bind(py))
}

/// The error of an exception, with the user's traceback. `culprit` is what has raised it.
#[cold]
pub fn explain(py: Python, error: PyErr, culprit: &str, subject: Option<Subject>) -> Error {
    let exception = error.into_value(py);
    if is_forked_child() {
        leave_child(py, Some(&exception));
    }
    let arguments = (exception, culprit, subject);
    let message = runtime(py).and_then(|module| module.call_method1("explain", arguments));
    match message {
        Ok(message) => anyhow!("{message}"),
        Err(error) => error.into(),
    }
}

#[cold]
fn leave_child(py: Python, exception: Option<&Py<pyo3::exceptions::PyBaseException>>) -> ! {
    let failure = runtime(py).and_then(|module| module.call_method1("exit_child", (exception,)));
    panic!("a forked process could not exit: {failure:?}")
}

/// The start of an object's `repr`.
#[cold]
fn show(object: &Object) -> String {
    let shown = runtime(object.py()).and_then(|module| module.call_method1("show", (object,)));
    match shown {
        Ok(shown) => shown.to_string(),
        Err(error) => error.to_string(),
    }
}

/// What becomes of a function's result.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// It holds records.
    Map,
    /// It says whether the record stays.
    Filter,
    /// It is one record, which the package has taken out of a row.
    Restore,
}

/// One of the user's functions.
pub struct Call {
    name: String,
    function: Py<PyAny>,
    pub kind: Kind,
}

/// The functions of one program, in order.
pub struct Calls {
    /// A list of `mapreduce._program.Call`.
    described: Option<Py<PyAny>>,
    loaded: OnceCell<Vec<Call>>,
}

impl Calls {
    pub fn none() -> Self {
        Self {
            described: None,
            loaded: OnceCell::new(),
        }
    }

    pub fn of(described: Object) -> Self {
        Self {
            described: Some(described.unbind()),
            loaded: OnceCell::new(),
        }
    }

    /// The functions. A class gets its instance only now, so that checking a job loads no model.
    pub fn load(&self, py: Python) -> Result<&[Call]> {
        if let Some(calls) = self.loaded.get() {
            return Ok(calls);
        }
        let mut calls = Vec::new();
        if let Some(described) = &self.described {
            for call in described.bind(py).try_iter()? {
                calls.push(Call::load(&call?)?);
            }
        }
        Ok(self.loaded.get_or_init(|| calls))
    }
}

impl Call {
    fn load(described: &Object) -> Result<Self> {
        let py = described.py();
        let name: String = described.getattr("name")?.extract()?;
        let function = described.call_method0("load");
        let function = function.map_err(|error| explain(py, error, &format!("{name}()"), None))?;
        if is_forked_child() {
            leave_child(py, None);
        }
        Ok(Self {
            name,
            function: function.unbind(),
            kind: match described.getattr("kind")?.extract::<&str>()? {
                "filter" => Kind::Filter,
                "restore" => Kind::Restore,
                _ => Kind::Map,
            },
        })
    }

    /// Calls it with the subject, and then with `second` if there is one.
    #[inline(always)]
    #[expect(
        unsafe_code,
        reason = "under the stable ABI the safe call makes a tuple"
    )]
    pub fn call<'py>(
        &self,
        subject: Subject<'_, 'py>,
        second: Option<&Object<'py>>,
    ) -> Result<Object<'py>> {
        let end = std::ptr::null_mut::<pyo3::ffi::PyObject>();
        let second = second.map_or(end, Bound::as_ptr);
        let (_, first) = subject;
        // SAFETY: all objects are alive, a null ends the arguments, and the call returns a new
        // reference or null.
        let returned = unsafe {
            let function = self.function.as_ptr();
            let returned =
                pyo3::ffi::PyObject_CallFunctionObjArgs(function, first.as_ptr(), second, end);
            Bound::from_owned_ptr_or_err(first.py(), returned)
        };
        self.checked(returned, subject)
    }

    /// Follows each run of the user's code.
    #[inline(always)]
    pub fn checked<T>(&self, result: PyResult<T>, subject: Subject) -> Result<T> {
        let py = subject.1.py();
        match result {
            Ok(_) if is_forked_child() => leave_child(py, None),
            Ok(value) => Ok(value),
            Err(error) => Err(explain(py, error, &self.name, Some(subject))),
        }
    }

    /// Hands over each record of what the function has returned: one, several or `None`.
    #[inline(always)]
    pub fn each_record<'py>(
        &self,
        returned: Object<'py>,
        subject: Subject<'_, 'py>,
        mut take: impl FnMut(&Object<'py>) -> Result<()>,
    ) -> Result<()> {
        // The numbers of `mr.range` are no records otherwise.
        let is_own_input = |object: &Object| subject.0 == RECORD && object.is(subject.1);
        if returned.is_none() {
            return Ok(());
        }
        if is_record(&returned) || is_own_input(&returned) {
            return take(&returned);
        }
        let Some(mut records) = self.checked(iterate(&returned), subject)? else {
            return Err(self.wrong_type(&returned, subject, cure_for_result(subject)));
        };
        while let Some(record) = self.checked(records.next().transpose(), subject)? {
            if !is_record(&record) && !is_own_input(&record) {
                let cure = "each record must be a str, bytes, a dict or a tuple, and a list means \
                            several records, so write a key and its value as (key, value)";
                return Err(self.wrong_type(&record, subject, cure));
            }
            take(&record)?;
        }
        Ok(())
    }

    #[cold]
    pub fn wrong_type(&self, given: &Object, subject: Subject, cure: &str) -> Error {
        let type_name = given.get_type().name();
        let type_name = type_name.map_or_else(|error| error.to_string(), |name| name.to_string());
        let cause = anyhow!("a value of the type {type_name} will not do; {cure}");
        self.blame(given, subject, cause)
    }

    /// The error for something that the function gave, and that cannot be used.
    #[cold]
    pub fn blame(&self, given: &Object, subject: Subject, cause: Error) -> Error {
        let (what, object) = subject;
        let name = &self.name;
        anyhow!(
            "{name} gave {} for {what} {}: {cause:#}",
            show(given),
            show(object)
        )
    }
}

fn cure_for_result((what, _): Subject) -> &'static str {
    if what == KEY {
        "no key is added to a reducer's result, so return (key, result) or another record"
    } else {
        "return a str, bytes, a dict or a tuple, a list or generator of them, or None"
    }
}

#[inline(always)]
fn is_record(object: &Object) -> bool {
    object.is_exact_instance_of::<PyTuple>()
        || object.is_instance_of::<PyDict>()
        || object.is_instance_of::<PyString>()
        || object.is_instance_of::<PyTuple>()
        || object.is_instance_of::<PyBytes>()
}

/// None unless the object is a generator, a list or the like.
#[inline(always)]
pub fn iterate<'py>(object: &Object<'py>) -> PyResult<Option<Bound<'py, PyIterator>>> {
    if let Ok(iterator) = object.cast::<PyIterator>() {
        return Ok(Some(iterator.clone()));
    }
    if object.is_instance_of::<PyList>() || is_ordered_collection(object)? {
        return Ok(Some(object.try_iter()?));
    }
    Ok(None)
}

fn is_ordered_collection(object: &Object) -> PyResult<bool> {
    object.is_instance(&runtime(object.py())?.getattr("ORDERED_COLLECTIONS")?)
}
