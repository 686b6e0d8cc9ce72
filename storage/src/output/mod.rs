//! The files that a job keeps in its output folder: their names and their formats.

mod claim;
pub mod layout;
mod manifest;
mod table;

pub use claim::{Claim, JournalPage, Leftovers};
pub use manifest::{Cause, Manifest, ManifestFile, Partitions};
pub use table::{Column, Table};
