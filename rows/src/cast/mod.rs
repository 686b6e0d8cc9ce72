//! Converts text and columns to the types of `types`.

mod builder;
mod convert;
pub mod text;

pub use builder::{Builder, arrow_type, bad_value};
pub use convert::{cast_strictly, to_type};
