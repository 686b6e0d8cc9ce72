//! From a task's records or rows to its staged files.

mod copies;
mod files;
mod part;
mod records;
#[cfg(feature = "rows")]
mod table;

pub(crate) use copies::Copier;
pub(crate) use files::{BeginUpload, PartFiles, discard};
pub(crate) use part::PartWriter;
pub use records::Writer;
pub(crate) use records::{AsLines, Format, RecordsWriter};
#[cfg(feature = "rows")]
pub(crate) use table::RowsWriter;
