//! Python's values as bytes, and all that can be done with them without Python.
//!
//! Every conversion passes through this one form: Python's objects, JSON, Arrow's cells, sortable
//! keys and text.

pub mod json;
pub mod key;
pub mod record;
pub mod text;
pub mod value;
