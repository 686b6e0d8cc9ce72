//! What a master writes down for the next one, and the claim that keeps two masters off one output.
//!
//! The newest entries lie in `_work/claim` itself, and older ones in pages that it names. In S3
//! every append is a conditional put of the claim, so a master that has been replaced can add
//! nothing. On a file system a lock keeps other masters away.

mod acquire;
mod claim;
mod entry;
mod fence;
mod format_0;
mod history;
mod writer;

pub(crate) use acquire::Claimant;
pub(crate) use claim::{StoredClaim, read_claim};
pub(crate) use entry::{Commit, Decision, Entry, FailureReport, OldFile, Plan};
pub(crate) use history::{History, StageState};
pub(crate) use writer::{Journal, Owner};
