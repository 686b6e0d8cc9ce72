//! JSON objects as rows.
//!
//! [`Inference`] finds the schema of some rows, and [`unify`] joins what several have found.
//! [`Decoder`] makes batches in that schema, and fails on just those rows that would change it.

mod columns;
mod cursor;
mod decoder;
mod inference;
mod members;
mod needs;
mod pairs;
mod respell;
mod shape;
pub(crate) mod text;
mod typed;

pub use crate::write::json::write_lines;
pub(crate) use cursor::member_text;
pub use decoder::Decoder;
pub use inference::{Inference, array_of_rows, unify};
pub use pairs::{pair_as_object, schema_of_no_pairs, schema_of_pairs};
pub(crate) use respell::{canonical, strict};
pub use shape::{Members, Purpose, Shape};
pub use text::write_string;
