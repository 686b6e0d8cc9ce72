//! The engine as a Python extension. Rust owns the loop, and calls users' functions from it.
//!
//! Start reading at [`interpreter`], which makes the [`programs`] that the engine asks for.

mod attempt;
mod interpreter;
mod objects;
mod packed;
mod programs;
mod rows;
mod spec;

#[pyo3::pymodule]
mod _engine {
    use mapreduce::Functions;
    use pyo3::exceptions::{PyRuntimeError, PyValueError};
    use pyo3::prelude::*;
    use std::{path::PathBuf, process::ExitCode};

    use crate::interpreter::Python3;

    #[pymodule_export]
    use crate::attempt::{counter, note_fork, tick};
    #[pymodule_export]
    use crate::objects::parcel::{ParcelOpener, parcel};
    #[pymodule_export]
    use crate::rows::capsule::Batch;

    /// Runs the tasks that the worker on stdin sends, and says whether all went well.
    #[pyfunction]
    fn serve(resolve: Py<PyAny>) -> bool {
        Functions::new()
            .with_interpreter(Python3 { resolve })
            .main()
            == ExitCode::SUCCESS
    }

    /// Runs a job in this process. Its output must be the folder `scratch`.
    #[pyfunction]
    fn run_in_process(spec: &str, scratch: PathBuf, resolve: Py<PyAny>) -> PyResult<()> {
        let job = crate::spec::parse(spec).map_err(PyValueError::new_err)?;
        let functions = Functions::new().with_interpreter(Python3 { resolve });
        let ran = functions.run_in_process(&job, &scratch);
        ran.map_err(|error| PyRuntimeError::new_err(format!("{error:#}")))
    }
}
