//! The file system as a store.

mod claiming;
mod committing;
mod files;
mod reader;
mod reading;
mod upload;
mod version;

pub(crate) use files::FileSystem;
pub use reader::LocalReader;
pub use version::growing_version;
