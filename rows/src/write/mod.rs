//! From batches to files: JSON lines, CSV and Parquet, cut by size and sorted into folders.
//!
//! The bytes depend only on the rows and their order. Start reading at [`TableWriter`].

pub(crate) mod cells;
pub mod csv;
mod encoding;
mod gather;
pub mod json;
mod layout;
mod parquet;
mod rebatch;
mod series;
mod table;
mod time;
mod unknown;

pub use layout::{Layout, public_schema};
pub use rebatch::Rebatcher;
pub(crate) use rebatch::row_sizes;
pub use series::Files;
pub use table::TableWriter;
pub use time::{write_date, write_timestamp};
