//! Keeps finished work for a job's next run, and finds it again.
//!
//! Each piece of work has a *name*: a hash of all that can change its bytes (`names.rs`). That is
//! the stage's `essentials.rs`, users' `code.rs`, and what `filter.rs` leaves of a `where`. The
//! *index* (`index.rs`) maps names to stored files. Stale work is never detected as such. Its name
//! just does not come up again.
//!
//! Four kinds of work are stored: a whole stage, a map's output for the shuffle, the part of a map
//! with no shuffle, and the schemas that the planner has asked for.
//!
//! `cuts.rs` keeps splits in place when files come and go. `stored_work.rs` reads the index, adds
//! to it and clears up, and `account.rs` tells the user. `life/reusing/` puts them to use.

mod account;
mod code;
pub(crate) mod cuts;
mod essentials;
mod filter;
mod index;
mod names;
mod schemas;
mod setup;
mod stored_work;

pub(crate) use account::Account;
pub(crate) use code::Code;
pub(crate) use index::{Entry, PackedOutput, StoredStage, check_storable};
pub(crate) use names::{InputFiles, Name, Namer, obstacle};
pub(crate) use schemas::StoredSchemas;
pub use setup::ReuseSetup;
pub(crate) use stored_work::StoredWork;
