//! Columns as compact bytes, for the values of the shuffle. They give the columns back unchanged.

mod cell;
mod nested;
mod packer;
mod state;

pub(crate) use cell::{LOW_BYTES, zigzag};
pub use packer::Packer;
pub(crate) use state::{read_integer, read_string, write_integer, write_string};
