//! Changing the output folder: whether a job may, how it ends there, and clearing up.

mod admission;
mod cleanup;
mod commit;
mod conclusion;
mod decide;
mod partitions;
mod untouched;

pub(crate) use admission::{Replacing, admit};
pub(crate) use cleanup::{Cleanup, brought_files, is_brought_for};
pub(crate) use commit::find_lost;
pub(crate) use conclusion::{Decided, carry_out};
pub(crate) use decide::{NewParts, commit_of, failure_report};
pub(crate) use partitions::{check_types_are_known, table_of};
