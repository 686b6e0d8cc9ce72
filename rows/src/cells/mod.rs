//! What [`key`](crate::key) and [`packed`](crate::packed) share: columns of any type as plain
//! integers or bytes, and the loops that move them to and from rows of bytes.

pub(crate) mod byte_rows;
pub(crate) mod decoder;
pub(crate) mod layout;

pub use byte_rows::ByteRows;
pub use decoder::Decoder;
