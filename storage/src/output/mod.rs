//! The files that a job keeps in its output folder: their names and their formats.

mod claim;
pub mod layout;
mod manifest;

pub use claim::{Claim, JournalPage};
pub use manifest::{Cause, Manifest, ManifestFile};
