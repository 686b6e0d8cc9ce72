//! The engine as a Python extension.

#[pyo3::pymodule]
mod _engine {}
