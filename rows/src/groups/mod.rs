//! A step's `groupBy` and `orderBy`: the keys that they give each row, and a table of the groups.

mod byte_index;
mod dictionary;
mod keys;
mod short_index;
pub(crate) mod slots;
mod table;

pub(crate) use byte_index::ByteIndex;
pub(crate) use dictionary::short_texts_as_dictionary;
pub(crate) use keys::{Column, Keys, Position};
pub(crate) use table::GroupTable;
